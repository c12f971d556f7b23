"""Finding a result's counterpart among base's stored results, and what head no longer has."""

from collections.abc import Iterator, Sequence

from devbench.judge.judgement import Comparison
from devbench.judge.pairs import reported
from devbench.results.model import CaseKey, DeviceInfo, Result, Results
from devbench.results.verdict import Verdict


class StoredResults:
    def __init__(self, part: Results) -> None:
        self._by_key: dict[CaseKey, list[Result]] = {}
        for result in part.baseline.results if part.baseline else []:
            if result.failure or result.errors or reported(result):
                self._by_key.setdefault(result.key, []).append(result)

    def like(self, result: Result) -> Result | None:
        """From the same device, or else from the one most like it. Devices are never pooled."""

        def unlikeness(stored: Result) -> tuple[bool, bool, str]:
            theirs, ours = stored.device, result.device
            return theirs.id != ours.id, theirs.model != ours.model, theirs.id

        return min(self._by_key.get(result.key, []), key=unlikeness, default=None)


def removed_cases(parts: Sequence[Results]) -> Iterator[Comparison]:
    """One row for each case or benchmark of base that no part has, on any device."""
    results = [result for part in parts for result in part.results]
    keys = {result.key for result in results}
    names = {result.benchmark for result in results}
    # A case that reported nothing has not shown which ranks it has.
    silent = {result.key[:2] for result in results if not reported(result)}
    ranked = {key[:2] for key in keys}
    for baseline in filter(None, (part.baseline for part in parts)):
        wanted = set(baseline.benchmarks)
        for stored in baseline.results:
            known = stored.key in keys or stored.key[:2] in silent
            known |= stored.key[:2] in ranked and not reported(stored)
            if not known and (not wanted or stored.benchmark in wanted):
                keys.add(stored.key)
                names.add(stored.benchmark)
                yield _removed(stored)
        for name in baseline.benchmarks:
            if name not in names:
                names.add(name)
                yield _removed(Result(benchmark=name, device=DeviceInfo(id="")))


def _removed(result: Result) -> Comparison:
    metrics = reported(result)
    gates = not metrics or any(metric.gates for metric in metrics)
    notes = ("Base has it, and head does not.",)
    return Comparison(result, None, Verdict.REMOVED, gates=gates, notes=notes)
