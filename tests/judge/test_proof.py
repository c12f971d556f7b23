"""The 1% promise, checked against every way that the coin can fall."""

import math
import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from devbench.judge.estimate import Estimate, combined, estimate
from devbench.judge.power import pairs_to_prove, smallest_provable
from devbench.judge.proof import Proof
from devbench.judge.trial import Trial
from devbench.judge.values import rise
from devbench.results.verdict import Verdict
from tests.judge.build import metric, noisy

SIZES = st.floats(-1500, 1500)
FINITE = st.floats(allow_nan=False, allow_infinity=False)
DEVICES = {
    "order effect": [(100, 120)] * 9,
    "heating": [(100 * 1.1 ** (2 * pair), 100 * 1.1 ** (2 * pair + 1)) for pair in range(9)],
    "coarse timer": [(5, 6), (6, 5), (5, 5), (5, 6), (5, 6), (6, 5), (5, 6), (5, 6), (4, 6)],
    "zeros and negatives": [(0, 3), (-2, 0), (1, 0), (-4, 4), (0, 1), (2, 5), (0, 9), (-3, -2)],
    "wild": list(zip(noisy(1, 9, noise=1), noisy(1, 9, noise=1, seed=1), strict=True)),
}


@given(SIZES, SIZES, st.floats(0, 1500), st.integers(0, 200))
def test_the_bet_is_fair_and_never_loses_everything(loss, centre, error, pairs):
    proof, earlier = Proof(0.01, 0.05), Estimate(centre, error, pairs)
    won = proof.winnings(loss, earlier, pairs)
    assert won == -proof.winnings(-loss, earlier, pairs)
    assert abs(won) < 1


@given(FINITE, FINITE)
def test_swapping_the_sides_only_negates_the_loss(base, head):
    assert rise(base, head) == -rise(head, base)


@pytest.mark.parametrize("device", DEVICES)
def test_over_all_tosses_false_regressions_stay_within_the_share(device):
    launches, share, timing = DEVICES[device], 0.1, metric([])
    alarms = []
    for coins in product((1, -1), repeat=len(launches)):
        trial = Trial(timing, share, thrifty=False)
        for pair, coin in zip(launches, coins, strict=True):
            trial.add(*pair[::coin])
        alarms.append(trial.verdict is Verdict.REGRESSED)
    assert 0 < sum(alarms) / len(alarms) <= share


@pytest.mark.parametrize("count", [2, 5, 11, 40])
def test_the_estimate_is_yuens(count):
    ours, theirs = sorted(noisy(1, count, noise=0.5)), sorted(noisy(2, 12, noise=0.2, seed=1))
    first, second = estimate(ours), estimate(theirs)
    both = combined(first.centre - second.centre, first, second)
    expected = stats.ttest_ind(ours, theirs, equal_var=False, trim=0.2)
    assert first.centre == pytest.approx(stats.trim_mean(ours, 0.2))
    assert (both.centre / both.error, both.freedom) == pytest.approx(
        (expected.statistic, expected.df)
    )


@pytest.mark.parametrize(("share", "scatter"), [(0.01, 0.1), (0.0005, 0.08)])
def test_the_advised_pairs_prove_about_four_changes_in_five(share, scatter):
    rng, needed, proved = random.Random(1), pairs_to_prove(0.1, scatter, share), 0
    for _ in range(100):
        trial = Trial(metric([]), share, thrifty=False)
        for _ in range(needed):
            trial.add(1.0, math.exp(rng.gauss(0.1, scatter)))
        proved += trial.verdict is Verdict.REGRESSED
    assert 65 <= proved <= 95
    assert smallest_provable(needed, scatter, share) == pytest.approx(0.1, rel=0.05)
