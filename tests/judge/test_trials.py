"""A verdict rests on the stored trials and on nothing else, and each has its share of α."""

import json
import random

import numpy as np
import pytest

from devbench.judge import judge
from devbench.judge.evidence import TrialEvidence
from devbench.judge.shares import failure_alpha, output_alpha
from devbench.judge.standing import Standing, Terms
from devbench.results import stored
from devbench.results.model import ALPHA, DeviceInfo, Results
from devbench.results.reasons import Code
from tests.judge.build import PHONE, metric, noisy, only, paired, results, trial, tried

SLOWER = trial(base=100, head=130)
TWINS = [DeviceInfo(id=name, model=PHONE.model) for name in ("second", "third")]
MODELS = [DeviceInfo(id=name, model=name) for name in ("Pixel 8", "SM-S911B", "CPH2581")]


def pairs_to_convict(parts):
    """`parts` makes them of so many pairs. It is their first metric that is to be convicted."""
    return next(n for n in range(1, 40) if judge(*parts(n)).comparisons[0].verdict == "regressed")


def slower(pairs, metrics=1, **fields):
    sides = ([metric([level] * pairs, f"m{it}") for it in range(metrics)] for level in (100, 130))
    return paired(*sides, **fields)


def test_a_file_that_has_lost_seven_of_its_eight_pairs_has_lost_its_proof():
    def verdict(document):
        return only(stored.parse(Results, json.dumps(document), "results.json")).verdict

    document = json.loads(stored.dump(results(tried([SLOWER] * 8))))
    assert verdict(document) == "regressed"
    del document["results"][0]["trials"][1:]
    assert verdict(document) == "inconclusive"


@pytest.mark.parametrize("seed", range(4))
def test_trials_that_are_fed_as_they_come_give_what_a_replay_gives(seed):
    """Of all kinds: single, filtered, failed, on twins, and with a name that comes late."""
    rng, names = random.Random(seed), ("a", "b", "late")
    metrics = [metric([], name).model_copy(update={"entry": name}) for name in names]

    def any_trial(place):
        entries = rng.choice([(), (), ("a",)])
        said = entries or names[: 2 + (place > 4)]
        sides = {
            side: {it: rng.gauss(100 + 9 * (side == "head"), 3) for it in said}
            if rng.random() > 0.1
            else None
            for side in rng.sample(["base", "head"], rng.choice([1, 2, 2]))
        }
        return trial(device=rng.choice([PHONE, *TWINS]), entries=entries, **sides)

    part = results(*(tried([], *metrics, benchmark=name, twins=TWINS) for name in "xyz"))
    live = TrialEvidence(part)
    for _ in range(90):
        case = rng.choice(part.results)
        case.add(any_trial(len(case.trials)))
        live.update([case])
    part = stored.parse(Results, stored.dump(part), "results.json")
    replayed = TrialEvidence(part)
    replayed.update(part.results)

    def figures(evidence):
        now = Standing(evidence, Terms(evidence))
        table = np.vstack([now.e_value, now.chance, now.risks, now.terms.proof, now.terms.margin])
        order = sorted(evidence.tracks, key=lambda it: (it.result.benchmark, it.head.name))
        return table[:, [track.row for track in order]]

    assert len(live.tracks) == 9
    assert figures(live) == pytest.approx(figures(replayed))


def test_each_doubling_of_the_metrics_or_the_parts_costs_one_more_pair():
    alone = pairs_to_convict(lambda n: [results(slower(n))])
    four_times = [
        lambda n: [results(slower(n, 4))],
        lambda n: [results(*(slower(n, benchmark=name) for name in "abcd"))],
        lambda n: [results(slower(n, benchmark=name)) for name in "abcd"],
        lambda n: [results(slower(n), parts=4)],
        lambda n: [results(slower(n, benchmark=name), parts=4) for name in "abcd"],
    ]
    assert 2**alone >= 1 / ALPHA
    assert [*map(pairs_to_convict, four_times)] == [alone + 2] * 5


def test_resuming_fewer_metrics_wins_no_alpha_back():
    whole = pairs_to_convict(lambda n: [results(slower(n, 32))])
    assert pairs_to_convict(lambda n: [results(slower(n, earlier_metrics=32))]) == whole
    assert pairs_to_convict(lambda n: [results(slower(n))]) < whole


def test_all_that_can_give_a_false_alarm_shares_one_alpha():
    """Two cases on three models, each with five names that come late, and 99 re-runs."""
    names = [f"m{it}" for it in range(8)]
    some, every = (dict.fromkeys(each, 1) for each in (names[:3], names))
    trials = [trial(base=some, head=some), trial(base=every, head=every)]
    metrics = [metric([], name) for name in names]
    part = results(*(tried(trials, *metrics, benchmark=b, device=d) for b in "ab" for d in MODELS))
    evidence = TrialEvidence(part)
    evidence.update(part.results)
    terms = Terms(evidence)
    slowdowns = np.exp(-terms.proof).sum() + np.exp(-terms.joint_proof).sum() / len(MODELS)
    failures = sum(6 * failure_alpha(part, 6, attempt) for attempt in range(1, 100))
    assert 0.98 * ALPHA < slowdowns + failures + 12 * output_alpha(part, 6, 2) <= ALPHA


def test_a_name_that_comes_late_needs_more_pairs_and_takes_nothing_from_the_others():
    def after_a_pair_of(first):
        def parts(n):
            both = ({"decode": level, "other": level} for level in (100, 130))
            later = trial(**dict(zip(("base", "head"), both, strict=True)))
            trials = [trial(base={first: 100}, head={first: 130}), *[later] * (n - 1)]
            return [results(tried(trials, metric([]), metric([], "other")))]

        return pairs_to_convict(parts)

    assert after_a_pair_of("decode") == pairs_to_convict(lambda n: [results(slower(n))])
    assert after_a_pair_of("other") > after_a_pair_of("decode") + 5


def test_single_launches_prove_a_slowdown_in_fewer_launches_than_pairs_do():
    singles = [SLOWER, *[trial(head=130), trial(base=100)] * 4]
    row = only(results(tried(singles)))
    assert (row.verdict, row.launches, row.change) == ("regressed", 10, pytest.approx(0.3))
    assert only(results(tried([SLOWER] * 5))).verdict == "suspect"


def test_a_single_launch_is_read_against_its_own_phone():
    """One twin is twice as slow, and happens to launch only head."""
    levels = [trial(base=100, head=100), trial(device=TWINS[0], base=200, head=200)] * 2
    singles = [trial(base=100), trial(device=TWINS[0], head=200)] * 10
    row = only(results(tried(levels + singles, twins=TWINS)))
    assert (row.verdict, row.change) == ("unchanged", 0)


def test_one_crash_of_base_delays_a_proof_and_does_not_prevent_it():
    crashed = trial(base=None, head=130)
    needed = pairs_to_convict(lambda n: [results(tried([SLOWER, crashed, *[SLOWER] * n]))])
    assert pairs_to_convict(lambda n: [results(slower(n))]) < needed < 20


def on_twins(*heads, noise=0.01, seed=0):
    """Eight pairs on each phone. They differ in speed by a tenth."""
    rng = random.Random(seed)
    trials = [
        trial(device=phone, base=rng.gauss(speed, noise), head=head * rng.gauss(speed, noise))
        for _ in range(8)
        for phone, speed, head in zip([PHONE, *TWINS], (1, 1.1, 1.2), heads, strict=True)
    ]
    return only(results(tried(trials, twins=TWINS)))


def test_twins_give_one_verdict_whatever_their_speeds():
    row = on_twins(1.2, 1.2, 1.2)
    assert (row.verdict, row.pairs, row.notes) == ("regressed", 24, ())
    assert row.change == pytest.approx(0.2, abs=0.01)


def test_the_phone_that_disagrees_with_its_twins_is_named():
    (note,) = (it for it in on_twins(1, 1, 1.2).notes if it.code is Code.PHONE_DISAGREES)
    assert note.facts["id"] == "third"
    assert (note.facts["change"], note.facts["others"]) == pytest.approx((0.2, 0), abs=0.02)


def test_noise_alone_seldom_names_a_phone():
    notes = [note for seed in range(100) for note in on_twins(1, 1, 1, noise=0.1, seed=seed).notes]
    assert sum(note.code is Code.PHONE_DISAGREES for note in notes) <= 3


def on_models(pairs, *heads):
    cases = (
        paired(noisy(100, pairs, seed=seed), noisy(head, pairs, seed=seed + 9), device=model)
        for seed, (model, head) in enumerate(zip(MODELS, heads, strict=True))
    )
    return judge(results(*cases)).comparisons


def test_models_prove_together_what_none_has_the_pairs_for():
    rows = on_models(5, 130, 130, 130)
    assert [(row.verdict, row.notes) for row in rows] == [
        ("regressed", (Code.PROVED_TOGETHER(),))
    ] * 3
    assert "regressed" not in [row.verdict for row in on_models(5, 130, 100, 100)]


def test_a_slowdown_on_one_model_is_found_and_convicts_no_other():
    rows = on_models(20, 100, 130, 100)
    assert [(row.verdict, row.notes) for row in rows] == [
        ("unchanged", ()),
        ("regressed", ()),
        ("unchanged", ()),
    ]


def test_a_speed_up_on_other_models_does_not_pay_for_it():
    assert [row.verdict for row in on_models(20, 70, 130, 70)][1] == "regressed"
