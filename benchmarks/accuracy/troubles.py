"""Studies of what a median of good launches misses: crashes, tails, and the odd slow launch."""

from functools import partial

import numpy as np

from benchmarks.accuracy import lab
from benchmarks.accuracy.budgets import TWENTY
from benchmarks.accuracy.lab import AMPLE, Shape, gating
from benchmarks.accuracy.phone import Phone, play
from devbench.results.reasons import Code
from devbench.results.verdict import Status, Verdict

_SIXTY = Shape(60, 1, 10)
_SCREENING = 2 * _SIXTY.cases * _SIXTY.seconds
"""A budget of one pair for each case, so that every further launch is the failures' cost."""
_SAMPLES = 200
_TAIL = Shape(4, 1, 1)
_SLOWEST = 4
"""Of those samples, so many make the tail."""


def _crashing(draw, base, head, alone=0.0):
    """Each side crashes so often in every case; in the first, head's rate is `alone` if given."""
    request = draw(_SIXTY)
    seen = []

    def program(side, metrics):
        guilty = alone and side == "head" and metrics[0] == 0
        crashes = request.rng.random() < (alone if guilty else {"base": base, "head": head}[side])
        seen.extend([True] * bool(crashes and guilty))
        return None if crashes else request.launch(0, side, metrics)

    phone = Phone(_SIXTY, program)
    failed = play(phone, request.coin.getrandbits(48), _SCREENING).where(
        lambda verdict: verdict is Verdict.FAILED
    )
    names = {row.result.benchmark for row in failed}
    facts = {"false": bool(names - ({"0"} if alone else set()))}
    facts["extra"] = phone.launches - 2 * _SIXTY.cases
    return facts | ({"caught": "0" in names} if seen else {})


def crashes(runs):
    """Crashes in 60 cases, with a budget for one pair of each"""
    for shared, alone in ((0.01, 0), (0.1, 0), (0.2, 0), (0, 1), (0.2, 1), (0, 1 / 3)):
        tally = runs.of(partial(_crashing, base=shared, head=shared, alone=alone))
        yield {
            "both sides crash": f"{shared:.0%}",
            "one head crashes": f"{alone:.0%}" if alone else "",
            "false `failed`": tally.percent("false", 2),
            "that head `failed`, if it was seen to crash": tally.percent("caught")
            if tally["caught"]
            else "",
            "extra launches": tally.mean("extra"),
        }


def _tailed(draw, *, doubled, statistic=()):
    """Each launch's samples are its own level, times noise drawn from the same benchmark's."""
    request = draw(Shape(_TAIL.cases, 1, _TAIL.seconds, statistic=statistic))

    def program(side, metrics):
        (metric,) = metrics
        scatter = request.rng.choice(request.noise.medians[request.benchmarks[0, metric]], _SAMPLES)
        samples = np.sort(request.launch(0, side, metrics)[0] * np.exp(scatter))
        samples[-_SLOWEST:] *= 2 if doubled and side == "head" and metric == request.guilty else 1
        return [samples.tolist()]

    judgement = play(Phone(request.shape, program), request.coin.getrandbits(48), 120)
    (row,) = gating(judgement).get(f"{request.guilty} p99", [None])
    hinted = any(reason.code is Code.TAIL_MOVED for reason in judgement.doubts)
    return {"found": row and row.verdict is Verdict.REGRESSED, "hint": hinted}


def tails(runs):
    """A p99 that doubles under an unchanged median, in 4 cases with time for 120 launches"""
    asked = runs.of(partial(_tailed, doubled=True, statistic=("median", "p99")))
    unasked, unchanged = (runs.of(partial(_tailed, doubled=it)) for it in (True, False))
    yield {
        "data": runs.name,
        "`regressed` when asked for": asked.percent("found"),
        "hinted at when not": unasked.percent("hint"),
        "hint on an unchanged run": unchanged.percent("hint"),
    }


def _now_and_then(draw):
    request = draw(TWENTY)
    steady = request.launch

    def launch(phone, side, metrics):
        is_slow = side == "head" and metrics[0] == request.guilty and request.rng.random() < 0.25
        return [value * (1.5 if is_slow else 1) for value in steady(phone, side, metrics)]

    request.launch = launch
    status = lab.play(request, budget=AMPLE)[0].status
    return {"✅": status is Status.PASSED, "❌": status is Status.REGRESSED}


def now_and_then(runs):
    """One benchmark of 20 is 50% slower in one launch of four, with ample time"""
    tally = runs.of(_now_and_then)
    yield {"data": runs.name} | {name: tally.percent(name) for name in list(tally)}
