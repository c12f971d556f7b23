"""The verdicts on one result: first whether it ran and can be compared, then metric by metric."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from devbench.judge.branch import BranchHistory
from devbench.judge.judgement import Comparison
from devbench.judge.paired import DeviceTime, compare_pairs
from devbench.judge.unpaired import compare_exactly, compare_stored
from devbench.judge.values import (
    NO_READING,
    Contrast,
    by_identity,
    identity,
    is_exact,
    is_paired,
    launch_count,
    launch_value,
    metric_alpha,
    split,
    tested,
    typical,
)
from devbench.results.model import Baseline, Measured, Metric, Result
from devbench.results.reasons import Code, Reason
from devbench.results.units import direction, factor
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.estimate import fraction, log_ratio

_UNKNOWN_DEVICE = "unknown"
"""The id under which saved output is read."""
_TOO_GOOD = math.log(5)
"""An improvement by this log ratio suggests that the work is no longer done."""


@dataclass(frozen=True, slots=True)
class ResultContext:
    """A result, with all that the rest of its file says about it."""

    result: Result
    baseline: Baseline | None
    stored: Result | None
    """Its counterpart among the baseline's results."""
    alpha: float
    time: DeviceTime
    history: BranchHistory

    @property
    def base(self) -> Measured | None:
        return self.result.base if is_paired(self.result) else self.stored


def judge_case(context: ResultContext) -> list[Comparison]:
    result = context.result
    if result.unavailable is None or result.failure:
        return _rows(context)
    settled = [row for row in _rows(context) if row.metric and _outlasts_a_fault(row.verdict)]
    return [Comparison(result, None, Verdict.UNAVAILABLE, reason=result.unavailable), *settled]


def _outlasts_a_fault(verdict: Verdict) -> bool:
    """Whether a verdict says something of head that the missing launches would not unsay."""
    return verdict is Verdict.FAILED or verdict.moved or verdict.cleared


def _rows(context: ResultContext) -> list[Comparison]:
    result, base = context.result, context.base
    if result.failure:
        verdict = Verdict.BROKEN if base and base.failure else Verdict.FAILED
        return [Comparison(result, None, verdict, reason=result.failure.reason)]
    if result.identical:
        return list(_identical(result))
    if not result.reported and not result.errors and not (base and base.failure):
        return [_nothing_reported(result)]
    if reason := _why_incomparable(context):
        whole = Comparison(result, None, Verdict.INCOMPARABLE, notes=(reason,))
        return [whole, *_errors(result, base or Measured())]
    if base is None:
        return [*_errors(result, Measured()), *_metrics(context, result.base or Measured())]
    return [*_errors(result, base), *_metrics(context, base), *_removed(result, base)]


def _identical(result: Result) -> Iterator[Comparison]:
    if not result.reported:
        yield Comparison(result, None, Verdict.UNCHANGED, Evidence.IDENTICAL)
    for metric in result.metrics:
        level = typical(metric)
        row = Comparison(result, metric, Verdict.UNCHANGED, Evidence.IDENTICAL, metric.gates)
        yield replace(
            row, base_metric=metric, base=level, head=level, change=0.0 if level else None
        )


def _nothing_reported(result: Result) -> Comparison:
    """The row of a case with no numbers. With no noise to blame, it is never `inconclusive`."""
    if result.state.ending == "budget":
        verdict, note = Verdict.UNAVAILABLE, Code.NO_TURN_IN_BUDGET()
    elif result.state.ending == "cancelled":
        verdict, note = Verdict.UNAVAILABLE, Code.NO_TURN_BEFORE_CANCEL()
    else:
        verdict, note = Verdict.FAILED, Code.NO_METRIC()
    return Comparison(result, None, verdict, notes=(note,))


def _why_incomparable(context: ResultContext) -> Reason | None:
    result, base = context.result, context.base
    built = result.base or base
    if built and built.version and result.version and built.version != result.version:
        return Code.VERSION_CHANGED(base=built.version, head=result.version)
    if base is None:
        return Code.NO_BASE_NUMBERS() if result.unpaired else None
    if base.failure:
        return Code.BASE_FAILED(failure=base.failure.reason)
    definitions = {base.definition, result.definition} - {None}
    if base is context.stored and len(definitions) > 1:
        return Code.DEFINITION_CHANGED()
    return None


def _errors(result: Result, base: Measured) -> Iterator[Comparison]:
    if not result.errors:
        return
    known = {metric.name: metric for metric in (*base.reported, *result.reported)}
    for name, message in result.errors.items():
        metric = known.get(name, Metric(name=name, launches=[]))
        reason = Code.ENTRY_FAILED(text=message)
        yield Comparison(
            result,
            metric.model_copy(update={"launches": [], "warmups": []}),
            Verdict.BROKEN if name in base.errors else Verdict.FAILED,
            gates=metric.policy.gate is not False,
            notes=(reason,) if message else (),
            reason=reason,
        )


def _metrics(context: ResultContext, base: Measured) -> Iterator[Comparison]:
    result, paired = context.result, is_paired(context.result)
    bases = by_identity(base)
    if result.base and not paired:
        bases |= by_identity(result.base)
    launches = launch_count(result)
    if paired:
        alpha = metric_alpha(result, context.alpha)
    else:
        alpha = split(context.alpha, len(list(tested(result, base))))
    for head in result.metrics:
        if identity(head) in result.errors:
            continue
        old = bases.get(identity(head))
        scale = factor(old.unit, head.unit) if old else None
        if old is None or scale is None:
            if old or not head.is_payload_size or not base.metrics:
                yield _one_sided(result, head, old, base)
            continue
        row = _compare(Contrast(result, old, head, scale, alpha), context, paired, launches)
        if context.stored and not paired and not head.is_payload_size:
            row = _allow_for_hardware(row, context.stored)
        yield _allow_for_distance(row, context.baseline)


def _one_sided(result: Result, head: Metric, old: Metric | None, base: Measured) -> Comparison:
    row = Comparison(result, head, Verdict.NEW, gates=head.gates, head=typical(head))
    if old is not None:
        reason = Code.UNIT_CHANGED(base=old.unit, head=head.unit)
        return replace(row, base_metric=old).amended(Verdict.INCOMPARABLE, reason)
    if _comes_from(head, base.errors):
        return row.amended(Verdict.INCOMPARABLE, Code.BASE_ENTRY_FAILED())
    return row


def _removed(result: Result, base: Measured) -> Iterator[Comparison]:
    kept = {metric.name for metric in result.reported}
    for metric in base.reported:
        if metric.name not in kept and not _comes_from(metric, result.errors):
            row = Comparison(result, metric, Verdict.REMOVED, gates=metric.gates)
            yield replace(row, base_metric=metric, base=typical(metric))


def _comes_from(metric: Metric, entries: Container[str]) -> bool:
    """Whether a metric bears the name of one of the entries, perhaps with a suffix like " cpu"."""
    ends = (place for place, letter in enumerate(f"{metric.name} ") if letter == " ")
    return any(metric.name[:end] in entries for end in ends)


def _compare(contrast: Contrast, context: ResultContext, paired: bool, launches: int) -> Comparison:
    """The verdict on a metric that both sides have: by the best evidence, then with caveats."""
    if not (_has_value(contrast.base, contrast.scale) and _has_value(contrast.head)):
        return _without_values(contrast)
    if is_exact(contrast.head):
        row = compare_exactly(contrast)
    elif paired:
        row = compare_pairs(contrast, launches, context.time)
    else:
        row = compare_stored(contrast, context.history.drifts(context.result, contrast.head))
    if contrast.head.better is None:
        return _without_direction(row, contrast.head)
    if row.verdict is Verdict.IMPROVED:
        return _doubt_improvement(row, contrast.head)
    if row.verdict is Verdict.REGRESSED and row.evidence is Evidence.PAIRED:
        return _allow_for_build_noise(row, context.history.build_noise(row.result, contrast.head))
    return row


def _has_value(metric: Metric, scale: float = 1.0) -> bool:
    return any(launch_value(launch, metric.unit, scale) is not None for launch in metric.launches)


def _without_values(contrast: Contrast) -> Comparison:
    base, head = levels = typical(contrast.base, contrast.scale), typical(contrast.head)
    if head is None and any(contrast.head.launches):
        verdict = Verdict.BROKEN if base is None else Verdict.FAILED
        note = Code.NO_READING(value=NO_READING)
        return contrast.row(verdict, None, note, levels=levels)
    note = Code.NO_VALUE(side="head" if head is None else "base")
    return contrast.row(Verdict.INCOMPARABLE, None, note, levels=levels)


def _without_direction(row: Comparison, metric: Metric) -> Comparison:
    if not row.verdict.moved and abs(row.change or 0) < metric.policy.threshold:
        return row
    return row.overruled(Verdict.INCONCLUSIVE, Code.NO_DIRECTION())


def _doubt_improvement(row: Comparison, metric: Metric) -> Comparison:
    base, head = row.base or 0.0, row.head or 0.0
    if head < 0 < base and direction(metric.unit):
        return row.amended(Verdict.INCOMPARABLE, Code.NEGATIVE_VALUE())
    if abs(log_ratio(base, head)) >= _TOO_GOOD:
        return row.amended(row.verdict, Code.TOO_GOOD())
    return row


def _allow_for_build_noise(row: Comparison, noise: float) -> Comparison:
    if not noise or abs(log_ratio(row.base or 0.0, row.head or 0.0)) > noise:
        return row
    return row.amended(Verdict.SUSPECT, Code.BUILD_NOISE(change=fraction(noise)))


def _allow_for_hardware(row: Comparison, stored: Result) -> Comparison:
    theirs, ours = stored.device, row.result.device
    if theirs.id == ours.id or _UNKNOWN_DEVICE in (theirs.id, ours.id) or row.evidence is None:
        return row
    if theirs.model and ours.model and theirs.model != ours.model:
        note = Code.OTHER_HARDWARE(model=theirs.model)
        if row.evidence is Evidence.STORED:
            return row.overruled(Verdict.INCOMPARABLE, note)
    else:
        note = Code.OTHER_DEVICE(id=theirs.id)
    return row.amended(Verdict.SUSPECT if row.verdict is Verdict.REGRESSED else row.verdict, note)


def _allow_for_distance(row: Comparison, baseline: Baseline | None) -> Comparison:
    if row.verdict is not Verdict.REGRESSED or not baseline or not baseline.distance:
        return row
    return row.amended(Verdict.SUSPECT, Code.OLDER_BASELINE(commits=baseline.distance))
