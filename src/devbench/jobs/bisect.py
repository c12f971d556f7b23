"""Find the commit that made a suite slower.

Builds and each comparison's launches are kept on this machine, so the same command goes on from
where it was stopped, and gives more time to whatever noise left open.
"""

import hashlib
import json
import math
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from devbench.jobs.request import Base, Request, Resumption
from devbench.jobs.revisions import Builder, Say
from devbench.jobs.run import Observer, require_a_measurement, run_suite
from devbench.judge import Comparison, Judgement, judge
from devbench.payloads.building import BuildError
from devbench.report import bisection as words
from devbench.report.bisection import Bisected, Culprit, Revision
from devbench.results.bundle import RESULTS
from devbench.results.model import Baseline, CaseKey
from devbench.stats.bisection import Bisection, Change, Span
from devbench.system import git
from devbench.system.cache import cache_dir
from devbench.system.errors import BugError, DevbenchError

_Key = tuple[CaseKey, str, str]
"""A case, its device and a metric."""
Watching = Callable[[], AbstractContextManager[Observer]]


class Bisect:
    def __init__(self, request: Request, builder: Builder, say: Say, watching: Watching) -> None:
        self._request, self._builder = request, builder
        self._say, self._watching = say, watching
        self._commits: list[Revision] = []
        self._cases: dict[_Key, str] = {}
        self._judgements: dict[tuple[int, int], Judgement] = {}
        asked = [str(request.suite.root), builder.command, request.selection.devices]
        name = hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:24]
        self._kept = cache_dir() / "bisect" / name

    def forget(self) -> None:
        shutil.rmtree(self._kept, ignore_errors=True)

    def run(self, good: str, bad: str) -> Bisected:
        self._commits = commits = self._row(good, bad)
        last = len(commits) - 1
        self._say(words.starting(commits))
        ends = self._measure(0, last, self._request, "ends")
        rows = _slower(ends)
        self._cases = {key: row.result.variant for key, row in rows.items()}
        search = Bisection(self._compare)
        losses = {key: _log_loss(row) for key, row in rows.items()}
        spans = search.search(Span(0, last, losses)) if rows else []
        findings = [
            Culprit(
                commits[span.good + 1 : span.bad + 1],
                span.why,
                self._judgements[span.good, span.bad],
            )
            for span in spans
        ]
        skipped = [commits[place] for place in sorted(search.skipped)]
        return Bisected(commits[0], commits[-1], ends, findings, skipped, self._builder.builds)

    def _row(self, good: str, bad: str) -> list[Revision]:
        """GOOD, and then BAD's own branch up to it. A merge stands for all that it brought."""
        top, first, last = self._builder.top, self._builder.commit(good), self._builder.commit(bad)
        if first == last or git.ask(top, "merge-base", first, last) != first:
            raise DevbenchError(
                f"{good} is not an ancestor of {bad}. Give the older, faster commit first."
            )
        form = "--no-commit-header", "--format=%H %s"
        walk = "--first-parent", "--ancestry-path", "--reverse", f"{first}..{last}"
        lines = git.run(top, "rev-list", *form, "--max-count=1", first).split("\n")
        lines += git.run(top, "rev-list", *form, *walk).split("\n")
        return [Revision(*line.partition(" ")[::2]) for line in lines if line]

    def _compare(
        self, good: int, bad: int, keys: set[_Key], confirming: bool
    ) -> dict[_Key, Change] | None:
        request = self._request
        only = tuple(dict.fromkeys(name for key, name in self._cases.items() if key in keys))
        metrics = frozenset(metric for _, _, metric in keys)
        request = replace(
            request,
            selection=replace(request.selection, only=only),
            settings=replace(request.settings, metrics=metrics),
        )
        try:
            judgement = self._measure(good, bad, request, "confirm" if confirming else "step")
        except _UnusableError as error:
            self._say(words.stepping_over(self._commits[bad], str(error)))
            return None
        rows = {key: row for row in judgement.comparisons for key in _answered(row, keys)}
        if not any(row.verdict.compared for row in rows.values()):
            self._say(words.stepping_over(self._commits[bad], words.why_not_compared(judgement)))
            return None
        self._say(words.step(self._commits, good, bad, list(rows.values())))
        return {
            key: Change(row.is_proved_slower, row.verdict.cleared, _log_loss(row))
            for key, row in rows.items()
        }

    def _measure(self, good: int, bad: int, request: Request, purpose: str) -> Judgement:
        base, head = self._commits[good].hash, self._commits[bad].hash
        out = self._kept / f"{purpose}-{base[:12]}-{head[:12]}"
        request = replace(
            request,
            settings=replace(request.settings, profiles=purpose == "confirm"),
            provenance=replace(request.provenance, commit=head),
            resumption=Resumption(out, asked=True) if (out / RESULTS).exists() else None,
        )
        try:
            with self._builder.built(base) as old, self._builder.built(head) as new:
                request, paired = (
                    replace(request, checkout=new),
                    Base(Baseline(commit=base), checkout=old),
                )
                with self._watching() as observer:
                    results = run_suite(request, paired, out, observer, None)
        except DevbenchError as error:
            if purpose == "ends" or isinstance(error, BugError):
                raise
            cause = error.problem if isinstance(error, BuildError) else str(error)
            raise _UnusableError(cause) from None
        if results.cancelled:
            raise KeyboardInterrupt
        require_a_measurement(results)
        judgement = judge(results)
        if purpose != "confirm" or _slower(judgement):
            self._judgements[good, bad] = judgement
        return judgement


class _UnusableError(Exception):
    """A commit does not build, or lacks the benchmark's files."""


def _key(row: Comparison) -> _Key:
    return (
        row.result.key,
        row.result.device.pool or row.result.device.id,
        row.metric.name if row.metric else "",
    )


def _answered(row: Comparison, keys: set[_Key]) -> set[_Key]:
    """Equal builds are not launched, so their one row stands for every rank and metric."""
    case, device, _ = own = _key(row)
    if row.result.identical:
        return {key for key in keys if (key[0][:2], key[1]) == (case[:2], device)}
    return keys & {own}


def _slower(judgement: Judgement) -> dict[_Key, Comparison]:
    return {_key(row): row for row in judgement.comparisons if row.gates and row.is_proved_slower}


def _log_loss(row: Comparison) -> float:
    """Logarithms, as those of two spans add up."""
    return math.log1p(max(row.loss, -0.99))
