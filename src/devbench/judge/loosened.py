"""Where head asks less of itself than base did."""

from collections.abc import Iterable, Iterator

from devbench.judge.case import Case
from devbench.judge.judgement import Comparison, Remark
from devbench.judge.values import ROUNDING
from devbench.judge.wording import amount, setting
from devbench.results.model import Metric
from devbench.results.units import factor
from devbench.results.verdict import Verdict


def loosened(cases: Iterable[Case], rows: Iterable[Comparison]) -> tuple[Remark, ...]:
    """Each remark once, however many devices and ranks it holds on."""
    remarks = [remark for case in cases for remark in _policies(case)]
    for row in rows:
        if row.verdict is Verdict.REMOVED and row.gates:
            name = row.metric.name if row.metric else None
            remarks.append(Remark(row.result, name, "It gated, and is no longer measured."))
    unique: dict[object, Remark] = {}
    for remark in remarks:
        unique.setdefault((remark.result.key[:2], remark.metric, remark.text), remark)
    return tuple(unique.values())


def _policies(case: Case) -> Iterator[Remark]:
    gating = {old.name: old for old in case.stored.metrics if old.gates} if case.stored else {}
    for metric in case.result.metrics:
        if metric.name in gating:
            for text in _changes(gating[metric.name], metric):
                yield Remark(case.result, metric.name, text)


def _changes(base: Metric, head: Metric) -> Iterator[str]:
    if not head.gates:
        yield "It no longer gates."
        return
    old, new = base.policy, head.policy
    if head.better != base.better:
        yield f"Now {head.better} is better, not {base.better}."
    if new.threshold > old.threshold * (1 + ROUNDING):
        yield f"Its threshold rose from {setting(old.threshold)} to {setting(new.threshold)}."
    scale = factor(base.unit, head.unit)
    if scale and new.at_least > old.at_least * scale * (1 + ROUNDING):
        before, after = amount(old.at_least, base.unit), amount(new.at_least, head.unit)
        yield f"Its `at-least` rose from {before} to {after}."
