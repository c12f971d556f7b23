"""The centre of some numbers, and how well they pin it down."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

TRIM = 0.2
"""The share cut from each end, so that a stray launch moves nothing (Yuen 1974)."""
_MOST_FREEDOM = 1000


class Estimate(NamedTuple):
    centre: float
    error: float
    """The centre's standard error."""
    freedom: float
    """Degrees of freedom; 0 for a single number, whose error is unknown."""

    def reach(self, confidence: float = 0.975) -> float:
        """From the centre to a one-sided bound. The default is half of a 95% interval."""
        if self.freedom < 1:
            return math.inf
        return self.error * _t_quantile(min(int(self.freedom), _MOST_FREEDOM), confidence)

    def exceeds(self, bound: float, level: float) -> bool:
        """A one-sided t-test."""
        return self.centre - self.reach(1 - level) > bound

    def mirrored(self) -> "Estimate":
        return Estimate(-self.centre, self.error, self.freedom)


def estimate(ordered: Sequence[float], *, trim: float = TRIM, tick: float = 0.0) -> Estimate:
    """The trimmed mean of sorted differences, between values that are multiples of `tick`."""
    count = len(ordered)
    cut = int(trim * count)
    kept = ordered[cut : count - cut]
    size, total = len(kept), sum(kept)
    if size < 2:
        return Estimate(total, 0.0, 0)
    winsorised = [*kept, *[kept[0], kept[-1]] * cut]
    scatter = math.dist(winsorised, [sum(winsorised) / count] * count)
    error = max(scatter / math.sqrt(size * (size - 1)), tick / math.sqrt(6 * count))
    return Estimate(total / size, error, size - 1)


def combined(centre: float, *sources: Estimate) -> Estimate:
    """Add independent errors, with Satterthwaite's degrees of freedom."""
    error = math.hypot(*(source.error for source in sources))
    if error == 0:
        return Estimate(centre, 0.0, _MOST_FREEDOM)
    doubt = sum((source.error / error) ** 4 / source.freedom for source in sources)
    return Estimate(centre, error, 1 / max(doubt, 1 / _MOST_FREEDOM) + 1e-9)


@lru_cache(maxsize=4096)
def _t_quantile(freedom: int, confidence: float) -> float:
    from scipy import special

    return float(special.stdtrit(freedom, min(confidence, 1 - 1e-15)))
