"""One metric's two sides, and what its verdict depends on beyond them."""

from dataclasses import dataclass

from devbench.judge.history import Past
from devbench.judge.judgement import Comparison
from devbench.results.model import Metric, Result
from devbench.results.verdict import Evidence, Verdict


@dataclass(frozen=True, slots=True)
class Clock:
    """How one device's time went, in seconds."""

    spent: float = 0.0
    round: float = 0.0
    """What one more pair of every case that ran out of budget would take."""


@dataclass(frozen=True, slots=True)
class Matchup:
    result: Result
    base: Metric
    head: Metric
    scale: float
    """Turns base's values into head's unit."""
    share: float
    """Of α."""
    launches: int
    """How many the case had, whether or not they reported this metric."""
    clock: Clock
    past: Past

    def row(
        self,
        verdict: Verdict,
        evidence: Evidence | None,
        *notes: str,
        levels: tuple[float | None, float | None],
        change: float | None = None,
        interval: tuple[float, float] | None = None,
        pairs: int = 0,
    ) -> Comparison:
        low, high = interval or (None, None)
        return Comparison(
            self.result,
            self.head,
            verdict,
            evidence,
            gates=self.head.gates,
            base_metric=self.base,
            pairs=pairs,
            base=levels[0],
            head=levels[1],
            change=change,
            low=low,
            high=high,
            notes=notes,
        )
