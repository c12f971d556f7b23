"""The verdicts on one result: first whether it ran and can be compared, then metric by metric."""

import math
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace

from devbench.judge.branch import ASSUMED_LUCK, FEWEST_STEPS, BranchHistory
from devbench.judge.evidence import Track
from devbench.judge.gating import with_what_counts
from devbench.judge.judgement import Comparison
from devbench.judge.limits import Crossing, crossing_at
from devbench.judge.outputs import compare_outputs
from devbench.judge.paired import compare_trials
from devbench.judge.shares import alpha_of
from devbench.judge.standing import Standing
from devbench.judge.unpaired import compare_exactly, compare_stored
from devbench.judge.values import (
    NO_READING,
    Contrast,
    by_identity,
    identity,
    is_exact,
    is_paired,
    is_timed,
    launch_value,
    tested,
    typical,
    worse_sign,
)
from devbench.results.model import Baseline, Measured, Metric, Result, Results
from devbench.results.reasons import Code, Effect, Reason
from devbench.results.units import direction, factor, parse_unit
from devbench.results.verdict import Evidence, Finding, Verdict
from devbench.stats.estimate import fraction, log_ratio

_UNKNOWN_DEVICE = "unknown"
"""The id under which saved output is read."""
_TOO_GOOD = math.log(5)
"""An improvement by this log ratio suggests that the work is no longer done."""


@dataclass(frozen=True)
class ResultContext:
    """A result, with all that the rest of its file says about it."""

    result: Result
    part: Results
    stored: Result | None
    """Its counterpart among the baseline's results."""
    history: BranchHistory
    tracks: Mapping[str, Track]
    standing: Standing
    output_alpha: float
    """Of each of its outputs."""

    @property
    def base(self) -> Measured | None:
        return self.result.base if is_paired(self.result) else self.stored

    def alpha_against(self, base: Measured) -> float:
        """Each metric's, where no coin was tossed. That convicts nobody, so it is α of its own."""
        metrics = max(len(list(tested(self.result, base))), 1)
        return alpha_of(self.part) / (len(self.part.results) * metrics)


def judge_case(context: ResultContext) -> list[Comparison]:
    result = context.result
    rows = list(map(_with_its_limit, _rows(context)))
    if result.unavailable is None or result.failure:
        return rows
    settled = [row for row in rows if row.metric and _outlasts_a_fault(row.verdict)]
    return [Comparison(result, None, Verdict.UNAVAILABLE, reason=result.unavailable), *settled]


def _with_its_limit(row: Comparison) -> Comparison:
    """Say that it is past its limit, whatever its verdict is."""
    if not (metric := row.metric) or (limit := row.limit) is None:
        return row
    if row.evidence in (None, Evidence.IDENTICAL):
        row = replace(row, crossing=crossing_at(row.base, row.head, limit, worse_sign(metric)))
    main_too = row.crossing is Crossing.MAIN_TOO
    past = Code.PAST_LIMIT(limit=limit, unit=metric.unit, main_too=main_too)
    return row.amended(row.verdict, past) if main_too or row.crossing is Crossing.CROSSED else row


def _outlasts_a_fault(verdict: Verdict) -> bool:
    """Whether a verdict says something of head that the missing launches would not unsay."""
    return verdict is Verdict.FAILED or verdict.moved or verdict.cleared


def _rows(context: ResultContext) -> list[Comparison]:
    result, base = context.result, context.base
    if result.failure:
        unrelated = base and base.failure and not result.base_as_it_was
        verdict = Verdict.BROKEN if unrelated else Verdict.FAILED
        return [Comparison(result, None, verdict, reason=result.failure.reason)]
    if result.identical:
        return list(_identical(result))
    if not result.reported and not result.errors and not (base and base.failure):
        return [_nothing_reported(result)]
    if base and base.failure and result.base_as_it_was:
        kept = Code.BASE_KEPT_ITS_ARGS(failure=base.failure.reason)
        rows = [row.amended(row.verdict, kept) for row in _against_its_own_args(context)]
        return [*_errors(result, result.base_as_it_was), *rows]
    if reason := _why_incomparable(context):
        whole = Comparison(result, None, Verdict.INCOMPARABLE, notes=(reason,))
        return [whole, *_errors(result, base or Measured())]
    if base is None:
        return [*_errors(result, Measured()), *_metrics(context, result.base or Measured())]
    outputs = compare_outputs(
        result, None if is_paired(result) else context.stored, context.output_alpha
    )
    rows = _allow_for_new_args([*outputs, *_metrics(context, base)], context)
    rows = with_what_counts(_allow_for_reasons(rows, context))
    return [*_errors(result, base), *rows, *_removed(result, base)]


def _against_its_own_args(context: ResultContext) -> Iterator[Comparison]:
    """Head against base as it was. No coin was tossed, so a large loss is at worst `suspect`."""
    result, base = context.result, context.result.base_as_it_was or Measured()
    bases, alpha = by_identity(base), context.alpha_against(base)
    for head in result.reported:
        old = bases.get(head.name)
        scale = factor(old.unit, head.unit) if old else None
        if old is None or scale is None:
            yield _one_sided(result, head, old, base)
            continue
        row = _compare(Contrast(result, old, head, scale, alpha), context, paired=False)
        worse = row.looks_slower or row.verdict.finding is Finding.WORSE
        yield replace(row, verdict=Verdict.SUSPECT if worse else row.verdict, notes=(), reason=None)


def _allow_for_new_args(rows: list[Comparison], context: ResultContext) -> list[Comparison]:
    """Pairs under head's args cannot show a slowdown that comes from those args."""
    slower = {
        row.metric.name: row.amended(Verdict.SUSPECT, Code.SLOWER_WITH_NEW_ARGS())
        for row in (_against_its_own_args(context) if context.result.base_as_it_was else ())
        if row.metric and row.verdict is Verdict.SUSPECT
    }
    return [
        slower.get(row.metric.name, row)
        if row.metric and not row.is_output and row.verdict.finding is not Finding.WORSE
        else row
        for row in rows
    ]


def _allow_for_reasons(rows: list[Comparison], context: ResultContext) -> Iterator[Comparison]:
    """What is known of the whole result may excuse a regression, or discount an improvement."""
    reasons = context.result.reasons
    excuse = next((one for one in reasons if Effect.EXCUSES in one.code.effect), None)
    other_work = any(Effect.DISCOUNTS in one.code.effect for one in reasons) or any(
        row.verdict.finding is Finding.WORSE and (row.is_output or row.metric.policy.fixed)
        for row in rows
        if row.metric
    )
    for row in rows:
        if row.verdict is Verdict.REGRESSED and excuse:
            yield row.amended(Verdict.SUSPECT, excuse)
        elif other_work and row.verdict.cleared and row.loss < 0 and _is_a_speed_up(row):
            yield row.overruled(Verdict.INCOMPARABLE, Code.NOT_THE_SAME_WORK())
        else:
            yield _allow_for_distance(row, context.part.baseline)


def _is_a_speed_up(row: Comparison) -> bool:
    return row.verdict is Verdict.IMPROVED or any(
        note.code is Code.LOOKS_BETTER for note in row.notes
    )


def _identical(result: Result) -> Iterator[Comparison]:
    if not result.reported:
        yield Comparison(result, None, Verdict.UNCHANGED, Evidence.IDENTICAL)
    for metric in result.metrics:
        level = typical(metric)
        row = Comparison(result, metric, Verdict.UNCHANGED, Evidence.IDENTICAL, metric.gates)
        yield replace(
            row,
            base_metric=metric,
            base=level,
            head=level,
            change=0.0 if level else None,
            margin=0.0,
        )


def _nothing_reported(result: Result) -> Comparison:
    """The row of a case with no numbers. With no noise to blame, it is never `inconclusive`."""
    if result.state.ending == "budget":
        verdict = Verdict.UNAVAILABLE
        note = Code.NO_TURN(text="The budget ran out before its turn: raise `budget`.")
    elif result.state.ending == "cancelled":
        verdict = Verdict.UNAVAILABLE
        note = Code.NO_TURN(text="The run was cancelled before its turn.")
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
        metric = known.get(name, Metric(name=name))
        reason = Code.ENTRY_FAILED(text=message)
        yield Comparison(
            result,
            metric.model_copy(update={"launches": []}),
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
    alpha = context.alpha_against(base)
    for head in result.metrics:
        if identity(head) in result.errors:
            continue
        old = bases.get(identity(head))
        scale = factor(old.unit, head.unit) if old else None
        if old is None or scale is None:
            if old or not head.is_payload_size or not base.metrics:
                row = _one_sided(result, head, old, base)
                varies = paired and _name_varies(head)
                yield row.amended(row.verdict, Code.NAME_VARIES()) if varies else row
            continue
        row = _compare(Contrast(result, old, head, scale, alpha), context, paired=paired)
        if context.stored and not paired and not head.is_payload_size:
            row = _allow_for_hardware(row, context.stored)
        yield row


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
            row = replace(row, base_metric=metric, base=typical(metric))
            varies = is_paired(result) and _name_varies(metric)
            yield row.amended(row.verdict, Code.NAME_VARIES()) if varies else row


def _name_varies(metric: Metric) -> bool:
    """Whether only one of several launches had a metric of this name."""
    return len(metric.launches) > 1 and sum(map(bool, metric.launches)) == 1


def _comes_from(metric: Metric, entries: Container[str]) -> bool:
    """Whether a metric bears the name of one of the entries, perhaps with a suffix like " cpu"."""
    ends = (place for place, letter in enumerate(f"{metric.name} ") if letter == " ")
    return any(metric.name[:end] in entries for end in ends)


def _compare(contrast: Contrast, context: ResultContext, *, paired: bool) -> Comparison:
    """The verdict on a metric that both sides have: by the best evidence, then with caveats."""
    if not (_has_value(contrast.base, contrast.scale) and _has_value(contrast.head)):
        return _without_values(contrast)
    if is_exact(contrast.head):
        row = compare_exactly(contrast)
    elif paired and (track := context.tracks.get(contrast.head.name)):
        row = compare_trials(contrast, track, context.standing, context.part.confirm or 0.0)
    elif paired:
        levels = typical(contrast.base, contrast.scale), typical(contrast.head)
        return contrast.row(Verdict.INCOMPARABLE, None, Code.NEVER_IN_ONE_PAIR(), levels=levels)
    else:
        row = compare_stored(contrast, context.history.drifts(context.result, contrast.head))
    if contrast.head.better is None and not contrast.head.policy.fixed:
        return _without_direction(row, contrast.head)
    if row.verdict is Verdict.IMPROVED:
        return _doubt_improvement(row, contrast.head)
    if row.verdict is Verdict.REGRESSED and row.evidence is Evidence.PAIRED:
        return _allow_for_build_noise(row, contrast.head, context)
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


def _allow_for_build_noise(row: Comparison, metric: Metric, context: ResultContext) -> Comparison:
    """Two builds of one source can truly differ, by their layout or their profiles."""
    result, history = row.result, context.history
    moved, noise = (
        abs(log_ratio(row.base or 0.0, row.head or 0.0)),
        history.build_noise(result, metric),
    )
    if moved <= noise:
        return row.amended(Verdict.SUSPECT, Code.BUILD_NOISE(change=fraction(noise)))
    one_build = context.part.varied or (
        result.payload and result.payload == (result.base or result).payload
    )
    has_luck = is_timed(metric) or parse_unit(metric.unit).kind in ("energy", "power")
    is_asked_for = metric.policy.threshold_is_set or row.crossing is Crossing.CROSSED
    if one_build or not has_luck or is_asked_for:
        return row
    if fraction(moved) < ASSUMED_LUCK and history.steps(result, metric) < FEWEST_STEPS:
        unknown = Code.BUILD_NOISE_UNKNOWN(change=ASSUMED_LUCK, steps=FEWEST_STEPS)
        return row.amended(Verdict.SUSPECT, unknown)
    return row


def _allow_for_hardware(row: Comparison, stored: Result) -> Comparison:
    theirs, ours = stored.device, row.result.device
    is_ours = row.result.shares_phones_with(stored)
    if is_ours or _UNKNOWN_DEVICE in (theirs.id, ours.id) or row.evidence is None:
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
