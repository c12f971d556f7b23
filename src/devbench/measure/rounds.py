"""One device's work: first what its cases are owed, then whatever is worth most for its time."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path

from devbench.devices.protocol import CancelledError, DeviceError, Preparation
from devbench.devices.selection import Target
from devbench.measure import profiling
from devbench.measure.case import Observer, Settings, device_fault
from devbench.measure.closing import Closing
from devbench.measure.cooling import Cooler
from devbench.measure.pairing import CaseRun, Plan
from devbench.payloads.guarding import FileChangedError
from devbench.results.reasons import Code, Reason
from devbench.suite.config import Config
from devbench.system.errors import DevbenchError, bug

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
        bundle: Path,
    ) -> None:
        self._bundle = bundle
        self.name = target.info.label
        self.notes: list[Reason] = []
        self._target = target
        self._cases = cases
        self._config = config
        self._settings = settings
        self._budget, self._confirm = settings.time(config)
        self._observer = observer
        assert target.attached is not None
        self._device = target.attached.connect()
        self._cooler = Cooler(
            self._device, target.attached, self.name, config, settings, self._pause, self._go_on
        )
        self._closing = Closing(cases)
        self._cancelled = threading.Event()
        self._recoveries = 0
        self._done = 0
        self._activity = ""
        self._paused = False

    def run(self) -> None:
        """Whatever happens, even a bug of ours, every case ends and keeps what it measured."""
        notes: list[str] = []
        fault = None
        try:
            # What an earlier attempt decided needs no device.
            if any(case.wants_more for case in self._cases):
                with self._device.session(self._preparation()) as notes:
                    self._measure()
        except CancelledError:
            fault = Code.CANCELLED()
        except DeviceError as error:
            fault = device_fault(error.problem)
        except DevbenchError as error:
            fault = Code.DEVICE_UNFIT(error=str(error))
        except Exception as error:
            what, place = bug(error)
            fault = Code.BUG(error=what, place=place)
        self._end(fault)
        self.notes[:0] = [Code.DEVICE_NOTE(device=self.name, text=text) for text in notes]
        self.notes += filter(None, [self._cooler.gave_up_on])
        self._done = len(self._cases)
        self._say("done")

    def cancel(self) -> None:
        self._cancelled.set()
        self._device.cancel()

    def _measure(self) -> None:
        limited = self._settings.budget_cuts_launches or not self._settings.launches
        self._cooler.begin(self._budget if limited else math.inf)
        while chosen := self._next():
            self._advance(*chosen)
        for case in self._cases:
            case.end()
        if self._settings.profiles and not self._settings.debug:
            left = self._cooler.seconds_left if limited else 0.0
            time = self._settings.clock, max(left, 0.0) + profiling.BUDGET_SHARE * self._budget
            profiling.profile(self._cases, self._device, self._bundle, time, self._say)

    def _end(self, fault: Reason | None) -> None:
        for case in self._cases:
            case.end(fault)
        said = any(case.state and case.state.fault == fault for case in self._cases)
        if fault and fault.code is not Code.CANCELLED and not said:
            self.notes.append(Code.FAULT_AFTERWARDS(device=self.name, fault=fault))

    def _next(self) -> tuple[CaseRun, Plan] | None:
        """Cases are screened in the config's order, and a failure is followed up at once."""
        if self._cancelled.is_set():
            raise CancelledError
        left = self._cooler.seconds_left
        if left < 0 and any(case.state and case.blame.was_dear for case in self._cases):
            for case in self._cases:
                if not case.is_screened:
                    case.end(Code.NO_TURN_AFTER_HANG())
        active = [case for case in self._cases if not case.state]
        self._done = len(self._cases) - len(active)
        for case in active:
            if plan := case.owed():
                return case, plan
        offers = [
            (*offer, case)
            for case in active
            if (offer := case.offer(left, self._confirm, self._budget))
        ]
        self._done = len(self._cases) - len(offers)
        best = max(offers, key=lambda offer: offer[0], default=None)
        if best:
            return best[2], best[1]
        return self._closing.next(left) if self._settings.seeks_a_pass else None

    def _preparation(self) -> Preparation:
        config = self._config
        alias = config.aliases.get(self._target.info.alias or "")
        return Preparation(
            setup=config.setup if alias is None or alias.setup is None else alias.setup,
            teardown=config.teardown if alias is None or alias.teardown is None else alias.teardown,
            fixed_performance=config.fixed_performance,
            lease_seconds=max(self._budget + self._confirm, Preparation.lease_seconds),
            on_wait=self._say,
        )

    def _advance(self, case: CaseRun, plan: Plan) -> None:
        lost = None
        try:
            if case.launcher.is_staged:
                lost = self._take(case, plan)
            else:
                self._say(f"{case.case.variant.label}: staging")
                case.stage(self._device)
        except FileChangedError as error:
            case.end(error.reason)
        except DeviceError as error:
            self._after_fault(case, error)
        except DevbenchError as error:  # It asks for what this device lacks, such as a core.
            case.end(Code.DEVICE_UNFIT(error=str(error)))
        if lost:
            self._recover(lost)

    def _take(self, case: CaseRun, plan: Plan) -> DeviceError | None:
        started = self._settings.clock.now()
        try:
            self._activity = case.activity(plan)
            self._say(self._activity)
            return case.take(plan, self._cooler)
        finally:
            case.seconds += self._settings.clock.now() - started

    def _after_fault(self, case: CaseRun, error: DeviceError) -> None:
        """A fault that cannot pass, such as a full disk, may still spare the other cases."""
        if not error.transient:
            case.end(device_fault(error.problem))
            return
        self._recoveries += 1
        if self._recoveries > MAX_RECOVERIES:
            raise error
        self._recover(error)

    def _recover(self, error: DeviceError) -> None:
        self._say("waiting for it to come back")
        self._device.recover()
        self.notes.append(Code.DEVICE_CAME_BACK(device=self.name, cause=error.problem.cause))

    def _pause(self, seconds: float, reason: str) -> None:
        self._say(reason)
        self._paused = True
        self._settings.clock.sleep(seconds, self._cancelled)
        if self._cancelled.is_set():
            raise CancelledError

    def _go_on(self) -> None:
        if self._paused:
            self._say(self._activity)
        self._paused = False

    def _say(self, activity: str) -> None:
        self._observer.progress(self.name, self._done, len(self._cases), activity)
