"""`results.json`: raw samples in run order, and all else that a verdict rests on."""

import math
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AllowInfNan, Field, model_validator

from devbench.results.history import History
from devbench.results.stored import FORMAT, Stored
from devbench.results.units import Better

DEFAULT_THRESHOLD = 0.03
ALPHA = 0.01
"""The share of runs on which the device's noise may give a false `regressed`."""
PAYLOAD_SIZE = "payload size"
"""The one metric that devbench adds to every result. Alone, it does not count as a comparison."""

Side = Literal["base", "head"]
DeviceKind = Literal["host", "android", "ios"]
Stop = Literal["decided", "budget", "launches", "failure", "cancelled"]
CaseKey = tuple[str, tuple[tuple[str, str], ...], int | None]


def _finite(launches: list[list[float]]) -> list[list[float]]:
    return [[sample for sample in launch if math.isfinite(sample)] for launch in launches]


Launches = Annotated[list[list[Annotated[float, AllowInfNan()]]], AfterValidator(_finite)]


class Problem(Stored):
    """Something that is not the author's fault, in plain sentences."""

    cause: str
    remedy: str = ""


class DeviceInfo(Stored):
    id: str
    """The hardware's own serial where it has one: the same after a reboot or on another cable."""
    model: str = ""
    kind: DeviceKind | None = None
    os: str | None = None
    abi: str | None = None
    emulator: bool = False
    alias: str | None = None

    @property
    def label(self) -> str:
        return self.alias or (f"{self.model} ({self.id})" if self.model else self.id)


class Condition(Stored):
    """The state of a device just before a pair. Null is unknown."""

    temperature: float | None = None
    """Degrees Celsius."""
    thermal_status: int | None = None
    """Android's scale, on which anything above 0 is throttled."""
    battery: int | None = None
    """Per cent."""


class Policy(Stored):
    """How a metric is judged."""

    threshold: float = Field(default=DEFAULT_THRESHOLD, gt=0)
    """The smallest change that counts, as a fraction."""
    gate: bool | None = None
    """What the config says. Where it is silent, headline metrics gate."""
    exact: bool = False
    at_least: float = Field(default=0.0, ge=0)
    """The smallest absolute change that counts, in the metric's unit."""

    @property
    def margin(self) -> float:
        """A metric is `unchanged` when it is shown to be no worse than this."""
        return self.threshold * 5 / 3


class Metric(Stored):
    name: str
    unit: str = ""
    better: Better | None = None
    launches: Launches
    """The samples of each launch, in run order; none for a launch that did not report it."""
    warmups: Launches = Field(default_factory=list)
    headline: bool = True
    """False for what a tool prints beside its main result, such as percentiles and counters."""
    policy: Policy = Field(default_factory=Policy)

    @property
    def gates(self) -> bool:
        wanted = self.headline if self.policy.gate is None else self.policy.gate
        return wanted and self.better is not None


class Failure(Stored):
    """A launch that gave no usable numbers through the fault of the program."""

    cause: str
    """A phrase that follows "it", such as "exited with status 1"."""
    exit_status: int | None = None
    log_tail: str = ""
    side: Side = "head"


class Measured(Stored):
    """What one side of a case gave."""

    metrics: list[Metric] = Field(default_factory=list)
    errors: dict[str, str] = Field(default_factory=dict)
    """Entries that the program itself reported as failed, by name, with its message."""
    failure: Failure | None = None
    """Set when the retries ran out. No verdict then rests on this side's metrics."""
    payload: str | None = None
    """The payload's hash."""
    definition: str | None = None
    version: str | None = None
    reader: str | None = None

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        seen: set[str] = set()
        for metric in self.metrics:
            if metric.name in seen:
                raise ValueError(f"two metrics are named {metric.name!r}")
            seen.add(metric.name)
        return self


class Result(Measured):
    """One rank of one case. Its own metrics are head's."""

    benchmark: str
    params: dict[str, str] = Field(default_factory=dict)
    rank: int | None = None
    device: DeviceInfo
    base: Measured | None = None
    """Base's half of the pairs: launch i of a metric here and of head's are pair i."""
    order: list[Side] = Field(default_factory=list)
    """For each pair, the side that the coin sent first."""
    conditions: list[Condition] = Field(default_factory=list)
    """For each pair, or each launch where there are no pairs."""
    alpha: float | None = Field(default=None, gt=0, le=ALPHA)
    """This result's share of α, split equally among the gating metrics of its first pair."""
    seconds: float | None = Field(default=None, ge=0)
    """Device time spent on those pairs or launches, cooling and installs included."""
    stopped: Stop | None = None
    identical: bool = False
    """Not launched, as base's payload and definition are the same: the numbers are base's."""
    unpaired: str | None = None
    """Why there are no pairs, although there is a baseline."""
    unavailable: Problem | None = None
    """The device's fault that ended the case. What was measured before it is kept."""
    flaky: list[Failure] = Field(default_factory=list)
    """Failed launches whose retry passed."""
    notes: list[str] = Field(default_factory=list)
    """What a reader should know about how this was measured, in plain sentences."""

    @property
    def key(self) -> CaseKey:
        """What makes two results the same case and rank, on whichever device."""
        return self.benchmark, tuple(sorted(self.params.items())), self.rank

    @property
    def label(self) -> str:
        words = [self.benchmark, *(f"{key}={value}" for key, value in self.params.items())]
        return " ".join(words if self.rank is None else [*words, f"rank {self.rank}"])

    def alone(self) -> Self:
        """Its own numbers, without those of the base that it was measured against."""
        return self.model_copy(
            update={"base": None, "order": [], "identical": False, "unpaired": None}
        )


class Baseline(Stored):
    """What head is compared with."""

    commit: str | None = None
    distance: int = Field(default=0, ge=0)
    """How many commits it lies before the merge base, which had no baseline of its own."""
    merge_base: str | None = None
    parent: bool = False
    """It is the first parent of a pushed commit, which alone can have made a change."""
    pinned: str | None = None
    """The tag or commit that the workflow asked for in place of the merge base."""
    benchmarks: list[str] = Field(default_factory=list)
    """Base's benchmarks that this run would have measured, were they still in the suite."""
    results: list[Result] = Field(default_factory=list)
    """Its stored numbers and policies; none if only its build was uploaded."""


class Results(Stored):
    """One part of one suite, measured at one commit."""

    format: int = FORMAT
    suite: str | None = None
    part: str | None = None
    parts: int = Field(default=1, ge=1)
    """Among how many parts α was split when this one was measured."""
    commit: str | None = None
    created: datetime | None = None
    seed: int | None = None
    """Of the coin."""
    budget: float | None = None
    """Seconds for each device."""
    results: list[Result]
    baseline: Baseline | None = None
    no_baseline: Problem | None = None
    """Why there is no baseline, where one was looked for."""
    history: History | None = None
    """Of the target branch. A push adds its own entry last, after it is judged."""
    notes: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _cases_are_unique(self) -> Self:
        seen: set[tuple[CaseKey, str]] = set()
        for result in self.results:
            identity = result.key, result.device.id
            if identity in seen:
                raise ValueError(f"two results are both {result.label!r} on {result.device.id!r}")
            seen.add(identity)
        return self

    @property
    def cancelled(self) -> bool:
        return any(result.stopped == "cancelled" for result in self.results)

    @property
    def no_device(self) -> bool:
        """Whether there were cases, but no device that could run any. Such a run always fails."""
        return bool(self.results) and all(r.unavailable and not r.metrics for r in self.results)
