"""What `judge` concludes: a comparison for each metric, and remarks beside them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Self

from devbench.results.model import Metric, Result, Results, Varied
from devbench.results.reasons import Code, Effect, Reason
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.estimate import fraction, log_ratio

LOOSE = 2
"""In margins: the loss that a metric which was not cleared must exclude, for the title to pass."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """The verdict on one metric of one result, or on the whole result if `metric` is None."""

    result: Result
    metric: Metric | None
    """Head's; base's if it was removed; one with no launches for an entry that only failed."""
    verdict: Verdict
    evidence: Evidence | None = None
    gates: bool = True
    base_metric: Metric | None = None
    """What it was compared with, in base's own unit."""
    pairs: int = 0
    """How many pairs the verdict rests on."""
    launches: int = 0
    """How many launches: more than twice that, where a coin chose single ones."""
    base: float | None = None
    """Base's typical launch, in `metric`'s unit."""
    head: float | None = None
    change: float | None = None
    """Head over base, minus one; None where base is zero or absent."""
    low: float | None = None
    """With `high`, the 95% interval of `change`."""
    high: float | None = None
    notes: tuple[Reason, ...] = ()
    """What qualifies the verdict, what could have been found, and what would settle it."""
    reason: Reason | None = None
    """What explains the verdict: a failure or a fault, which `notes` does not repeat; a caveat
    that changed the verdict; or else the first note."""

    worst: float | None = None
    """The largest loss that the launches leave open, as a fraction; None if they bound none."""
    is_output: bool = False
    """It is of an output, not of a number."""

    def __post_init__(self) -> None:
        if self.reason is None and self.notes:
            object.__setattr__(self, "reason", self.notes[0])

    @property
    def loss(self) -> float:
        """The estimated change as a fraction, above zero if for the worse."""
        if not self.metric or self.base is None or self.head is None:
            return 0.0
        sign = -1 if self.metric.better == "higher" else 1
        return fraction(sign * log_ratio(self.base, self.head))

    @property
    def is_worrying(self) -> bool:
        """Whether it is unsettled, with an estimate past twice its margin."""
        if self.verdict is not Verdict.INCONCLUSIVE or not (self.gates and self.metric):
            return False
        policy = self.metric.policy
        moved = abs((self.head or 0.0) - (self.base or 0.0))
        return self.loss > LOOSE * policy.old_margin and moved >= policy.at_least

    @property
    def is_bounded(self) -> bool:
        """Whether it is cleared, or shown to be no worse than twice its margin."""
        if self.verdict is not Verdict.INCONCLUSIVE or not self.metric or self.worst is None:
            return self.verdict.cleared
        policy = self.metric.policy
        under_floor = self.worst * abs(self.base or 0.0) < policy.at_least
        return self.worst <= LOOSE * policy.old_margin or under_floor

    def amended(self, verdict: Verdict, caveat: Reason) -> Self:
        """A copy with one more note, which becomes its reason if it changes the verdict."""
        reason = self.reason if verdict is self.verdict else caveat
        return replace(self, verdict=verdict, notes=(*self.notes, caveat), reason=reason)

    def overruled(self, verdict: Verdict, reason: Reason) -> Self:
        """A copy with another verdict, to which the notes so far do not apply."""
        return replace(self, verdict=verdict, notes=(reason,), reason=reason)


@dataclass(frozen=True, slots=True)
class Remark:
    """Something about one metric that is not a verdict."""

    result: Result
    metric: str | None
    reason: Reason


@dataclass(frozen=True)
class Judgement:
    """The verdicts on one suite at one commit."""

    parts: tuple[Results, ...]
    comparisons: tuple[Comparison, ...]
    """In the order of the results."""
    loosened: tuple[Remark, ...] = ()
    """Where head raised a threshold or floor, or dropped a gate or a gating metric."""
    creep: tuple[Remark, ...] = ()
    """Metrics whose small steps on the target branch add up past their threshold."""

    @property
    def conclusion(self) -> Verdict:
        """The gravest gating verdict. With none, nothing was cleared either."""
        verdicts = (row.verdict for row in self.comparisons if row.gates)
        return min(verdicts, key=lambda verdict: verdict.order, default=Verdict.INCONCLUSIVE)

    @property
    def compared(self) -> bool:
        """Whether any gating metric, the payload's size apart, was held against base."""
        return any(
            row.gates and row.verdict.compared
            for row in self.comparisons
            if row.metric is None or not row.metric.is_payload_size
        )

    @property
    def varied(self) -> Varied | None:
        """Set where the sides are settings of one build, which makes it a question and no gate."""
        return next((part.varied for part in self.parts if part.varied), None)

    @property
    def doubts(self) -> list[Reason]:
        """Why even cleared metrics are no pass: base was not base, or the work was not the same."""
        reasons = [
            reason
            for part in self.parts
            for said in (part.reasons, *(result.reasons for result in part.results))
            for reason in said
            if Effect.WITHHOLDS in reason.code.effect
        ]
        baselines = [part.baseline for part in self.parts if part.baseline]
        reasons += [Code.OLDER_BASELINE(commits=one.distance) for one in baselines if one.distance]
        return list(dict.fromkeys(reasons))

    def where(self, predicate: Callable[[Verdict], bool]) -> list[Comparison]:
        """The gating comparisons whose verdict satisfies `predicate`."""
        return [row for row in self.comparisons if row.gates and predicate(row.verdict)]

    def count(self, verdicts: Collection[Verdict]) -> int:
        """How many gating comparisons have one of these verdicts."""
        return sum(row.gates and row.verdict in verdicts for row in self.comparisons)
