"""What to launch next: whichever case, or entries of one, are worth the most for each second."""

import math
from collections import deque
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import NamedTuple

CHORE = 0.03
"""The worth of the first few launches, which everything needs before it can be cleared."""
SPARE = 0.002
"""The worth of a launch that can only clear, prove an improvement, or add to stored numbers."""
LEAD = 0.15
"""The chance of being slower from which a metric is a lead, on which `confirm` is spent."""
_FEW_LAUNCHES = 24
"""When fewer still fit, a lead gets a coin for each launch: that can prove in half as many."""
_LAUNCHES_TO_SPARE = 30
"""A filter takes in so few entries that this many launches of them still fit."""
_FEWEST_ENTRIES = 5
_FOLLOWERS = 0.1
"""Where not all that are wanted fit, it takes those that are worth this share of the best."""
_WHOLE_IS_BETTER = 0.7
"""Whole launches also add to the stored numbers, so they count as costing this share."""
_RECENT = 8


class Wish(NamedTuple):
    """What one metric, or the metrics of one entry, would get from another launch."""

    worth: float
    chance: float = 0.0
    """That it got slower."""
    needs_whole: bool = False
    """Whether only whole launches serve it."""
    has_filtered_level: bool = False
    """Whether it has had a filtered pair, against which a single launch can be read."""

    def joined(self, other: "Wish") -> "Wish":
        if not (self.worth and other.worth):
            return self if self.worth else other
        return Wish(
            self.worth + other.worth,
            max(self.chance, other.chance),
            self.needs_whole or other.needs_whole,
            self.has_filtered_level and other.has_filtered_level,
        )


NOTHING = Wish(0.0)


class Step(NamedTuple):
    """The launches that one toss of the coin decides."""

    entries: tuple[str, ...] = ()
    """None but these are launched; with none, the launches are whole."""
    single: bool = False
    """The coin chooses the side of one launch, not the order of a pair."""


class Offer(NamedTuple):
    rate: float
    """Its worth for each second."""
    step: Step
    seconds: float


class Pace:
    """The seconds that a launch of one case takes: a start, and a like time for each entry."""

    def __init__(self) -> None:
        self.entries = 1
        self._whole: deque[float] = deque(maxlen=_RECENT)
        self._filtered: deque[tuple[int, float]] = deque(maxlen=_RECENT)
        self.whole = 0.0

    def add(self, seconds: float, entries: int = 0) -> None:
        """Take a launch of so many entries; with none, a whole one."""
        if entries:
            self._filtered.append((entries, seconds))
        else:
            self._whole.append(seconds)
            self.whole = fmean(self._whole)

    @property
    def start(self) -> float:
        if not self._filtered:
            return 0.0
        share = fmean(entries for entries, _ in self._filtered) / self.entries
        beyond = fmean(seconds for _, seconds in self._filtered) - share * self.whole
        return min(max(beyond / (1 - share), 0.0), self.whole) if share < 1 else self.whole

    def of(self, entries: int) -> float:
        start = self.start
        return start + (self.whole - start) * min(entries / self.entries, 1)

    def entries_within(self, seconds: float) -> float:
        each = (self.whole - self.start) / self.entries
        return (seconds - self.start) / each if each else math.inf


class Options(NamedTuple):
    """The steps that a case can take."""

    launches: int = 2
    """In a step that is not single: 2 for a pair, and 1 where there is no base."""
    filter: bool = False
    single: bool = False


def best_offer(
    wishes: Mapping[str | None, Wish], pace: Pace, options: Options, budget: float, confirm: float
) -> Offer | None:
    """The step of one case that is worth most for each second; None if none is wanted, or fits.

    `wishes` are by entry, with None for the metrics that have none. `budget` is the seconds that
    are left of it, which may be negative; `confirm` is the time beyond it.
    """
    leads = {entry: wish for entry, wish in wishes.items() if wish.chance > LEAD}
    horizon = budget + confirm if leads else budget
    for wanted, seconds in ((wishes, budget), (leads, horizon)):
        offers = [_offer(wanted.values(), (), pace.whole, options, horizon, seconds)]
        if options.filter and (entries := _best_entries(wanted, pace, horizon)):
            chosen = [wanted[entry] for entry in entries]
            offers.append(_offer(chosen, entries, pace.of(len(entries)), options, horizon, seconds))
        if best := max(filter(None, offers), key=lambda offer: offer.rate, default=None):
            return best
    return None


def _best_entries(wishes: Mapping[str | None, Wish], pace: Pace, horizon: float) -> tuple[str, ...]:
    worths = {
        entry: wish.worth
        for entry, wish in wishes.items()
        if entry is not None and not wish.needs_whole
    }
    room = max(pace.entries_within(horizon / _LAUNCHES_TO_SPARE), _FEWEST_ENTRIES)
    least = _FOLLOWERS * max(worths.values()) if len(worths) > room else 0.0
    ranked = sorted((e for e in worths if worths[e] > least), key=worths.__getitem__, reverse=True)
    return tuple(ranked[: int(min(room, len(ranked)))])


def _offer(
    wishes: Collection[Wish],
    entries: tuple[str, ...],
    launch: float,
    options: Options,
    horizon: float,
    seconds: float,
) -> Offer | None:
    worth = sum(wish.worth for wish in wishes)
    leads = [wish for wish in wishes if wish.chance > LEAD]
    readable = not entries or all(wish.has_filtered_level for wish in leads)
    single = options.single and bool(leads) and readable and horizon < _FEW_LAUNCHES * launch
    cost = launch * (1 if single else options.launches)
    if not worth or cost > seconds:
        return None
    rate = worth / max(launch * (1 if entries else _WHOLE_IS_BETTER), 1e-9)
    return Offer(rate, Step(entries, single), cost)
