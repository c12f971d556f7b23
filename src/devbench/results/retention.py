"""Which baselines stand for releases, and which old ones a history keeps."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from devbench.results.history import Entry, History, only_at

RECENT_BASELINES = 200
"""All of these are kept, and the judge looks back no further."""
MOST_RELEASES = MOST_REGRESSIONS = 100
"""Among the older ones."""
_YEAR = timedelta(days=366)
_FURTHEST_BASELINE = 10
"""A release's own commit often has no run, as when it only sets the version."""


def is_version(tag: str) -> bool:
    """As `v1.2.0` is, unlike `nightly-2026-11-03` and `v1.2.0-rc1`."""
    return bool(re.fullmatch(r"\D*\d{1,3}(\.\d+)+", tag))


def with_releases(history: History, tags: Mapping[str, str], branch: Iterable[str]) -> History:
    """A copy in which each tag is noted on the baseline that stands for it, if one does.

    `tags` has their commits. `branch` is the measured branch's first parents, newest first. A tag
    on it may go to a baseline shortly before; one on another branch has code that was never run.
    """
    nearest = {entry.commit: (entry.commit, 0) for entry in history.entries}
    last: tuple[str, int] | None = None
    for commit in reversed(list(branch)):
        last = nearest.get(commit) or (last and (last[0], last[1] + 1))
        if last and last[1] <= _FURTHEST_BASELINE:
            nearest[commit] = last
    placed = {
        tag: (entry.commit, distance)
        for entry in history.entries
        for tag, distance in entry.releases.items()
    }
    placed |= {tag: nearest[commit] for tag, commit in tags.items() if commit in nearest}
    releases: dict[str, dict[str, int]] = {entry.commit: {} for entry in history.entries}
    for tag, (commit, distance) in placed.items():
        releases[commit][tag] = distance
    entries = [it.model_copy(update={"releases": releases[it.commit]}) for it in history.entries]
    return History(entries=entries, lines=history.lines)


def thinned(history: History) -> History:
    """The recent baselines; and of older ones the releases, the regressions and one a week."""
    old, recent = history.entries[:-RECENT_BASELINES], history.entries[-RECENT_BASELINES:]
    if not old:
        return history
    regressed = {commit for line in history.lines if line.gates for commit in line.regressed}
    releases = [entry for entry in old if entry.releases]
    releases.sort(key=lambda entry: any(map(is_version, entry.releases)))
    kept = (
        *releases[-MOST_RELEASES:],
        *[entry for entry in old if entry.commit in regressed][-MOST_REGRESSIONS:],
        *_first_of_each_week(old, recent[-1]),
        *recent,
    )
    return only_at(history, {entry.commit for entry in kept})


def _first_of_each_week(entries: Sequence[Entry], newest: Entry) -> Iterable[Entry]:
    """Within a year of the newest."""
    weeks: dict[tuple[int, int], Entry] = {}
    for entry in entries:
        if entry.time and newest.time and newest.time.date() - entry.time.date() <= _YEAR:
            weeks.setdefault(entry.time.isocalendar()[:2], entry)
    return weeks.values()
