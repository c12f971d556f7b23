"""What the target branch's history teaches about a metric's usual steps."""

import math
from itertools import pairwise

from devbench.judge.values import rise
from devbench.results.history import Line
from devbench.results.model import CaseKey, Metric, Result, Results

_RECENT_LEVELS = 10
_RECENT_CHANGES = 30
_FEWEST_CHANGES = 4
_BUILD_NOISE_QUARTILES = 3


class Lines:
    """A part's history, up to but not including its own commit."""

    def __init__(self, part: Results) -> None:
        entries = part.history.entries if part.history else []
        commits = [entry.commit for entry in entries]
        self._end = commits.index(part.commit) if part.commit in commits else len(commits)
        self.commits = commits[: self._end]
        self._lines: dict[tuple[CaseKey, str, str], list[Line]] = {}
        for line in part.history.lines if part.history else []:
            key = line.benchmark, tuple(sorted(line.params.items())), line.rank
            self._lines.setdefault((key, line.device, line.metric), []).append(line)

    def of(self, result: Result, metric: Metric) -> Line | None:
        """The line that this result would continue."""
        if not self._lines:
            return None
        for line in reversed(self._lines.get((result.key, result.device.id, metric.name), [])):
            if line.definition == result.definition and line.os == result.device.os:
                cut = {"levels": line.levels[: self._end], "changes": line.changes[: self._end]}
                return line.model_copy(update=cut)
        return None


def level_steps(line: Line | None) -> list[float]:
    """How far the level moved between recent sittings. A level carried forward is no sitting."""
    levels = [level for level in line.levels if level is not None] if line else []
    steps = [abs(rise(old, new)) for old, new in pairwise(levels) if old != new]
    return steps[1 - _RECENT_LEVELS :]


def build_noise(line: Line | None) -> float:
    """The largest loss that the luck of a build explains; 0 where history is too short to tell."""
    changes = [change for change in line.changes if change is not None] if line else []
    steps = sorted(abs(math.log1p(change)) for change in changes[-_RECENT_CHANGES:] if change > -1)
    if len(steps) < _FEWEST_CHANGES:
        return 0.0
    return _BUILD_NOISE_QUARTILES * steps[int(0.75 * (len(steps) - 1))]
