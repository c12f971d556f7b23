"""The parts of the exact test, the estimates, and the advice on how many pairs a proof needs."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from devbench.judge.evidence import TrialEvidence
from devbench.stats.e_process import WORSE, EProcesses, edge
from devbench.stats.estimate import combined, log_ratio, trimmed_mean
from devbench.stats.power import launches_to_prove, pairs_to_prove, smallest_provable
from tests.judge.build import noisy, paired, results

SIZES = st.floats(-1500, 1500)
FINITE = st.floats(allow_nan=False, allow_infinity=False)


@given(SIZES, st.floats(0.01, 10), st.floats(0.001, 10))
def test_the_bet_is_fair_and_never_loses_everything(loss, size, scale):
    processes = EProcesses()
    processes.extend(2)
    processes.bet(np.arange(2), edge(np.array([loss, -loss]), size, scale))
    assert np.isfinite(processes.value).all()
    assert np.exp(processes.value[WORSE]).mean() == pytest.approx(1)


@given(FINITE, FINITE)
def test_swapping_the_sides_only_negates_the_loss(base, head):
    assert log_ratio(base, head) == -log_ratio(head, base)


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
    rng, needed = random.Random(1), pairs_to_prove(0.1, deviation, alpha)
    heads = ([math.exp(rng.gauss(0.1, deviation)) for _ in range(needed)] for _ in range(100))
    runs = [paired([1.0] * needed, head, benchmark=str(it)) for it, head in enumerate(heads)]
    evidence = TrialEvidence(results(*runs))
    evidence.update(runs)
    proved = (evidence.e_processes.peak[WORSE] >= -math.log(alpha)).sum()
    assert 65 <= proved <= 95
    launches = launches_to_prove(0.1, deviation, alpha)
    assert smallest_provable(launches, deviation, alpha) == pytest.approx(0.1, rel=0.05)
