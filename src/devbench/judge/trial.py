"""The sequential rule for one metric: after each pair, a verdict or a wish for another pair."""

import math
from bisect import insort

from devbench.judge.estimate import TRIM, Estimate, estimate
from devbench.judge.proof import MOST_PAIRS, Proof
from devbench.judge.values import ROUNDING, median, relative, rise, timer_tick, worse_sign
from devbench.results.model import Metric
from devbench.results.verdict import Verdict

FEWEST_PAIRS = 3
SUSPECT_SHARES = 5
"""`suspect` may be wrong this many times as often as `regressed`."""
_SETTLED_PAIRS = 20


class Trial:
    """A *loss* is one pair's ln(head / base), signed so that it is positive when head is worse."""

    def __init__(self, metric: Metric, share: float, *, patient: bool = False) -> None:
        """A `patient` trial has its pairs already, so it ends early for nothing but a proof."""
        self.share = share
        self.bases: list[float] = []
        self.heads: list[float] = []
        self.verdict: Verdict | None = None
        """The first verdict, which stands."""
        self._patient = patient
        self._sign = worse_sign(metric)
        self._threshold = math.log1p(metric.policy.threshold) - ROUNDING
        self._margin = math.log1p(metric.policy.margin)
        self._at_least = metric.policy.at_least
        self._proof = Proof(share)
        self._floors: list[float] = []
        """Each pair's absolute loss, in multiples of `at-least`, sorted."""

    @property
    def pairs(self) -> int:
        return len(self.bases)

    def add(self, base: float, head: float) -> None:
        if self.verdict is not None:
            return
        self.bases.append(base)
        self.heads.append(head)
        self._proof.add(self._sign * rise(base, head))
        if self._at_least:
            insort(self._floors, self._sign * relative(head - base, self._at_least))
        if self.pairs >= FEWEST_PAIRS:
            self.verdict = self._decide()

    def conclude(self) -> Verdict:
        """The verdict when there will be no more pairs."""
        if self.verdict is not None:
            return self.verdict
        if self.pairs >= FEWEST_PAIRS and self._cleared(self.loss(), last=True):
            return Verdict.UNCHANGED
        return self._unproved(self.loss())

    @property
    def tick(self) -> float:
        """A coarse timer's step, as a fraction of the values."""
        step = timer_tick(self.bases, self.heads)
        size = step and median(map(abs, self.bases + self.heads))
        return relative(step, size) if size else 0.0

    def loss(self, trim: float = TRIM) -> Estimate:
        return estimate(self._proof.ordered, trim=trim, tick=self.tick)

    def looks_better(self, loss: Estimate) -> bool:
        return self._large(loss, -1) and loss.centre + loss.reach(0.95) < 0

    def _decide(self) -> Verdict | None:
        loss, pairs = self.loss(), self.pairs
        if self._large(loss, 1) and self._proof.worse:
            return Verdict.REGRESSED
        if self._large(loss, -1) and self._proof.better:
            return Verdict.IMPROVED
        if self._patient or (pairs < _SETTLED_PAIRS and self.looks_better(loss)):
            return None
        if self._cleared(loss, last=pairs >= _SETTLED_PAIRS):
            return Verdict.UNCHANGED
        if pairs >= MOST_PAIRS or (pairs >= 6 and self._proof.z < (pairs - 10) / 60):
            return self._unproved(loss)
        return None

    def _large(self, loss: Estimate, side: int) -> bool:
        if side * loss.centre < self._threshold:
            return False
        return not self._at_least or side * estimate(self._floors).centre >= 1 - ROUNDING

    def _cleared(self, loss: Estimate, *, last: bool) -> bool:
        """Early on, a change near the threshold is worth more pairs even if it is in the margin."""
        room = 1 if last else 0.5
        if loss.centre < room * self._threshold and loss.centre + loss.reach() < self._margin:
            return True
        if not self._at_least:
            return False
        floors = estimate(self._floors)
        return floors.centre < room - ROUNDING and floors.centre + floors.reach() < 5 / 3

    def _unproved(self, loss: Estimate) -> Verdict:
        level = SUSPECT_SHARES * self.share
        if self._large(loss, 1) and (loss.above_zero(level) or self.loss(0).above_zero(level)):
            return Verdict.SUSPECT
        return Verdict.INCONCLUSIVE
