"""One case while it is measured: its trials, in the order in which they began, and how it ends.

What belongs to one phone is in `worker`. Only one thread at a time may use this: see `dispatch`.
"""

import random
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from devbench.judge.shares import failure_alpha, output_alpha
from devbench.measure.blame import Blame
from devbench.measure.case import Case, Observer, Settings
from devbench.measure.interleaving import TurnWatch, unfit_config, unfit_metrics
from devbench.measure.launching import Launcher, matching_of
from devbench.measure.outcome import CaseLog, Outcome
from devbench.measure.outputs import OutputWatch
from devbench.measure.recording import Recorder, note
from devbench.results.model import PAIRS, Launch, Result, Results, Side, State, Trial
from devbench.results.reasons import Code, Reason
from devbench.schedule import Step, Task
from devbench.stats.differences import FEWEST_PAIRS


@dataclass(eq=False)
class OpenTrial:
    """A trial whose coin has been tossed. Its phone fills in the launches."""

    step: Step
    trial: Trial
    outcomes: dict[Side, Outcome] = field(default_factory=dict)
    """Empty if the phone was lost meanwhile."""
    has_ended: bool = False


class CaseRun:
    """A case on its pool. It keeps its `task` up to date, from which the scheduler chooses."""

    def __init__(
        self,
        case: Case,
        settings: Settings,
        part: Results,
        among: Sequence[Case],
        log: CaseLog,
        observer: Observer,
    ) -> None:
        """It shares the α of `part` with the cases that it is `among`."""
        benchmark, phones = case.variant.benchmark, [one.info.id for one in case.targets]
        self.case, self.log = case, log
        self.state: State | None = None
        """None until it has ended."""
        self.seconds = max((one.seconds or 0.0 for one in case.earlier), default=0.0)
        """Spent on its launches, and on waiting for them, by all phones."""
        self._settings, self._part, self._cases = settings, part, len(among)
        self._recorder = Recorder(case, settings)
        attempt = max((one.attempts + 1 for one in case.earlier), default=1)
        matching, echo = matching_of(case, settings), observer if settings.debug else None
        self.launchers = {phone: Launcher(case, log, echo, matching) for phone in phones}
        alpha = failure_alpha(part, sum(len(one.targets) for one in among), attempt)
        retries = 0 if settings.debug else benchmark.retries
        self.blames = {phone: Blame(alpha, retries) for phone in phones}
        self._outputs = OutputWatch(benchmark)
        # A coin of its own, so that the seed replays a case whatever the other cases did.
        again = f" {attempt}" if case.earlier else ""
        self._coin = random.Random(f"{settings.seed} {case.variant.label} {case.device.id}{again}")
        self._open: deque[OpenTrial] = deque()
        self._filter_failed = any(Code.FILTER_FAILED() in one.reasons for one in case.earlier)
        self._own_failures = 0
        self._unfit: set[str] = set()
        """The phones on which base fails, while a twin may still run it."""
        self._convicted: set[Side] = set()
        self._notes: list[Reason] = [case.unpaired] if case.unpaired else []
        self.task = Task(
            set(phones),
            paired=case.base is not None,
            attempt=attempt,
            warm_ups=Counter(dict.fromkeys(phones, 0 if settings.debug else benchmark.warmup)),
            own_args=0 if case.base and case.base.own and not settings.debug else None,
            follow_up=self._follow_up,
            can_narrow_to=self.launchers[phones[0]].can_narrow_to,
        )
        self._wants_turns = benchmark.interleave and not settings.debug
        self._turns = TurnWatch()
        if case.earlier:
            self._take_over()
        self._consider_turns()

    @property
    def results(self) -> list[Result]:
        return self._recorder.results

    @property
    def is_screened(self) -> bool:
        """Whether it has been launched at all."""
        return bool(self._recorder.trials or self._open or self.case.earlier)

    @property
    def filters(self) -> bool:
        """Whether its entries can be launched apart."""
        return self.task.pace.entries > 1

    def activity(self, step: Step) -> str:
        task, trials = self.task, self.results[0].trials if self.results else []
        if step.design == "own-args":
            what = "base with its own args"
        elif step.design == "alone" and task.paired:
            what = f"{step.side} alone"
        elif step.design == "warm-up":
            what = f"warm-up {sum(one.design == 'warm-up' and one.is_sound for one in trials) + 1}"
        else:
            done = len(self.results[0].measurements) if self.results else 0
            what = f"{'pair' if step.design in PAIRS else 'launch'} {done + len(self._open) + 1}"
            what += f", {len(step.entries)} of {task.pace.entries} entries" if step.entries else ""
        return f"{self.case.variant.label}: {what}"

    def staged(self, phone: str, failure: Outcome | None) -> None:
        """Take what came of staging: head's failure, or a base that had to be left out."""
        if not self.launchers[phone].has("base"):
            self.task.paired, self.task.own_args = False, None
        if failure:
            self._convict(phone, {"head": failure})

    def begin(self, phone: str, step: Step) -> OpenTrial:
        """Toss the coin."""
        if self.case.metrics:
            entries = [one.entry or "" for result in self.results for one in result.reported]
            self.launchers[phone].entries = [*dict.fromkeys(entries)] if all(entries) else []
        sides: list[Side] = [step.side]
        if step.design in (*PAIRS, "single") or (step.design == "warm-up" and self.task.paired):
            sides = ["head", "base"] if self._coin.getrandbits(1) else ["base", "head"]
        launches = [Launch(side=side) for side in sides[: 1 if step.design == "single" else 2]]
        trial = Trial(
            design=step.design,
            device=phone,
            attempt=self.task.attempt,
            entries=list(step.entries),
            launches=launches,
        )
        self._open.append(OpenTrial(step, trial))
        return self._open[-1]

    def end_trial(self, ended: OpenTrial) -> None:
        """Its failures count at once. Its numbers wait for the trials that began before it."""
        ended.has_ended, trial = True, ended.trial
        for launch in trial.launches:
            launch.failure = ended.outcomes.get(launch.side, Outcome()).failure
        is_whole = len(ended.outcomes) == len(trial.launches)
        if is_whole:
            self._count(trial)
        else:
            self._open.remove(ended)
        while self._open and self._open[0].has_ended:
            self._record(self._open.popleft())
        if trial.design == "interleaved":
            return  # Its failures may come of sharing the device, so plain pairs assign the blame.
        if trial.entries and not trial.is_sound:
            self._filter_failed = True
        elif trial.design != "own-args" and not self.state:
            self._assign_blame(trial.device, ended.outcomes, ended.step.entries)
        if not trial.entries or self._filter_failed:
            self._count_entries()
        self._consider_turns()
        if self.case.metrics and self.task.whole and not self._open and self._reports_nothing():
            self.end(State(ending="decided"))

    def _reports_nothing(self) -> bool:
        sides = (side for result in self.results for side in (result, result.base) if side)
        return not (self.state or any(side.metrics or side.errors for side in sides))

    def stop_interleaving(self, why: str) -> None:
        """`why` is a clause. From here on, its pairs are plain."""
        if self._wants_turns:
            self._notes.append(Code.NOT_INTERLEAVED(why=why))
        self._wants_turns = self.task.interleaves = False

    def end(self, state: State) -> None:
        """There will be no more trials. What a profiled launch does later changes no verdict."""
        self.state, self.task.has_ended = self.state or state, True
        for launcher in self.launchers.values():
            self._notes += launcher.reasons

    def finish(self) -> list[Result]:
        results, variant = self._recorder.at_least_one(), self.case.variant
        self._recorder.excuse_flaky_entries(list(self.blames.values()))
        self._recorder.add_sizes()
        notes = [*self._notes, *([Code.FILTER_FAILED()] if self._filter_failed else [])]
        if "head" not in self._convicted:
            notes += Blame.doubts(list(self.blames.values()))
        for result in results:
            # Where one rank failed, it alone holds the failure.
            result.state = result.state if result.failure else self.state or State()
            result.seconds = self.seconds
            note(result, *(one for one in notes if result is results[0] or one.code.effect))
            if any(launch.soak for launch in result.launches):
                note(result, Code.SOAKED(seconds=variant.benchmark.soak))
            if not (self.filters or any(trial.entries for trial in result.trials)):
                for metric in result.metrics:
                    metric.entry = None
        return results

    def _consider_turns(self) -> None:
        """Plain pairs come first: they give the levels, and main's give its noise too."""
        task, first = self.task, FEWEST_PAIRS if self._settings.stores_numbers else 1
        if not (self._wants_turns and task.paired):
            return
        if why := unfit_config(self.case.variant.benchmark):
            self.stop_interleaving(why)
        elif task.has_failed or any(one.errors for one in self.results):
            self.stop_interleaving(
                "it failed, and only plain launches can tell whose fault that is"
            )
        elif any(trial.is_distorted for one in self.results[:1] for trial in one.trials):
            self.stop_interleaving("an earlier attempt found that turns distort it")
        elif self.results and len(self.results[0].whole_launches("head")) >= first:
            task.interleaves = True
            if why := unfit_metrics(self.results):
                self.stop_interleaving(why)

    def _follow_up(self, phone: str) -> Step | None:
        blame, paired = self.blames[phone], self.task.paired
        if phone in self._unfit:
            return None
        if paired and (side := blame.side_to_probe()):
            return Step("alone", side=side)
        if self._part.launches:
            return None
        if blame.needs_launch(paired=paired) or (paired and self._outputs_differ()):
            return self.task.plain_step
        failed = blame.open_entries(paired=paired)
        return self._step_for(failed) if failed else None

    def _outputs_differ(self) -> bool:
        outputs = sum(len(result.outputs) for result in self.results)
        return self._outputs.needs_launch(
            self.results, output_alpha(self._part, self._cases, outputs)
        )

    def _step_for(self, failed: Sequence[str | None]) -> Step:
        """Launch failed entries alone if that can be done, with a sound one to give a number."""
        metrics = (metric for result in self.results[:1] for metric in result.metrics)
        sound = [one.entry for one in metrics if one.entry not in (None, *failed)]
        entries = tuple(dict.fromkeys(filter(None, (*failed, *sound[:1]))))
        if self.filters and all(failed) and sound and self.task.can_narrow_to(entries):
            return self.task.plain_step._replace(entries=entries)
        return self.task.plain_step

    def _take_over(self) -> None:
        """An earlier attempt's trials count. Its failures are tried anew."""
        self.task.results = self.results
        self._count_entries()
        for trial in self.results[0].trials:
            self.task.count(trial)
            if trial.design == "own-args" and trial.is_sound and self.task.own_args is not None:
                self.task.own_args += 1
        if any(result.has_failures for result in self.case.earlier):
            self.task.whole = 0

    def _count(self, trial: Trial) -> None:
        task = self.task
        task.count(trial)
        if trial.design == "warm-up":
            task.warm_ups[trial.device] -= trial.is_sound
        elif trial.design == "own-args" and task.own_args is not None:
            self._own_failures += not trial.is_sound
            gives_up = self._own_failures > self.case.variant.benchmark.retries
            task.own_args = None if gives_up else task.own_args + trial.is_sound

    def _record(self, ended: OpenTrial) -> None:
        trial = ended.trial
        if trial.design == "interleaved":
            self._watch_turns(ended)
        self._recorder.add(trial, ended.outcomes)
        self.task.results = self.results
        is_plain = trial.design in (PAIRS if self.task.paired else ["alone"])
        if is_plain and trial.is_sound and not (trial.entries or self.case.compares_settings):
            self._outputs.add(ended.outcomes, self.results)

    def _watch_turns(self, ended: OpenTrial) -> None:
        if why := self._turns.distortion(ended.trial, ended.outcomes, self.results):
            ended.trial.is_distorted = True
            self.stop_interleaving(why)
            self.task.set_turns_aside()

    def _count_entries(self) -> None:
        entries = {one.entry for result in self.results for one in result.metrics if one.entry}
        possible = not (self._filter_failed or self.case.variant.benchmark.soak)
        can = possible and any(self.task.can_narrow_to([entry]) for entry in entries)
        self.task.pace.entries = len(entries) if can else 1

    def _assign_blame(
        self, phone: str, outcomes: Mapping[Side, Outcome], entries: tuple[str, ...]
    ) -> None:
        blame = self.blames[phone]
        blame.add(outcomes, entries)
        sides = blame.convicted(paired=self.task.paired)
        if (base := sides.get("base")) and base.failure and len(self.task.phones) > 1:
            # It may be this phone that is at fault, so its twins get their turn.
            self.task.phones.discard(phone)
            self._unfit.add(phone)
            self._notes.append(Code.FAILS_ON_TWIN(id=phone, failure=base.failure.reason))
        elif sides:
            self._convict(phone, sides)

    def _convict(self, phone: str, sides: dict[Side, Outcome]) -> None:
        """A failing head ends the case. A failing base leaves head to be measured alone."""
        self._recorder.fail(sides, paired=self.task.paired)
        self._convicted |= set(sides)
        self.task.paired = False
        if "base" in sides:
            self._notes = [one for one in self._notes if one.code is not Code.FAILS_ON_TWIN]
        if len(self._convicted) == 2 and self.case.sees_workspace:
            copied = self.case.base and self.case.base.local.originals is None
            self._notes += [Code.COPIES_FAILED()] if copied else []
        if "head" in sides:
            self._notes += self.blames[phone].count
            self.end(State(ending="failed"))
