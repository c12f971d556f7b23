"""What `judge` concludes: a comparison for each metric, and remarks beside them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Self

from devbench.results.model import Metric, Result, Results
from devbench.results.reasons import Reason
from devbench.results.verdict import Evidence, Verdict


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

    def __post_init__(self) -> None:
        if self.reason is None and self.notes:
            object.__setattr__(self, "reason", self.notes[0])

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

    def where(self, predicate: Callable[[Verdict], bool]) -> list[Comparison]:
        """The gating comparisons whose verdict satisfies `predicate`."""
        return [row for row in self.comparisons if row.gates and predicate(row.verdict)]

    def count(self, verdicts: Collection[Verdict]) -> int:
        """How many gating comparisons have one of these verdicts."""
        return sum(row.gates and row.verdict in verdicts for row in self.comparisons)
