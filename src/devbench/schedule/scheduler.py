"""Choosing a free phone's next trial, in this order:

1. What is owed whatever the budget: each case's first pair, and the follow-up of a failure.
2. The pairs that every case gets: a dozen where they are cheap, or the number that was asked for.
3. The trial of most utility for each second, until the run's answer is firm.
4. With time to spare, launches for the baseline to store.

It looks only at trials that have begun, and never at a coin to come, so it cannot bend the proof.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from devbench.judge.evidence import Track, TrialEvidence
from devbench.judge.standing import CHEAP, Mask, Standing, Terms
from devbench.judge.values import is_exact, survives_turns
from devbench.results.model import Design
from devbench.schedule.task import Step, Task
from devbench.schedule.utility import Utility
from devbench.stats.differences import FEWEST_PAIRS, Stream
from devbench.stats.e_process import WORSE, Floats, Rows

STORED_LAUNCHES = 10
_CHEAP_PAIRS = 12
"""They miss a head that is slow in one launch of four in 3% of runs."""
_FEW_LAUNCHES = 24
"""When fewer still fit, a lead gets a coin for each launch: that can prove in half as many."""
_IN_HAND = 0.25
"""What another phone is launching counts for this share of its utility, unless it is a lead."""


class _Offer(NamedTuple):
    rate: float
    """Utility for each second."""
    task: Task
    step: Step


class Scheduler:
    """Serves all phones of a run. It is not for several threads at once."""

    def __init__(
        self,
        tasks: Sequence[Task],
        evidence: TrialEvidence,
        *,
        only: Collection[str] = (),
        sizes: bool = False,
    ) -> None:
        """With `only`, no other metrics matter. With `sizes`, each change's size does too."""
        self._tasks, self._evidence, self._part = tasks, evidence, evidence.part
        self._only = only
        self._own: defaultdict[str, list[Task]] = defaultdict(list)
        for task in tasks:
            for phone in task.phones:
                self._own[phone].append(task)
        self._phones = {task: list(task.phones) for task in tasks}
        budget = self._part.budget or math.inf
        self._shares = {one: sum(budget / len(self._own[it]) for it in one.phones) for one in tasks}
        """Each task's seconds, if its phones spread their budget evenly."""
        self._terms = Terms(evidence)
        self._rows: dict[Task, Rows] = {}
        self._places = np.zeros(0, int)
        """For each metric, the place of its task."""
        self._utility = Utility(evidence, sizes=sizes)
        self._wanted: Mask = np.zeros(0, bool)
        """The metrics that the answer rests on."""
        self._watched: set[Task] = set()
        """The tasks that have any."""
        self._settled: set[Task] = set()
        """Those that were owed nothing when last heard of, and so need not be asked each time."""

    def next(self, phone: str, left: float) -> tuple[Task, Step] | None:
        """`left` is what remains of this phone's budget, in seconds, and may be negative."""
        tasks = [task for task in self._own[phone] if phone in task.phones and not task.has_ended]
        chosen = (
            self._owed(tasks, phone)
            or self._due(tasks, phone, left)
            or self._most_useful(tasks, phone, left)
            or self._to_store(tasks, phone, left)
        )
        if chosen and chosen[0].warm_ups[phone] > 0 and chosen[1].design != "own-args":
            is_probe = chosen[0].paired and chosen[1].design == "alone"
            return chosen if is_probe else (chosen[0], Step("warm-up"))
        return chosen

    def hear(self, task: Task) -> None:
        """Take the trials that were added to a task's results."""
        known = len(self._evidence.tracks)
        self._evidence.update(task.results)
        if new := self._evidence.tracks[known:]:
            rows = np.arange(known, known + len(new))
            self._rows[task] = np.r_[self._rows.get(task, rows[:0]), rows]
            self._places = np.r_[self._places, np.full(len(new), self._tasks.index(task))]
            heads = (track.head for track in new)
            wanted = [one.gates and (not self._only or one.name in self._only) for one in heads]
            self._wanted = np.r_[self._wanted, wanted]
            self._watched.update([task] * any(wanted))
        if task in self._rows:
            self._utility.hear(self._rows[task])
        self._settled.discard(task)
        if task.whole and task.own_args != 0 and not self._is_owed(task):
            self._settled.add(task)

    def unfinished(self) -> set[Task]:
        """The tasks whose verdict more time could still change."""
        found = {
            task for task in self._tasks if task.whole < self._least(task) or self._is_owed(task)
        }
        if not self._part.launches:
            standing, among = self._standing()
            if not standing.is_clear(among):
                found.update(self._tasks[place] for place in set(self._places[among].tolist()))
        return found

    def looks_slower(self, tasks: Iterable[Task]) -> bool:
        """Whether any metric of these tasks is proved slower, or looks it."""
        standing, _ = self._standing()
        slower = standing.lead | standing.has_proof[WORSE]
        return any(slower[self._rows[task]].any() for task in tasks if task in self._rows)

    def so_far(self) -> tuple[list[Track], list[Track]]:
        """The metrics that are proved slower, and those that only look it."""
        standing, _ = self._standing()
        proved, leads = (
            [standing.tracks[row] for row in np.flatnonzero(mask & self._wanted)]
            for mask in (standing.proved[WORSE], standing.lead)
        )
        return proved, leads

    def _is_owed(self, task: Task) -> bool:
        return any(map(task.follow_up, self._phones[task]))

    def _owed(self, tasks: Sequence[Task], phone: str) -> tuple[Task, Step] | None:
        """A crash is never missed for want of time. Cases are screened in the config's order."""
        for task in filterfalse(self._settled.__contains__, tasks):
            if task.own_args == 0 and (task.whole or task.has_failed):
                return task, Step("own-args", side="base")
            if step := task.follow_up(phone):
                return task, step
            if not task.whole and not task.under_way:
                return task, task.plain_step
        return None

    def _due(self, tasks: Sequence[Task], phone: str, left: float) -> tuple[Task, Step] | None:
        for task in tasks:
            owed = task.own_args is not None and task.own_args < min(task.whole, FEWEST_PAIRS)
            if owed and task.pace.whole <= left:
                return task, Step("own-args", side="base")
        due = (task for task in tasks if task.planned < self._least(task))
        return _neediest(due, phone, left)

    def _least(self, task: Task) -> int:
        """How many whole pairs a task gets, time allowing, whatever they show."""
        if self._part.launches:
            return self._part.launches
        if not (task.paired and task in self._watched):
            return FEWEST_PAIRS
        is_cheap = CHEAP * task.plain_seconds <= self._shares[task]
        # One stray in a lone whole pair would pass for a slowdown that a filter hides.
        return _CHEAP_PAIRS if is_cheap else 2 if task.pace.entries > 1 else 1

    def _to_store(self, tasks: Sequence[Task], phone: str, left: float) -> tuple[Task, Step] | None:
        wanting = (
            task
            for task in tasks
            if not (task.paired or self._part.launches) and task.planned < STORED_LAUNCHES
            if not all(is_exact(metric) for result in task.results for metric in result.reported)
        )
        return _neediest(wanting, phone, left)

    def _standing(self) -> tuple[Standing, Mask]:
        """Also the metrics whose answer is still open."""
        if len(self._terms.gates) != len(self._evidence.tracks):
            self._terms = Terms(self._evidence)
        elif self._terms.revision != self._evidence.revision:
            self._terms.set_margins(self._evidence)
        standing = Standing(self._evidence, self._terms)
        is_live = np.array([task.paired and not task.has_ended for task in self._tasks])
        wanted = self._wanted
        if not (self._only or (standing.proved[WORSE] & wanted).any()):
            wanted = wanted | (self._terms.secondary & standing.lead)
        return standing, self._utility.open(standing, wanted & is_live[self._places])

    def _most_useful(
        self, tasks: Sequence[Task], phone: str, left: float
    ) -> tuple[Task, Step] | None:
        if self._part.launches or not self._rows:
            return None
        standing, among = self._standing()
        utility = self._utility.of(standing, among, self._wanted)
        leads = standing.lead & among
        for task in tasks:
            if task.under_way and task in self._rows:
                rows = self._in_hand(task)
                utility[rows] *= np.where(leads[rows], 1, _IN_HAND)
        # `confirm` is time beyond the budget, for leads alone.
        horizon = left + (self._part.confirm or 0.0)
        best = self._best(phone, utility, leads, left, horizon)
        if not best and horizon > left:
            best = self._best(phone, utility * leads, leads, horizon, horizon)
        return (best.task, best.step) if best else None

    def _in_hand(self, task: Task) -> Rows:
        rows, tracks = self._rows[task], self._evidence.tracks
        if not all(step.entries for step in task.under_way):
            return rows
        entries = {entry for step in task.under_way for entry in step.entries}
        return rows[[tracks[row].head.entry in entries for row in rows.tolist()]]

    def _best(
        self, phone: str, utility: Floats, leads: Mask, seconds: float, horizon: float
    ) -> _Offer | None:
        """The offer of the highest rate among those that fit in so many seconds."""
        best = None
        totals = np.bincount(self._places, utility, len(self._tasks)).tolist()
        for total, task in zip(totals, self._tasks, strict=True):
            if not total or phone not in task.phones:
                continue
            choices: list[tuple[float, Rows, tuple[str, ...]]] = [(total, self._rows[task], ())]
            if task.pace.entries > 1:
                choices += self._narrowed(task, utility, seconds)
            for worth, rows, entries in choices:
                launch = task.pace.of(len(entries)) if entries else task.pace.whole
                rate = worth / max(launch, 1e-9)
                if best and rate <= best.rate:
                    continue
                few_fit = horizon * len(task.phones) < _FEW_LAUNCHES * launch
                single = few_fit and self._can_read_singles(task, phone, rows[leads[rows]], entries)
                if launch * (2 - single) + task.warm_ups[phone] * task.plain_seconds <= seconds:
                    design = "single" if single else self._pair_for(task, rows[utility[rows] > 0])
                    best = _Offer(rate, task, Step(design, entries))
        return best

    def _pair_for(self, task: Task, rows: Rows) -> Design:
        """Only a plain pair tells of a percentile."""
        heads = (self._evidence.tracks[row].head for row in rows)
        return "interleaved" if task.interleaves and all(map(survives_turns, heads)) else "pair"

    def _narrowed(
        self, task: Task, utility: Floats, seconds: float
    ) -> list[tuple[float, Rows, tuple[str, ...]]]:
        """The entries that are worth their time, if they can be launched alone and fit."""
        rows, tracks, pace = self._rows[task], self._evidence.tracks, task.pace
        entries: dict[str, None] = {}
        taken, total, rate = [], 0.0, 0.0
        each, room = pace.of(1) - pace.of(0), max(pace.entries_within(seconds / 2), 1)
        ranked = rows[np.argsort(-utility[rows], kind="stable")]
        for row, worth in zip(ranked.tolist(), utility[ranked].tolist(), strict=True):
            if worth <= rate * each or len(entries) + 1 > room:
                break
            if entry := tracks[row].entry:
                entries[entry], total = None, total + worth
                rate = max(rate, total / max(pace.of(len(entries)), 1e-9))
                taken.append(row)
        if not (entries and task.can_narrow_to(list(entries))):
            return []
        return [(total, np.array(taken), tuple(entries))]

    def _can_read_singles(
        self, task: Task, phone: str, leads: Rows, entries: Sequence[str]
    ) -> bool:
        """A single launch is read against the level of its own phone's recent ones."""
        stream, tracks = Stream(phone, task.attempt, bool(entries)), self._evidence.tracks
        levels = [tracks[row].differences.has_level(stream) for row in leads.tolist()]
        return bool(levels) and all(levels) and not (task.has_failed or task.interleaves)


def _neediest(tasks: Iterable[Task], phone: str, left: float) -> tuple[Task, Step] | None:
    """Another whole trial of the task that has had fewest, among those that fit."""
    fitting = (task for task in tasks if (1 + task.warm_ups[phone]) * task.plain_seconds <= left)
    task = min(fitting, key=lambda task: task.planned, default=None)
    return (task, task.usual_step) if task else None
