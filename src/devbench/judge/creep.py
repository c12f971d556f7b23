"""Small steps on the target branch that add up past a threshold.

A sum of paired steps wanders, as their errors add up too; levels drift with the device. So creep
is named only where both show it.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from devbench.judge.estimate import Estimate
from devbench.judge.history import Past, Point, step_of
from devbench.judge.judgement import Comparison, Remark
from devbench.judge.pairs import is_exact
from devbench.judge.values import fraction, median, worse_sign
from devbench.judge.wording import amount, percent
from devbench.results.history import Line
from devbench.results.model import Metric
from devbench.results.units import factor
from devbench.results.verdict import Evidence, Verdict

_LONGEST_STRETCH = 100
_LEVEL = 0.002
_LEVELS_AT_EACH_END = 3


class _Move(NamedTuple):
    """One commit, in logarithms that are positive when worse."""

    commit: str
    small: float | None
    """Its step, unless it has none or that is large."""
    reach: float
    large: float
    """Its step, if that passed the threshold by itself. It was reported in its day."""
    level: float | None
    """As it would be with every later large step."""


def creep(row: Comparison, past: Past) -> Remark | None:
    metric = row.metric
    line = past.line(row.result, metric) if metric and row.gates else None
    if metric is None or line is None or row.head is None:
        return None
    threshold = math.log1p(metric.policy.threshold)
    points = [_own_point(row, metric, line), *islice(past.ancestry(line), _LONGEST_STRETCH)]
    pinned = {*line.regressed, *[""] * (row.verdict is Verdict.REGRESSED)}
    moves = list(_moves(points, pinned, worse_sign(metric), threshold))
    luck = 0.0 if is_exact(metric) else past.build_noise(row.result, metric)
    length = _steepest_stretch(moves[:-1], max(threshold, luck))
    if not length or not _levels_agree(moves, length, threshold):
        return None
    steps = [move.small for move in moves[:length] if move.small is not None]
    moved = fraction(worse_sign(metric) * sum(steps))
    before = row.head / (1 + moved) if moved > -1 else math.inf
    if abs(row.head - before) < metric.policy.at_least:
        return None
    text = (
        f"It got {percent(abs(moved))} worse in {len(steps)} small steps since "
        f"{moves[length].commit[:7]}, and is now {amount(row.head, metric.unit)}."
    )
    return Remark(row.result, metric.name, text)


def _own_point(row: Comparison, metric: Metric, line: Line) -> Point:
    level = (row.head or 0.0) * (factor(metric.unit, line.unit) or 1.0)
    if row.evidence is Evidence.EXACT:
        return Point("", level, step_of(row.change, 0.0))
    if row.evidence is Evidence.PAIRED and row.low is not None and row.high is not None:
        return Point("", level, step_of(row.change, row.high - row.low))
    return Point("", level, None)


def _moves(points: list[Point], pinned: set[str], sign: int, threshold: float) -> Iterator[_Move]:
    later = 0.0
    for commit, value, step in points:
        level = sign * math.log(value) + later if value and 0 < value < math.inf else None
        if step is None:
            yield _Move(commit, None, 0.0, 0.0, level)
        elif commit in pinned or (abs(step.rise) >= threshold and step.is_clear):
            later += sign * step.rise
            yield _Move(commit, None, 0.0, sign * step.rise, level)
        else:
            reach = math.inf if step.reach is None else step.reach
            yield _Move(commit, sign * step.rise, reach, 0.0, level)


def _steepest_stretch(moves: Sequence[_Move], least: float) -> int:
    """How many of the newest moves add up most clearly to `least` or more; 0 if none do."""
    best, best_length = 0.0, 0
    count, total, squares, reaches, large = 0, 0.0, 0.0, 0.0, 0.0
    for length, move in enumerate(moves, start=1):
        large += move.large
        if move.small is None:
            continue
        count, total = count + 1, total + move.small
        squares, reaches = squares + move.small**2, reaches + move.reach**2
        # A large improvement since then has paid for it.
        if count < 2 or min(total, total + large) < least or total / math.sqrt(count) <= best:
            continue
        # Even steps vouch for their sum by their small scatter; uneven ones by their intervals.
        scatter = math.sqrt(max(squares - total**2 / count, 0) * count / (count - 1))
        if total > math.sqrt(reaches) * 1.5 or Estimate(total, scatter, count - 1).exceeds(
            0, _LEVEL
        ):
            best, best_length = total / math.sqrt(count), length
    return best_length


def _levels_agree(moves: Sequence[_Move], length: int, threshold: float) -> bool:
    now, then = (
        [move.level for move in side if move.level is not None][:_LEVELS_AT_EACH_END]
        for side in (moves[:length], moves[length:])
    )
    return bool(now and then) and median(now) - median(then) >= threshold / 2
