"""One comparison as a row of a table."""

import math
from dataclasses import dataclass

from devbench.judge import Comparison
from devbench.report import numbers
from devbench.report.causes import Breakdown, Causes
from devbench.report.escape import one_line
from devbench.report.history import Trends
from devbench.report.names import NAME_LIMIT, Names, heat
from devbench.report.numbers import counted
from devbench.report.wording import sentence
from devbench.results.verdict import Evidence, Finding

UNIT_LIMIT = 40
SPARKLINE_LENGTH = 12


@dataclass(frozen=True, slots=True)
class Row:
    """Each cell is plain text on one line; empty where there is nothing to say."""

    source: Comparison
    benchmark: str
    device: str
    metric: str
    base: str
    head: str
    change: str
    interval: str
    sign: int
    """−1 where a fall is written without its sign, as a rate's is in "5.3% worse"; else 1."""
    evidence: str
    heat: str
    sparkline: str
    notes: tuple[str, ...]
    """What its cells leave unsaid."""
    breakdown: Breakdown | None = None

    @property
    def case(self) -> str:
        return f"{self.benchmark} on {self.device}" if self.device else self.benchmark


def write_row(row: Comparison, names: Names, trends: Trends, causes: Causes) -> Row:
    base, head = numbers.quantities(row.base, row.head, unit_of(row))
    change, interval, sign = _change(row)
    paired = row.evidence is Evidence.PAIRED
    return Row(
        source=row,
        benchmark=one_line(row.result.label, NAME_LIMIT),
        device=names.device(row.result),
        metric=one_line(row.metric.name, NAME_LIMIT) if row.metric else "",
        base=base,
        head=head,
        change=change,
        interval=interval,
        sign=sign,
        evidence=_evidence(row),
        heat=", ".join(heat(row.result.conditions[: row.pairs])) if paired else "",
        sparkline=_sparkline(row, trends),
        notes=tuple(dict.fromkeys(map(sentence, row.notes))),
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


def _rise(row: Comparison) -> float | None:
    """A per cent of a base at or below zero would mislead."""
    return row.change if row.base is None or row.base > 0 else None


def _change(row: Comparison) -> tuple[str, str, int]:
    """`5.3% worse` and `(4.1% to 6.4%)`; with signs in place of words where nothing moved."""
    worded = row.metric and row.metric.better and row.verdict.finding is not Finding.SAME
    word = (" worse" if worsening(row) > 0 else " better") if worded else ""
    rise = _rise(row)
    if rise is None:
        return _absolute_change(row, word), "", 1
    if numbers.percent(rise) == "0.0":
        word = ""
    sign = -1 if word and rise < 0 else 1
    change = f"{numbers.percent(sign * rise, signed=not word)}%{word}"
    if row.low is None or row.high is None or row.evidence is Evidence.EXACT:
        return change, "", sign
    low, high = (
        numbers.percent(end, signed=not word) for end in sorted((sign * row.low, sign * row.high))
    )
    return change, f"({low}% to {high}%)", sign


def _absolute_change(row: Comparison, word: str) -> str:
    if row.base is None or row.head is None:
        return ""
    if row.base == row.head:
        return "none"
    sign = "" if word else "+" if row.head > row.base else "−"
    return sign + numbers.quantity(abs(row.head - row.base), unit_of(row)) + word


def _evidence(row: Comparison) -> str:
    if row.evidence is Evidence.PAIRED:
        in_pairs = row.launches <= 2 * row.pairs
        return counted(row.pairs, "pair") if in_pairs else f"{row.launches} launches"
    if row.evidence is Evidence.STORED:
        return "stored"
    if row.evidence is not None:
        return row.evidence.value
    if row.metric is None or row.head is None:
        return ""
    return counted(sum(map(bool, row.metric.launches)), "launch", "launches")


def _sparkline(row: Comparison, trends: Trends) -> str:
    trend = trends.of(row) if row.verdict.moved else None
    if trend is None or trend.current is None or row.metric is None:
        return ""
    levels = [level for level in trend.current.levels if level is not None][-SPARKLINE_LENGTH:]
    return numbers.sparkline(levels, 2 * row.metric.policy.threshold) if len(levels) > 1 else ""
