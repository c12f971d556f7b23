"""Judging a whole suite: each result in its context, then what head removed or loosened."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from devbench.judge.bar import Bar
from devbench.judge.branch import creep
from devbench.judge.case import ResultContext, judge_case
from devbench.judge.earlier_regressions import settle
from devbench.judge.evidence import TrialEvidence
from devbench.judge.judgement import Comparison, Judgement, Remark
from devbench.judge.review import review
from devbench.judge.shares import output_alpha
from devbench.judge.standing import Standing, Terms
from devbench.results.model import CaseKey, DeviceInfo, Result, Results
from devbench.results.reasons import Code
from devbench.results.verdict import Evidence, Verdict


def judge(*stored: Results) -> Judgement:
    """The verdicts on one suite at one commit, from the results of each of its parts."""
    parts = tuple(_reviewed(part, len(stored)) for part in stored)
    rows: list[Comparison] = []
    crept: list[Remark] = []
    is_clear = True
    for part in parts:
        evidence = TrialEvidence(part)
        evidence.update(part.results)
        standing = Standing(evidence, Terms(evidence))
        contexts = _contexts(evidence, standing)
        rows += (judged := [row for context in contexts for row in judge_case(context)])
        crept += filter(None, (creep(row, evidence.main.history) for row in judged))
        is_clear &= _is_clear(judged, evidence, standing)
    rows += _removed_cases(parts)
    loosened = _loosened(stored, rows)
    return Judgement(parts, tuple(rows), loosened, tuple(crept), is_clear, *settle(parts, rows))


def _reviewed(part: Results, parts: int) -> Results:
    """A copy that is held to base's bar, says what its launches show, and knows its share of α."""
    stored, bar, results = _stored(part), Bar(part), []
    for own in part.results:
        result = own.model_copy(update={"metrics": bar.metrics(own)})
        found = [] if part.varied else review(result, _nearest(stored[result.key], result))
        reasons = list(dict.fromkeys([*result.reasons, *found]))
        results.append(result.model_copy(update={"reasons": reasons}) if found else result)
    return part.model_copy(update={"results": results, "parts": max(parts, part.parts)})


def _contexts(evidence: TrialEvidence, standing: Standing) -> Iterator[ResultContext]:
    part, stored, history = evidence.part, _stored(evidence.part), evidence.main.history
    outputs: Counter[object] = Counter()
    for result in part.results:
        outputs[result.key[:2], result.device.id] += len(result.outputs)
    for result in part.results:
        alpha = output_alpha(part, len(outputs), outputs[result.key[:2], result.device.id])
        counterpart, tracks = _nearest(stored[result.key], result), evidence.tracks_of(result)
        yield ResultContext(result, part, counterpart, history, tracks, standing, alpha)


def _is_clear(rows: Iterable[Comparison], evidence: TrialEvidence, standing: Standing) -> bool:
    among = np.zeros(len(evidence.tracks), bool)
    for row in rows:
        if row.gates and row.metric and row.evidence is Evidence.PAIRED:
            among[evidence.tracks_of(row.result)[row.metric.name].row] = True
    return standing.is_clear(among)


def _stored(part: Results) -> defaultdict[CaseKey, list[Result]]:
    stored: defaultdict[CaseKey, list[Result]] = defaultdict(list)
    for result in part.baseline.results if part.baseline else []:
        if result.failure or result.errors or result.reported:
            stored[result.key].append(result)
    return stored


def _nearest(stored: Iterable[Result], ours: Result) -> Result | None:
    """The result from these phones, or else from the one most like them."""

    def distance(theirs: Result) -> tuple[bool, bool, bool, str]:
        model, device = theirs.device.model, theirs.device.id
        return (
            not ours.shares_phones_with(theirs),
            device != ours.device.id,
            model != ours.device.model,
            device,
        )

    return min(stored, key=distance, default=None)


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


def _loosened(parts: Iterable[Results], rows: Iterable[Comparison]) -> tuple[Remark, ...]:
    """Where head asks less of itself than base did, said once for all devices and ranks."""
    bars = [(Bar(part), part) for part in parts]
    remarks = [one for bar, part in bars for it in part.results for one in bar.loosened(it)]
    for row in rows if all(bar.holds for bar, _ in bars) else ():
        if row.verdict is Verdict.REMOVED and row.gates and row.reason != Code.NAME_VARIES():
            name = row.metric.name if row.metric else None
            remarks.append(Remark(row.result, name, Code.GATING_METRIC_REMOVED()))
    unique: dict[object, Remark] = {}
    for remark in remarks:
        unique.setdefault((remark.result.key[:2], remark.metric, remark.reason), remark)
    return tuple(unique.values())
