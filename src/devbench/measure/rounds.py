"""One device's work: its cases advance in rounds, until they are decided or the budget is spent."""

import math
import threading
from collections.abc import Sequence

from devbench.devices.protocol import CancelledError, DeviceError, Preparation
from devbench.devices.selection import Target
from devbench.errors import DevbenchError, bug
from devbench.judge import FEWEST_PAIRS
from devbench.measure.case import Observer, Settings, device_fault
from devbench.measure.cooling import Cooler
from devbench.measure.pairing import CaseRun
from devbench.results.reasons import Code, Reason
from devbench.suite.config import Config

MAX_RECOVERIES = 3


class DeviceRun:
    """One device while it is measured on."""

    def __init__(
        self,
        target: Target,
        cases: Sequence[CaseRun],
        config: Config,
        settings: Settings,
        observer: Observer,
    ) -> None:
        self.name = target.info.label
        self.notes: list[Reason] = []
        self._target = target
        self._cases = cases
        self._config = config
        self._settings = settings
        self._budget = settings.budget or config.budget
        self._observer = observer
        assert target.attached is not None
        self._device = target.attached.connect()
        self._cooler = Cooler(
            self._device, target.attached, self.name, config, settings, self._pause
        )
        self._cancelled = threading.Event()
        self._deadline = math.inf
        self._recoveries = 0

    def run(self) -> None:
        """Whatever happens, even a bug of ours, every case ends and keeps what it measured."""
        notes: list[str] = []
        try:
            with self._device.session(self._preparation()) as notes:
                self._measure()
        except CancelledError:
            self._abandon(Code.CANCELLED())
        except DeviceError as error:
            self._abandon(device_fault(error.problem))
        except DevbenchError as error:
            self._abandon(Code.DEVICE_UNFIT(error=str(error)))
        except Exception as error:
            what, place = bug(error)
            self._abandon(Code.BUG(error=what, place=place))
        self.notes[:0] = [Code.DEVICE_NOTE(device=self.name, text=text) for text in notes]
        self.notes += filter(None, [self._cooler.gave_up_on])
        self._say("done")

    def _measure(self) -> None:
        if self._settings.budget_cuts_launches or not self._settings.launches:
            self._deadline = self._settings.clock.now() + self._budget
        while active := self._active:
            self._round(active)

    def _abandon(self, fault: Reason) -> None:
        if not self._active and fault.code is not Code.CANCELLED:
            self.notes.append(Code.FAULT_AFTERWARDS(device=self.name, fault=fault))
        for case in self._active:
            case.abandon(fault)

    def cancel(self) -> None:
        self._cancelled.set()
        self._device.cancel()

    @property
    def _active(self) -> list[CaseRun]:
        return [case for case in self._cases if not case.state]

    @property
    def _seconds_left(self) -> float:
        return self._deadline - self._settings.clock.now()

    def _preparation(self) -> Preparation:
        config = self._config
        alias = config.aliases.get(self._target.info.alias or "")
        return Preparation(
            setup=config.setup if alias is None or alias.setup is None else alias.setup,
            teardown=config.teardown if alias is None or alias.teardown is None else alias.teardown,
            fixed_performance=config.fixed_performance,
            lease_seconds=max(self._budget, Preparation.lease_seconds),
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
            while not case.state and case.launches < goal:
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
            case.abandon(Code.DEVICE_UNFIT(error=str(error)))

    def _is_out_of_time(self, case: CaseRun) -> bool:
        """Every case is launched once at least: a crash is never missed for want of time."""
        tried = case.launches > 0 or case.is_retrying
        return tried and case.pace > self._seconds_left

    def _step(self, case: CaseRun) -> None:
        started = self._settings.clock.now()
        try:
            spare = 0 if self._settings.debug else self._seconds_left - case.pace
            condition = self._cooler.wait(spare)
            self._say(case.activity)
            case.step(condition)
        finally:
            case.seconds += self._settings.clock.now() - started

    def _after_fault(self, case: CaseRun, error: DeviceError) -> None:
        """A fault that cannot pass, such as a full disk, may still spare the other cases."""
        if not error.transient:
            case.abandon(device_fault(error.problem))
            return
        self._recoveries += 1
        if self._recoveries > MAX_RECOVERIES:
            raise error
        self._say("waiting for it to come back")
        self._device.recover()
        self.notes.append(Code.DEVICE_CAME_BACK(device=self.name, cause=error.problem.cause))

    def _pause(self, seconds: float, reason: str) -> None:
        self._say(reason)
        self._settings.clock.sleep(seconds, self._cancelled)
        if self._cancelled.is_set():
            raise CancelledError

    def _say(self, activity: str) -> None:
        done = sum(case.state is not None for case in self._cases)
        self._observer.progress(self.name, done, len(self._cases), activity)
