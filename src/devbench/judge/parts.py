"""Judging a whole suite: each result in its context, then what head removed or loosened."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from devbench.judge.branch import BranchHistory, creep
from devbench.judge.case import ResultContext, judge_case
from devbench.judge.draws import Draws
from devbench.judge.judgement import Comparison, Judgement, Remark
from devbench.judge.paired import Chased, DeviceTime
from devbench.judge.values import by_identity, device_alphas, identity, launch_count, result_alphas
from devbench.results.model import CaseKey, DeviceInfo, Metric, Result, Results
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor
from devbench.results.verdict import Verdict
from devbench.stats.estimate import ROUNDING


def judge(*parts: Results) -> Judgement:
    """The verdicts on one suite at one commit, from the results of each of its parts."""
    contexts = [context for part in parts for context in _contexts(part, len(parts))]
    judged = [(row, context.history) for context in contexts for row in judge_case(context)]
    rows = (*(row for row, _ in judged), *_removed_cases(parts))
    crept = tuple(remark for row, history in judged if (remark := creep(row, history)))
    return Judgement(parts, rows, _loosened(contexts, rows), crept)


def _contexts(part: Results, parts: int) -> Iterator[ResultContext]:
    history, times = BranchHistory(part), _device_times(part)
    stored: dict[CaseKey, list[Result]] = defaultdict(list)
    for result in part.baseline.results if part.baseline else []:
        if result.failure or result.errors or result.reported:
            stored[result.key].append(result)
    alphas = result_alphas(part, parts)
    pooled = device_alphas(part, alphas)
    for result, alpha in zip(part.results, alphas, strict=True):
        device, chased = result.device, None
        if part.rule == "chase":
            discount = alpha / (result.alpha or alpha)
            draws = list(Draws().new(result))
            chased = Chased(draws, pooled[device.id], discount, part.confirm or 0.0)
        counterpart = _nearest(stored[result.key], device)
        time = times[device.id]
        yield ResultContext(result, part.baseline, counterpart, alpha, time, history, chased)


def _nearest(stored: Iterable[Result], ours: DeviceInfo) -> Result | None:
    """The result from this device, or else from the one most like it. None are ever pooled."""

    def distance(result: Result) -> tuple[bool, bool, str]:
        theirs = result.device
        return theirs.id != ours.id, theirs.model != ours.model, theirs.id

    return min(stored, key=distance, default=None)


def _device_times(part: Results) -> dict[str, DeviceTime]:
    # The ranks of a case are launched together, so their time counts once.
    cases = {(result.key[:2], result.device.id): result for result in part.results}
    times: dict[str, DeviceTime] = {}
    for (_, device), result in cases.items():
        time, seconds = times.get(device, DeviceTime()), result.seconds or 0.0
        pair = seconds / max(launch_count(result), 1) if result.state.ending == "budget" else 0.0
        times[device] = DeviceTime(time.spent + seconds, time.next_round + pair)
    return times


def _removed_cases(parts: Sequence[Results]) -> Iterator[Comparison]:
    """One row for each case or benchmark of base that no part has, on any device."""
    results = [result for part in parts for result in part.results]
    keys = {result.key for result in results}
    names = {result.benchmark for result in results}
    # A case that reported nothing has not shown which ranks it has.
    silent = {result.key[:2] for result in results if not result.reported}
    ranked = {key[:2] for key in keys}
    for baseline in filter(None, (part.baseline for part in parts)):
        wanted = set(baseline.benchmarks)
        for stored in baseline.results:
            known = stored.key in keys or stored.key[:2] in silent
            known |= stored.key[:2] in ranked and not stored.reported
            if not known and (not wanted or stored.benchmark in wanted):
                keys.add(stored.key)
                names.add(stored.benchmark)
                yield _removed(stored)
        for name in baseline.benchmarks:
            if name not in names:
                names.add(name)
                yield _removed(Result(benchmark=name, device=DeviceInfo(id="")))


def _removed(result: Result) -> Comparison:
    metrics = result.reported
    gates = not metrics or any(metric.gates for metric in metrics)
    notes = (Code.REMOVED(),)
    return Comparison(result, None, Verdict.REMOVED, gates=gates, notes=notes)


def _loosened(contexts: Iterable[ResultContext], rows: Iterable[Comparison]) -> tuple[Remark, ...]:
    """Where head asks less of itself than base did, said once for all devices and ranks."""
    remarks = [remark for context in contexts for remark in _policies(context)]
    for row in rows:
        if row.verdict is Verdict.REMOVED and row.gates and row.reason != Code.NAME_VARIES():
            name = row.metric.name if row.metric else None
            remarks.append(Remark(row.result, name, Code.GATING_METRIC_REMOVED()))
    unique: dict[object, Remark] = {}
    for remark in remarks:
        unique.setdefault((remark.result.key[:2], remark.metric, remark.reason), remark)
    return tuple(unique.values())


def _policies(context: ResultContext) -> Iterator[Remark]:
    bases = by_identity(context.stored) if context.stored else {}
    for head in context.result.metrics:
        if (base := bases.get(identity(head))) and base.gates:
            for reason in _changes(base, head):
                yield Remark(context.result, head.name, reason)


def _changes(base: Metric, head: Metric) -> Iterator[Reason]:
    if not head.gates:
        yield Code.GATE_DROPPED()
        return
    old, new = base.policy, head.policy
    if head.better != base.better:
        yield Code.DIRECTION_CHANGED(base=base.better, head=head.better)
    if new.threshold > old.threshold * (1 + ROUNDING):
        yield Code.THRESHOLD_RAISED(base=old.threshold, head=new.threshold)
    scale = factor(base.unit, head.unit)
    if scale and new.at_least > old.at_least * scale * (1 + ROUNDING):
        yield Code.FLOOR_RAISED(
            base=old.at_least, base_unit=base.unit, head=new.at_least, unit=head.unit
        )
