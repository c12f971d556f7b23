"""What the judge makes of pairs that ran in turns, whose times are doubled."""

import math
import random

import pytest

from devbench.judge.evidence import TrialEvidence
from devbench.judge.noise import gaps_of
from devbench.judge.observations import observations
from devbench.results.verdict import Verdict
from tests.judge.build import metric, noisy, only, result, results, trial, tried, verdicts


def in_turns(count, change=1.0, noise=0.01, name="decode"):
    """The neighbour comes and goes between pairs, and hardly within one."""
    rng = random.Random(0)
    for _ in range(count):
        base = 200 * rng.uniform(1, 2)
        values = {"base": base, "head": base * change * math.exp(rng.gauss(0, noise))}
        sides = {side: {name: values[side]} for side in rng.sample(sorted(values), 2)}
        yield trial(**sides).model_copy(update={"design": "interleaved"})


def test_the_ratio_is_theirs_and_the_level_is_the_plain_pairs():
    measured = tried([trial(base=100, head=110), *in_turns(14, 1.1)])
    row = only(results(measured))
    assert (row.verdict, row.pairs) == (Verdict.REGRESSED, 15)
    assert (row.base, row.head) == pytest.approx((100, 110), rel=0.01)
    assert max(one.value for pair in observations(row) for one in pair) < 115
    assert row.metric.launches == measured.alone().metrics[0].launches == [[110]]
    assert len(measured.alone().trials) == 1
    assert gaps_of(measured, row.metric) == []


def test_mains_noise_neither_widens_the_margin_nor_holds_up_a_pass():
    main = result(metric(noisy(100, 30, noise=0.4)))
    row = only(results(tried([trial(base=100, head=96), *in_turns(4)]), stored=[main]))
    assert (row.verdict, row.margin) == (Verdict.UNCHANGED, 0.1)


def test_once_turns_are_found_to_distort_no_pass_rests_on_them_but_their_bets_stand():
    def judged(*, is_distorted):
        *earlier, last = in_turns(8, 1.005)
        last.is_distorted = is_distorted
        part = results(tried([trial(base=100, head=108), *earlier, last, *in_turns(1)]))
        (evidence := TrialEvidence(part)).update([tried(part.results[0].trials[:-1])])
        return only(part), evidence.e_processes.value.tolist()

    (sound, bets), (distorted, its_bets) = judged(is_distorted=False), judged(is_distorted=True)
    assert sound.verdict is Verdict.UNCHANGED
    assert (distorted.verdict, distorted.pairs) == (Verdict.INCONCLUSIVE, 1)
    assert len(observations(distorted)) == 1
    assert bets == its_bets


def test_a_percentile_is_judged_on_plain_pairs_alone():
    name = "decode p99"
    trials = [trial(base={name: 100}, head={name: 100}), *in_turns(14, 2, name=name)]
    assert verdicts(results(tried(trials, metric([], name)))) == {name: Verdict.INCONCLUSIVE}


def test_an_edge_for_the_first_turn_convicts_nobody():
    coin, convicted = random.Random(1), 0
    for _ in range(40):
        orders = (coin.sample(["base", "head"], 2) for _ in range(20))
        pairs = [trial(**{first: 200, second: 240}) for first, second in orders]
        turns = [one.model_copy(update={"design": "interleaved"}) for one in pairs[1:]]
        convicted += only(results(tried([pairs[0], *turns]))).verdict is Verdict.REGRESSED
    assert convicted <= 1
