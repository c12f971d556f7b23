"""One device's work: its cases advance in rounds, until they are decided or the budget is spent."""

import math
import threading
from collections.abc import Sequence

from devbench.devices.protocol import CancelledError, DeviceError, Preparation
from devbench.devices.selection import Target
from devbench.errors import DevbenchError
from devbench.judge.trial import FEWEST_PAIRS
from devbench.measure.case import Settings
from devbench.measure.observer import Observer
from devbench.measure.pairing import CaseRun
from devbench.measure.steadiness import Steadier
from devbench.results.model import Problem
from devbench.suite.config import Config

MAX_RECOVERIES = 3

CANCELLED = Problem(cause="The run was cancelled before this was measured.", remedy="Run it again.")


class DeviceRun:
    def __init__(
        self,
        chosen: Target,
        cases: Sequence[CaseRun],
        config: Config,
        settings: Settings,
        observer: Observer,
    ) -> None:
        self.name = chosen.info.label
        self.notes: list[str] = []
        self._chosen = chosen
        self._cases = cases
        self._config = config
        self._settings = settings
        self._observer = observer
        assert chosen.attached is not None
        self._device = chosen.attached.connect()
        self._steadier = Steadier(self._device, chosen.info, config, settings, self._pause)
        self._cancelled = threading.Event()
        self._deadline = math.inf
        self._recoveries = 0

    def run(self) -> None:
        """Whatever happens, every case ends with `stopped` set, and keeps what it measured."""
        try:
            with self._device.session(self._preparation()) as notes:
                self.notes = notes
                if self._settings.within_budget:
                    self._deadline = self._settings.clock.now() + self._settings.budget
                while active := self._active:
                    self._round(active)
        except CancelledError:
            for case in self._active:
                case.abandon(CANCELLED, "cancelled")
        except DeviceError as error:
            if not self._active:
                self.notes.append(f"After measuring: {error}")
            self.abandon(error.problem)
        if trouble := self._steadier.gave_up_on:
            self.notes.append(
                f"It was still {trouble} when the wait ran out, and was used as it was."
            )
        self._say("done")

    def abandon(self, problem: Problem) -> None:
        for case in self._active:
            case.abandon(problem)

    def cancel(self) -> None:
        self._cancelled.set()
        self._device.cancel()

    @property
    def _active(self) -> list[CaseRun]:
        return [case for case in self._cases if not case.stopped]

    @property
    def _seconds_left(self) -> float:
        return self._deadline - self._settings.clock.now()

    def _preparation(self) -> Preparation:
        config = self._config
        alias = config.aliases.get(self._chosen.info.alias or "")
        return Preparation(
            setup=config.setup if alias is None or alias.setup is None else alias.setup,
            teardown=config.teardown if alias is None or alias.teardown is None else alias.teardown,
            fixed_performance=config.fixed_performance,
            lease_seconds=max(self._settings.budget, Preparation.lease_seconds),
            on_wait=self._say,
        )

    def _round(self, cases: list[CaseRun]) -> None:
        """Every case has its first pairs before any has more.

        After that each gets a like share of time, so that a slow one cannot starve the quick ones.
        """
        share = max(case.pace for case in cases)
        starting = any(case.launches < FEWEST_PAIRS for case in cases)
        for case in cases:
            if starting and case.launches >= FEWEST_PAIRS:
                continue
            affordable = int(share / case.pace) if case.pace and not starting else 1
            goal = case.launches + max(1, min(affordable, case.launches))
            while not case.stopped and case.launches < goal:
                self._advance(case)

    def _advance(self, case: CaseRun) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        if self._is_out_of_time(case):
            case.run_out_of_time()
            return
        try:
            if case.is_staged:
                self._step(case)
            else:
                self._say(f"{case.case.variant.label}: staging")
                case.stage(self._device)
        except DeviceError as error:
            self._after_fault(case, error)
        except DevbenchError as error:  # It asks for what this device lacks, such as a core.
            case.abandon(Problem(cause=str(error)))

    def _is_out_of_time(self, case: CaseRun) -> bool:
        """Every case is launched once at least: a crash is never missed for want of time."""
        tried = case.launches > 0 or case.is_retrying
        return tried and case.pace > self._seconds_left

    def _step(self, case: CaseRun) -> None:
        started = self._settings.clock.now()
        try:
            spare = 0 if self._settings.debug else self._seconds_left - case.pace
            condition = self._steadier.wait(spare)
            self._say(case.activity)
            case.step(condition)
        finally:
            case.seconds += self._settings.clock.now() - started

    def _after_fault(self, case: CaseRun, error: DeviceError) -> None:
        """A fault that cannot pass, such as a full disk, may still spare the other cases."""
        if not error.transient:
            case.abandon(error.problem)
            return
        self._recoveries += 1
        if self._recoveries > MAX_RECOVERIES:
            raise error
        self._say("waiting for it to come back")
        self._device.recover()
        self.notes.append(f"{error.problem.cause} It came back, and the pair was run again.")

    def _pause(self, seconds: float, reason: str) -> None:
        self._say(reason)
        self._settings.clock.sleep(seconds, self._cancelled)
        if self._cancelled.is_set():
            raise CancelledError

    def _say(self, activity: str) -> None:
        done = sum(case.stopped is not None for case in self._cases)
        self._observer.progress(self.name, done, len(self._cases), activity)
