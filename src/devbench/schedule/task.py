"""A case as the scheduler sees it: what it has had, what is under way, and what a launch takes."""

import math
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from devbench.results.model import PAIRS, Design, Result, Side, Trial

_RECENT = 8


class Step(NamedTuple):
    """A trial that is still to be run."""

    design: Design = "pair"
    entries: tuple[str, ...] = ()
    """None but these are launched; with none, the launches are whole."""
    side: Side = "head"
    """That of a launch `alone`."""


class Pace:
    """The seconds that a launch of one case takes: a start, and a like time for each entry."""

    def __init__(self) -> None:
        self.entries = 1
        self.whole = 0.0
        self._start = 0.0
        self._whole: deque[float] = deque(maxlen=_RECENT)
        self._filtered: deque[tuple[int, float]] = deque(maxlen=_RECENT)

    def add(self, seconds: float, entries: int) -> None:
        """Take a launch of so many entries; with none, a whole one."""
        if entries:
            self._filtered.append((entries, seconds))
        else:
            self._whole.append(seconds)
            self.whole = fmean(self._whole)
        if self._filtered:
            count, took = map(fmean, zip(*self._filtered, strict=True))
            share = count / self.entries
            start = (took - share * self.whole) / (1 - share) if share < 1 else self.whole
            self._start = min(max(start, 0.0), self.whole)

    def of(self, entries: int) -> float:
        return self._start + (self.whole - self._start) * min(entries / self.entries, 1)

    def entries_within(self, seconds: float) -> float:
        each = (self.whole - self._start) / self.entries
        return (seconds - self._start) / each if each else math.inf


@dataclass(eq=False)
class Task:
    """One case on one pool. Whoever launches it keeps these facts up to date."""

    phones: set[str]
    """Those that can launch it."""
    paired: bool = True
    """Whether there is a base to launch."""
    results: Sequence[Result] = ()
    """One for each rank, with the trials that are settled."""
    attempt: int = 1
    warm_ups: Counter[str] = field(default_factory=Counter)
    """How many each phone still needs."""
    own_args: int | None = None
    """How often base was launched with its own args; None unless that is wanted and works."""
    follow_up: Callable[[str], Step | None] = lambda _phone: None
    """What would tell, on this phone, whose fault a failure or a changed output is."""
    can_narrow_to: Callable[[Sequence[str]], bool] = lambda _entries: False
    """Whether just these entries can be launched."""
    under_way: list[Step] = field(default_factory=list)
    pace: Pace = field(default_factory=Pace)
    whole: int = 0
    """How many whole pairs ran well; or whole launches, where there is no base."""
    interleaves: bool = False
    """Whether its pairs are to run in turns, but for those that follow up a failure."""
    in_turns: int | None = 0
    """How many of its `whole` pairs did; None once such pairs are set aside."""
    has_failed: bool = False
    """Whether any launch of it has."""
    has_ended: bool = False

    @property
    def planned(self) -> int:
        """As `whole`, with those that are under way."""
        if not self.under_way:
            return self.whole
        return self.whole + sum(
            not step.entries and step.design in (*PAIRS, "alone") for step in self.under_way
        )

    @property
    def plain_step(self) -> Step:
        return Step("pair" if self.paired else "alone")

    @property
    def usual_step(self) -> Step:
        return Step("interleaved") if self.paired and self.interleaves else self.plain_step

    @property
    def plain_seconds(self) -> float:
        return (1 + self.paired) * self.pace.whole

    def count(self, trial: Trial) -> None:
        """Take note of a trial that has ended."""
        if trial.design == "own-args":
            return
        if trial.is_distorted:
            self.set_turns_aside()
            return
        if not trial.is_sound:
            self.has_failed |= not trial.entries and trial.attempt == self.attempt
            return
        if trial.design == "interleaved" and self.in_turns is not None and not trial.entries:
            self.whole, self.in_turns = self.whole + 1, self.in_turns + 1
        if trial.design == self.plain_step.design and not trial.entries:
            self.whole += 1
        for launch in trial.launches:
            self.pace.add(launch.seconds or 0.0, len(trial.entries))

    def set_turns_aside(self) -> None:
        """Its interleaved pairs no longer count, and plain ones are owed in their place."""
        self.whole, self.in_turns = max(self.whole - (self.in_turns or 0), 0), None
