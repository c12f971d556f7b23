"""What `judge` concludes."""

from collections.abc import Collection
from dataclasses import dataclass

from devbench.results.model import PAYLOAD_SIZE, Metric, Result, Results
from devbench.results.verdict import Evidence, Verdict

_COMPARED = frozenset(
    {Verdict.REGRESSED, Verdict.SUSPECT, Verdict.INCONCLUSIVE, Verdict.IMPROVED, Verdict.UNCHANGED}
)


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
    notes: tuple[str, ...] = ()
    """Plain sentences: the reason, what could have been found, what would settle it."""


@dataclass(frozen=True, slots=True)
class Remark:
    """Something about one metric that is not a verdict."""

    result: Result
    metric: str | None
    text: str


@dataclass(frozen=True)
class Judgement:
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
            row.gates and row.verdict in _COMPARED
            for row in self.comparisons
            if row.metric is None or row.metric.name != PAYLOAD_SIZE
        )

    def count(self, verdicts: Collection[Verdict]) -> int:
        """How many gating comparisons have one of these verdicts."""
        return sum(row.gates and row.verdict in verdicts for row in self.comparisons)
