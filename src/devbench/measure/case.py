"""A case as it is planned: what to launch, where, against what, and whether it needs a launch."""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from devbench.devices.protocol import Problem
from devbench.devices.selection import Target
from devbench.payloads.bases import BasePayload, BaseSource, UnpairableError
from devbench.payloads.definitions import policies_of
from devbench.results.model import DeviceInfo, Result, State
from devbench.results.payload import LocalPayload
from devbench.results.reasons import Code, Reason
from devbench.suite import Variant
from devbench.suite.config import Config
from devbench.suite.fields import CORES, names_in
from devbench.suite.policies import apply_policy, statistics_beside


class Clock:
    """Time, behind a seam, so that a budget of minutes can be tested in none."""

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float, interrupt: threading.Event) -> None:
        interrupt.wait(seconds)


@dataclass(frozen=True)
class Outlook:
    """How a run stands while it is measured. Its names are untrusted text."""

    seconds_left: float
    """Of the budget, on the device that has most; infinite where none applies."""
    failed: Sequence[str] = ()
    slower: Sequence[str] = ()
    """The metrics that are proved to be."""
    leads: Sequence[str] = ()
    """Those that only look it."""
    is_compared: bool = False
    """Whether any pair has been judged."""


class Observer:
    """Hears what a run is doing, from one thread for each device. All text is untrusted."""

    def progress(self, device: str, done: int, total: int, activity: str) -> None:
        """`done` of its `total` cases have had a turn. They are equal only at the end."""

    def follow(self, outlook: Callable[[], Outlook] | None) -> None:
        """From now on, any thread may ask this how the run stands. None ends that."""

    def warn(self, reason: Reason) -> None:
        """Of what is better known before the launches than after them."""

    def echo(self, text: str) -> None:
        """In debug mode: the exact command, and then its output as it comes."""


@dataclass(frozen=True)
class Settings:
    """What holds for every case of a run."""

    budget: float | None = None
    """Seconds for each device, in place of the config's."""
    confirm: float | None = None
    """More seconds, spent only on what looks slower, in place of the config's."""
    threshold: float | None = None
    """Replaces the suite's, but not that of a benchmark or a metric."""
    margin: float | None = None
    """Likewise."""
    in_workflow: bool = False
    """Whether those two are a workflow's, which head can edit. Typed ones hold for base too."""
    launches: int | None = None
    """A fixed number of pairs or launches, in place of the stopping rule."""
    budget_cuts_launches: bool = False
    """Whether the budget may cut that number short."""
    debug: bool = False
    """Launch each case once, and show its command and output."""
    metrics: frozenset[str] = frozenset()
    """If there are any, no metric of another name is chased."""
    until_known: bool = False
    """Go on until the size of each change is known, and not only its verdict."""
    same: tuple[str, ...] = ()
    """Where two settings are compared: metrics that mean the same, each pair as `NAME=NAME`."""
    stores_numbers: bool = False
    """Whether later runs need head's numbers, so that equal builds are launched if none are."""
    profiles: bool = True
    """Whether a slowdown is followed by launches under a profiler."""
    seed: int = field(default_factory=lambda: secrets.randbits(48))
    clock: Clock = field(default_factory=Clock)

    def time(self, config: Config) -> tuple[float, float]:
        """The budget, and the time to confirm a lead beyond it."""
        return (
            self.budget or config.budget,
            config.confirm if self.confirm is None else self.confirm,
        )


@dataclass(frozen=True)
class Case:
    """A variant on one device, or on one pool of like phones."""

    variant: Variant
    targets: Sequence[Target]
    head: LocalPayload
    base: BasePayload | None
    stored: tuple[Result, ...] = ()
    """What the baseline measured of this case on these phones, for each rank."""
    unpaired: Reason | None = None
    sources: str = ""
    """A hash of what its program may read beyond its payloads, on the host."""
    question: str | None = None
    """See `Result.question`."""
    earlier: tuple[Result, ...] = ()
    """What an earlier attempt at the same question measured, for each rank."""
    metrics: frozenset[str] = frozenset()
    """If there are any, no others are recorded, and only their entries are launched."""
    bases_config: Variant | None = None
    """What gives base's metrics their policies, if it is known."""

    @property
    def device(self) -> DeviceInfo:
        return self.targets[0].info

    @property
    def sees_workspace(self) -> bool:
        """Whether its program can reach files that it did not declare."""
        return any(one.attached and one.attached.sees_workspace for one in self.targets)

    @property
    def names_cores(self) -> bool:
        """Whether `{cores}` is in its args or env, or in those that base had."""
        benchmark, own = self.variant.benchmark, self.base.own if self.base else None
        texts = [*benchmark.args, *benchmark.env.values()]
        texts += [*own.arguments, *own.variables.values()] if own else []
        return bool(benchmark.binary) and any(CORES in names_in(text) for text in texts)

    @property
    def compares_settings(self) -> bool:
        """Whether the sides are one build with two settings, whose work and outputs may differ."""
        return bool(self.base and self.base.variant)

    @property
    def has_equal_builds(self) -> bool:
        """Whether two builds were given, and they are the same bytes with the same args."""
        base = self.base
        if not base or base.local is self.head or base.own or base.variant or base.reasons:
            return False
        payload = self.head.payload
        return payload.kind != "command" and base.local.payload.digest == payload.digest

    def new_result(self, rank: int | None = None) -> Result:
        return Result(
            benchmark=self.variant.name,
            params=self.variant.params,
            rank=rank,
            device=self.device,
            twins=[target.info for target in self.targets[1:]],
            payload=self.head.payload.digest,
            definition=self.definition(),
            version=self.variant.benchmark.version,
            question=self.question,
        )

    def definition(self, of_output: str | None = None) -> str:
        """The variant's, then any that the output itself gave, then that of the runner's files."""
        return " ".join(filter(None, (self.variant.definition, of_output, self.head.setting)))

    def defines(self, result: Result) -> bool:
        return (result.definition or "").partition(" ")[0] == self.variant.definition


@dataclass(frozen=True)
class Planner:
    """Makes the cases of each variant, and finds their base."""

    source: BaseSource | None
    stored: Sequence[Result]
    """The baseline's results."""

    def cases(
        self, variant: Variant, head: LocalPayload, pools: Sequence[Sequence[Target]]
    ) -> list[Case]:
        stored = [
            r for r in self.stored if (r.benchmark, r.params) == (variant.name, variant.params)
        ]
        base: BasePayload | None = None
        unpaired = Code.NO_BUILD() if stored and not self.source else None
        try:
            base = self.source.payload_for(variant, head) if self.source else None
        except UnpairableError as error:
            unpaired = error.reason
        if base and base.version != variant.benchmark.version:
            unpaired = Code.VERSION_CHANGED(base=base.version, head=variant.benchmark.version)
            base = None
        own = self.source.as_judged(variant) if self.source else None
        cases = [Case(variant, it, head, base, unpaired=unpaired, bases_config=own) for it in pools]
        return [replace(case, stored=_on_its_phones(case, stored)) for case in cases]


def _on_its_phones(case: Case, stored: Sequence[Result]) -> tuple[Result, ...]:
    """Where each phone of a pool stored results of its own, those of the first."""
    served = list(filter(case.new_result().shares_phones_with, stored))
    return tuple(result for result in served if result.device.id == served[0].device.id)


def without_launches(case: Case, settings: Settings) -> list[Result] | None:
    """The results of a case that launching could tell nothing of, with base's numbers as head's."""
    if case.sees_workspace or settings.debug:
        return None
    if case.stored and all(_is_the_same(case, one) and _passed(one) for one in case.stored):
        return [_carried(case, stored, settings) for stored in case.stored]
    # What failed in main's run is tried again.
    is_sound = not any(one.has_failures for one in case.stored)
    # Only the metrics of a launch can show whether new settings are looser.
    is_edited = policies_of(case.bases_config or case.variant) != policies_of(case.variant)
    needs_numbers = settings.stores_numbers or settings.launches or is_edited
    if case.has_equal_builds and is_sound and not needs_numbers:
        return [case.new_result().model_copy(update={"state": State(ending="identical")})]
    return None


def _carried(case: Case, stored: Result, settings: Settings) -> Result:
    own, result = stored.alone().model_copy(deep=True), case.new_result(stored.rank)
    result.state = State(ending="identical")
    result.definition, result.reader = own.definition, own.reader
    result.metrics, result.trials, result.size = own.metrics, own.trials, own.size
    for metric in result.metrics:
        result.reasons += apply_policy(
            case.variant, metric, case.device, settings.threshold, settings.margin
        )
    return result


def _is_the_same(case: Case, stored: Result) -> bool:
    return (
        stored.payload == case.head.payload.digest
        and case.defines(stored)
        and stored.device.os == case.device.os
        and _has_the_statistics(case.variant, stored)
    )


def _has_the_statistics(variant: Variant, stored: Result) -> bool:
    """They are no part of the definition, as asking for one changes no other number."""
    asked = {
        f"{metric.name} {statistic}"
        for metric in stored.metrics
        for statistic in statistics_beside(variant, metric)
    }
    return asked == {metric.name for metric in stored.metrics if metric.statistic}


def _passed(stored: Result) -> bool:
    return bool(stored.metrics) and not (stored.failure or stored.errors or stored.unavailable)


def setup_of(device: DeviceInfo, config: Config) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The commands that prepare a device, and those that put it back."""
    alias = config.aliases.get(device.alias or "")
    return (
        config.setup if alias is None or alias.setup is None else alias.setup,
        config.teardown if alias is None or alias.teardown is None else alias.teardown,
    )


def device_fault(problem: Problem) -> Reason:
    return Code.DEVICE_FAULT(cause=problem.cause, remedy=problem.remedy)
