"""The record of recent baselines that a bundle carries: opening it, and adding to it."""

from collections.abc import Sequence
from pathlib import Path

from devbench.judge import Comparison, judge, typical
from devbench.judge.branch import BranchHistory
from devbench.judge.noise import gaps_of
from devbench.results.bundle import RESULTS, open_bundle
from devbench.results.history import KEPT_GAPS, Entry, History, Line, merge, side_by_side
from devbench.results.model import Results
from devbench.results.retention import thinned
from devbench.results.verdict import Evidence, Verdict
from devbench.system.errors import DevbenchError

_DOWNLOADED = f"devbench-results-*/{RESULTS}"
"""As `gh run download` lays artifacts out."""


def open_recorded(paths: Sequence[Path]) -> list[Results]:
    """The results that carry a history, oldest first: one bundle's, or those of a suite's parts."""
    parts = []
    for path in paths:
        downloaded = [] if (path / RESULTS).exists() else sorted(path.glob(_DOWNLOADED))
        found = (open_bundle(each).results for each in downloaded or [path])
        recorded = [part for part in found if part and part.history and part.history.entries]
        if not recorded:
            raise DevbenchError(
                f"{path} has no history. Give a folder that `devbench run --record` wrote, or "
                "the devbench-results artifact of a push that the action measured."
            )
        parts += recorded
    suites = sorted({part.suite for part in parts if part.suite})
    if len(suites) > 1:
        raise DevbenchError(
            f"These results are of several suites ({', '.join(suites)}), each with its own "
            "history. Give the folders of one."
        )
    return sorted(parts, key=lambda part: part.created.timestamp() if part.created else 0)


def history_of(parts: Sequence[Results]) -> History:
    """Where two have the same line, the later one's counts."""
    histories = [part.history for part in parts if part.history]
    return histories[0] if len(histories) == 1 else side_by_side(histories)


def with_own_entry(results: Results, recent: Sequence[str]) -> History | None:
    """The history that a new baseline carries: that of its ancestors, and then itself."""
    if results.commit is None:
        return results.history
    entry = Entry(
        commit=results.commit,
        time=results.created,
        base=results.baseline.commit if results.baseline else None,
        parent=results.baseline.parent if results.baseline else None,
    )
    rows = judge(results).comparisons
    own = History(entries=[entry], lines=[line for r in rows if (line := _line(r, entry.commit))])
    earlier = [_pooled(results.history, results)] if results.history else []
    known = [e.commit for history in earlier for e in history.entries]
    # A re-run keeps its place among the commits that followed it.
    order = (
        known
        if entry.commit in known
        else [*(c for c in recent if c != entry.commit), entry.commit]
    )
    return thinned(merge([own, *earlier], order))


def _pooled(history: History, results: Results) -> History:
    """A copy in which each pool goes on with the line that one of its phones had to itself."""
    branch, pools = BranchHistory(results), {}
    for result in results.results:
        for metric in result.metrics if result.device.pool else ():
            pools[id(branch.line(result, metric))] = {"pool": result.device.pool}
    lines = [it.model_copy(update=pools[id(it)]) if id(it) in pools else it for it in history.lines]
    return History(entries=history.entries, lines=lines)


def _line(row: Comparison, commit: str) -> Line | None:
    if row.metric is None or row.head is None:
        return None
    # An identical payload is no step at all, and so says nothing of the luck of a build.
    change = width = None
    if row.evidence == Evidence.EXACT:
        change, width = row.change, 0.0
    elif row.evidence == Evidence.PAIRED and row.low is not None and row.high is not None:
        change, width = row.change, row.high - row.low
    result = row.result
    gaps = [] if result.identical else gaps_of(result, row.metric)[-KEPT_GAPS:]
    is_filtered = any(trial.entries for trial in result.trials)
    return Line(
        benchmark=result.benchmark,
        params=result.params,
        rank=result.rank,
        device=result.device.id,
        pool=result.device.pool,
        model=result.device.model,
        alias=None if result.twins else result.device.alias,
        os=result.device.os,
        definition=result.definition,
        metric=row.metric.name,
        unit=row.metric.unit,
        better=row.metric.better,
        gates=row.metric.gates,
        limit=row.limit,
        # An entry may run at another speed when it is launched alone.
        levels=[typical(row.metric) if is_filtered else row.head],
        changes=[change],
        widths=[None if change is None else width],
        regressed=[commit] if row.verdict == Verdict.REGRESSED else [],
        suspected=[commit] if row.verdict == Verdict.SUSPECT else [],
        gaps={commit: [round(gap, 5) for gap in gaps]} if gaps and row.metric.gates else {},
    )
