"""The verdicts on one result: first whether it ran and can be compared, then metric by metric."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from devbench.judge.history import Past
from devbench.judge.judgement import Comparison
from devbench.judge.matchup import Clock, Matchup
from devbench.judge.metrics import amend, compare_metric
from devbench.judge.pairs import is_paired, launch_count, metric_share, reported, split, tested
from devbench.judge.values import typical
from devbench.judge.wording import counted
from devbench.results.model import PAYLOAD_SIZE, Baseline, Measured, Metric, Result
from devbench.results.units import factor
from devbench.results.verdict import Evidence, Verdict

_UNKNOWN_DEVICE = "unknown"
"""The id under which saved output is read."""
_STANDS_AFTER_A_FAULT = frozenset(
    {Verdict.FAILED, Verdict.REGRESSED, Verdict.SUSPECT, Verdict.IMPROVED, Verdict.UNCHANGED}
)


@dataclass(frozen=True, slots=True)
class Case:
    """A result, with all that the rest of its file says about it."""

    result: Result
    baseline: Baseline | None
    stored: Result | None
    alpha: float
    clock: Clock
    past: Past

    @property
    def base(self) -> Measured | None:
        return self.result.base if is_paired(self.result) else self.stored


def judge_case(case: Case) -> list[Comparison]:
    result = case.result
    if result.unavailable is None or result.failure:
        return _rows(case)
    reached = [row for row in _rows(case) if row.metric and row.verdict in _STANDS_AFTER_A_FAULT]
    return [Comparison(result, None, Verdict.UNAVAILABLE), *reached]


def _rows(case: Case) -> list[Comparison]:
    result, base = case.result, case.base
    if result.failure:
        verdict = Verdict.BROKEN if base and base.failure else Verdict.FAILED
        return [Comparison(result, None, verdict)]
    if result.identical:
        return list(_identical(result))
    if not reported(result) and not result.errors and not (base and base.failure):
        return [_nothing_reported(result)]
    if reason := _why_incomparable(case):
        whole = Comparison(result, None, Verdict.INCOMPARABLE, notes=(reason,))
        return [whole, *_errors(result, base or Measured())]
    if base is None:
        return [*_errors(result, Measured()), *_metrics(case, result.base or Measured())]
    return [*_errors(result, base), *_metrics(case, base), *_removed(result, base)]


def _identical(result: Result) -> Iterator[Comparison]:
    if not reported(result):
        yield Comparison(result, None, Verdict.UNCHANGED, Evidence.IDENTICAL)
    for metric in result.metrics:
        level = typical(metric)
        row = Comparison(result, metric, Verdict.UNCHANGED, Evidence.IDENTICAL, metric.gates)
        yield replace(
            row, base_metric=metric, base=level, head=level, change=0.0 if level else None
        )


def _nothing_reported(result: Result) -> Comparison:
    """With no launch there is no noise to blame, so it must not pass for `inconclusive`."""
    if result.stopped == "budget":
        verdict, note = Verdict.UNAVAILABLE, "The budget ran out before its turn: raise `budget`."
    elif result.stopped == "cancelled":
        verdict, note = Verdict.UNAVAILABLE, "The run was cancelled before its turn."
    else:
        verdict, note = Verdict.FAILED, "It reported no metric."
    return Comparison(result, None, verdict, notes=(note,))


def _why_incomparable(case: Case) -> str | None:
    result, base = case.result, case.base
    built = result.base or base
    if built and built.version and result.version and built.version != result.version:
        return f"Its `version` changed from {built.version} to {result.version}."
    if base is None:
        return "Base was not launched, and has no stored numbers." if result.unpaired else None
    if base.failure:
        return f"There is nothing to compare it with: base {base.failure.cause}."
    definitions = {base.definition, result.definition} - {None}
    if base is case.stored and len(definitions) > 1:
        return "Its args or env changed, so base's stored numbers are of something else."
    return None


def _errors(result: Result, base: Measured) -> Iterator[Comparison]:
    if not result.errors:
        return
    known = {metric.name: metric for metric in (*base.metrics, *result.metrics)}
    for name, message in result.errors.items():
        metric = known.get(name, Metric(name=name, launches=[]))
        yield Comparison(
            result,
            metric.model_copy(update={"launches": [], "warmups": []}),
            Verdict.BROKEN if name in base.errors else Verdict.FAILED,
            gates=metric.policy.gate is not False,
            notes=(message,) if message else (),
        )


def _metrics(case: Case, base: Measured) -> Iterator[Comparison]:
    result, paired = case.result, is_paired(case.result)
    bases = {metric.name: metric for metric in base.metrics}
    if result.base and not paired:
        bases |= {metric.name: metric for metric in result.base.metrics}
    launches = launch_count(result)
    if paired:
        share = metric_share(result, case.alpha)
    else:
        share = split(case.alpha, len(list(tested(result, base))))
    for head in result.metrics:
        if head.name in result.errors:
            continue
        old = bases.get(head.name)
        scale = factor(old.unit, head.unit) if old else None
        if old is None or scale is None:
            if old or head.name != PAYLOAD_SIZE or not base.metrics:
                yield _one_sided(result, head, old, base)
            continue
        matchup = Matchup(result, old, head, scale, share, launches, case.clock, case.past)
        row = compare_metric(matchup, paired=paired)
        if case.stored and not paired and head.name != PAYLOAD_SIZE:
            row = _allow_for_hardware(row, case.stored)
        yield _allow_for_distance(row, case.baseline)


def _one_sided(result: Result, head: Metric, old: Metric | None, base: Measured) -> Comparison:
    row = Comparison(result, head, Verdict.NEW, gates=head.gates, head=typical(head))
    if old is not None:
        note = f"Its unit changed from {old.unit or 'none'} to {head.unit or 'none'}."
        return replace(row, verdict=Verdict.INCOMPARABLE, base_metric=old, notes=(note,))
    if _comes_from(head, base.errors):
        return amend(row, Verdict.INCOMPARABLE, "There is nothing to compare it with: base fails.")
    return row


def _removed(result: Result, base: Measured) -> Iterator[Comparison]:
    kept = {metric.name for metric in result.metrics}
    for metric in reported(base):
        if metric.name not in kept and not _comes_from(metric, result.errors):
            row = Comparison(result, metric, Verdict.REMOVED, gates=metric.gates)
            yield replace(row, base_metric=metric, base=typical(metric))


def _comes_from(metric: Metric, entries: Container[str]) -> bool:
    """An entry's metrics bear its name, perhaps with a suffix such as " cpu"."""
    ends = (place for place, letter in enumerate(f"{metric.name} ") if letter == " ")
    return any(metric.name[:end] in entries for end in ends)


def _allow_for_hardware(row: Comparison, stored: Result) -> Comparison:
    theirs, ours = stored.device, row.result.device
    if theirs.id == ours.id or _UNKNOWN_DEVICE in (theirs.id, ours.id) or row.evidence is None:
        return row
    if theirs.model and ours.model and theirs.model != ours.model:
        note = f"Base's numbers are from different hardware ({theirs.model})."
        if row.evidence is Evidence.STORED:
            return replace(row, verdict=Verdict.INCOMPARABLE, notes=(note,))
    else:
        note = f"Base's numbers are from another device ({theirs.id}), and devices differ."
    return amend(row, Verdict.SUSPECT if row.verdict is Verdict.REGRESSED else row.verdict, note)


def _allow_for_distance(row: Comparison, baseline: Baseline | None) -> Comparison:
    if row.verdict is not Verdict.REGRESSED or not baseline or not baseline.distance:
        return row
    note = (
        f"The baseline is {counted(baseline.distance, 'commit')} before the merge base, so the "
        "cause may lie on the target branch. Run it again once the merge base has a baseline."
    )
    return amend(row, Verdict.SUSPECT, note)
