"""The sequential rule for one metric: after each pair, a verdict or a wish for another pair."""

import math
from bisect import insort

from devbench.judge.estimate import Estimate, estimate
from devbench.judge.proof import Proof
from devbench.judge.tick import Tick
from devbench.judge.values import ROUNDING, relative, rise, worse_sign
from devbench.results.model import Metric
from devbench.results.verdict import Verdict

FEWEST_PAIRS = 3
MOST_PAIRS = 200
SUSPECT_SHARES = 3
"""The level of the tests behind `suspect`, in shares of α."""
_FIRST_GIVE_UP = 5
_PATIENCE = 20
"""Up to this many pairs go to an improvement, or to a change just under the threshold."""


class Trial:
    """A *loss* is one pair's ln(head / base), signed so that it is positive when head is worse."""

    def __init__(self, metric: Metric, share: float, *, thrifty: bool = True) -> None:
        """Where the pairs are already paid for, `thrifty=False` ends early only for a proof."""
        self.share = share
        self.pairs = 0
        self.loss = Estimate(0.0, 0.0, 0)
        self.tick = Tick()
        self.verdict: Verdict | None = None
        self._thrifty = thrifty
        self._sign = worse_sign(metric)
        self._threshold = math.log1p(metric.policy.threshold) * (1 - ROUNDING)
        self._margin = math.log1p(metric.policy.margin)
        self._at_least = metric.policy.at_least
        self._worse, self._better = Proof(share, self._margin), Proof(share, self._margin)
        self._bases: list[float] = []
        self._heads: list[float] = []
        self._losses: list[float] = []
        self._floors: list[float] = []
        """Each pair's absolute loss, in multiples of `at-least`."""

    def add(self, base: float, head: float) -> None:
        """Pairs that come after the verdict change nothing."""
        if self.verdict is not None:
            return
        loss = self._sign * rise(base, head)
        self._worse.add(loss, self.loss, self.pairs)
        self._better.add(-loss, self.loss.mirrored(), self.pairs)
        self.pairs += 1
        self._bases.append(base)
        self._heads.append(head)
        insort(self._losses, loss)
        if self._at_least:
            insort(self._floors, self._sign * relative(head - base, self._at_least))
        self.tick.see("base", base)
        self.tick.see("head", head)
        # An estimate reads every pair, so with thousands it is renewed only as they grow by 1%.
        if self.pairs > MOST_PAIRS and self.pairs % (self.pairs // 100):
            return
        self.loss = estimate(self._losses, tick=self.tick.size)
        if self.pairs >= FEWEST_PAIRS:
            self.verdict = self._decide()

    def conclude(self) -> Verdict:
        """The verdict when there will be no more pairs."""
        if self.verdict is not None:
            return self.verdict
        if self.pairs > MOST_PAIRS:
            self.loss = estimate(self._losses, tick=self.tick.size)
        if self.pairs >= FEWEST_PAIRS and self._cleared(room=1):
            return Verdict.UNCHANGED
        return self._unproved()

    @property
    def looks_better(self) -> bool:
        return self._large(-1) and self.loss.centre + self.loss.reach(0.95) < 0

    def _decide(self) -> Verdict | None:
        if self._worse.holds and self._large(1):
            return Verdict.REGRESSED
        if self._better.holds and self._large(-1):
            return Verdict.IMPROVED
        early = self.pairs < _PATIENCE
        if not self._thrifty or (early and self.looks_better):
            return None
        if self._cleared(room=0.5 if early else 1):
            return Verdict.UNCHANGED
        return self._unproved() if self._hopeless() else None

    def _large(self, side: int) -> bool:
        if side * self.loss.centre < self._threshold:
            return False
        return not self._at_least or side * estimate(self._floors).centre >= 1 - ROUNDING

    def _cleared(self, room: float) -> bool:
        """Whether the loss is under `room` thresholds, and its interval under the margin."""
        loss = self.loss
        if loss.centre < room * self._threshold and loss.centre + loss.reach() < self._margin:
            return True
        if not self._at_least:
            return False
        floors = estimate(self._floors)
        return floors.centre < room - ROUNDING and floors.centre + floors.reach() < 5 / 3

    def _hopeless(self) -> bool:
        """Whether the pairs are on course for neither a proof nor, very soon, an all-clear."""
        pairs, (centre, error, _) = self.pairs, self.loss
        if not _FIRST_GIVE_UP <= pairs < MOST_PAIRS:
            return pairs >= MOST_PAIRS
        bound_after_two_more = centre + 2.1 * error * math.sqrt(pairs / (pairs + 2))
        if centre < self._threshold / 2 and bound_after_two_more < self._margin:
            return False
        return centre < error * (pairs - 10) / 60

    def _unproved(self) -> Verdict:
        level, half = SUSPECT_SHARES * self.share, self._threshold / 2
        views = self.loss, self._unpaired_loss()
        if self._large(1) and any(view.exceeds(half, level) for view in views):
            return Verdict.SUSPECT
        return Verdict.INCONCLUSIVE

    def _unpaired_loss(self) -> Estimate:
        """Student's two-sample view. With few pairs, its extra degrees of freedom tell."""
        if self.pairs < 2 or min(self._bases + self._heads) <= 0:
            return self.loss
        base, head = (
            estimate(sorted(map(math.log, side)), trim=0, tick=self.tick.size / math.sqrt(2))
            for side in (self._bases, self._heads)
        )
        loss = self._sign * (head.centre - base.centre)
        return Estimate(loss, math.hypot(base.error, head.error), 2 * self.pairs - 2)
