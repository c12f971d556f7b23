"""One comparison in words: a row of the page's table, and a cell of the comment's."""

import math
from dataclasses import dataclass

from devbench.judge import Comparison
from devbench.report import numbers
from devbench.report.causes import Breakdown, Causes
from devbench.report.escape import one_line
from devbench.report.names import NAME_LIMIT, Names, heat
from devbench.report.numbers import counted
from devbench.results.model import Metric
from devbench.results.reasons import Code
from devbench.results.units import direction, parse_unit
from devbench.results.verdict import Evidence, Finding, Verdict

UNIT_LIMIT = 40
_WIDEST_BOUND = 1.0
"""That a metric is at worst more than twice as slow says nothing."""
_TOO_NOISY = "(too noisy to tell)"
_WITHOUT_CHANGE = {
    Verdict.INCOMPARABLE: "not compared",
    Verdict.UNAVAILABLE: "not measured",
    Verdict.BROKEN: "fails on base too",
}


@dataclass(frozen=True, slots=True)
class Row:
    """Each field is plain text on one line; empty where there is nothing to say."""

    source: Comparison
    benchmark: str
    device: str
    metric: str
    base: str
    head: str
    change: str
    """Such as `31% slower`."""
    interval: str
    """Such as `(27 to 35)`; or `(at worst 3.1% slower)`, where it may have gone either way."""
    sign: int
    """−1 where a fall is written without its sign, as a rate's is in "5.3% slower"; else 1."""
    evidence: str
    heat: str
    breakdown: Breakdown | None = None

    @property
    def summary(self) -> str:
        """Its change and interval; or why it has none."""
        verdict = self.source.verdict
        if self.source.evidence is Evidence.IDENTICAL:
            return "same build"
        if self.interval == _TOO_NOISY:
            return _TOO_NOISY.strip("()")
        if verdict.compared and self.change:
            return f"{self.change} {self.interval}".strip()
        if verdict.finding is Finding.WORSE:
            return "changed"
        return _WITHOUT_CHANGE.get(verdict, verdict.value)

    @property
    def values(self) -> str:
        """Such as `805 → 1,055 ns`."""
        if not (self.base and self.head) or self.source.evidence is Evidence.IDENTICAL:
            return self.head or self.base
        number, _, unit = self.base.partition(" ")
        return f"{number if unit == self.head.partition(' ')[2] else self.base} → {self.head}"


def write_row(row: Comparison, names: Names, causes: Causes) -> Row:
    base, head = numbers.quantities(row.base, row.head, unit_of(row))
    paired, rise = row.evidence is Evidence.PAIRED, _rise(row)
    return Row(
        source=row,
        benchmark=one_line(row.result.label, NAME_LIMIT),
        device=names.device(row.result),
        metric=one_line(row.metric.name, NAME_LIMIT) if row.metric else "",
        base=base,
        head=head,
        change=change_of(row),
        interval=_interval(row),
        sign=-1 if rise and rise < 0 and row.metric and row.metric.better else 1,
        evidence=_evidence(row),
        heat=", ".join(heat(row.result.conditions[: row.pairs])) if paired else "",
        breakdown=causes.breakdown(row),
    )


def unit_of(row: Comparison) -> str:
    return one_line(row.metric.unit, UNIT_LIMIT) if row.metric else ""


def worsening(row: Comparison) -> float:
    """The change as a fraction, above zero if for the worse. From zero, any change is infinite."""
    rise = _rise(row)
    if rise is None:
        base, head = row.base, row.head
        if base is None or head is None or base == head:
            return 0.0
        rise = math.copysign(math.inf, head - base)
    return -rise if row.metric and row.metric.better == "higher" else rise


def looks_better(row: Comparison) -> bool:
    """Whether it is `unchanged` only because an improvement was not proved."""
    return any(note.code is Code.LOOKS_BETTER for note in row.notes)


def change_of(row: Comparison) -> str:
    """In per cent; or in the metric's unit, from a base of zero or less."""
    if (rise := _rise(row)) is not None:
        return worded(rise, row.metric)
    if row.base is None or row.head is None:
        return ""
    if row.base == row.head:
        return "no change"
    gap = row.head - row.base
    return f"{numbers.quantity(abs(gap), unit_of(row))} {_way(gap, row.metric)}"


def worded(rise: float, metric: Metric | None) -> str:
    """The one way to write a change: its size with no sign, and a word for its way."""
    size = numbers.short_percent(rise)
    return "no change" if size == "0.0" else f"{size}% {_way(rise, metric)}"


def _way(rise: float, metric: Metric | None) -> str:
    if metric is None or metric.better is None:
        return "higher" if rise > 0 else "lower"
    is_worse = (rise > 0) == (metric.better == "lower")
    above, _, below = parse_unit(metric.unit).kind.partition("/")
    if metric.better == direction(metric.unit):
        if above == "time" or (below == "time" and metric.better == "higher"):
            return "slower" if is_worse else "faster"
        if above == "size":
            return "larger" if rise > 0 else "smaller"
    return "worse" if is_worse else "better"


def _rise(row: Comparison) -> float | None:
    """A per cent of a base at or below zero would mislead."""
    return row.change if row.base is None or row.base > 0 else None


def _interval(row: Comparison) -> str:
    low, high, metric = row.low, row.high, row.metric
    if not row.verdict.compared or row.evidence in (Evidence.EXACT, Evidence.IDENTICAL):
        return ""
    is_open = row.verdict in (Verdict.SUSPECT, Verdict.INCONCLUSIVE) or looks_better(row)
    unproved = ["not proved"] if is_open and not row.is_proved_slower else []
    if low is None or high is None or _rise(row) is None:
        return _bracketed(*unproved)
    if low > 0 or high < 0:
        least, most = map(numbers.short_percent, sorted((low, high), key=abs))
        says_something = least != most and math.isfinite(high)
        span = [f"{least} to {most}"] if says_something else []
        return _bracketed(*span, *(unproved if row.gates else []))
    if row.verdict.moved:
        return _bracketed(*unproved)
    if metric is None or metric.better is None:
        return "(within the noise)" if low < high else ""
    worst = high if metric.better == "lower" else low
    if worst > _WIDEST_BOUND or 1 + worst < 1 / (1 + _WIDEST_BOUND):
        return _TOO_NOISY
    bound = worded(worst, metric)
    return "" if bound == "no change" else f"(at worst {bound})"


def _bracketed(*words: str) -> str:
    return f"({', '.join(words)})" if words else ""


def _evidence(row: Comparison) -> str:
    if row.evidence is Evidence.PAIRED:
        return counted(max(row.launches, 2 * row.pairs), "launch", "launches")
    if row.evidence is not None:
        return row.evidence.value
    if row.metric is None or row.head is None:
        return ""
    return counted(sum(map(bool, row.metric.launches)), "launch", "launches")
