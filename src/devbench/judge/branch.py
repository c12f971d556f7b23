"""What the target branch's history shows of a metric: its drift, the luck of a build, and creep."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import quantiles
from typing import NamedTuple

from devbench.judge.judgement import Comparison, Remark
from devbench.judge.values import is_exact, worse_sign
from devbench.results.history import History, Line
from devbench.results.model import Metric, Result, Results
from devbench.results.reasons import Code
from devbench.results.units import factor
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.estimate import Estimate, fraction, log_ratio, median

_RECENT_RUNS = 10
_RECENT_STEPS = 30
FEWEST_STEPS = 5
ASSUMED_LUCK = 0.08
"""What the luck of a build is taken to explain, until history has that many steps."""
# Noise alone puts zero outside at most one step's interval in 20. These are the shares of clear
# steps, on a whole device and in one metric, from which the builds themselves must differ.
_LUCKY_DEVICE = 1 / 8
_LUCKY_METRIC = 1 / 3
_LEAST_LUCK = 0.02
_MOST_LUCK = math.log(1.25)
"""A branch whose every commit truly moves a metric must not excuse a change of any size."""
_LUCK_QUARTILES = 2
"""A build's luck is put at `_LEAST_LUCK` and this many upper quartiles of the recent steps."""
_WIDEST_INTERVAL = 1e6

_LONGEST_CREEP = 100
"""In commits."""
_CREEP_ALPHA = 0.002
"""The level of the t-test on a sum of steps."""
_CREEP_HALF_WIDTHS = 1.5
"""A sum of steps also counts if it is this many times the half-width of its own interval."""
_LEVELS_AT_EACH_END = 3
_LEVELS_MOVED = 0.5
"""In thresholds: how far the levels must have moved to bear the steps out."""


class _Step(NamedTuple):
    """The change from one baseline to the next, as their pairs measured it."""

    log_ratio: float
    half_width: float | None
    """Half of its 95% interval: 0 if it is exact, None if unknown."""

    @property
    def is_clear(self) -> bool:
        return abs(self.log_ratio) > (self.half_width or 0.0)


def _step_of(change: float | None, width: float | None) -> _Step | None:
    if change is None or change <= -1:
        return None
    half_width = None if width is None else min(abs(width) / 2 / (1 + change), _WIDEST_INTERVAL)
    return _Step(math.log1p(change), half_width)


class _Point(NamedTuple):
    """One metric at one commit."""

    commit: str
    level: float | None
    """In the line's unit."""
    step: _Step | None


class BranchHistory:
    """The target branch's history, up to but not including the part's own commit."""

    def __init__(self, part: Results) -> None:
        history = part.history or History()
        places = {entry.commit: place for place, entry in enumerate(history.entries)}
        self._entries = history.entries[: places.get(part.commit or "")]
        self._places = {entry.commit: place for place, entry in enumerate(self._entries)}
        self._base = part.baseline.commit if part.baseline else None
        self._lines: dict[tuple[object, ...], list[Line]] = {}
        for line in history.lines:
            case = line.benchmark, tuple(sorted(line.params.items())), line.rank
            self._lines.setdefault((case, line.metric), []).append(line)
        self._lucky: dict[str, bool] = {}

    def line(self, result: Result, metric: Metric) -> Line | None:
        """The line that this result would continue."""
        lines = [
            line
            for line in self._lines.get((result.key, metric.name), ())
            if result.is_served_by(line.device, line.pool)
            and (line.definition, line.os) == (result.definition, result.device.os)
            and factor(line.unit, metric.unit)
        ]
        # Before its phones were pooled, each had a line of its own.
        return max(lines, key=lambda line: (bool(line.pool), _points(line)), default=None)

    def gaps(self, result: Result, metric: Metric) -> list[float]:
        """Between successive launches of one build, oldest first."""
        gaps = line.gaps if (line := self.line(result, metric)) else {}
        commits = sorted(gaps.keys() & self._places.keys(), key=self._places.__getitem__)
        return [gap for commit in commits for gap in gaps[commit]]

    def drifts(self, result: Result, metric: Metric) -> list[float]:
        """How far the level moved between recent runs, as absolute log ratios."""
        line = self.line(result, metric)
        levels = line.levels[: len(self._entries)] if line else []
        known = [level for level in levels if level is not None]
        moves = [abs(log_ratio(old, new)) for old, new in pairwise(known) if old != new]
        return moves[1 - _RECENT_RUNS :]

    def steps(self, result: Result, metric: Metric) -> int:
        """How many steps between differing builds it has seen of late."""
        line = self.line(result, metric)
        return len(self._recent_steps(line)) if line else 0

    def build_noise(self, result: Result, metric: Metric) -> float:
        """The largest loss that the luck of a build explains; 0 if history shows no such luck."""
        line = self.line(result, metric)
        if not line or len(steps := self._recent_steps(line)) < FEWEST_STEPS:
            return 0.0
        if _clear_share(steps) < _LUCKY_METRIC and not self._is_lucky(line.pool or line.device):
            return 0.0
        *_, upper_quartile = quantiles((abs(step.log_ratio) for step in steps), method="inclusive")
        return min(_LEAST_LUCK + _LUCK_QUARTILES * upper_quartile, _MOST_LUCK)

    def ancestry(self, line: Line) -> Iterator[_Point]:
        """The line's points from base backwards, each the one that the last was paired with.

        Pushes that overlapped were paired with the same one, and their steps must not be added.
        """
        place = self._places.get(self._base or "", len(self._entries) - 1)
        while place >= 0:
            entry = self._entries[place]
            yield _Point(entry.commit, _at(line.levels, place), _step(line, place))
            place = min(self._places.get(entry.base or "", place), place - 1)

    def _recent_steps(self, line: Line) -> list[_Step]:
        places = range(min(len(self._entries), len(line.changes)))
        measured = [place for place in places if line.changes[place] is not None]
        return [step for place in measured[-_RECENT_STEPS:] if (step := _step(line, place))]

    def _is_lucky(self, device: str) -> bool:
        if device not in self._lucky:
            lines = (line for alike in self._lines.values() for line in alike)
            own = (line for line in lines if device in (line.pool, line.device))
            steps = (step for line in own for step in self._recent_steps(line))
            noisy = [step for step in steps if step.half_width != 0]
            self._lucky[device] = _clear_share(noisy) >= _LUCKY_DEVICE
        return self._lucky[device]


def _points(line: Line) -> int:
    return sum(level is not None for level in line.levels)


def _clear_share(steps: list[_Step]) -> float:
    return sum(step.is_clear for step in steps) / max(len(steps), 1)


def _step(line: Line, place: int) -> _Step | None:
    return _step_of(_at(line.changes, place), _at(line.widths, place))


def _at(column: list[float | None], place: int) -> float | None:
    return column[place] if place < len(column) else None


class _Move(NamedTuple):
    """One commit, in logarithms that are positive when worse."""

    commit: str
    small: float | None
    """Its step, unless it has none or that is large."""
    half_width: float
    large: float
    """Its step, if that passed the threshold by itself. It was reported in its day."""
    level: float | None
    """As it would be with every later large step."""


def creep(row: Comparison, history: BranchHistory) -> Remark | None:
    """A remark if small steps on the target branch add up past this metric's threshold.

    A sum of paired steps wanders, as their errors add up too; levels drift with the device. So
    creep is named only where both show it.
    """
    metric = row.metric
    line = history.line(row.result, metric) if metric and row.gates else None
    if metric is None or line is None or row.head is None:
        return None
    threshold = math.log1p(metric.policy.threshold)
    points = [_own_point(row, metric, line), *islice(history.ancestry(line), _LONGEST_CREEP)]
    pinned = {*line.regressed, *[""] * (row.verdict is Verdict.REGRESSED)}
    moves = list(_moves(points, pinned, worse_sign(metric), threshold))
    if not _steepest_stretch(moves[:-1], threshold):
        return None
    luck = 0.0 if is_exact(metric) else history.build_noise(row.result, metric)
    length = _steepest_stretch(moves[:-1], max(threshold, luck))
    if not length or not _levels_agree(moves, length, threshold):
        return None
    steps = [move.small for move in moves[:length] if move.small is not None]
    moved = fraction(worse_sign(metric) * sum(steps))
    before = row.head / (1 + moved) if moved > -1 else math.inf
    if abs(row.head - before) < metric.policy.at_least:
        return None
    since = moves[length].commit
    reason = Code.CREEP(
        change=abs(moved), steps=len(steps), since=since, level=row.head, unit=metric.unit
    )
    return Remark(row.result, metric.name, reason)


def _own_point(row: Comparison, metric: Metric, line: Line) -> _Point:
    level = (row.head or 0.0) * (factor(metric.unit, line.unit) or 1.0)
    if row.evidence is Evidence.EXACT:
        return _Point("", level, _step_of(row.change, 0.0))
    if row.evidence is Evidence.PAIRED and row.low is not None and row.high is not None:
        return _Point("", level, _step_of(row.change, row.high - row.low))
    return _Point("", level, None)


def _moves(points: list[_Point], pinned: set[str], sign: int, threshold: float) -> Iterator[_Move]:
    later = 0.0
    for commit, value, step in points:
        level = sign * math.log(value) + later if value and 0 < value < math.inf else None
        if step is None:
            yield _Move(commit, None, 0.0, 0.0, level)
        elif commit in pinned or (abs(step.log_ratio) >= threshold and step.is_clear):
            later += sign * step.log_ratio
            yield _Move(commit, None, 0.0, sign * step.log_ratio, level)
        else:
            half_width = math.inf if step.half_width is None else step.half_width
            yield _Move(commit, sign * step.log_ratio, half_width, 0.0, level)


def _steepest_stretch(moves: Sequence[_Move], least: float) -> int:
    """How many of the newest moves add up most clearly to `least` or more; 0 if none do."""
    best, best_length = 0.0, 0
    count, total, squares, squared_widths, large = 0, 0.0, 0.0, 0.0, 0.0
    for length, move in enumerate(moves, start=1):
        large += move.large
        if move.small is None:
            continue
        count, total = count + 1, total + move.small
        squares, squared_widths = squares + move.small**2, squared_widths + move.half_width**2
        # A large improvement since then has paid for it.
        if count < 2 or min(total, total + large) < least or total / math.sqrt(count) <= best:
            continue
        # Even steps vouch for their sum by their small variance; uneven ones by their intervals.
        error = math.sqrt(max(squares - total**2 / count, 0) * count / (count - 1))
        beyond_intervals = total > math.sqrt(squared_widths) * _CREEP_HALF_WIDTHS
        if beyond_intervals or Estimate(total, error, count - 1).exceeds(0, _CREEP_ALPHA):
            best, best_length = total / math.sqrt(count), length
    return best_length


def _levels_agree(moves: Sequence[_Move], length: int, threshold: float) -> bool:
    now, then = (
        [move.level for move in side if move.level is not None][:_LEVELS_AT_EACH_END]
        for side in (moves[:length], moves[length:])
    )
    return bool(now and then) and median(now) - median(then) >= _LEVELS_MOVED * threshold
