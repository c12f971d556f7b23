"""`results.json`: the trials in the order in which they began, and all else a verdict needs."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AllowInfNan, Field, model_validator

from devbench.results import format_1, format_2
from devbench.results.history import History
from devbench.results.profile import Profile
from devbench.results.reasons import Code, Effect, Reason
from devbench.results.stored import FORMAT, Stored
from devbench.results.units import Better

DEFAULT_THRESHOLD = 0.03
ALPHA = 0.01
"""The share of runs on which the device's noise and flaky programs may give a false ❌."""
_MOST = 10**9
"""A bound on settings, counts and seconds, so that arithmetic on any file stays finite."""
FALLBACK = "accelerator asked for and not used"
"""Its name among the facts of a launch's work."""
Side = Literal["base", "head"]
DeviceKind = Literal["host", "android", "ios"]
Ending = Literal["decided", "budget", "launches", "identical", "failed", "unavailable", "cancelled"]
Design = Literal["pair", "interleaved", "single", "alone", "warm-up", "own-args"]
PAIRS: tuple[Design, ...] = ("pair", "interleaved")
CaseKey = tuple[str, tuple[tuple[str, str], ...], int | None]


def _finite(samples: list[float]) -> list[float]:
    return samples if math.isfinite(sum(samples)) else [*filter(math.isfinite, samples)]


Samples = Annotated[list[Annotated[float, AllowInfNan()]], AfterValidator(_finite)]


class DeviceInfo(Stored):
    id: str
    """The hardware's own serial where it has one: the same after a reboot or on another cable."""
    model: str = ""
    kind: DeviceKind | str | None = None
    os: str | None = None
    abi: str | None = None
    emulator: bool = False
    alias: str | None = None
    pool: str | None = None
    """Shared by phones of one model, OS and `setup`, which stand in for each other."""

    @property
    def label(self) -> str:
        return self.alias or (
            self.id if self.model in ("", self.id) else f"{self.model} ({self.id})"
        )


class Condition(Stored):
    """The state of a device just before a launch. Null is unknown."""

    temperature: float | None = None
    """Degrees Celsius."""
    thermal_status: int | None = None
    """Android's scale, on which anything above 0 is throttled."""
    capped: bool | None = None
    """Whether its clocks were held down, as they are long before that status rises."""
    battery: int | None = None
    """Per cent."""


class Policy(Stored):
    """How a metric is judged."""

    threshold: float = Field(default=DEFAULT_THRESHOLD, gt=0, le=_MOST)
    """The smallest change that counts, as a fraction."""
    threshold_is_set: bool = False
    """Whether the user chose it, and did not leave it at the default."""
    margin: float | None = Field(default=None, gt=0, le=_MOST)
    """The slowdown that a pass rules out, as a fraction; null to learn it from main's noise."""
    gate: bool | None = None
    """What the config says. Where it is silent, headline metrics gate."""
    exact: bool = False
    at_least: float = Field(default=0.0, ge=0)
    """The smallest absolute change that counts, in the metric's unit."""
    limit: float | None = Field(default=None, ge=0)
    """The worst value allowed on this model, in the metric's unit."""
    fixed: bool = False
    """It must not move at all, as a checksum: it is exact, gates, and has no direction."""


class Metric(Stored):
    name: str
    unit: str = ""
    better: Better | None = None
    launches: list[Samples] = Field(default_factory=list, exclude=True)
    """A view of the trials: the samples of each whole launch that counts, or none where it did not
    report this. A file of one's own making may give these in place of trials."""
    entry: str | None = None
    """What the program's filter calls it, if it can be launched apart from the rest."""
    operator_of: str | None = None
    """For the time of one operator, the metric that it is a part of."""
    statistic: str | None = None
    """Such as `p99`, if its one sample a launch is that of another metric's samples."""
    aliases: list[str] = Field(default_factory=list)
    """Other names whose settings it takes: that of the metric of which it is a statistic."""
    headline: bool = True
    """False for what a tool prints beside its main result, such as percentiles and counters."""
    follows: list[str] = Field(default_factory=list)
    """The metrics whose slowdown it shows again, as a total does its parts'. That counts once."""
    floor: float = Field(default=0.0, ge=0)
    """The smallest change that its tool can tell: the default of its policy's `at_least`."""
    identity: str | None = None
    """A hash of all that tells it from a namesake, such as its package. That keeps its name."""
    is_payload_size: bool = False
    """devbench adds it to every result. Alone, it does not count as a comparison."""
    policy: Policy = Field(default_factory=Policy)

    @property
    def gates(self) -> bool:
        wanted = self.headline if self.policy.gate is None else self.policy.gate
        return wanted and (self.better is not None or self.policy.fixed)


class Failure(Stored):
    """A launch that gave no usable numbers through the fault of the program."""

    reason: Reason
    exit_status: int | None = None
    log_tail: str = ""
    side: Side = "head"


class State(Stored):
    """How one side of a case ended."""

    ending: Ending | None = None
    """`launches`: it had the number that was asked for. `identical`: it was not launched, as base's
    payload and definition are the same, and its numbers are base's. Null for saved output."""
    failure: Failure | None = None
    """If it `failed`: the launch that used up the retries. No verdict rests on its metrics."""
    fault: Reason | None = None
    """If it is `unavailable` or `cancelled`: why. What was measured before that is kept."""

    @classmethod
    def failed(cls, failure: Failure | None) -> Self:
        return cls(ending="failed", failure=failure)

    @classmethod
    def unavailable(cls, fault: Reason) -> Self:
        ending: Ending = "cancelled" if fault.code is Code.CANCELLED else "unavailable"
        return cls(ending=ending, fault=fault)


class Moment(Stored):
    """One of the launches that heat a device before a soaked one is measured."""

    seconds: float
    """Since the soak began."""
    values: dict[str, float] = Field(default_factory=dict)
    """The median of each of its first few headline metrics, and their other statistics."""
    temperature: float | None = None
    clocks: dict[str, float] = Field(default_factory=dict)


class Launch(Stored):
    """One start of one side's program."""

    side: Side
    samples: dict[str, Samples] = Field(default_factory=dict)
    """By the name of the metric, in its unit."""
    failure: Failure | None = None
    """Why it gave none."""
    differs: dict[str, bool] = Field(default_factory=dict)
    """For each output that was held against base's first value of it, whether it was another."""
    started: float | None = None
    """Seconds since its attempt began measuring on the device."""
    seconds: float | None = Field(default=None, ge=0, le=_MOST)
    """The device's time that it took."""
    condition: Condition | None = None
    """The device's state before it. The second of a pair has none of its own."""
    soak: list[Moment] = Field(default_factory=list)
    """How its own side heated the device first; then itself."""
    work: dict[str, str | int | float] = Field(default_factory=dict)
    """How much it did and by what means, such as tokens and threads, in the tool's own words.
    A float is an amount that varies by nature, as the number of frames does."""
    clocks: dict[str, float] = Field(default_factory=dict)
    """The mean frequency of each cluster of cores while it ran, in Hz."""
    capped: bool | None = None
    """Whether a limit held a cluster below what it could reach earlier. Null is unknown."""
    rails: dict[str, float] = Field(default_factory=dict)
    """Its metric `energy`, by power rail, in joules."""


class Trial(Stored):
    """What one toss of the coin decided; or launches that needed none."""

    design: Design
    """The coin sets the order of a `pair` and of a `warm-up`, and the side of a `single` launch. A
    launch is `alone` where there is no base, or to follow up a failure. `own-args` is base with the
    args and env that it had, where head changed them. An `interleaved` pair ran in turns, and the
    coin gave the first: only its ratios count, as its times include the other side's turns."""
    device: str
    """Its id."""
    attempt: int = Field(default=1, ge=1)
    entries: list[str] = Field(default_factory=list)
    """None but these were launched; with none, the launches were whole."""
    launches: list[Launch] = Field(min_length=1, max_length=2)
    is_distorted: bool = False
    """It is the interleaved pair that showed that turns do not suit its case. Their bets stand,
    being fair whatever came of them; but no estimate and no pass rests on any of them."""

    @model_validator(mode="after")
    def _fits_its_design(self) -> Self:
        sides = {launch.side for launch in self.launches}
        wanted = {"pair": 2, "interleaved": 2, "warm-up": len(sides)}.get(self.design, 1)
        if not len(self.launches) == len(sides) == wanted:
            raise ValueError(f"these are not the launches of a trial of design {self.design}")
        return self

    @property
    def is_sound(self) -> bool:
        return not any(launch.failure for launch in self.launches)

    @property
    def is_tossed(self) -> bool:
        """Whether it is evidence of a difference between the sides."""
        return self.design in (*PAIRS, "single")

    @property
    def gives_levels(self) -> bool:
        """Whether its values are those of the whole program, with the device to itself."""
        return not self.entries and self.design not in ("warm-up", "interleaved")


class OutputCheck(Stored):
    """One output of a case. Whether each launch agreed with base's first is in the launch."""

    name: str
    value: str = ""
    """The start of head's first value."""
    digest: str | None = None
    """A hash of all of it; null if head gave none, or disagreed with itself."""
    tolerant: bool = False
    """Whether it has a tolerance, so that another hash need not mean another output."""
    difference: Reason | None = None
    """The first that was seen."""


_OWN_DOUBTS = (Code.TOO_FEW_SAMPLES, Code.NEVER_COUNTED)
"""They hold against any base."""


class Measured(Stored):
    """What one side of a case gave."""

    metrics: list[Metric] = Field(default_factory=list)
    errors: dict[str, str] = Field(default_factory=dict)
    """Entries that the program itself reported as failed, by name, with its message."""
    state: State = Field(default_factory=State)
    payload: str | None = None
    """The payload's hash."""
    size: float | None = None
    """The payload's size, in bytes."""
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

    @property
    def failure(self) -> Failure | None:
        return self.state.failure

    @property
    def reported(self) -> list[Metric]:
        """The metrics that came from the program, not from devbench."""
        return [metric for metric in self.metrics if not metric.is_payload_size]


class Result(Measured):
    """One rank of one case. Its own metrics are head's."""

    benchmark: str
    params: dict[str, str] = Field(default_factory=dict)
    rank: int | None = None
    device: DeviceInfo
    """Its device, or the first phone of its pool."""
    twins: list[DeviceInfo] = Field(default_factory=list)
    """The other phones of that pool."""
    base: Measured | None = None
    """What base gave, launched with head's args and env."""
    base_as_it_was: Measured | None = None
    """What base gave with its own args and env, where head changed them."""
    trials: list[Trial] = Field(default_factory=list)
    """In the order in which they began, through all attempts."""
    outputs: list[OutputCheck] = Field(default_factory=list)
    question: str | None = None
    """A hash of all that must be the same for a later attempt to go on from these launches."""
    earlier_metrics: int = Field(default=0, ge=0, le=_MOST)
    """Among how many metrics an earlier attempt split α. Measuring fewer wins none of it back."""
    seconds: float | None = Field(default=None, ge=0, le=_MOST)
    """Device time spent on those pairs or launches, cooling and installs included."""
    flaky_entries: list[Failure] = Field(default_factory=list)
    """Entries that the program reported as failed in some launches, and not in others."""
    profiles: list[Profile] = Field(default_factory=list)
    """Where the time went. No verdict rests on them."""
    reasons: list[Reason] = Field(default_factory=list)
    """What a reader should know about how this was measured."""

    @model_validator(mode="after")
    def _fill_views(self) -> Self:
        self.trials = self.trials or list(self._trials_of_views())
        trials, self.trials = self.trials, []
        sides: list[Measured | None] = [self, self.base, self.base_as_it_was]
        for side in filter(None, sides):
            for metric in side.metrics:
                if metric.is_payload_size and side.size is None and any(metric.launches):
                    side.size = next(filter(None, metric.launches))[0]
                has_size = metric.is_payload_size and side.size is not None
                metric.launches = [[side.size or 0.0]] if has_size else []
        for trial in trials:
            self.add(trial)
        return self

    def _trials_of_views(self) -> Iterator[Trial]:
        for place in range(max((len(metric.launches) for metric in self.reported), default=0)):
            given = (one for one in self.reported if place < len(one.launches))
            samples = {one.name: one.launches[place] for one in given if one.launches[place]}
            launch = Launch(side="head", samples=samples)
            yield Trial(design="alone", device=self.device.id, launches=[launch])

    def add(self, trial: Trial) -> None:
        """Append a trial, and keep each metric's `launches` in step."""
        self.trials.append(trial)
        if not (trial.gives_levels and trial.is_sound):
            return
        for launch in trial.launches:
            base = self.base_as_it_was if trial.design == "own-args" else self.base
            side = self if launch.side == "head" else base
            metrics = side.reported if side else []
            before = max((len(metric.launches) for metric in metrics[:1]), default=0)
            for metric in metrics:
                if len(metric.launches) < before:
                    metric.launches += ([] for _ in range(before - len(metric.launches)))
                metric.launches.append(launch.samples.get(metric.name, []))

    @property
    def devices(self) -> list[DeviceInfo]:
        return [self.device, *self.twins]

    def is_served_by(self, device: str, pool: str | None) -> bool:
        """Whether what was stored for this device or pool is of this result's own phones."""
        if pool and self.device.pool:
            return pool == self.device.pool
        return device == self.device.id or any(device == twin.id for twin in self.twins)

    def shares_phones_with(self, stored: "Result") -> bool:
        return any(self.is_served_by(one.id, one.pool) for one in stored.devices)

    @property
    def attempts(self) -> int:
        return self.trials[-1].attempt if self.trials else 1

    @property
    def measurements(self) -> list[Trial]:
        """The trials whose launches count: no warm-ups, and none in which a launch failed."""
        counted = (one for one in self.trials if one.design not in ("warm-up", "own-args"))
        return [trial for trial in counted if trial.is_sound]

    @property
    def launches(self) -> list[Launch]:
        """Both sides', of those trials."""
        return [launch for trial in self.measurements for launch in trial.launches]

    def whole_launches(self, side: Side) -> list[Launch]:
        """Those of one side that give levels, as in each of its metrics' `launches`."""
        whole = (one for trial in self.measurements if trial.gives_levels for one in trial.launches)
        return [launch for launch in whole if launch.side == side]

    @property
    def has_failures(self) -> bool:
        """Whether either side was blamed, but for entries that fail on both."""
        base = self.base or Measured()
        return bool(self.failure or base.failure or self.errors.keys() - base.errors.keys())

    @property
    def flaky(self) -> list[Failure]:
        """The failures for which nobody is blamed."""
        apart = "own-args", "interleaved"
        blamed = {"head": self.failure, "base": self.base and self.base.failure}
        whole = (one for one in self.trials if not one.entries and one.design not in apart)
        failures = (launch.failure for trial in whole for launch in trial.launches)
        return [one for one in failures if one and not blamed[one.side]] + self.flaky_entries

    @property
    def identical(self) -> bool:
        return self.state.ending == "identical"

    @property
    def unavailable(self) -> Reason | None:
        return self.state.fault

    @property
    def unpaired(self) -> Reason | None:
        """Why there are no pairs, although there is a baseline."""
        return next((one for one in self.reasons if Effect.UNPAIRS in one.code.effect), None)

    @property
    def pairs(self) -> int:
        return sum(trial.design in PAIRS for trial in self.measurements)

    @property
    def conditions(self) -> list[Condition]:
        """For each pair, or each launch where there are no pairs."""
        return [launch.condition for launch in self.launches if launch.condition]

    @property
    def key(self) -> CaseKey:
        """What makes two results the same case and rank, on whichever device."""
        return self.benchmark, tuple(sorted(self.params.items())), self.rank

    @property
    def variant(self) -> str:
        """Its benchmark and matrix values, as `--only` takes them."""
        return " ".join([self.benchmark, *(f"{key}={value}" for key, value in self.params.items())])

    @property
    def label(self) -> str:
        return self.variant if self.rank is None else f"{self.variant} rank {self.rank}"

    def alone(self) -> Self:
        """Its own numbers, without those of the base that it was measured against."""
        trials = []
        for trial in self.measurements:
            own: dict[str, object] = {"condition": trial.launches[0].condition, "differs": {}}
            heads = [one.model_copy(update=own) for one in trial.launches if one.side == "head"]
            if heads and trial.gives_levels:
                trials.append(trial.model_copy(update={"design": "alone", "launches": heads}))
        update = {
            "base": None,
            "base_as_it_was": None,
            "trials": trials,
            "outputs": [
                it.model_copy(update={"difference": None}) for it in self.outputs if it.digest
            ],
            "profiles": [],
            "state": State() if self.identical else self.state,
            "reasons": [
                one
                for one in self.reasons
                if one.code in _OWN_DOUBTS or not one.code.effect & ~Effect.NOTICE
            ],
        }
        return self.model_copy(update=update)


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


class Varied(Stored):
    """The matrix value that stood for base, where the sides are settings of one build."""

    name: str
    first: str


class EarlierRegression(Stored):
    """A metric that regressed on one model at an earlier push of this pull request."""

    benchmark: str
    params: dict[str, str] = Field(default_factory=dict)
    rank: int | None = None
    metric: str
    model: str = ""
    better: Better | None = None
    change: float | None = None
    """Head over base, minus one; null if it had no size, as a changed output has none."""
    commit: str | None = None

    @property
    def key(self) -> tuple[CaseKey, str, str]:
        case = self.benchmark, tuple(sorted(self.params.items())), self.rank
        return case, self.model, self.metric

    @property
    def size(self) -> float | None:
        """As a log ratio above zero, whichever way is better."""
        return abs(math.log1p(self.change)) if self.change and self.change > -1 else None

    def is_of(self, result: Result) -> bool:
        """Whether that is its case and model, at any rank."""
        ours = self.benchmark, self.params, self.model
        return ours == (result.benchmark, result.params, result.device.model)


class Results(Stored):
    """One part of one suite, measured at one commit."""

    format: int = FORMAT
    suite: str | None = None
    part: str | None = None
    parts: int = Field(default=1, ge=1, le=_MOST)
    """Among how many parts α was split when this one was measured."""
    repository: str | None = None
    """The repository's web address, for links to its commits."""
    commit: str | None = None
    created: datetime | None = None
    seed: int | None = None
    """Of the coin."""
    budget: float | None = None
    """Seconds for each device."""
    confirm: float | None = None
    """More seconds, for what looked slower."""
    launches: int | None = Field(default=None, ge=1, le=_MOST)
    """The number of pairs that was asked for, in place of the stopping rule."""
    results: list[Result]
    baseline: Baseline | None = None
    varied: Varied | None = None
    no_baseline: Reason | None = None
    """Why there is no baseline, where one was looked for."""
    history: History | None = None
    """Of the target branch. A push adds its own entry last, after it is judged."""
    earlier_regressions: list[EarlierRegression] = Field(default_factory=list)
    """They are measured first, and the run is no pass until each one's size is ruled out."""
    reasons: list[Reason] = Field(default_factory=list)
    """What a reader should know about the run as a whole."""

    @classmethod
    def migrate(cls, document: dict[str, Any]) -> None:
        if document["format"] == 1:
            format_1.migrate(document)
        format_2.migrate(document)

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
        return any(result.state.ending == "cancelled" for result in self.results)

    @property
    def no_device(self) -> bool:
        """Whether there were cases, but no device that could run any. Such a run always fails."""
        return bool(self.results) and all(r.unavailable and not r.metrics for r in self.results)
