"""Measuring one case, a pair at a time."""

import random
import statistics
from collections import defaultdict
from dataclasses import replace

from devbench.devices.protocol import Device, Exit, Staged
from devbench.errors import DevbenchError
from devbench.judge import Referee, launches_wanted
from devbench.measure import blame
from devbench.measure.case import Case, Observer, Settings, blind_spots
from devbench.measure.outcome import CaseLog, Outcome, Rank, outcome_of
from devbench.measure.recording import Recorder, note
from devbench.results.model import Condition, Result, Side, State
from devbench.results.reasons import Code, Reason


class CaseRun:
    """A case while it is measured: each `step` launches a pair, or head alone, until it ends."""

    def __init__(self, case: Case, settings: Settings, log: CaseLog, observer: Observer) -> None:
        self.case = case
        self.state: State | None = None
        """None until it has ended."""
        self.seconds = 0.0
        """Spent on its steps, and on waiting for them."""
        self._durations: list[float] = []
        self._settings = settings
        self._log = log
        self._echo = observer if settings.debug else None
        self._recorder = Recorder(case, settings)
        self._referees: dict[Rank, Referee] = defaultdict(Referee)
        # A coin of its own, so that the seed replays a case whatever the other devices did.
        self._coin = random.Random(f"{settings.seed} {case.variant.label} {case.device.id}")
        self._staged: dict[Side, Staged] = {}
        self._readers = self._stored_readers()
        self._paired = case.base is not None
        self._failed: list[blame.Attempt] = []
        self._retries_used = 0
        self._notes: list[Reason] = [case.unpaired] if case.unpaired else []

    @property
    def launches(self) -> int:
        return self._recorder.launches

    @property
    def pace(self) -> float:
        """Seconds for one more step, waiting apart."""
        return statistics.fmean(self._durations[-8:] or [0.0])

    @property
    def is_retrying(self) -> bool:
        return self._retries_used > 0

    @property
    def activity(self) -> str:
        step = "warm-up" if self._warming_up else "pair" if self._paired else "launch"
        number = self._recorder.warmups if self._warming_up else self.launches
        return f"{self.case.variant.label}: {step} {number + 1}"

    @property
    def is_staged(self) -> bool:
        return "head" in self._staged

    def stage(self, device: Device) -> None:
        head = self.case.head
        if self._paired and self.case.base:
            base = self.case.base.local
            try:
                self._staged["base"] = device.stage(base)
            except DevbenchError as error:
                self._paired = False
                self._notes.append(Code.BASE_NOT_STAGED(error=str(error)))
            else:
                # If base is a copy, head is one too: where a program lies can change its speed.
                head = head if base.originals is not None else replace(head, originals=None)
                self._notes += blind_spots(self.case, base)
        try:
            self._staged["head"] = device.stage(head)
        except DevbenchError as error:
            self._convict({"head": Outcome.unstaged(error)})

    def step(self, condition: Condition) -> None:
        """One attempt. If the device fails in it, nothing of it is recorded."""
        order: list[Side] = ["base", "head"] if self._paired else ["head"]
        if self._coin.getrandbits(1):
            order.reverse()
        started = self._settings.clock.now()
        launched = {side: self._launch(side) for side in order}
        self._durations.append(self._settings.clock.now() - started)
        attempt = self._read(launched)
        for side, outcome in attempt.items():
            if outcome.failure or self.launches == 0:
                self._log.add(f"{self.activity}, {side}", launched[side])
        if any(outcome.failure for outcome in attempt.values()):
            self._after_failure(attempt)
        else:
            self._retries_used = 0
            self._recorder.add(attempt, condition, warmup=self._warming_up)
            self.state = self._ending()

    def run_out_of_time(self) -> None:
        if self.is_retrying:
            self._convict(blame.failing_sides(self._failed[-self._retries_used :]))
        self.state = self.state or State(ending="budget")

    def abandon(self, fault: Reason) -> None:
        self.state = State.unavailable(fault)

    def finish(self) -> list[Result]:
        results = self._recorder.at_least_one()
        self._recorder.excuse_flaky_entries()
        self._recorder.add_sizes()
        for result in results:
            # Where one rank failed, it alone holds the failure.
            result.state = result.state if result.failure else self.state or State()
            result.seconds = self.seconds
            note(result, *(one for one in self._notes if result is results[0] or one.code.effect))
        outcomes = (outcome for attempt in self._failed for outcome in attempt.values())
        results[0].flaky += [outcome.failure for outcome in outcomes if outcome.failure]
        return results

    @property
    def _warming_up(self) -> bool:
        wanted = 0 if self._settings.debug else self.case.variant.benchmark.warmup
        return self._recorder.warmups < wanted

    def _stored_readers(self) -> dict[Rank, str]:
        """With no base to launch, the reader of base's stored numbers binds head."""
        if self.case.base:
            return {}
        return {
            result.rank if self.case.variant.benchmark.ranks else None: result.reader
            for result in self.case.stored
            if result.reader and self.case.defines(result)
        }

    def _launch(self, side: Side) -> list[Exit]:
        staged = self._staged[side]
        exits = staged.launch(self.case.command(staged, self._echo))
        notes = (Code.LAUNCH_NOTE(text=text) for process in exits for text in process.notes)
        self._notes += [one for one in notes if one not in self._notes]
        return exits

    def _read(self, launched: dict[Side, list[Exit]]) -> blame.Attempt:
        """Base is read first, whichever ran first: the reader that knows its output binds head."""
        outcomes = {}
        for side in sorted(launched):
            outcome = outcome_of(launched[side], side, self.case.variant.benchmark, self._readers)
            if side == "base" or not self._paired:
                self._readers |= outcome.readers
            outcomes[side] = outcome
        return {side: outcomes[side] for side in launched}

    def _after_failure(self, attempt: blame.Attempt) -> None:
        self._failed.append(attempt)
        self._retries_used += 1
        allowed = 0 if self._settings.debug else self.case.variant.benchmark.retries
        if self._retries_used > allowed:
            self._convict(blame.failing_sides(self._failed[-self._retries_used :]))
        elif sides := blame.head_keeps_failing(self._failed):
            self._notes.append(Code.ONLY_HEAD_FAILED(failures=len(self._failed)))
            self._convict(sides)

    def _convict(self, sides: dict[Side, Outcome]) -> None:
        """A failing head ends the case. A failing base leaves head to be measured alone."""
        self._recorder.fail(sides, paired=self._paired)
        if "head" in sides:
            self.state = State(ending="failed")
        if len(sides) == 2 and self.case.sees_workspace:
            copied = self.case.base and self.case.base.local.originals is None
            self._notes += [Code.COPIES_FAILED()] if copied else []
        self._paired, self._failed, self._retries_used = False, [], 0

    def _ending(self) -> State | None:
        if self.launches == 0:
            return None
        if fixed := 1 if self._settings.debug else self._settings.launches:
            return State(ending="launches") if self.launches >= fixed else None
        results = self._recorder.results
        if self._paired:
            # Every referee hears of every pair.
            wanted = [self._referees[result.rank].needs_more(result) for result in results]
            wanted.append(blame.head_is_under_suspicion(self._failed, self.launches))
        else:
            wanted = [launches_wanted(result) for result in results]
        return None if any(wanted) else State(ending="decided")
