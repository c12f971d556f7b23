"""Find the commit that made a suite slower.

Builds and each comparison's launches are kept on this machine, so the same command goes on from
where it was stopped, and gives more time to whatever noise left open.
"""

import hashlib
import json
import math
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import cache

from devbench.jobs.request import Request, Resumption
from devbench.jobs.revisions import Builder, Say
from devbench.jobs.run import Observer, require_a_measurement, run_suite
from devbench.judge import Comparison, Judgement, judge
from devbench.payloads.build_outputs import SharedOutputError
from devbench.payloads.building import BuildError
from devbench.report import bisection as words
from devbench.report.bisection import Bisected, Culprit, Revision
from devbench.results.bundle import RESULTS
from devbench.results.model import CaseKey
from devbench.stats.bisection import Bisection, Change, Span
from devbench.system import git
from devbench.system.cache import DAY, Retention, cache_dir
from devbench.system.errors import BugError, DevbenchError

_Key = tuple[CaseKey, str, str]
"""A case, its device and a metric."""

_MOST_COMPARED_BUILDS = 20
"""In one range. Where no build is reproducible, each commit would else be built in vain."""
_RETENTION = Retention("bisect/*", 30 * DAY, max_bytes=2 * 10**9, grace_seconds=DAY)


class Bisect:
    def __init__(self, request: Request, builder: Builder, say: Say, observer: Observer) -> None:
        self._request, self._builder = request, builder
        self._say, self._observer = say, observer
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
        with suppress(OSError):
            os.utime(self._kept)
        _RETENTION.prune()
        self._say(words.starting(commits))
        ends = self._measure(0, last, self._request, "ends")
        rows = _slower(ends)
        self._cases = {key: row.result.variant for key, row in rows.items()}
        search = Bisection(self._compare)
        losses = {key: _log_loss(row) for key, row in rows.items()}
        spans = search.search(Span(0, last, losses)) if rows else []
        findings = [self._culprit(span) for span in spans]
        skipped = [commits[place] for place in sorted(search.skipped)]
        return Bisected(commits[0], commits[-1], ends, findings, skipped, self._builder.builds)

    def _culprit(self, span: Span[_Key]) -> Culprit:
        """Leave out the commits whose build is their parent's."""
        request = self._narrowed(set(span.losses))

        @cache
        def digests(place: int) -> object:
            """One that does not build is like no other."""
            with suppress(BuildError):
                return self._builder.digests(request, self._commits[place].hash) or place
            return place

        def changing(good: int, bad: int) -> list[int]:
            if digests(good) == digests(bad):
                return []
            middle = (good + bad) // 2
            if middle == good or digests.cache_info().currsize >= _MOST_COMPARED_BUILDS:
                return list(range(good + 1, bad + 1))
            return changing(good, middle) + changing(middle, bad)

        # Where equal payloads were proved to differ, the program's code is not all payload.
        places = changing(span.good, span.bad) or list(range(span.good + 1, span.bad + 1))
        why = "alone" if len(places) == 1 and span.why != "confirmed" else span.why
        commits = [self._commits[place] for place in places]
        return Culprit(commits, why, self._judgements[span.good, span.bad])

    def _row(self, good: str, bad: str) -> list[Revision]:
        """From GOOD to BAD, by first parents where they lead there. A merge is one commit."""
        top, first, last = self._builder.top, self._builder.commit(good), self._builder.commit(bad)
        if first == last or git.ask(top, "merge-base", first, last) != first:
            raise DevbenchError(
                f"{good} is not an ancestor of {bad}. Give the older, faster commit first."
            )
        listed = git.run(top, "rev-list", "--ancestry-path", "--parents", f"{first}..{last}")
        parents = {commit: others for commit, *others in map(str.split, listed.splitlines())}
        row = [last]
        while row[-1] != first:
            row.append(next(it for it in parents[row[-1]] if it in parents or it == first))
        form = "--no-commit-header", "--format=%H %s", "--boundary"
        lines = git.run(top, "rev-list", *form, f"{first}..{last}").split("\n")
        subjects = dict(line.partition(" ")[::2] for line in lines)
        return [Revision(commit, subjects[commit]) for commit in reversed(row)]

    def _narrowed(self, keys: set[_Key]) -> Request:
        request = self._request
        only = tuple(dict.fromkeys(name for key, name in self._cases.items() if key in keys))
        metrics = frozenset(metric for _, _, metric in keys)
        return replace(
            request,
            selection=replace(request.selection, only=only),
            settings=replace(request.settings, metrics=metrics),
        )

    def _compare(
        self, good: int, bad: int, keys: set[_Key], confirming: bool
    ) -> dict[_Key, Change] | None:
        request = self._narrowed(keys)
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
            with self._builder.paired(request, base, head, own_config=False) as (request, paired):
                results = run_suite(request, paired, out, self._observer, None)
        except DevbenchError as error:
            if purpose == "ends" or isinstance(error, BugError | SharedOutputError):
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
