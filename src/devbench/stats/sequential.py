"""The rule `equal-shares`: a sequential test of one metric at a fixed share of α.

It judges the metrics that do not gate, and results files that were measured under it. So a change
to it or its constants changes stored verdicts.
"""

import math

from devbench.stats.e_process import EProcess
from devbench.stats.estimate import Estimate, trimmed_mean
from devbench.stats.losses import (
    FEWEST_PAIRS,
    MOST_PAIRS,
    PATIENCE,
    PLAINLY_SMALL,
    Decision,
    Losses,
    Tolerance,
)

SUSPECT_ALPHAS = 3
"""The level of the t-tests behind `LIKELY_WORSE`, in multiples of α."""
SUSPECT_BOUND = 0.5
"""The loss that those tests must exclude, in thresholds."""
_FUTILITY_FROM = 5
"""The first pair at which the test may give up."""
_FUTILITY_ZERO = 10
_FUTILITY_PAIRS_PER_T = 60
"""The futility boundary: a t-statistic of 0 at `_FUTILITY_ZERO` pairs, and 1 more for each 60."""


class SequentialTest:
    """Two e-processes, one for each direction, with stops for non-inferiority and futility."""

    def __init__(self, tolerance: Tolerance, alpha: float, *, only_proofs: bool = False) -> None:
        """Where the pairs are already paid for, `only_proofs` ends early for nothing else."""
        self.alpha = alpha
        self.losses = Losses(tolerance)
        self.decision: Decision | None = None
        self._only_proofs = only_proofs
        self._worse, self._better = (EProcess(alpha, self.losses.margin) for _ in range(2))

    def add(self, base: float, head: float) -> None:
        """Take one more pair. Those that come after the decision change nothing."""
        if self.decision is not None:
            return
        losses = self.losses
        loss = losses.of(base, head)
        self._worse.add(loss, losses.estimate, len(losses))
        self._better.add(-loss, losses.estimate.negated(), len(losses))
        if losses.add(base, head) and len(losses) >= FEWEST_PAIRS:
            self.decision = self._decide()

    def conclude(self) -> Decision:
        """The decision when there will be no more pairs."""
        if self.decision is not None:
            return self.decision
        self.losses.renew()
        if len(self.losses) >= FEWEST_PAIRS and self.losses.non_inferior(thresholds=1):
            return Decision.NO_WORSE
        return self._unproved()

    @property
    def proved(self) -> bool:
        return self.decision in (Decision.WORSE, Decision.BETTER)

    def _decide(self) -> Decision | None:
        losses = self.losses
        if self._worse.rejects and losses.large(1):
            return Decision.WORSE
        if self._better.rejects and losses.large(-1):
            return Decision.BETTER
        early = len(losses) < PATIENCE
        if self._only_proofs or (early and losses.looks_better):
            return None
        if losses.non_inferior(thresholds=PLAINLY_SMALL if early else 1):
            return Decision.NO_WORSE
        return self._unproved() if self._futile() else None

    def _futile(self) -> bool:
        """Whether the pairs are on course for neither a proof nor, very soon, an all-clear."""
        pairs, (mean, error, _) = len(self.losses), self.losses.estimate
        if not _FUTILITY_FROM <= pairs < MOST_PAIRS:
            return pairs >= MOST_PAIRS
        boundary = error * (pairs - _FUTILITY_ZERO) / _FUTILITY_PAIRS_PER_T
        return mean < boundary and not self.losses.about_to_clear

    def _unproved(self) -> Decision:
        bound, alpha = SUSPECT_BOUND * self.losses.threshold, SUSPECT_ALPHAS * self.alpha
        estimates = self.losses.estimate, self._two_sample_loss()
        if self.losses.large() and any(estimate.exceeds(bound, alpha) for estimate in estimates):
            return Decision.LIKELY_WORSE
        return Decision.UNCLEAR

    def _two_sample_loss(self) -> Estimate:
        """The loss with the pairing ignored. With few pairs, its extra degrees of freedom tell."""
        losses = self.losses
        if len(losses) < 2 or min(map(min, losses.pairs)) <= 0:
            return losses.estimate
        resolution = losses.resolution.size / math.sqrt(2)
        base, head = (
            trimmed_mean(sorted(map(math.log, side)), trim=0, resolution=resolution)
            for side in zip(*losses.pairs, strict=True)
        )
        error = math.hypot(base.standard_error, head.standard_error)
        return Estimate(losses.sign * (head.mean - base.mean), error, 2 * len(losses) - 2)
