"""Estimates of a change: log ratios, trimmed means with their standard errors, timer resolution."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

ROUNDING = 1e-9
"""Relative differences below this come from arithmetic, such as converting a unit."""
TRIM = 0.2
"""The share cut from each end, so that a stray launch moves nothing (Yuen 1974)."""
_TWO_SIDED_95 = 0.975
_LARGEST_DF = 1000
"""From this many degrees of freedom on, the t-distribution is as good as normal."""
_ACROSS_ZERO = math.log(1000)
"""The log ratio given to two values that have none, as one is zero or their signs differ."""
_HUGE = 1e100
"""Ratios are held under this, so that they can be squared."""
_LOG_HUGE = math.log(_HUGE)


def log_ratio(base: float, head: float) -> float:
    """ln(head / base), extended to zeros and negative values.

    Swapping the sides changes the sign and nothing else. The 1% promise needs that.
    """
    if base == head:
        return 0.0
    if base > 0 and head > 0:
        return math.log(head) - math.log(base)
    if base < 0 and head < 0:
        return log_ratio(-head, -base)
    return _ACROSS_ZERO if head > base else -_ACROSS_ZERO


def fraction(logarithm: float) -> float:
    """A log ratio as head over base, minus one."""
    return math.expm1(min(logarithm, _LOG_HUGE)) + 0.0


def relative(difference: float, size: float) -> float:
    """`difference` over the magnitude of `size`, which is not zero."""
    return max(-_HUGE, min(difference / abs(size), _HUGE))


def change(base: float, head: float) -> float | None:
    """Head over base, minus one, and positive for an increase even from a negative base."""
    return relative(head - base, base) if base else None


def median(values: Iterable[float]) -> float:
    """The median, which unlike the standard library's cannot overflow."""
    ordered = sorted(values)
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return low if low == high else low / 2 + high / 2


class Estimate(NamedTuple):
    """A mean whose error follows Student's t-distribution."""

    mean: float
    standard_error: float
    degrees_of_freedom: float
    """0 for a single number, whose error is unknown."""

    def half_width(self, confidence: float = _TWO_SIDED_95) -> float:
        """The distance to a one-sided confidence bound; by default, half of a 95% interval."""
        if self.degrees_of_freedom < 1:
            return math.inf
        df = min(int(self.degrees_of_freedom), _LARGEST_DF)
        return self.standard_error * _t_quantile(df, confidence)

    def upper_bound(self, confidence: float = _TWO_SIDED_95) -> float:
        return self.mean + self.half_width(confidence)

    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval."""
        return self.mean - self.half_width(), self.upper_bound()

    def exceeds(self, bound: float, alpha: float) -> bool:
        """Whether a one-sided t-test at level `alpha` puts the mean above `bound`."""
        return self.mean - self.half_width(1 - alpha) > bound

    def negated(self) -> "Estimate":
        return Estimate(-self.mean, self.standard_error, self.degrees_of_freedom)


def trimmed_mean(
    ordered: Sequence[float], *, trim: float = TRIM, resolution: float = 0.0
) -> Estimate:
    """The trimmed mean of sorted differences, with Yuen's standard error.

    Rounding both terms of a difference to `resolution` adds a variance of resolution² / 6, so the
    error is never put below that.
    """
    count = len(ordered)
    cut = int(trim * count)
    kept = ordered[cut : count - cut]
    size, total = len(kept), sum(kept)
    if size < 2:
        return Estimate(total, 0.0, 0)
    winsorised = [*kept, *[kept[0], kept[-1]] * cut]
    root_sum_of_squares = math.dist(winsorised, [sum(winsorised) / count] * count)
    error = root_sum_of_squares / math.sqrt(size * (size - 1))
    return Estimate(total / size, max(error, resolution / math.sqrt(6 * count)), size - 1)


def combined(mean: float, *sources: Estimate) -> Estimate:
    """`mean` with the sum of independent errors, and Satterthwaite's degrees of freedom."""
    error = math.hypot(*(source.standard_error for source in sources))
    if error == 0:
        return Estimate(mean, 0.0, _LARGEST_DF)
    inverse_df = sum((one.standard_error / error) ** 4 / one.degrees_of_freedom for one in sources)
    return Estimate(mean, error, 1 / max(inverse_df, 1 / _LARGEST_DF) + ROUNDING)


@lru_cache(maxsize=4096)
def _t_quantile(degrees_of_freedom: int, confidence: float) -> float:
    from scipy import special

    return float(special.stdtrit(degrees_of_freedom, min(confidence, 1 - 1e-15)))


def resolution_of(bases: Sequence[float], heads: Sequence[float]) -> float:
    """A coarse timer's step as a fraction of the values, whose ties would pass for a lack of noise.

    It is the least gap between them, once one is repeated. That between two constants is a change.
    """
    levels = sorted({*bases, *heads})
    if len(levels) == len(bases) + len(heads) or len(set(bases)) == len(set(heads)) == 1:
        return 0.0
    gaps = [high - low for low, high in pairwise(levels) if high - low > ROUNDING * abs(high)]
    return min(gaps) / levels[len(levels) // 2] if gaps and levels[0] > 0 else 0.0
