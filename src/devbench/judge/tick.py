"""Noticing a coarse timer, whose equal readings would otherwise pass for a lack of noise."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from devbench.judge.values import ROUNDING


class Tick:
    """The smallest gap between values, once one has been repeated."""

    def __init__(self) -> None:
        self._levels: list[float] = []
        self._gap = math.inf
        self._repeated = False
        self._first: dict[str, float] = {}
        self._varies = False

    def see(self, side: str, value: float) -> None:
        self._varies |= self._first.setdefault(side, value) != value
        place = bisect_left(self._levels, value)
        neighbours = self._levels[max(place - 1, 0) : place + 1]
        gap = min((abs(value - level) for level in neighbours), default=math.inf)
        if gap <= ROUNDING * abs(value):
            self._repeated = True
        else:
            self._levels.insert(place, value)
            self._gap = min(self._gap, gap)

    @property
    def size(self) -> float:
        """As a fraction of the values. The gap between two constants is no tick, but a change."""
        if not (self._repeated and self._varies and len(self._levels) > 1 and self._levels[0] > 0):
            return 0.0
        return self._gap / self._levels[len(self._levels) // 2]


def tick_of(bases: Sequence[float], heads: Sequence[float]) -> float:
    if len({*bases, *heads}) == len(bases) + len(heads):
        return 0.0
    tick = Tick()
    for side, values in (("base", bases), ("head", heads)):
        for value in values:
            tick.see(side, value)
    return tick.size
