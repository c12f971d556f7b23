"""Twelve metrics on two like phones and a third: the comments that a team sees most."""

from dataclasses import replace

from devbench.judge import Crossing
from devbench.results.model import (
    Condition,
    DeviceInfo,
    EarlierRegression,
    Failure,
    Launch,
    Policy,
    State,
    Trial,
)
from devbench.results.profile import Growth, Profile
from devbench.results.reasons import Code
from tests.report.made import PIXEL, PULL_REQUEST, case, judged, lone, metric, row
from tests.report.scenes import GATED, PAGE

TWIN = PIXEL.model_copy(update={"id": "41202FDJH77"})
GALAXY = DeviceInfo(id="R5CT1", model="SM-S911B", alias="Galaxy S23", os="Android 14")
LEVELS = {
    "dot/q4_0": 805,
    "dot/q4_K": 912,
    "dot/q5_0": 1130,
    "dot/q6_K": 1260,
    "dot/q8_0": 640,
    "dot/f16": 2210,
    "quantize/q2_K": 48_100,
    "quantize/q3_K": 39_700,
    "quantize/q8_0": 3480,
    "softmax": 7420,
    "rope": 5150,
    "table": 96.4,
}
SLOW = "dot/q4_0"
RED = replace(GATED, label_helps=True, page_url=PAGE)
EARLIER = EarlierRegression(
    benchmark="kernels", metric=SLOW, model=PIXEL.model, change=0.31, commit="16e3dba" * 5
)


def trials(phones):
    """Each phone launches 20 pairs in four minutes."""
    return [
        Trial(
            design="pair",
            device=phone.id,
            launches=[
                Launch(
                    side=side,
                    started=12 * pair + 6 * place,
                    seconds=6,
                    condition=None if place else Condition(temperature=31 + pair / 6),
                )
                for place, side in enumerate(("base", "head"))
            ],
        )
        for pair in range(20)
        for phone in phones
    ]


def pools(benchmark="kernels", *, launched=True, **fields):
    def pool(first, *twins):
        own = trials([first, *twins]) if launched else []
        return case(benchmark, first, twins=twins, trials=own, seconds=6.0 * 2 * len(own), **fields)

    return [pool(PIXEL, TWIN), pool(GALAXY)]


def rows(results, special=None):
    """`special` gives a metric's verdict, its change and other fields, if it is not quiet."""
    for slower, result in enumerate(results):
        for place, (name, level) in enumerate(LEVELS.items()):
            quiet = "unchanged", ((7 * place + 3 * slower) % 11 - 5) / 400, {}
            verdict, change, fields = (special or {}).get(name, quiet)
            change -= 0.02 * slower * (verdict == "regressed")
            fields = {"of": metric(name, "ns"), "width": 0.04, **fields}
            width = fields.pop("width")
            usual = {"low": change - width, "high": change + width, "launches": 40}
            base = level * (1 + slower / 10)
            yield row(verdict, change, on=result, base=base, **usual | fields)


def innocent():
    scatter = Code.TOO_NOISY(pairs=20, deviation=0.2, findable=0.15)
    wide = "inconclusive", 0.03, {"margin": 0.2, "width": 0.12, "notes": (scatter,)}
    hopeless = {"margin": None, "high": 3.01, "low": -0.83}
    noisy = "inconclusive", -0.17, hopeless | {"notes": (Code.TOO_NOISY_TO_CHECK(margin=0.5),)}
    special = {"quantize/q2_K": wide, "quantize/q3_K": wide, "table": noisy}
    differ = Code.SIDES_DIFFER(files=["libggml.so"], resources=[], args=[], env=[])
    return judged(*rows(pools(), special), reasons=[differ], suite="devbench"), PULL_REQUEST


def regression():
    grew = [Growth(name="ggml_vec_dot_q4_0_q8_0", base=790e-9, head=1036e-9)]
    results = pools(profiles=[Profile(metrics=[SLOW], grew=grew, per_iteration=True)])
    return judged(*rows(results, {SLOW: ("regressed", 0.31, {})})), RED


def crash():
    log = "loading tiny.gguf\nggml.c:1204: GGML_ASSERT(ne00 % QK4_0 == 0) failed"
    how = Code.CRASHED(how="was killed by SIGABRT")
    state = State.failed(Failure(reason=how, exit_status=134, log_tail=log))
    failed = (lone("failed", on=on) for on in pools("llama", launched=False, state=state))
    return judged(*rows(pools()), *failed), replace(GATED, page_url=PAGE)


def fix():
    return replace(judged(*rows(pools())), fixed=(EARLIER,)), PULL_REQUEST


def limit():
    def limited(name, value, crossing):
        of = metric(name, "ns", policy=Policy(limit=value))
        note = Code.PAST_LIMIT(limit=value, unit="ns", main_too=crossing is Crossing.MAIN_TOO)
        return {"of": of, "crossing": crossing, "notes": (note,), "width": 0.004}

    crossed = "regressed", 0.026, limited(SLOW, 815, Crossing.CROSSED)
    main_too = "unchanged", 0.001, limited("rope", 5000, Crossing.MAIN_TOO)
    pixel, galaxy = pools()
    on_pixel = rows([pixel], {SLOW: crossed, "rope": main_too})
    return judged(*on_pixel, *rows([galaxy])), RED


def broken_trunk():
    how = Code.CRASHED(how="exited with status 1")
    state = State.failed(Failure(reason=how, exit_status=1, log_tail="no GPU delegate"))
    broken = (lone("broken", on=on) for on in pools("gpu", launched=False, state=state))
    return judged(*rows(pools()), *broken), PULL_REQUEST


def no_baseline():
    new = (lone("new", one.metric, one.result, head=one.base) for one in rows(pools()))
    why = Code.NO_BASELINE(
        commit="3475aed" * 5,
        searched=20,
        suite="devbench",
        expired=False,
        branch="main",
        stores=False,
    )
    return judged(*new, baseline=None, no_baseline=why), PULL_REQUEST


def undecided():
    notes = Code.TOO_NOISY(pairs=20, deviation=0.2, findable=0.2), Code.OUT_OF_TIME()
    unsettled = "inconclusive", 0.04, {"width": 0.16, "notes": notes}
    results = pools(state=State(ending="budget"))
    special = {"softmax": unsettled, "rope": unsettled}
    return judged(*rows(results, special), is_clear=False), PULL_REQUEST


SCENES = innocent, regression, crash, fix, limit, broken_trunk, no_baseline, undecided
