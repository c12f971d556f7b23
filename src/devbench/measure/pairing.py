"""Measuring one case, a toss of the coin at a time."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from devbench.devices.protocol import Device, Exit, LostInLaunchError
from devbench.judge import FEWEST_PAIRS, Book, Referee, launches_to_store
from devbench.measure.blame import Blame
from devbench.measure.case import Case, Observer, Settings
from devbench.measure.cooling import Cooler
from devbench.measure.launching import Launcher
from devbench.measure.outcome import CaseLog, Outcome
from devbench.measure.outputs import OutputWatch
from devbench.measure.recording import Recorder, note
from devbench.measure.review import review
from devbench.measure.soaking import Soak
from devbench.results.model import Launch, Result, Side, State, Turn
from devbench.results.reasons import Code, Reason
from devbench.stats.schedule import CHORE, SPARE, Offer, Options, Pace, Step, Wish, best_offer

_OWN_LAUNCHES = 3
"""Of base with its own args, where head changed them."""
_CHEAP_SHARE = 0.1
"""A case whose first pairs take no more than this of the budget has them whole."""


class Probe(NamedTuple):
    """One launch of one side that no coin decides, and that is in no pair."""

    side: Side
    own: bool = False
    """It is of base with the args and env that it had."""


Plan = Step | Probe


class CaseRun:
    """A case while it is measured. It says what it wants launched, and its device chooses."""

    def __init__(
        self, case: Case, settings: Settings, referee: Referee, log: CaseLog, observer: Observer
    ) -> None:
        benchmark = case.variant.benchmark
        self.case = case
        self.name = log.stem
        self.state: State | None = None
        """None until it has ended."""
        self.seconds = max((one.seconds or 0.0 for one in case.earlier), default=0.0)
        """Spent on its launches, and on waiting for them."""
        self.launcher = Launcher(case, log, observer if settings.debug else None)
        self.blame = Blame(case.alpha, 0 if settings.debug else benchmark.retries)
        self.paired = case.base is not None
        self.pace = Pace()
        self._settings = settings
        self._log = log
        self._recorder = Recorder(case, settings)
        attempts = max((one.attempts for one in self.results), default=1)
        self._book = Book(referee, case.stored, attempts)
        self._outputs = OutputWatch(benchmark, case.alpha, referee.banks[1])
        # A coin of its own, so that the seed replays a case whatever the other devices did.
        again = f" {attempts}" if case.earlier else ""
        self._coin = random.Random(f"{settings.seed} {case.variant.label} {case.device.id}{again}")
        self._fixed = 1 if settings.debug else settings.launches
        self.filters = False
        """Whether its entries can be launched apart."""
        self._filter_failed = any(Code.FILTER_FAILED() in one.reasons for one in case.earlier)
        self._own_failures = 0
        self._has_ended = False
        self._convicted: set[Side] = set()
        self._notes: list[Reason] = [case.unpaired] if case.unpaired else []
        if case.earlier:
            self._take_over()

    @property
    def results(self) -> list[Result]:
        return self._recorder.results

    @property
    def is_screened(self) -> bool:
        """Whether it has been launched at all."""
        return bool(self._recorder.launches or self._recorder.warmups) or self.blame.any_failed

    def owed(self) -> Plan | None:
        """What must be launched whatever the budget: a crash is never missed for want of time."""
        if self._wants_own(1) and self.is_screened:
            return Probe("base", own=True)
        if self.paired and (side := self.blame.side_to_probe()):
            return Probe(side)
        if not self._recorder.launches:
            return Step()
        if self._fixed:
            return None
        if self.blame.needs_launch(paired=self.paired) or self._outputs.needs_launch:
            return Step()
        entries = self.blame.open_entries(paired=self.paired)
        return self._step_for(entries) if entries else None

    def offer(self, budget: float, confirm: float, share: float) -> tuple[float, Plan] | None:
        """What it wants next of the time that is left, and the worth of that for each second.

        `share` is the device's whole budget.
        """
        launches, sides = self._recorder.launches, 1 + self.paired
        if self._wants_own(min(launches, _OWN_LAUNCHES)) and self.pace.whole <= budget:
            return math.inf, Probe("base", own=True)
        if self._fixed:
            fits = launches < self._fixed and sides * self.pace.whole <= budget
            return (1 / (1 + launches), Step()) if fits else None
        cheap = FEWEST_PAIRS * sides * self.pace.whole <= _CHEAP_SHARE * share
        options = Options(
            launches=sides,
            filter=self.filters and self.paired and not (cheap and launches < FEWEST_PAIRS),
            single=self.paired and not self.blame.any_failed,
        )
        best = self._best(options, budget, confirm)
        if best and best.step.entries and not self.launcher.can_narrow_to(best.step.entries):
            best = self._best(options._replace(filter=False), budget, confirm)
        return (best.rate, best.step) if best else None

    def need_to_pass(self) -> tuple[float, Step] | None:
        """The seconds that it looks to need for a ✅, and the next step; None if it needs none."""
        pairs = self._book.pairs_to_pass()
        if not pairs:
            return None
        entries = tuple(filter(None, pairs))
        if self.filters and None not in pairs and self.launcher.can_narrow_to(entries):
            step, seconds = Step(entries), self.pace.of(len(entries))
        else:
            step, seconds = Step(), self.pace.whole
        return 2 * max(pairs.values()) * max(seconds, 1e-9), step

    @property
    def fewest_pairs_cleared(self) -> float:
        return self._book.fewest_pairs_cleared()

    @property
    def wants_more(self) -> bool:
        """Whether it would be launched again, given the time."""
        return not self.state and bool(self.owed() or self.offer(math.inf, 0.0, math.inf))

    def activity(self, plan: Plan) -> str:
        recorder = self._recorder
        if isinstance(plan, Probe):
            what = f"{plan.side} {'with its own args' if plan.own else 'alone'}"
        elif self._warming_up:
            what = f"warm-up {recorder.warmups + 1}"
        else:
            done = sum(one.turn != "second" for r in self.results[:1] for one in r.launches)
            what = f"{'pair' if self.paired and not plan.single else 'launch'} {done + 1}"
            what += f", {len(plan.entries)} of {self.pace.entries} entries" if plan.entries else ""
        return f"{self.case.variant.label}: {what}"

    def stage(self, device: Device) -> None:
        failure = self.launcher.stage(device, paired=self.paired)
        self.paired = self.launcher.has("base")
        if failure:
            self._convict({"head": failure})

    def take(self, plan: Plan, cooler: Cooler) -> LostInLaunchError | None:
        """Launch what it asked for. If the device fails meanwhile, nothing of it is recorded.

        A device that went down by what may be the fault of one side is returned, and not raised.
        """
        title, entries = self.activity(plan), () if isinstance(plan, Probe) else plan.entries
        own = isinstance(plan, Probe) and plan.own
        launches: dict[Side, Launch] = {}
        launched: dict[Side, list[Exit]] = {}
        lost = None
        try:
            for side, turn in self._order(plan):
                launches[side] = Launch(side=side, turn=turn, filtered=bool(entries))
                launched[side] = self._launch(launches[side], entries, cooler, own=own)
        except LostInLaunchError as error:
            if own or not (self.paired and self.blame.lose(side, error.problem)):
                raise
            lost = error
        outcomes = self.launcher.read(launched, paired=self.paired)
        for side, outcome in outcomes.items():
            if outcome.failure or not self._recorder.launches:
                self._log.add(f"{title}, {side}", launched[side], failed=bool(outcome.failure))
        if own:
            self._record_own(outcomes["base"])
        elif entries and any(outcome.failure for outcome in outcomes.values()):
            self.filters, self._filter_failed = False, True
        else:
            if isinstance(plan, Step) and not lost:
                self._record(plan, launches, outcomes)
            self._assign_blame(outcomes, entries)
        return lost

    def end(self, fault: Reason | None = None) -> None:
        """There will be no more launches: for want of time, or by this fault."""
        if not self.state and ((fault and fault.code is Code.BUG) or self.wants_more):
            self.state = State.unavailable(fault) if fault else State(ending="budget")
        self.state = self.state or State(ending="launches" if self._fixed else "decided")
        # What a profiled launch does later must not change a verdict.
        self._notes += [] if self._has_ended else self.launcher.reasons
        self._has_ended = True

    def write_bets(self) -> None:
        self._book.close()

    def finish(self) -> list[Result]:
        self.write_bets()
        results = self._recorder.at_least_one()
        self._recorder.excuse_flaky_entries(self.blame)
        self._recorder.add_sizes()
        notes = [*self._notes, *([Code.FILTER_FAILED()] if self._filter_failed else [])]
        for result in results:
            # Where one rank failed, it alone holds the failure.
            result.state = result.state if result.failure else self.state or State()
            result.seconds = self.seconds
            note(result, *(one for one in notes if result is results[0] or one.code.effect))
            if not self.case.compares_settings:
                note(result, *review(result, self.case.variant, self.case.stored))
            for metric in () if self.filters else result.metrics:
                metric.entry = None
        results[0].flaky += self.blame.flaky(self._convicted)
        return results

    @property
    def _warming_up(self) -> bool:
        wanted = 0 if self._settings.debug else self.case.variant.benchmark.warmup
        return self._recorder.warmups < wanted

    def _take_over(self) -> None:
        self._book.take_over(self.results)
        self._outputs.take_over(self.results)
        for launch in self.results[0].launches:
            if not launch.filtered:
                self.pace.add(launch.seconds or 0.0)
        self._count_entries()

    def _wants_own(self, launches: int) -> bool:
        if self._settings.debug or not (self.case.base and self.case.base.own):
            return False
        fails = self._own_failures > self.case.variant.benchmark.retries
        unstaged = self.launcher.is_staged and not self.launcher.has("base")
        return self._recorder.own_launches < launches and not (fails or unstaged)

    def _best(self, options: Options, budget: float, confirm: float) -> Offer | None:
        launches = self._recorder.launches
        if self.paired and len(self._book):
            return best_offer(self._book.wishes(), self.pace, options, budget, confirm)
        if launches < FEWEST_PAIRS:
            worth = CHORE
        elif self.paired or launches >= max(map(launches_to_store, self.results)):
            return None
        else:
            worth = SPARE / launches
        return best_offer({None: Wish(worth)}, self.pace, options, budget, 0.0)

    def _step_for(self, failed: Sequence[str | None]) -> Step:
        """Launch failed entries alone if that can be done, with a sound one to give a number."""
        sound = [one.entry for one in self.results[0].metrics if one.entry not in (None, *failed)]
        entries = tuple(dict.fromkeys(filter(None, (*failed, *sound[:1]))))
        if self.filters and all(failed) and sound and self.launcher.can_narrow_to(entries):
            return Step(entries)
        return Step()

    def _order(self, plan: Plan) -> list[tuple[Side, Turn]]:
        if isinstance(plan, Probe) or not self.paired:
            return [(plan.side if isinstance(plan, Probe) else "head", "alone")]
        sides: list[Side] = ["head", "base"] if self._coin.getrandbits(1) else ["base", "head"]
        return (
            [(sides[0], "single")] if plan.single else [(sides[0], "first"), (sides[1], "second")]
        )

    def _launch(
        self, launch: Launch, entries: tuple[str, ...], cooler: Cooler, *, own: bool
    ) -> list[Exit]:
        """Wait for the device, launch, and fill in what `launch` says of the circumstances."""
        clock, side = self._settings.clock, launch.side
        soak = 0.0 if self._settings.debug else self.case.variant.benchmark.soak
        # Each side earns its own heat, so under `soak` the second of a pair waits too.
        if soak or launch.turn != "second":
            condition = cooler.wait(self.pace.whole * (1 + self.paired))
            launch.condition = None if launch.turn == "second" else condition
        started = clock.now()
        if soak:
            heating = Soak(self.case.variant, self.launcher, cooler, clock)
            exits = heating.run(side, own=own, paired=self.paired)
            launch.soak = heating.moments
        else:
            exits = self.launcher.launch(side, entries, own=own)
        launch.started, launch.seconds = started - cooler.began, clock.now() - started
        return exits

    def _record(
        self, step: Step, launches: dict[Side, Launch], outcomes: dict[Side, Outcome]
    ) -> None:
        if any(outcome.failure for outcome in outcomes.values()):
            return
        for launch in launches.values():
            self.pace.add(launch.seconds or 0.0, len(step.entries))
        if self._warming_up:
            self._recorder.add_warm_up(outcomes)
            return
        self._recorder.add([(launches[side], outcome) for side, outcome in outcomes.items()])
        if self.paired:
            self._book.hear(self.results, step.entries)
        if not step.entries:
            self._count_entries()
            if not (step.single or self.case.compares_settings):
                self._outputs.add(outcomes, self.results)

    def _record_own(self, outcome: Outcome) -> None:
        if outcome.failure:
            self._own_failures += 1
        else:
            self._recorder.add_own(outcome)

    def _count_entries(self) -> None:
        entries = {
            one.entry: None for result in self.results for one in result.metrics if one.entry
        }
        self.pace.entries = max(len(entries), 1)
        possible = len(entries) > 1 and not (
            self._filter_failed or self.case.variant.benchmark.soak
        )
        self.filters = possible and any(self.launcher.can_narrow_to([one]) for one in entries)

    def _assign_blame(self, outcomes: dict[Side, Outcome], entries: tuple[str, ...]) -> None:
        for side, outcome in outcomes.items():
            self.blame.add(side, outcome, entries)
        if sides := self.blame.convicted(paired=self.paired):
            self._convict(sides)

    def _convict(self, sides: dict[Side, Outcome]) -> None:
        """A failing head ends the case. A failing base leaves head to be measured alone."""
        self._recorder.fail(sides, paired=self.paired)
        self._convicted |= set(sides)
        if "head" in sides:
            self.state = State(ending="failed")
            self._notes += self.blame.count
        if len(self._convicted) == 2 and self.case.sees_workspace:
            copied = self.case.base and self.case.base.local.originals is None
            self._notes += [Code.COPIES_FAILED()] if copied else []
        self.paired = False
