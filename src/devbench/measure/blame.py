"""Whose fault failed launches are, and whether more launches could tell.

A flaky benchmark fails on both sides, so head is convicted only by proof that it fails more than
base does (`stats.failures`). Each way of failing has its own tally, and its own share of α.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from devbench.devices.protocol import Problem
from devbench.measure.outcome import Outcome, Rank
from devbench.results.model import Failure, Side
from devbench.results.reasons import Code, Reason
from devbench.stats.failures import Record, evidence, improbable_streak, is_worth_chasing

_KINDS_OF_FAILURE = 3
"""Of launches, of entries, and of a device that went down."""
_MORE_AFTER_A_PASS = 3
"""A streak that can begin at any launch must be this much longer than one from the first."""
_ENDLESS_STREAK = 20
"""It convicts whatever the other side does: nothing can be measured."""
_SPOILT_PAIRS = 40
"""So many in a row convict every side that failed in them, though it passes in between."""
_CONVICTING_TIMEOUTS = 2
_OTHER: dict[Side, Side] = {"base": "head", "head": "base"}


def _records() -> dict[Side, Record]:
    return {"base": Record(), "head": Record()}


@dataclass
class _Tally:
    """How each side has fared at one thing."""

    records: dict[Side, Record] = field(default_factory=_records)

    def proves(self, side: Side, alpha: float) -> bool:
        """Whether that side fails more than the other, beyond chance."""
        return evidence(self.records[_OTHER[side]], self.records[side]) * alpha >= 1

    @property
    def has_streak(self) -> bool:
        """Whether either side failed when it was last tried."""
        return any(record.streak for record in self.records.values())

    @property
    def may_yet_convict_head(self) -> bool:
        return is_worth_chasing(self.records["base"], self.records["head"])


class Blame:
    """Follows the launches of one case on one phone."""

    def __init__(self, alpha: float, retries: int) -> None:
        self._alpha = alpha / _KINDS_OF_FAILURE
        self._retries = retries
        self._streak = max(retries + 1, improbable_streak(self._alpha))
        self._launches, self._losses = _Tally(), _Tally()
        self._pairs = Record()
        self._timeouts: Counter[Side] = Counter()
        self._last: dict[Side, Outcome] = {}
        self._lost: dict[Side, Problem] = {}
        self._read: Counter[tuple[Rank, Side, str | None]] = Counter()
        """How many launches gave a reading: the whole ones under None, and others by entry."""
        self._errors: dict[tuple[Rank, str], Counter[Side]] = defaultdict(Counter)
        self._entries: dict[tuple[Rank, str], str] = {}

    @property
    def was_dear(self) -> bool:
        """Whether head's failures were timeouts or reboots, which take minutes each."""
        return bool(self._timeouts["head"]) or "head" in self._lost

    def add(self, outcomes: Mapping[Side, Outcome], entries: tuple[str, ...]) -> None:
        """Take a trial's launches. Filtered ones say nothing of entries beyond `entries`."""
        if len(outcomes) == 2:
            self._pairs.add(failed=any(outcome.failure for outcome in outcomes.values()))
        for side, outcome in outcomes.items():
            self._add_launch(side, outcome, entries)

    def _add_launch(self, side: Side, outcome: Outcome, entries: tuple[str, ...]) -> None:
        self._losses.records[side].add(failed=False)
        self._launches.records[side].add(failed=outcome.failure is not None)
        if failure := outcome.failure:
            self._last[side] = outcome
            self._timeouts[side] += failure.reason.code is Code.TIMED_OUT
        for rank, reading in outcome.readings.items():
            self._read.update((rank, side, entry) for entry in entries or (None,))
            for name in reading.errors:
                if entry := reading.error_entries.get(name):
                    self._entries[rank, name] = entry
                if not entries or entry in entries:
                    self._errors[rank, name][side] += 1

    def lose(self, side: Side, problem: Problem) -> bool:
        """Take a launch under which the device went down; return whether that side may be why."""
        self._losses.records[side].add(failed=True)
        self._lost[side] = problem
        return _OTHER[side] not in self._lost

    def convicted(self, *, paired: bool) -> dict[Side, Outcome]:
        """The sides that are shown to be at fault, with a failed launch of each."""
        base = self._took_device_down("base") or self._keeps_failing("base") if paired else None
        head = self._took_device_down("head") if paired else None
        if paired and not base:
            head = head or self._fails_more_than_base()
        else:
            head = head or self._keeps_failing("head")
        if paired and not (base or head) and self._pairs.streak >= _SPOILT_PAIRS:
            return dict(self._last)
        sides: dict[Side, Outcome | None] = {"base": base, "head": head}
        return {side: outcome for side, outcome in sides.items() if outcome}

    def side_to_probe(self) -> Side | None:
        """The side of a pair whose launch alone would tell most, where a pair would be wasted."""
        base, head = self._launches.records.values()
        if base.streak and head.passes and not head.streak:
            return "base"
        for side, record in self._losses.records.items():
            if record.streak and self._losses.records[_OTHER[side]].launches < record.launches:
                return _OTHER[side]
        return None

    def needs_launch(self, *, paired: bool) -> bool:
        """Whether a failure is to be retried or chased, whatever the budget."""
        base, head = self._launches.records.values()
        if head.streak or (paired and (base.streak or self._losses.has_streak)):
            return True
        return paired and not self._timeouts["head"] and self._launches.may_yet_convict_head

    def open_entries(self, *, paired: bool) -> list[str | None]:
        """The failed entries that more launches could still clear or convict; None if unnamed."""
        found = []
        for (rank, name), failures in self._errors.items():
            if failures["head"] and self._retries:
                tally = self._entry_tally(rank, name)
                base, head = tally.records.values()
                if not paired:
                    is_open = not head.passes and head.failures < self._streak
                elif not head.passes:
                    is_open = bool(base.passes) and head.failures < _ENDLESS_STREAK
                else:
                    is_open = tally.may_yet_convict_head
                if is_open and not self._is_proved(tally):
                    found.append(self._entries.get((rank, name)))
        return found

    def record_of_entry(self, rank: Rank, side: Side, name: str) -> Record:
        return self._entry_tally(rank, name).records[side]

    def convicts_entry(self, rank: Rank, name: str) -> bool:
        """Whether head fails an entry more than base does, beyond chance."""
        return self._is_proved(self._entry_tally(rank, name))

    @staticmethod
    def doubts(pool: Sequence["Blame"]) -> list[Reason]:
        """Timeouts are too dear to chase to a proof, but head's alone are no pass."""
        sound = [one for one in pool if one._launches.records["base"].launches]
        sound = [one for one in sound if not one._launches.records["base"].failures]
        timeouts = sum(one._timeouts["head"] for one in sound)
        launches = sum(one._launches.records["head"].launches for one in sound)
        if timeouts < _CONVICTING_TIMEOUTS:
            return []
        return [Code.HEAD_HANGS(timeouts=timeouts, launches=launches)]

    @property
    def count(self) -> list[Reason]:
        """How often each side failed, if head did not fail every time."""
        base, head = self._launches.records.values()
        if not (head.passes and head.failures and base.launches):
            return []
        failures, launches = head.failures, head.launches
        return [Code.HEAD_FAILS_MORE(failures=failures, launches=launches, of_base=base.failures)]

    def _fails_more_than_base(self) -> Outcome | None:
        head = self._launches.records["head"]
        proved = head.failures > self._retries and self._launches.proves("head", self._alpha)
        guilty = proved or self._keeps_hanging("head")
        guilty |= head.streak >= max(_ENDLESS_STREAK, self._streak)
        return self._last["head"] if guilty or (head.failures and not self._retries) else None

    def _keeps_failing(self, side: Side) -> Outcome | None:
        """With no other side to judge by, the proof is a streak that a flaky program seldom has."""
        record = self._launches.records[side]
        needed = self._streak + (_MORE_AFTER_A_PASS if record.passes else 0)
        guilty = self._keeps_hanging(side) or record.streak >= (needed if self._retries else 1)
        return self._last[side] if guilty else None

    def _keeps_hanging(self, side: Side) -> bool:
        record = self._launches.records[side]
        needed = _CONVICTING_TIMEOUTS + (_MORE_AFTER_A_PASS if record.passes else 0)
        return min(self._timeouts[side], record.streak) >= needed

    def _took_device_down(self, side: Side) -> Outcome | None:
        if list(self._lost) != [side] or not self._losses.proves(side, self._alpha):
            return None
        reason = Code.TOOK_DEVICE_DOWN(cause=self._lost[side].cause)
        return Outcome(failure=Failure(reason=reason, side=side))

    def _entry_tally(self, rank: Rank, name: str) -> _Tally:
        tally, entry = _Tally(), self._entries.get((rank, name))
        for side, record in tally.records.items():
            record.failures = self._errors.get((rank, name), Counter())[side]
            filtered = self._read[rank, side, entry] if entry else 0
            record.launches = max(self._read[rank, side, None] + filtered, record.failures)
        return tally

    def _is_proved(self, tally: _Tally) -> bool:
        return tally.proves("head", self._alpha / max(len(self._errors), 1))
