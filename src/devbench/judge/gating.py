"""Which rows count: a slowdown that several metrics show counts once, and none is folded away.

A tool's headline metrics gate, and its other times are *secondary*. No reader can know all that a
team watches, so a secondary time that is plainly and much worse counts too, but never as a ❌.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from devbench.judge.judgement import Comparison
from devbench.judge.margins import MARGINS
from devbench.judge.standing import SECONDARY_LEAD
from devbench.judge.values import is_secondary_time
from devbench.results.model import Metric
from devbench.results.reasons import Code
from devbench.results.units import factor
from devbench.results.verdict import Finding, Verdict

_MUCH_WORSE = MARGINS[-1]
"""More than any pass leaves room for."""


def with_what_counts(rows: Iterable[Comparison]) -> list[Comparison]:
    """One result's rows, each of which gates if it has something of its own to say."""
    rows = list(rows)
    named = {row.metric.name: row for row in rows if row.metric and not row.is_output}
    any_worse = any(row.gates and row.verdict.finding is Finding.WORSE for row in rows)

    def counted(row: Comparison, metric: Metric) -> Comparison:
        leaders = [named[name] for name in metric.follows if name in named]
        if any(_repeats(row, leader) for leader in leaders):
            return replace(row, gates=False)
        if not (is_secondary_time(metric) and _is_much_worse(row, metric, named)):
            return row
        if any_worse and not leaders:
            return row
        verdict = Verdict.SUSPECT if row.verdict.finding is Finding.WORSE else row.verdict
        return replace(row, gates=True).overruled(verdict, Code.SECONDARY_MUCH_WORSE())

    return [
        counted(row, row.metric)
        if row.metric and row.evidence and row.metric.policy.gate is None and row.limit is None
        else row
        for row in rows
    ]


def _repeats(row: Comparison, leader: Comparison) -> bool:
    """Whether it only shows again what its leader does, or what the user chose to let pass."""
    if not (leader.metric and (row.verdict.moved or row.looks_slower)):
        return False
    if row.verdict is Verdict.IMPROVED:
        return leader.verdict is Verdict.IMPROVED
    if leader.metric.policy.gate is False:
        return leader.loss >= leader.metric.policy.threshold
    is_slower = leader.verdict.finding is Finding.WORSE or leader.is_worrying
    return (
        leader.gates and is_slower and (not row.gates or leader.verdict.order <= row.verdict.order)
    )


def _is_much_worse(row: Comparison, metric: Metric, named: Mapping[str, Comparison]) -> bool:
    is_worse = row.verdict.finding is Finding.WORSE
    least = _MUCH_WORSE if is_worse else SECONDARY_LEAD
    if not (is_worse or row.looks_slower) or row.loss < max(least, metric.policy.margin or 0.0):
        return False
    whole = named.get(metric.operator_of or "")
    if not (whole and whole.metric and whole.base):
        return True
    # Time moves between operators when they are fused. It matters if the whole did not gain by it.
    growth = ((row.head or 0.0) - (row.base or 0.0)) * (factor(metric.unit, whole.metric.unit) or 0)
    is_noticeable = growth >= whole.metric.policy.threshold * whole.base
    return is_noticeable and whole.loss > -whole.metric.policy.threshold
