"""The 1% promise, checked against every way that the coin can fall."""

import math
import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from devbench.stats.e_process import EProcess
from devbench.stats.estimate import Estimate, combined, log_ratio, trimmed_mean
from devbench.stats.losses import Decision, Tolerance
from devbench.stats.power import launches_to_prove, pairs_to_prove, smallest_provable
from devbench.stats.sequential import SequentialTest
from tests.judge.build import noisy

TOLERANCE = Tolerance(sign=1, threshold=0.03, margin=0.05)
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
def test_the_bet_is_fair_and_never_loses_everything(loss, mean, error, pairs):
    process, earlier = EProcess(0.01, 0.05), Estimate(mean, error, pairs)
    won = process.payoff(loss, earlier, pairs)
    assert won == -process.payoff(-loss, earlier, pairs)
    assert abs(won) < 1


@given(FINITE, FINITE)
def test_swapping_the_sides_only_negates_the_loss(base, head):
    assert log_ratio(base, head) == -log_ratio(head, base)


@pytest.mark.parametrize("device", DEVICES)
def test_over_all_tosses_false_regressions_stay_within_alpha(device):
    launches, alpha = DEVICES[device], 0.1
    alarms = []
    for coins in product((1, -1), repeat=len(launches)):
        test = SequentialTest(TOLERANCE, alpha, only_proofs=True)
        for pair, coin in zip(launches, coins, strict=True):
            test.add(*pair[::coin])
        alarms.append(test.decision is Decision.WORSE)
    assert 0 < sum(alarms) / len(alarms) <= alpha


@pytest.mark.parametrize("count", [2, 5, 11, 40])
def test_the_estimate_is_yuens(count):
    ours, theirs = sorted(noisy(1, count, noise=0.5)), sorted(noisy(2, 12, noise=0.2, seed=1))
    first, second = trimmed_mean(ours), trimmed_mean(theirs)
    both = combined(first.mean - second.mean, first, second)
    expected = stats.ttest_ind(ours, theirs, equal_var=False, trim=0.2)
    assert first.mean == pytest.approx(stats.trim_mean(ours, 0.2))
    assert (both.mean / both.standard_error, both.degrees_of_freedom) == pytest.approx(
        (expected.statistic, expected.df)
    )


@pytest.mark.parametrize(("alpha", "deviation"), [(0.01, 0.1), (0.0005, 0.08)])
def test_the_advised_pairs_prove_about_four_changes_in_five(alpha, deviation):
    rng, needed, proved = random.Random(1), pairs_to_prove(0.1, deviation, alpha), 0
    for _ in range(100):
        test = SequentialTest(TOLERANCE, alpha, only_proofs=True)
        for _ in range(needed):
            test.add(1.0, math.exp(rng.gauss(0.1, deviation)))
        proved += test.decision is Decision.WORSE
    assert 65 <= proved <= 95
    launches = launches_to_prove(0.1, deviation, alpha)
    assert smallest_provable(launches, deviation, alpha) == pytest.approx(0.1, rel=0.05)
