"""One metric's pairs, and what their estimate says against its threshold and margin.

A *loss* is one pair's ln(head / base), signed so that it is positive when head is worse. Stored
results are judged again by this code, so a change to it or its constants changes their verdicts.
"""

import math
from bisect import insort
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from devbench.stats.estimate import (
    ROUNDING,
    TRIM,
    Estimate,
    TimerResolution,
    log_ratio,
    relative,
    trimmed_mean,
)

FEWEST_PAIRS = 3
MOST_PAIRS = 200
PATIENCE = 20
"""Up to this many pairs go to an improvement, or to a change just under the threshold."""
PLAINLY_SMALL = 0.5
"""In thresholds: a loss under this may be cleared before `PATIENCE` runs out."""
_LOOKS_BETTER_CONFIDENCE = 0.95
_LOOK_AHEAD = 2
"""A loss is about to be cleared if this many more pairs are likely to do it."""
_LOOK_AHEAD_T = 2.1
"""About the t-quantile of a 95% interval by then."""
_RENEWALS = 100
"""Past `MOST_PAIRS`, the estimate is renewed only as the pairs grow by one part in this many."""
_STORED_DF = 3
"""The most that base's stored launches count for, in degrees of freedom: they are another day's."""


class Decision(Enum):
    WORSE = auto()
    """Proved by bets on the coin, and estimated at the threshold or more."""
    BETTER = auto()
    NO_WORSE = auto()
    """Estimated under the threshold, with the 95% interval under the margin."""
    LIKELY_WORSE = auto()
    UNCLEAR = auto()


class Tolerance(NamedTuple):
    """Which changes matter."""

    sign: int
    """1 where an increase is worse, -1 where it is better."""
    threshold: float
    """The smallest change that counts, as a fraction."""
    margin: float
    """The change that must be excluded before head is no worse, as a fraction."""
    floor: float = 0.0
    """The smallest absolute change that counts."""


class Losses:
    """The pairs so far, and the trimmed mean of their losses."""

    def __init__(self, tolerance: Tolerance, stored: Sequence[float] = ()) -> None:
        """`stored` has earlier launches of base. They steady the error of the first few pairs."""
        self.sign = tolerance.sign
        self.threshold = math.log1p(tolerance.threshold) * (1 - ROUNDING)
        self.margin = math.log1p(tolerance.margin)
        self.pairs: list[tuple[float, float]] = []
        """Base's and head's value, in run order."""
        self.ordered: list[float] = []
        """The losses, from the least."""
        self.estimate = Estimate(0.0, 0.0, 0)
        self.resolution = TimerResolution()
        self._floor = tolerance.floor
        self._margin_in_floors = tolerance.margin / tolerance.threshold
        self._in_floors: list[float] = []
        self._stored_variance, self._stored_df = _variance_of_a_pair(stored)

    def __len__(self) -> int:
        return len(self.pairs)

    def of(self, base: float, head: float) -> float:
        return self.sign * log_ratio(base, head)

    def add(self, base: float, head: float) -> bool:
        """Take one more pair, and return whether the estimate was renewed."""
        self.pairs.append((base, head))
        insort(self.ordered, self.of(base, head))
        if self._floor:
            insort(self._in_floors, self.sign * relative(head - base, self._floor))
        self.resolution.add("base", base)
        self.resolution.add("head", head)
        due = len(self) <= MOST_PAIRS or not len(self) % (len(self) // _RENEWALS)
        if due:
            self.renew()
        return due

    def renew(self) -> None:
        """Estimate the loss from all pairs. Its variance is pooled with the stored launches'."""
        mean, error, df = own = trimmed_mean(self.ordered, resolution=self.resolution.size)
        if not self._stored_df or not df:
            self.estimate = own
            return
        squares = df * error**2 + self._stored_df * self._stored_variance / len(self)
        df += self._stored_df
        self.estimate = Estimate(mean, math.sqrt(squares / df), df)

    @property
    def deviation(self) -> float:
        """The standard deviation of one pair's loss."""
        return self.estimate.standard_error * math.sqrt(len(self))

    def large(self, sign: int = 1) -> bool:
        """Whether the estimated loss, times `sign`, is at least the threshold and the floor."""
        if sign * self.estimate.mean < self.threshold:
            return False
        return not self._floor or sign * trimmed_mean(self._in_floors).mean >= 1 - ROUNDING

    def non_inferior(self, thresholds: float) -> bool:
        """Whether the loss is under so many thresholds, and its interval under the margin."""
        mean = self.estimate.mean
        if mean < thresholds * self.threshold and self.estimate.upper_bound() < self.margin:
            return True
        if not self._floor:
            return False
        floors = trimmed_mean(self._in_floors)
        return floors.mean < thresholds - ROUNDING and floors.upper_bound() < self._margin_in_floors

    @property
    def about_to_clear(self) -> bool:
        mean, error, _ = self.estimate
        later_error = error * math.sqrt(len(self) / (len(self) + _LOOK_AHEAD))
        plainly_small = mean < PLAINLY_SMALL * self.threshold
        return plainly_small and mean + _LOOK_AHEAD_T * later_error < self.margin

    def pairs_to_bound(self, limit: float) -> float:
        """How many more pairs are likely to show that the loss is under `limit`.

        It is infinite past `PATIENCE`, and for a loss that may be real: looking again and again
        would only wait for that to pass by luck.
        """
        if self.large() or self.hidden_by_trimming > limit:
            return math.inf
        if self.estimate.upper_bound() <= limit or self.non_inferior(1):
            return 0
        (mean, error, df), pairs = self.estimate, len(self)
        if not df or mean >= PLAINLY_SMALL * self.threshold:
            return math.inf
        for more in range(1, min(PATIENCE, MOST_PAIRS - pairs) + 1):
            later_error = error * math.sqrt(pairs / (pairs + more))
            later = Estimate(max(mean, 0), later_error, df + (1 - 2 * TRIM) * more)
            if later.upper_bound() <= limit:
                return more
        return math.inf

    @property
    def looks_better(self) -> bool:
        return self.large(-1) and self.estimate.upper_bound(_LOOKS_BETTER_CONFIDENCE) < 0

    @property
    def hidden_by_trimming(self) -> float:
        """The plain mean of the losses, if it passes the margin and the estimate does not; or 0.

        That is the mark of a head that is slow now and then.
        """
        mean = math.fsum(self.ordered) / max(len(self), 1)
        if self._floor and math.fsum(self._in_floors) < self._margin_in_floors * len(self):
            return 0.0
        return mean if mean >= self.margin and not self.large() else 0.0


def _variance_of_a_pair(launches: Sequence[float]) -> tuple[float, float]:
    """The variance that these launches of one build imply for a loss, and its weight."""
    if len(launches) < FEWEST_PAIRS or min(launches) <= 0:
        return 0.0, 0
    _, error, df = trimmed_mean(sorted(map(math.log, launches)))
    return 2 * error**2 * len(launches), min(df, _STORED_DF) if error else 0
