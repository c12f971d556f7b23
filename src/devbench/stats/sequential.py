"""The sequential test of one metric: after each pair, a decision or a wish for another pair.

A *loss* is one pair's ln(head / base), signed so that it is positive when head is worse. Stored
results are judged again by this test, so a change to it or its constants changes their verdicts.
"""

import math
from bisect import insort
from enum import Enum, auto
from typing import NamedTuple

from devbench.stats.e_process import EProcess
from devbench.stats.estimate import (
    ROUNDING,
    Estimate,
    TimerResolution,
    log_ratio,
    relative,
    trimmed_mean,
)

FEWEST_PAIRS = 3
MOST_PAIRS = 200
MARGIN = 5 / 3
"""The non-inferiority margin, in thresholds or in floors."""
SUSPECT_ALPHAS = 3
"""The level of the t-tests behind `LIKELY_WORSE`, in multiples of α."""
SUSPECT_BOUND = 0.5
"""The loss that those tests must exclude, in thresholds."""
_PATIENCE = 20
"""Up to this many pairs go to an improvement, or to a change just under the threshold."""
_PLAINLY_SMALL = 0.5
"""In thresholds: a loss under this may be cleared before `_PATIENCE` runs out."""
_LOOKS_BETTER_CONFIDENCE = 0.95
_FUTILITY_FROM = 5
"""The first pair at which the test may give up."""
_FUTILITY_ZERO = 10
_FUTILITY_PAIRS_PER_T = 60
"""The futility boundary: a t-statistic of 0 at `_FUTILITY_ZERO` pairs, and 1 more for each 60."""
_LOOK_AHEAD = 2
"""It does not give up on a loss that this many more pairs are likely to clear."""
_LOOK_AHEAD_T = 2.1
"""About the t-quantile of a 95% interval by then."""
_RENEWALS = 100
"""Past `MOST_PAIRS`, the estimate is renewed only as the pairs grow by one part in this many."""


class Decision(Enum):
    WORSE = auto()
    """Proved by the e-process, and estimated at the threshold or more."""
    BETTER = auto()
    NO_WORSE = auto()
    """Estimated under the threshold, with the 95% interval under the margin."""
    LIKELY_WORSE = auto()
    """Not proved, but significant by a t-test."""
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


class SequentialTest:
    """Two e-processes, one for each direction, with stops for non-inferiority and futility."""

    def __init__(self, tolerance: Tolerance, alpha: float, *, only_proofs: bool = False) -> None:
        """Where the pairs are already paid for, `only_proofs` ends early for nothing else."""
        self.alpha = alpha
        self.pairs = 0
        self.loss = Estimate(0.0, 0.0, 0)
        self.resolution = TimerResolution()
        self.decision: Decision | None = None
        self._only_proofs = only_proofs
        self._sign, self._floor = tolerance.sign, tolerance.floor
        self._threshold = math.log1p(tolerance.threshold) * (1 - ROUNDING)
        self._margin = math.log1p(tolerance.margin)
        self._worse, self._better = EProcess(alpha, self._margin), EProcess(alpha, self._margin)
        self._bases: list[float] = []
        self._heads: list[float] = []
        self._losses: list[float] = []
        self._losses_in_floors: list[float] = []

    def add(self, base: float, head: float) -> None:
        """Take one more pair. Those that come after the decision change nothing."""
        if self.decision is not None:
            return
        loss = self._sign * log_ratio(base, head)
        self._worse.add(loss, self.loss, self.pairs)
        self._better.add(-loss, self.loss.negated(), self.pairs)
        self.pairs += 1
        self._bases.append(base)
        self._heads.append(head)
        insort(self._losses, loss)
        if self._floor:
            insort(self._losses_in_floors, self._sign * relative(head - base, self._floor))
        self.resolution.add("base", base)
        self.resolution.add("head", head)
        if self.pairs > MOST_PAIRS and self.pairs % (self.pairs // _RENEWALS):
            return
        self.loss = trimmed_mean(self._losses, resolution=self.resolution.size)
        if self.pairs >= FEWEST_PAIRS:
            self.decision = self._decide()

    def conclude(self) -> Decision:
        """The decision when there will be no more pairs."""
        if self.decision is not None:
            return self.decision
        if self.pairs > MOST_PAIRS:
            self.loss = trimmed_mean(self._losses, resolution=self.resolution.size)
        if self.pairs >= FEWEST_PAIRS and self._non_inferior(thresholds=1):
            return Decision.NO_WORSE
        return self._unproved()

    @property
    def proved(self) -> bool:
        return self.decision in (Decision.WORSE, Decision.BETTER)

    @property
    def looks_better(self) -> bool:
        return self._large(-1) and self.loss.upper_bound(_LOOKS_BETTER_CONFIDENCE) < 0

    def _decide(self) -> Decision | None:
        if self._worse.rejects and self._large(1):
            return Decision.WORSE
        if self._better.rejects and self._large(-1):
            return Decision.BETTER
        early = self.pairs < _PATIENCE
        if self._only_proofs or (early and self.looks_better):
            return None
        if self._non_inferior(thresholds=_PLAINLY_SMALL if early else 1):
            return Decision.NO_WORSE
        return self._unproved() if self._futile() else None

    def _large(self, sign: int) -> bool:
        """Whether the estimated loss, times `sign`, is at least the threshold and the floor."""
        if sign * self.loss.mean < self._threshold:
            return False
        return not self._floor or sign * trimmed_mean(self._losses_in_floors).mean >= 1 - ROUNDING

    def _non_inferior(self, thresholds: float) -> bool:
        """Whether the loss is under so many thresholds, and its interval under the margin."""
        if self.loss.mean < thresholds * self._threshold and self.loss.upper_bound() < self._margin:
            return True
        if not self._floor:
            return False
        floors = trimmed_mean(self._losses_in_floors)
        return floors.mean < thresholds - ROUNDING and floors.upper_bound() < MARGIN

    def _futile(self) -> bool:
        """Whether the pairs are on course for neither a proof nor, very soon, an all-clear."""
        pairs, (mean, error, _) = self.pairs, self.loss
        if not _FUTILITY_FROM <= pairs < MOST_PAIRS:
            return pairs >= MOST_PAIRS
        later_bound = mean + _LOOK_AHEAD_T * error * math.sqrt(pairs / (pairs + _LOOK_AHEAD))
        if mean < _PLAINLY_SMALL * self._threshold and later_bound < self._margin:
            return False
        return mean < error * (pairs - _FUTILITY_ZERO) / _FUTILITY_PAIRS_PER_T

    def _unproved(self) -> Decision:
        bound, alpha = SUSPECT_BOUND * self._threshold, SUSPECT_ALPHAS * self.alpha
        estimates = self.loss, self._two_sample_loss()
        if self._large(1) and any(estimate.exceeds(bound, alpha) for estimate in estimates):
            return Decision.LIKELY_WORSE
        return Decision.UNCLEAR

    def _two_sample_loss(self) -> Estimate:
        """The loss with the pairing ignored. With few pairs, its extra degrees of freedom tell."""
        if self.pairs < 2 or min(self._bases + self._heads) <= 0:
            return self.loss
        resolution = self.resolution.size / math.sqrt(2)
        base, head = (
            trimmed_mean(sorted(map(math.log, side)), trim=0, resolution=resolution)
            for side in (self._bases, self._heads)
        )
        error = math.hypot(base.standard_error, head.standard_error)
        return Estimate(self._sign * (head.mean - base.mean), error, 2 * self.pairs - 2)
