"""Other tools' default rules, rewritten, against a stored baseline.

Each takes logarithms as [request, benchmark, launch, sample], and the levels of the earlier
baselines as [request, benchmark, baseline]. It returns where it reports a slowdown.
"""

import numpy as np
from scipy import stats


def _samples(side):
    return np.exp(side).reshape(*side.shape[:2], -1)


def _ranks_slower(base, head, two_sided_level):
    test = stats.mannwhitneyu(head, base, axis=2, alternative="greater", method="asymptotic")
    return test.pvalue < two_sided_level / 2


def _ratio_above(limit):
    return lambda base, head, _: _samples(head).mean(axis=2) > limit * _samples(base).mean(axis=2)


def benchstat(base, head, _):
    return _ranks_slower(np.median(base, axis=3), np.median(head, axis=3), 0.05)


def pyperf(base, head, _):
    test = stats.ttest_ind(_samples(head), _samples(base), axis=2, alternative="greater")
    return test.pvalue < 0.025


def asv(base, head, _):
    old, new = _samples(base), _samples(head)
    large = np.median(new, axis=2) > 1.1 * np.median(old, axis=2)
    return large & _ranks_slower(old, new, 0.002)


def bencher(_, head, levels):
    past, count = np.exp(levels), levels.shape[2]
    limit = stats.t.ppf(0.99, count - 1) * past.std(axis=2, ddof=1) * np.sqrt(1 + 1 / count)
    return np.median(_samples(head), axis=2) > past.mean(axis=2) + limit


RULES = {
    "github-action-benchmark, 200%": _ratio_above(2),
    "github-action-benchmark, 105%": _ratio_above(1.05),
    "benchstat": benchstat,
    "pyperf": pyperf,
    "asv": asv,
    "Bencher, t-test at 99%": bencher,
}
