"""Finds the lines of history that lead up to a comparison, and says why a new one began."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from devbench.judge.judgement import Comparison
from devbench.results.history import History, Line
from devbench.results.model import CaseKey, Results

Subject = tuple[CaseKey, str]
"""A case and rank, and the name of a metric."""


@dataclass(frozen=True)
class Trend:
    history: History
    current: Line | None
    """The line that the comparison continues. It has none on a new device, OS or definition."""
    lines: Sequence[Line]
    """That line and those that it took over from, oldest first."""


class Trends:
    def __init__(self, parts: Iterable[Results]) -> None:
        self._histories: dict[int, tuple[History, dict[Subject, list[Line]]]] = {}
        for part in parts:
            if part.history:
                indexed = part.history, by_subject(part.history)
                self._histories |= dict.fromkeys(map(id, part.results), indexed)

    def of(self, row: Comparison) -> Trend | None:
        result = row.result
        if row.metric is None or id(result) not in self._histories:
            return None
        history, subjects = self._histories[id(result)]
        lines = subjects.get((result.key, row.metric.name), [])
        own = [line for line in lines if line.device == result.device.id]
        setting = result.device.os, result.definition
        current = next((line for line in own[::-1] if (line.os, line.definition) == setting), None)
        if own and (before := predecessor(own[0], lines)):
            own.insert(0, before)
        return Trend(history, current, own) if own else None


def by_subject(history: History) -> dict[Subject, list[Line]]:
    """The lines that have any level, in the order in which they began."""
    subjects = defaultdict(list)
    for line in sorted((line for line in history.lines if began(line) is not None), key=_start):
        case = line.benchmark, tuple(sorted(line.params.items())), line.rank
        subjects[case, line.metric].append(line)
    return subjects


def began(line: Line) -> int | None:
    """The entry of its first level."""
    return next((entry for entry, level in enumerate(line.levels) if level is not None), None)


def predecessor(line: Line, siblings: Sequence[Line]) -> Line | None:
    """What it took over from: a line of its device, or else one that had ended when it began."""
    start = _start(line)
    earlier = [other for other in siblings[::-1] if _start(other) < start]
    same_device = (other for other in earlier if other.device == line.device)
    ended = (other for other in earlier if all(level is None for level in other.levels[start:]))
    return next(same_device, None) or next(ended, None)


def novelty(line: Line, siblings: Sequence[Line]) -> str:
    """Such as "new OS"; empty for a line that took over from none."""
    before = predecessor(line, siblings)
    if before is None:
        return ""
    if before.device != line.device:
        return "new device"
    if before.os != line.os:
        return "new OS"
    return "new definition" if before.definition != line.definition else "new unit"


def _start(line: Line) -> int:
    return began(line) or 0
