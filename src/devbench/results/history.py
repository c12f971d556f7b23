"""The record of recent baselines, which each new baseline carries forward."""

from collections.abc import Collection, Sequence
from datetime import datetime

from pydantic import Field

from devbench.results.stored import Stored
from devbench.results.units import Better, factor, parse_unit

KEPT_GAPS = 18
"""So many tell of a metric's noise. More would outweigh a run's own launches."""


class Entry(Stored):
    """One baseline."""

    commit: str
    time: datetime | None = None
    base: str | None = None
    """The commit that it was paired with."""
    parent: bool | None = None
    """Whether that is its first parent, so that it alone made any change. Null is unknown."""
    releases: dict[str, int] = Field(default_factory=dict)
    """The tags that it stands for, each with how many commits later that was made."""

    @property
    def is_range(self) -> bool:
        """Whether other commits came since base, any of which may have made a change."""
        return not self.parent and self.base not in (None, self.commit)


class Line(Stored):
    """One metric of one case through time. A new device, OS or definition starts a new line."""

    benchmark: str
    params: dict[str, str] = Field(default_factory=dict)
    rank: int | None = None
    device: str
    """The device's id, or that of the first phone of its pool."""
    pool: str | None = None
    model: str = ""
    alias: str | None = None
    os: str | None = None
    definition: str | None = None
    metric: str
    unit: str = ""
    better: Better | None = None
    gates: bool = True
    limit: float | None = None
    """The worst value allowed, as of its latest entry."""
    levels: list[float | None]
    """For each entry of the history, the median launch; null where it was not measured."""
    changes: list[float | None]
    """For each entry, head over base minus one, from pairs; null where none were run."""
    widths: list[float | None] = Field(default_factory=list)
    """For each entry, the width of that change's 95% interval."""
    regressed: list[str] = Field(default_factory=list)
    """The commits whose own pairs proved a regression."""
    suspected: list[str] = Field(default_factory=list)
    """Those that were judged `suspect`."""
    gaps: dict[str, list[float]] = Field(default_factory=dict)
    """Its noise at the latest commits: the log ratios between successive launches on one phone."""

    @property
    def key(self) -> tuple[object, ...]:
        case = self.benchmark, tuple(sorted(self.params.items())), self.rank
        setting = self.pool or self.device, self.os, self.definition
        return *case, *setting, self.metric, parse_unit(self.unit).kind


class History(Stored):
    entries: list[Entry] = Field(default_factory=list)
    """Oldest first."""
    lines: list[Line] = Field(default_factory=list)


def merge(histories: Sequence[History], recent: Sequence[str] = ()) -> History:
    """Every entry of any of them. Give the newest first: it wins a conflict.

    `recent` is the branch's last commits, oldest first. Pushes that overlapped know nothing of each
    other, so that only the branch can tell their order.
    """
    entries = {e.commit: e for history in reversed(histories) for e in history.entries}
    commits = _in_order(histories, recent)
    places = {commit: place for place, commit in enumerate(commits)}
    lines: dict[tuple[object, ...], Line] = {}
    for history in histories:
        # A commit that was measured again has the points of its newest run only.
        moves = [
            (index, places[entry.commit])
            for index, entry in enumerate(history.entries)
            if entries[entry.commit] is entry
        ]
        for line in history.lines if moves else ():
            if line.key not in lines:
                lines[line.key] = _emptied(line, len(commits))
            _copy_points(line, lines[line.key], moves, commits)
    for line in lines.values():
        _forget_old_gaps(line, places)
    return History(
        entries=[entries[commit] for commit in commits],
        lines=[*filter(_has_levels, lines.values())],
    )


def only_at(history: History, commits: Collection[str]) -> History:
    """A copy with no other entries than these commits'. A line goes with its last level."""
    places = [place for place, entry in enumerate(history.entries) if entry.commit in commits]
    entries = [history.entries[place] for place in places]
    moves, order = [(old, new) for new, old in enumerate(places)], [one.commit for one in entries]
    lines = [_emptied(line, len(entries)) for line in history.lines]
    for source, target in zip(history.lines, lines, strict=True):
        _copy_points(source, target, moves, order)
    return History(entries=entries, lines=[*filter(_has_levels, lines)])


def side_by_side(shards: Sequence[History]) -> History:
    """One history from those of several shards. `merge` alone keeps one run's lines a commit."""
    entries = merge(shards).entries
    order = [entry.commit for entry in entries]
    aligned = (merge([shard, History(entries=entries)], order) for shard in shards)
    lines = {line.key: line for shard in aligned for line in shard.lines}
    return History(entries=entries, lines=[*lines.values()])


def _in_order(histories: Sequence[History], recent: Sequence[str]) -> list[str]:
    """A commit that a newer history lacks goes right after the one that it followed."""
    order: list[str] = []
    for history in histories:
        place = 0
        for entry in history.entries:
            if entry.commit not in order:
                order.insert(place, entry.commit)
            place = order.index(entry.commit) + 1
    known = dict.fromkeys(commit for commit in recent if commit in order)
    return [commit for commit in order if commit not in known] + list(known)


def _forget_old_gaps(line: Line, places: dict[str, int]) -> None:
    """The newest commit's own do not count: its run is judged by those before it."""
    kept = 0
    for commit in sorted(line.gaps, key=places.__getitem__, reverse=True)[1:]:
        if kept >= KEPT_GAPS:
            del line.gaps[commit]
        else:
            kept += len(line.gaps[commit])


def _has_levels(line: Line) -> bool:
    return any(level is not None for level in line.levels)


def _emptied(line: Line, length: int) -> Line:
    blank = {column: [None] * length for column in ("levels", "changes", "widths")}
    return line.model_copy(update={**blank, "regressed": [], "suspected": [], "gaps": {}})


def _copy_points(
    source: Line, target: Line, moves: list[tuple[int, int]], commits: list[str]
) -> None:
    scale = factor(source.unit, target.unit) or 1.0
    columns = (
        (source.levels, target.levels, scale),
        (source.changes, target.changes, 1.0),
        (source.widths, target.widths, 1.0),
    )
    for index, place in moves:
        for old, new, times in columns:
            if index < len(old) and (value := old[index]) is not None:
                new[place] = value * times
        if commits[place] in source.regressed:
            target.regressed.append(commits[place])
        if commits[place] in source.suspected:
            target.suspected.append(commits[place])
        if commits[place] in source.gaps:
            target.gaps[commits[place]] = source.gaps[commits[place]]
