"""Which side of its limit each build is on.

A limit lowers the threshold to nothing, and changes no more. It convicts only with the usual proof
that head is worse than base, so it costs no α.
"""

import math
from collections.abc import Sequence
from enum import Enum, auto

from devbench.stats.differences import FEWEST_PAIRS, Differences
from devbench.stats.estimate import ROUNDING, Estimate, relative, trimmed_mean

_DOUBT = 0.01
"""A build is shown to be on one side by a t-test at this level."""
_NO_WORSE = math.log(1.01)
"""Where both builds sit on the limit, ruling out this loss answers the question."""


class Crossing(Enum):
    WITHIN = auto()
    """Head is within the limit; or it is too near to tell, and no worse than base."""
    NEAR = auto()
    """The noise hides whether head has crossed it."""
    CROSSED = auto()
    """Head is past it, and base is not."""
    MAIN_TOO = auto()
    """Both are past it, which is nobody's fault."""

    @property
    def is_open(self) -> bool:
        """Whether it keeps a metric from passing."""
        return self in (Crossing.NEAR, Crossing.CROSSED)


def excess(values: Sequence[float], limit: float, sign: int) -> Estimate:
    """How far the typical launch is past the limit, as a fraction of it."""
    shares = (sign * relative(value - limit, limit or 1.0) - ROUNDING for value in values)
    return trimmed_mean(sorted(shares))


def crossing_of(base: Estimate, head: Estimate) -> Crossing:
    """From each side's `excess`."""
    if head.negated().exceeds(0, _DOUBT):
        return Crossing.WITHIN
    if base.exceeds(0, _DOUBT):
        return Crossing.MAIN_TOO if head.mean > 0 else Crossing.WITHIN
    return Crossing.CROSSED if head.exceeds(0, _DOUBT) and base.mean <= 0 else Crossing.NEAR


def crossing_at(base: float | None, head: float | None, limit: float | None, sign: int) -> Crossing:
    """For levels that are taken as they are. A side that has none is not past the limit."""

    def is_past(level: float | None) -> bool:
        return level is not None and limit is not None and excess([level], limit, sign).mean > 0

    if not is_past(head):
        return Crossing.WITHIN
    return Crossing.MAIN_TOO if is_past(base) else Crossing.CROSSED


def crossing_in_pairs(differences: Differences, limit: float, noise: float) -> Crossing:
    """Only whole launches count, as an entry may run at another speed alone.

    `noise` is main's scale of a pair's loss, which stands in while the launches are too few.
    """
    if not (pairs := differences.whole):
        return Crossing.NEAR
    sides = [
        excess(values, limit, differences.sign)
        for values in ([pair.base for pair in pairs], [pair.head for pair in pairs])
    ]
    if len(pairs) < FEWEST_PAIRS:
        known = len(differences.gaps) // 2 if noise else 0
        sides = [Estimate(one.mean, max(noise, one.standard_error), known) for one in sides]
    crossing = crossing_of(*sides)
    is_no_worse = len(pairs) >= FEWEST_PAIRS and differences.estimate.upper_bound() < _NO_WORSE
    return Crossing.WITHIN if crossing is Crossing.NEAR and is_no_worse else crossing
