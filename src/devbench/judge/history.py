"""What the target branch's history teaches about a metric's usual steps."""

import math
from collections.abc import Iterator
from itertools import pairwise
from statistics import quantiles
from typing import NamedTuple

from devbench.judge.values import rise
from devbench.results.history import History, Line
from devbench.results.model import Metric, Result, Results
from devbench.results.units import factor

_RECENT_SITTINGS = 10
_RECENT_STEPS = 30
_FEWEST_STEPS = 5
# Noise alone puts zero outside at most one step's interval in 20. These are the shares of clear
# steps, on a whole device and in one metric, from which the builds themselves must differ.
_LUCKY_DEVICE = 1 / 8
_LUCKY_METRIC = 1 / 3
_LEAST_LUCK = 0.02
_MOST_LUCK = math.log(1.25)
"""A branch whose every commit truly moves a metric must not excuse a change of any size."""


class Step(NamedTuple):
    """One baseline against the one that it was paired with."""

    rise: float
    reach: float | None
    """Half of its 95% interval: 0 if it is exact, None if unknown."""

    @property
    def is_clear(self) -> bool:
        return abs(self.rise) > (self.reach or 0.0)


def step_of(change: float | None, width: float | None) -> Step | None:
    if change is None or change <= -1:
        return None
    reach = None if width is None else min(abs(width) / 2 / (1 + change), 1e6)
    return Step(math.log1p(change), reach)


class Point(NamedTuple):
    commit: str
    level: float | None
    """In the line's unit."""
    step: Step | None


class Past:
    """A part's history, up to but not including its own commit."""

    def __init__(self, part: Results) -> None:
        history = part.history or History()
        places = {entry.commit: place for place, entry in enumerate(history.entries)}
        self._entries = history.entries[: places.get(part.commit or "")]
        self._places = {entry.commit: place for place, entry in enumerate(self._entries)}
        self._base = part.baseline.commit if part.baseline else None
        self._lines: dict[tuple[object, ...], list[Line]] = {}
        for line in history.lines:
            case = line.benchmark, tuple(sorted(line.params.items())), line.rank
            self._lines.setdefault((case, line.device, line.metric), []).append(line)
        self._lucky: dict[str, bool] = {}

    def line(self, result: Result, metric: Metric) -> Line | None:
        """The line that this result would continue."""
        for line in self._lines.get((result.key, result.device.id, metric.name), []):
            same = line.definition == result.definition and line.os == result.device.os
            if same and factor(line.unit, metric.unit):
                return line
        return None

    def drifts(self, result: Result, metric: Metric) -> list[float]:
        """How far the level moved between recent sittings. A level carried forward is none."""
        line = self.line(result, metric)
        levels = line.levels[: len(self._entries)] if line else []
        known = [level for level in levels if level is not None]
        moves = [abs(rise(old, new)) for old, new in pairwise(known) if old != new]
        return moves[1 - _RECENT_SITTINGS :]

    def build_noise(self, result: Result, metric: Metric) -> float:
        """The largest loss that the luck of a build explains; 0 if history shows no such luck."""
        line = self.line(result, metric)
        steps = self._recent_steps(line) if line else []
        if len(steps) < _FEWEST_STEPS:
            return 0.0
        if _clear_share(steps) < _LUCKY_METRIC and not self._is_lucky(result.device.id):
            return 0.0
        *_, upper_quartile = quantiles((abs(step.rise) for step in steps), method="inclusive")
        return min(_LEAST_LUCK + 2 * upper_quartile, _MOST_LUCK)

    def ancestry(self, line: Line) -> Iterator[Point]:
        """From base backwards, each time to the baseline that the last was paired with.

        Pushes that overlapped were paired with the same one, and their steps must not be added.
        """
        place = self._places.get(self._base or "", len(self._entries) - 1)
        while place >= 0:
            entry = self._entries[place]
            yield Point(entry.commit, _at(line.levels, place), _step(line, place))
            place = min(self._places.get(entry.base or "", place), place - 1)

    def _recent_steps(self, line: Line) -> list[Step]:
        places = range(min(len(self._entries), len(line.changes)))
        measured = [place for place in places if line.changes[place] is not None]
        return [step for place in measured[-_RECENT_STEPS:] if (step := _step(line, place))]

    def _is_lucky(self, device: str) -> bool:
        if device not in self._lucky:
            lines = (line for alike in self._lines.values() for line in alike)
            steps = (s for line in lines if line.device == device for s in self._recent_steps(line))
            noisy = [step for step in steps if step.reach != 0]
            self._lucky[device] = _clear_share(noisy) >= _LUCKY_DEVICE
        return self._lucky[device]


def _clear_share(steps: list[Step]) -> float:
    return sum(step.is_clear for step in steps) / max(len(steps), 1)


def _step(line: Line, place: int) -> Step | None:
    return step_of(_at(line.changes, place), _at(line.widths, place))


def _at(column: list[float | None], place: int) -> float | None:
    return column[place] if place < len(column) else None
