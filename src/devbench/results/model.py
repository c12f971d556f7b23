"""`results.json`: raw samples in run order, and all else that a verdict rests on."""

import math
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AllowInfNan, Field, model_validator

from devbench.results import format_1
from devbench.results.history import History
from devbench.results.profile import Profile
from devbench.results.reasons import Code, Effect, Reason
from devbench.results.stored import FORMAT, Stored, if_unknown
from devbench.results.units import Better

DEFAULT_THRESHOLD = 0.03
MARGIN = 5 / 3
"""The non-inferiority margin, in thresholds or in floors."""
ALPHA = 0.01
"""The share of runs on which the device's noise may give a false `regressed`."""
Side = Literal["base", "head"]
DeviceKind = Literal["host", "android", "ios"]
Ending = Literal["decided", "budget", "launches", "identical", "failed", "unavailable", "cancelled"]
Turn = Literal["first", "second", "single", "alone"]
Rule = Literal["equal-shares", "chase"]
OutputState = Literal["same", "changed", "differs", "wavers", "alone", "missing"]
CaseKey = tuple[str, tuple[tuple[str, str], ...], int | None]


def _finite(launches: list[list[float]]) -> list[list[float]]:
    return [[sample for sample in launch if math.isfinite(sample)] for launch in launches]


Samples = Annotated[list[list[Annotated[float, AllowInfNan()]]], AfterValidator(_finite)]


class DeviceInfo(Stored):
    id: str
    """The hardware's own serial where it has one: the same after a reboot or on another cable."""
    model: str = ""
    kind: DeviceKind | str | None = None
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
    threshold_is_set: bool = False
    """Whether the user chose it, and did not leave it at the default."""
    margin: float | None = Field(default=None, gt=0)
    """The slowdown that a pass rules out, as a fraction; null to learn it from main's noise."""
    gate: bool | None = None
    """What the config says. Where it is silent, headline metrics gate."""
    exact: bool = False
    at_least: float = Field(default=0.0, ge=0)
    """The smallest absolute change that counts, in the metric's unit."""
    fixed: bool = False
    """It must not move at all, as a checksum: it is exact, gates, and has no direction."""

    @property
    def old_margin(self) -> float:
        """A metric is `unchanged` when it is shown to be no worse than this."""
        return self.threshold * MARGIN


class Bets(Stored):
    """Where a metric's bets on one direction stand; see `stats.bank`."""

    wealth: float = Field(default=0.0, ge=0)
    debt: float = Field(default=0.0, ge=0)
    peak: float = Field(default=0.0, ge=0)
    """The most that it has had. 1 is a proof."""
    chance: float = Field(default=0.0, ge=0, le=1)
    """That it changed so, by the model that steered the run."""


class Metric(Stored):
    name: str
    unit: str = ""
    better: Annotated[Better | None, if_unknown(None)] = None
    launches: Samples
    """The samples of each whole launch, in run order; none for one that did not report it."""
    filtered: dict[int, list[float]] = Field(default_factory=dict)
    """The samples of launches that a filter narrowed, by their place in `Result.launches`."""
    entry: str | None = None
    """What the program's filter calls it, if it can be launched apart from the rest."""
    operator_of: str | None = None
    """For the time of one operator, the metric that it is a part of."""
    statistic: str | None = None
    """Such as `p99`, if its one sample a launch is that of another metric's samples."""
    aliases: list[str] = Field(default_factory=list)
    """Other names whose settings it takes: that of the metric of which it is a statistic."""
    bets_on_worse: Bets | None = None
    """Head's metric holds the bets that it got worse, and those that it got better."""
    bets_on_better: Bets | None = None
    warmups: Samples = Field(default_factory=list)
    headline: bool = True
    """False for what a tool prints beside its main result, such as percentiles and counters."""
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

    ending: Annotated[Ending | None, if_unknown(None)] = None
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
    """One start of one side's program, and what it gave that is not a sample.

    The samples of a side's nth whole launch are item n of each of that side's `Metric.launches`.
    """

    side: Side
    turn: Annotated[Turn, if_unknown("alone")] = "alone"
    """Its place in a pair, which a coin decided; `single` where a coin chose its side; `alone`
    where there was no base to launch."""
    filtered: bool = False
    """Whether only some entries were launched."""
    started: float | None = None
    """Seconds since its attempt began measuring on the device."""
    seconds: float | None = Field(default=None, ge=0)
    """The device's time that it took."""
    condition: Condition | None = None
    """The device's state before it. The second of a pair has none of its own."""
    soak: list[Moment] = Field(default_factory=list)
    """How its own side heated the device first; then itself."""
    work: dict[str, str | int | float] = Field(default_factory=dict)
    """How much it did and by what means, such as tokens and threads, in the tool's own words."""
    clocks: dict[str, float] = Field(default_factory=dict)
    """The mean frequency of each cluster of cores while it ran, in Hz."""
    capped: bool | None = None
    """Whether a limit held a cluster below what it could reach earlier. Null is unknown."""
    rails: dict[str, float] = Field(default_factory=dict)
    """Its metric `energy`, by power rail, in joules."""


class OutputCheck(Stored):
    """How one output of head held up against base's first value of it, in whole launches."""

    name: str
    state: Annotated[OutputState, if_unknown("differs")]
    """`changed` is proved, and `differs` is not. It `wavers` if base disagrees with itself, and is
    `alone` if base gave none."""
    value: str = ""
    """The start of head's first value."""
    digest: str | None = None
    """A hash of all of it."""
    tolerant: bool = False
    """Whether it has a tolerance, so that another hash need not mean another output."""
    difference: Reason | None = None
    """The first that was seen."""
    launches: int = Field(default=0, ge=0)
    """Head's that were compared."""
    differing: int = Field(default=0, ge=0)
    base_launches: int = Field(default=0, ge=0)
    """Those after base's first."""


_OWN_DOUBTS = (Code.TOO_FEW_SAMPLES, Code.NEVER_COUNTED)
"""They hold against any base."""
_OWN_OUTPUT = {"state": "alone", "difference": None, "launches": 0, "differing": 0}


class Measured(Stored):
    """What one side of a case gave."""

    metrics: list[Metric] = Field(default_factory=list)
    errors: dict[str, str] = Field(default_factory=dict)
    """Entries that the program itself reported as failed, by name, with its message."""
    state: State = Field(default_factory=State)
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
    base: Measured | None = None
    """What base gave, launched with head's args and env."""
    base_as_it_was: Measured | None = None
    """What base gave with its own args and env, where head changed them."""
    launches: list[Launch] = Field(default_factory=list)
    """Both sides', in run order; neither warm-ups nor those that failed."""
    outputs: list[OutputCheck] = Field(default_factory=list)
    alpha: float | None = Field(default=None, gt=0, le=ALPHA)
    """This result's share of α. Under the rule `chase`, a device's results pool theirs."""
    question: str | None = None
    """A hash of all that must be the same for a later attempt to go on from these launches."""
    attempts: int = Field(default=1, ge=1)
    """How many runs its launches come from."""
    seconds: float | None = Field(default=None, ge=0)
    """Device time spent on those pairs or launches, cooling and installs included."""
    flaky: list[Failure] = Field(default_factory=list)
    """Failed launches whose retry passed."""
    profiles: list[Profile] = Field(default_factory=list)
    """Where the time went. No verdict rests on them."""
    reasons: list[Reason] = Field(default_factory=list)
    """What a reader should know about how this was measured."""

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
    def order(self) -> list[Side]:
        """For each pair, the side that the coin sent first."""
        return [launch.side for launch in self.launches if launch.turn == "first"]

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
        launches, condition = [], None
        for launch in self.launches:
            condition = launch.condition or (condition if launch.turn == "second" else None)
            if launch.side == "head" and not launch.filtered:
                launches.append(launch.model_copy(update={"turn": "alone", "condition": condition}))
        unpaired: dict[str, object] = {
            "filtered": {},
            "bets_on_worse": None,
            "bets_on_better": None,
        }
        own = {
            "launches": launches,
            "metrics": [metric.model_copy(update=unpaired) for metric in self.metrics],
            "base_as_it_was": None,
            "outputs": [one.model_copy(update=_OWN_OUTPUT) for one in self.outputs if one.digest],
            "profiles": [],
            "state": State() if self.identical else self.state,
            "reasons": [
                one
                for one in self.reasons
                if one.code in _OWN_DOUBTS or not one.code.effect & ~Effect.NOTICE
            ],
        }
        return self.model_copy(update={"base": None, **own})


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


class Results(Stored):
    """One part of one suite, measured at one commit."""

    format: int = FORMAT
    suite: str | None = None
    part: str | None = None
    parts: int = Field(default=1, ge=1)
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
    rule: Annotated[Rule, if_unknown("chase")] = "equal-shares"
    """How its pairs were chosen, and so how they are judged; see docs/statistics.md."""
    results: list[Result]
    baseline: Baseline | None = None
    varied: Varied | None = None
    no_baseline: Reason | None = None
    """Why there is no baseline, where one was looked for."""
    history: History | None = None
    """Of the target branch. A push adds its own entry last, after it is judged."""
    reasons: list[Reason] = Field(default_factory=list)
    """What a reader should know about the run as a whole."""

    @classmethod
    def migrate(cls, document: dict[str, Any]) -> None:
        format_1.migrate(document)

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
