"""One device's session: it takes trials from the queue, and stages, cools and launches for them."""

import math
import threading
from pathlib import Path

from devbench.devices.protocol import (
    CancelledError,
    DeviceError,
    Exit,
    LostInLaunchError,
    Preparation,
)
from devbench.devices.selection import Target
from devbench.devices.turns import TurnsRefusedError
from devbench.measure import profiling
from devbench.measure.case import Observer, Settings, device_fault, setup_of
from devbench.measure.case_run import CaseRun, OpenTrial
from devbench.measure.cooling import Cooler
from devbench.measure.dispatch import Dispatcher
from devbench.measure.soaking import Soak
from devbench.payloads.guarding import FileChangedError
from devbench.results.model import Launch, Side, State
from devbench.results.reasons import Code, Reason
from devbench.schedule import Step
from devbench.suite.config import Config
from devbench.system.errors import DevbenchError, bug

MAX_RECOVERIES = 3


class Worker:
    """One device while it is measured on."""

    def __init__(
        self,
        target: Target,
        queue: Dispatcher,
        config: Config,
        settings: Settings,
        observer: Observer,
        bundle: Path,
    ) -> None:
        self.name = target.info.label
        self.notes: list[Reason] = []
        self._phone, self._target, self._queue = target.info.id, target, queue
        self._cases = queue.cases_of(self._phone)
        self._config, self._settings = config, settings
        self._observer, self._bundle = observer, bundle
        self._budget, self._confirm = settings.time(config)
        self._is_limited = settings.budget_cuts_launches or not settings.launches
        assert target.attached is not None
        self._device = target.attached.connect()
        self._cooler = Cooler(
            self._device, target.attached, self.name, config, settings, self._pause, self._go_on
        )
        # What an earlier attempt decided needs no device.
        self._is_needed = queue.has_work(self._phone, math.inf)
        queue.expect(self._phone, self._dismiss)
        self._cancelled = threading.Event()
        self._if_dismissed = Code.TWIN_NOT_FREE(device=self.name)
        self._is_dismissed = False
        self._recoveries = 0
        self._activity = ""
        self._paused = False

    def run(self) -> None:
        """Whatever happens, even a bug of ours, it leaves its cases with what they measured."""
        notes: list[str] = []
        fault = None
        try:
            if self._is_needed:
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
        self._leave(self._cases, fault)
        self.notes[:0] = [Code.DEVICE_NOTE(device=self.name, text=text) for text in notes]
        self.notes += filter(None, [self._cooler.gave_up_on])
        self._observer.progress(self.name, len(self._cases), len(self._cases), "done")

    @property
    def seconds_left(self) -> float:
        """Of its budget, which begins when the device is ready."""
        return min(self._cooler.seconds_left, self._budget) if self._is_limited else math.inf

    def cancel(self) -> None:
        self._cancelled.set()
        self._device.cancel()

    def _dismiss(self) -> None:
        self._is_dismissed = True
        self._cancelled.set()
        threading.Thread(target=self.cancel, daemon=True).start()

    def _measure(self) -> None:
        self._cooler.begin(self._budget if self._is_limited else math.inf)
        while self._advance():
            pass
        ended = self._queue.leave(self._phone, self._cases, None)
        wants_profiles = self._settings.profiles and not self._settings.debug
        ended = [case for case in ended if self._phone in case.launchers]
        if wants_profiles and (judgement := self._queue.judged(ended)):
            left = max(self._cooler.seconds_left if self._is_limited else 0.0, 0.0)
            time = self._settings.clock, left + profiling.BUDGET_SHARE * self._budget
            subjects = profiling.subjects(judgement, ended, self._phone)
            profiling.profile(subjects, self._device, self._bundle, time, self._say)

    def _leave(self, cases: list[CaseRun], fault: Reason | None) -> None:
        """A fault that costs no case its verdict is only a note."""
        self._queue.leave(self._phone, cases, fault)
        if not fault or any(case.state and case.state.fault == fault for case in cases):
            return
        if fault.code is Code.CANCELLED:
            self.notes += [self._if_dismissed] * self._is_dismissed
        elif any(len(case.launchers) > 1 for case in cases):
            self.notes.append(Code.TWIN_LEFT_OUT(device=self.name, fault=fault))
        else:
            self.notes.append(Code.FAULT_AFTERWARDS(device=self.name, fault=fault))

    def _preparation(self) -> Preparation:
        setup, teardown = setup_of(self._target.info, self._config)
        return Preparation(
            setup=setup,
            teardown=teardown,
            fixed_performance=self._config.fixed_performance,
            lease_seconds=max(self._budget + self._confirm, Preparation.lease_seconds),
            on_wait=self._say,
        )

    def _advance(self) -> bool:
        """Take one step, and return whether there was one."""
        lost: DeviceError | None = None
        with self._queue.next(self._phone, lambda: self._cooler.seconds_left, self._check) as job:
            if not job:
                return False
            case, step = job
            try:
                if case.launchers[self._phone].is_staged or self._stage(case, step):
                    lost = self._take(case, step)
            except FileChangedError as error:
                with self._queue.changing(case):
                    case.end(State.unavailable(error.reason))
            except DeviceError as error:
                lost = self._after_fault(case, error)
            except DevbenchError as error:  # It asks for what this device lacks, such as a core.
                self._leave([case], Code.DEVICE_UNFIT(error=str(error)))
            if lost:
                fault = device_fault(lost.problem)
                self._if_dismissed = Code.TWIN_LEFT_OUT(device=self.name, fault=fault)
                self._queue.expect(self._phone, self._dismiss)
        if lost:
            self._recover(lost)
        return True

    def _stage(self, case: CaseRun, step: Step) -> bool:
        """Return whether the step can still be taken."""
        task, was_paired = case.task, case.task.paired
        self._say(f"{case.case.variant.label}: staging")
        with_base = was_paired or task.own_args is not None
        failure = case.launchers[self._phone].stage(self._device, paired=with_base)
        with self._queue.changing(case):
            case.staged(self._phone, failure)
        has_base = case.launchers[self._phone].has("base")
        return not case.state and task.paired == was_paired and (has_base or step.side == "head")

    def _take(self, case: CaseRun, step: Step) -> LostInLaunchError | None:
        """Run one trial. If the device fails meanwhile, none of its numbers are kept.

        A device that went down by what may be the fault of one side is returned, and not raised.
        """
        started, launcher = self._settings.clock.now(), case.launchers[self._phone]
        with self._queue.changing(case):
            self._activity, opened = case.activity(step), case.begin(self._phone, step)
        launched: dict[Side, list[Exit]] = {}
        lost = None
        try:
            self._say(self._activity)
            if step.design == "interleaved":
                launched = self._launch_in_turns(case, opened)
                opened.outcomes = launcher.read(launched, paired=True)
                return None
            try:
                for launch in opened.trial.launches:
                    launched[launch.side] = self._launch(case, opened, launch)
            except LostInLaunchError as error:
                may_be_blamed = case.task.paired and step.design != "own-args"
                if not (
                    may_be_blamed and case.blames[self._phone].lose(launch.side, error.problem)
                ):
                    raise
                lost = error
            opened.outcomes = launcher.read(launched, paired=case.task.paired)
            return lost
        finally:
            with self._queue.changing(case):
                for side, outcome in opened.outcomes.items():
                    if outcome.failure or not case.task.whole:
                        title = f"{self._activity}, {side}"
                        case.log.add(title, launched[side], failed=bool(outcome.failure))
                case.seconds += self._settings.clock.now() - started
                case.end_trial(opened)

    def _launch(self, case: CaseRun, opened: OpenTrial, launch: Launch) -> list[Exit]:
        """Wait for the device, launch, and fill in what `launch` says of the circumstances."""
        clock, variant, launcher = (
            self._settings.clock,
            case.case.variant,
            case.launchers[self._phone],
        )
        soak = 0.0 if self._settings.debug else variant.benchmark.soak
        is_first, own = launch is opened.trial.launches[0], opened.step.design == "own-args"
        if soak or is_first:
            self._cooler.rest()
        # Both launches of a pair wait alike, so that going second is no handicap.
        pace, entries = case.task.pace, len(opened.step.entries)
        seconds = pace.of(entries) if entries else pace.whole
        needed = case.task.plain_seconds if is_first else seconds
        condition = (
            self._cooler.wait_to_soak(needed) if soak else self._cooler.wait(seconds, needed)
        )
        launch.condition = condition if is_first else None
        started = clock.now()
        if soak:
            heating = Soak(variant, launcher, self._cooler, clock)
            exits = heating.run(launch.side, own=own, paired=case.task.paired)
            launch.soak = heating.moments
        else:
            exits = launcher.launch(launch.side, opened.step.entries, own=own)
        launch.started, launch.seconds = started - self._cooler.began, clock.now() - started
        return exits

    def _launch_in_turns(self, case: CaseRun, opened: OpenTrial) -> dict[Side, list[Exit]]:
        """As `_launch`, for both sides at once. If they cannot share the device, it gives none."""
        clock, launches = self._settings.clock, opened.trial.launches
        sides = [launch.side for launch in launches]
        self._cooler.rest()
        launches[0].condition = self._cooler.wait(case.task.plain_seconds, case.task.plain_seconds)
        started = clock.now()
        try:
            exits = case.launchers[self._phone].launch_in_turns(sides, opened.step.entries)
        except TurnsRefusedError as error:
            with self._queue.changing(case):
                case.stop_interleaving(str(error))
            return {}
        except LostInLaunchError:
            with self._queue.changing(case):
                case.stop_interleaving("the phone went down while both sides ran")
            raise
        for launch in launches:
            launch.started = started - self._cooler.began
            launch.seconds = (clock.now() - started) / len(launches)
        return {side: [process] for side, process in zip(sides, exits, strict=True)}

    def _after_fault(self, case: CaseRun, error: DeviceError) -> DeviceError | None:
        """Return it if it can pass. One that cannot, such as a full disk, may spare other cases."""
        if not error.transient:
            self._leave([case], device_fault(error.problem))
            return None
        self._recoveries += 1
        if self._recoveries > MAX_RECOVERIES:
            raise error
        return error

    def _check(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def _recover(self, error: DeviceError) -> None:
        self._say("waiting for it to come back")
        self._device.recover()
        self.notes.append(Code.DEVICE_CAME_BACK(device=self.name, cause=error.problem.cause))

    def _pause(self, seconds: float, reason: str) -> None:
        self._say(reason)
        self._paused = True
        self._settings.clock.sleep(seconds, self._cancelled)
        self._check()

    def _go_on(self) -> None:
        if self._paused:
            self._say(self._activity)
        self._paused = False

    def _say(self, activity: str) -> None:
        self._observer.progress(self.name, *self._queue.progress(self._phone), activity)
