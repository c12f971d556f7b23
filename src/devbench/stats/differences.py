"""One metric's launches, as differences between head and base.

A *loss* is ln(head / base), signed so that it is positive when head is worse. Launches are only
ever held against others of their *stream*, as each phone, day and filter has its own level.
"""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from statistics import geometric_mean
from typing import NamedTuple

from devbench.stats.estimate import (
    ROUNDING,
    Estimate,
    combined,
    log_ratio,
    median,
    resolution_of,
    trimmed_mean,
)

FEWEST_PAIRS = 3
"""With fewer, nothing is known of a metric's noise."""
_RECENT_LAUNCHES = 6
"""So many give the level against which a single launch is read."""
_LARGEST_SHIFT = 1e100
"""Added to any number, it cannot overflow."""
_BY_CHANCE = 1e-4
"""Filtered pairs are set aside if noise would explain the whole ones less often than this."""
FEWEST_OF_EACH_ORDER = 3
_ORDER_BY_CHANCE = 0.005
"""The order's effect is taken out if noise would show one like it less often than this."""


class Stream(NamedTuple):
    device: str
    attempt: int
    filtered: bool
    interleaved: bool = False


class Pair(NamedTuple):
    """Two launches, one of each side: of one trial, or of two single ones."""

    loss: float
    base: float
    head: float
    stream: Stream
    order: int = 0
    """1 if head was launched right after base, -1 if right before it, and else 0."""


class Differences:
    """The pairs of one metric. A single launch waits for one of the other side."""

    def __init__(self, sign: int, threshold: float, floor: float, first: Sequence[float]) -> None:
        """`sign` is 1 where an increase is worse. `first` has the values of the first pair.

        A `floor`, the smallest absolute change that counts, is folded into the threshold. Values
        that lie within it of zero are shifted clear, so that their ratios mean something.
        """
        self.sign = sign
        level = min(map(abs, first))
        self._shift = min(floor - min(first), _LARGEST_SHIFT) if level < floor else 0.0
        self.threshold = max(threshold, floor / max(level, floor)) if floor else threshold
        """As a fraction."""
        self.gaps: list[float] = []
        """Between launches of base, in main's runs and then in this one. Head's never count."""
        self.all: list[Pair] = []
        self.vanishes_under_filter = False
        """Whether it is worse in whole launches, and plainly not so when launched alone."""
        self.whole: list[Pair] = []
        """Those that no filter narrowed."""
        self._recent: dict[Stream, deque[tuple[float, bool]]] = {}
        self._waiting: defaultdict[Stream, list[tuple[float, bool]]] = defaultdict(list)
        self._estimates: tuple[int, Estimate, Estimate] | None = None

    @property
    def pairs(self) -> list[Pair]:
        """Those that the verdict rests on."""
        return self.whole if self.vanishes_under_filter else self.all

    @property
    def is_shifted(self) -> bool:
        """Whether its losses are not the plain log ratios of its values."""
        return self._shift != 0

    @property
    def launches(self) -> int:
        """How many it rests on, those that still wait included."""
        waiting = (
            len(launches)
            for stream, launches in self._waiting.items()
            if not (stream.filtered and self.vanishes_under_filter)
        )
        return 2 * len(self.pairs) + sum(waiting)

    def loss(self, base: float, head: float) -> float:
        return self.sign * log_ratio(base + self._shift, head + self._shift)

    def add_pair(self, stream: Stream, base: float, head: float, order: int = 0) -> float:
        """Return its loss."""
        if self._recent:
            self._recent.pop(stream, None)
        return self._add(stream, base, head, order)

    def at_plain_level(self, base: float, head: float) -> tuple[float, float]:
        """An interleaved pair's values, with their ratio, about the level of the plain pairs."""
        plain = (pair for pair in self.whole if not pair.stream.interleaved)
        return rescaled(base, head, [value for pair in plain for value in (pair.base, pair.head)])

    def set_aside_interleaved(self) -> None:
        self.all = [pair for pair in self.all if not pair.stream.interleaved]
        self.whole = [pair for pair in self.all if not pair.stream.filtered]
        self.vanishes_under_filter, self._estimates = False, None

    def has_level(self, stream: Stream) -> bool:
        """Whether a single launch could be read: that takes a pair before it."""
        return any(pair.stream == stream for pair in self.all)

    def contrast(self, stream: Stream, value: float, is_head: bool, change: float) -> float:
        """A single launch as a pair's loss, if head is worse by `change`. It is odd in the side.

        That is twice its distance from the midpoint between the two sides' recent levels.
        """
        distances = (
            self.loss(earlier, value) + change * (was_head - 0.5)
            for earlier, was_head in self._latest(stream)
        )
        return (2 if is_head else -2) * median(distances)

    def add_single(self, stream: Stream, value: float, is_head: bool) -> float | None:
        """Return the loss of the pair that it completes, if it does."""
        self._latest(stream).append((value, is_head))
        waiting = self._waiting[stream]
        if not waiting or waiting[-1][1] == is_head:
            waiting.append((value, is_head))
            return None
        other, _ = waiting.pop()
        return self._add(stream, other, value) if is_head else self._add(stream, value, other)

    @property
    def estimate(self) -> Estimate:
        """The trimmed mean of the losses, less any effect of the order."""
        return self._estimated()[1]

    @property
    def deviation(self) -> float:
        """The standard deviation of one pair's loss, as the bets meet it."""
        return self._estimated()[0].standard_error * math.sqrt(len(self.pairs))

    def is_large(self, sign: int = 1) -> bool:
        """Whether the estimated loss, times `sign`, is at least the threshold."""
        return sign * self.estimate.mean >= math.log1p(self.threshold) * (1 - ROUNDING)

    def _estimated(self) -> tuple[Estimate, Estimate]:
        if not self._estimates or self._estimates[0] != len(self.all):
            self._estimates = len(self.all), *_with_and_without_order(self.pairs)
        return self._estimates[1:]

    def _latest(self, stream: Stream) -> deque[tuple[float, bool]]:
        """The last launches of a stream, and whether each was head's."""
        if stream not in self._recent:
            pairs = (pair for pair in self.all if pair.stream == stream)
            launches = (it for one in pairs for it in ((one.base, False), (one.head, True)))
            self._recent[stream] = deque(launches, maxlen=_RECENT_LAUNCHES)
        return self._recent[stream]

    def _add(self, stream: Stream, base: float, head: float, order: int = 0) -> float:
        pair = Pair(self.loss(base, head), base, head, stream, order)
        self.all.append(pair)
        if not stream.filtered:
            self.whole.append(pair)
        if self.whole and len(self.all) > len(self.whole) + 1:
            self.vanishes_under_filter = self._vanishes()
        return pair.loss

    def _vanishes(self) -> bool:
        """Whole launches must be worse by more than this metric's noise often is."""
        least, whole = math.log1p(self.threshold), sorted(pair.loss for pair in self.whole)
        lower_quartile = whole[len(whole) // 4]
        if lower_quartile < 2 * least:
            return False
        filtered = sorted(pair.loss for pair in self.all if pair.stream.filtered)
        noise = [*filtered, *self.gaps]
        chance = sum(abs(one) >= lower_quartile / 2 for one in noise) / (2 * len(noise))
        return trimmed_mean(filtered).mean < least and chance ** len(whole) < _BY_CHANCE


def rescaled(one: float, other: float, plain: Sequence[float]) -> tuple[float, float]:
    """Both times one factor, which gives them the geometric mean of `plain`, if there is one."""
    if not plain or min(one, other, *plain) <= 0:
        return one, other
    level, half = geometric_mean(plain), math.sqrt(one) / math.sqrt(other)
    moved = level * half, level / half
    return moved if math.isfinite(sum(moved)) else (one, other)


def estimate_of(pairs: Sequence[Pair]) -> Estimate:
    return _with_and_without_order(pairs)[1]


def _with_and_without_order(pairs: Sequence[Pair]) -> tuple[Estimate, Estimate]:
    """Going second may cost a launch something, as on a phone that the first has warmed.

    The coin makes that noise, and not bias. Estimating it has a noise of its own, so it is taken
    out only where it is plain to see, and that narrows the interval.
    """
    resolution = resolution_of([pair.base for pair in pairs], [pair.head for pair in pairs])
    plain = trimmed_mean(sorted(pair.loss for pair in pairs), resolution=resolution)
    orders = [[pair.loss for pair in pairs if pair.order == order] for order in (1, -1)]
    if min(map(len, orders)) < FEWEST_OF_EACH_ORDER:
        return plain, plain
    second, first = (trimmed_mean(sorted(one), resolution=resolution) for one in orders)
    gap = combined(abs(second.mean - first.mean), second, first)
    if not gap.exceeds(0, _ORDER_BY_CHANCE / 2):
        return plain, plain
    effect = (second.mean - first.mean) / 2
    losses = sorted(pair.loss - effect * pair.order for pair in pairs)
    mean, error, freedom = trimmed_mean(losses, resolution=resolution)
    # An error in the effect moves the mean as far as one order outnumbers the other.
    imbalance = (len(orders[0]) - len(orders[1])) / len(pairs)
    error *= math.sqrt(freedom / (freedom - 1))
    adjusted = Estimate(mean, math.hypot(error, imbalance * gap.standard_error / 2), freedom - 1)
    return plain, min(plain, adjusted, key=Estimate.half_width)
