"""The keys of `devbench.yml`. Their docstrings are the schema's and the manual's text.

A key is one field. What it bears on is marked there too: see `suite.traits`.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from devbench.results.units import Better
from devbench.suite import fields as f
from devbench.suite.traits import OnlyWith, Trait, keys_with
from devbench.system.choices import CompileMode, Counter, IosTool

EXCLUDE = "matrix.exclude"


class ConfigSection(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_keys_are_unset(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        known = {field.alias for field in cls.model_fields.values()}
        return {key: item for key, item in value.items() if item is not None or key not in known}


class Resource(ConfigSection):
    path: f.Filled | None = None
    """A file or a folder. A resource that needs no other key may be just its path."""
    url: f.Url | None = None
    """In place of `path`: a file that is downloaded once, and cached on the runner."""
    sha256: f.Sha256 | None = None
    """What the file must hash to. A `url` needs one."""
    store: bool | None = None
    """Whether a stored build holds it. Default: up to 50 MB, if it is not private."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("needs either path or url")
        if self.url and not self.sha256:
            raise ValueError("a url needs the file's hash: write {url: ..., sha256: ...}")
        return self


def _resource(value: object) -> object:
    if isinstance(value, Mapping):
        return value
    return {"url" if str(value).startswith(("http://", "https://")) else "path": value}


class MetricSettings(ConfigSection):
    threshold: f.Percent | None = None
    """Overrides the benchmark's."""
    margin: Annotated[f.Percent | None, Trait.CHANGES_NO_LAUNCH] = None
    """Overrides the benchmark's."""
    gate: bool | None = None
    """Whether it counts in the title and the exit status. Default: headline metrics do."""
    better: Annotated[Better | None, f.ANY_CASE] = None
    """`lower` or `higher`, where neither the format nor the unit tells."""
    exact: bool | None = None
    """It has no noise, as a size has none: compare it without a statistical test."""
    at_least: f.Floor | None = None
    """A change smaller than this, such as `1ms`, never counts."""
    limit: Annotated[f.Limits, Trait.CHANGES_NO_LAUNCH] = {}
    """The worst value allowed, such as `30ms`; or one for each pattern of models."""
    statistic: f.Statistics | None = None
    """What stands for a launch: `median` (the default), `mean`, `min`, `max`, `p99`; or a list."""
    regex: f.MetricRegex | None = None
    """Defines a metric of your own: each match's first group, or `value`, is a sample."""
    unit: str | None = None
    """The unit of what `regex` finds."""

    @model_validator(mode="after")
    def _unit_goes_with_regex(self) -> Self:
        if self.unit is not None and self.regex is None:
            raise ValueError("unit goes with regex; other metrics have the unit that is printed")
        return self


class OutputTolerance(ConfigSection):
    """Head's number is base's if `|head - base| <= absolute + relative * |base|`."""

    relative: f.Allowance = 0.0
    absolute: f.Allowance = 0.0


def _tolerance(value: object) -> object:
    if isinstance(value, Mapping):
        return value
    return dict.fromkeys(("relative", "absolute"), f.parse_allowance(value))


class OutputSettings(ConfigSection):
    regex: f.Regex | None = None
    """It is what this finds in the output: its first group, or else the whole match."""
    file: f.Filled | None = None
    """In place of `regex`: it is this file, which the launch writes in its working directory."""
    dtype: Annotated[f.Dtype | None, f.ANY_CASE] = None
    """With `file`: it holds raw little-endian numbers, such as `float32`. `.npy` needs none."""
    tolerance: (
        Annotated[
            OutputTolerance,
            BeforeValidator(_tolerance, json_schema_input_type=OutputTolerance | float),
        ]
        | None
    ) = None
    """How far numbers may differ: `{relative: R, absolute: A}`, or one figure for both."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.regex is not None and self.file:
            raise ValueError("has both regex and file: keep one")
        if self.dtype and not self.file:
            raise ValueError("dtype goes with file: name the file, or remove dtype")
        return self


def _outputs(value: object) -> object:
    """An output that the program prints as a JSON line needs only its name."""
    if isinstance(value, Mapping):
        return {name: {} if keys is None else keys for name, keys in value.items()}
    names = list(f.listed(value))
    return {name: {} for name in names} if all(isinstance(n, str) for n in names) else value


def _profile(value: object) -> object:
    word = str(value).lower()
    return {"true": "always", "false": "never"}.get(word, word)


class Benchmark(ConfigSection):
    binary: f.Filled | None = None
    """The program. On the host it may also be a command on PATH."""
    apk: f.Texts = ()
    """In place of `binary`: an Android app, or a list of its base and split APKs."""
    app: f.Filled | None = None
    """In place of `binary`: a signed `.app` or `.ipa` for an iPhone."""
    libraries: Annotated[f.Texts, OnlyWith("binary")] = ()
    """Shared libraries, as paths or glob patterns. They are put beside the binary."""
    args: f.Args = ()
    """A list, or text that is split as a shell would. No shell runs it."""
    env: dict[f.Variable, f.Text] = {}
    """Environment variables."""
    resources: dict[
        f.Name,
        Annotated[Resource, BeforeValidator(_resource, json_schema_input_type=Resource | str)],
    ] = {}
    """Files and folders that it needs, by name."""
    matrix: Annotated[f.Matrix, Trait.CHANGES_NO_LAUNCH] = {}
    """Lists of values, by name. Each combination is measured."""
    exclude: Annotated[SkipJsonSchema[f.Exclusions], Trait.CHANGES_NO_LAUNCH] = Field(
        default=(), alias=EXCLUDE
    )
    """Combinations to leave out, such as `[{threads: 8, size: large}]`. One may name only some."""
    devices: Annotated[f.Texts, Trait.CHANGES_NO_LAUNCH] = ()
    """Overrides the suite's."""
    threshold: f.Percent | None = None
    """Overrides the suite's."""
    margin: Annotated[f.Percent | None, Trait.CHANGES_NO_LAUNCH] = None
    """Overrides the suite's."""
    timeout: f.Duration = 600.0
    """For one launch. Default: `10m`."""
    retries: int = Field(default=2, ge=0, le=100)
    """A failed launch is tried again at least this often; with 0, it is final. Default: 2."""
    warmup: int = Field(default=0, ge=0, le=1000)
    """Launches of each side before the first pair, which are stored but not tested. Default: 0."""
    version: f.Filled = "1"
    """Change it when the benchmark changes meaning, so that it is not held against base."""
    reader: Annotated[f.Filled | None, Trait.DEFINING] = None
    """Forces a format, or `wall-time`. Default: it is detected."""
    results: Annotated[f.Texts, Trait.DEFINING] = ("stdout", "stderr")
    """Where to read: `stdout` and `stderr` (the default), `logcat`, or glob patterns of files."""
    metrics: dict[f.Filled, MetricSettings] = {}
    """Settings for the metrics that match each name or glob pattern. Later entries win."""
    outputs: Annotated[
        dict[f.Filled, OutputSettings],
        BeforeValidator(
            _outputs, json_schema_input_type=dict[str, OutputSettings | None] | list[str] | str
        ),
    ] = {}
    """What it computes, by name. Each must be what base gives."""
    filter: f.Filter = None
    """Arguments that launch only `{entries}`, joined by commas; or `false`. Default: the tool's."""
    soak: Annotated[f.ExtraTime, Trait.DEFINING] = 0.0
    """Keeps it running for this long first, and then measures it hot. Default: none."""
    profile: Annotated[
        Literal["auto", "always", "never"], BeforeValidator(_profile), Trait.CHANGES_NO_LAUNCH
    ] = "auto"
    """When to launch it under a profiler: after a slowdown (`auto`), `always` or `never`."""
    symbols: Annotated[f.Texts, Trait.CHANGES_NO_LAUNCH] = ()
    """Unstripped copies of its program and libraries, as files, folders or glob patterns."""
    keep: Annotated[f.Texts, Trait.CHANGES_NO_LAUNCH] = ()
    """Glob patterns of files that a profiled launch writes, to put in the bundle."""
    counters: Annotated[
        frozenset[Counter],
        f.ANY_CASE,
        BeforeValidator(f.listed, json_schema_input_type=Counter | list[Counter]),
        OnlyWith("binary"),
    ] = frozenset()
    """Also measure any of peak `memory`, `instructions` and `energy`."""
    cpus: Annotated[f.Cpus | None, OnlyWith("binary"), Trait.DEFINING] = None
    """Pins it to a `cluster` of like cores, to all `big` ones, or to cores by number."""
    interleave: Annotated[bool, OnlyWith("binary"), Trait.CHANGES_NO_LAUNCH] = False
    """Starts both sides of a pair together, and runs them in short turns. Default: false."""
    ranks: Annotated[int | None, OnlyWith("binary"), Trait.DEFINING] = Field(
        default=None, ge=1, le=256
    )
    """Starts this many processes at once, with `RANK` and `WORLD_SIZE`."""
    test_apk: Annotated[f.Filled | None, OnlyWith("apk")] = None
    """With `apk`: the Microbenchmark or Macrobenchmark tests to run."""
    activity: Annotated[f.Filled | None, OnlyWith("apk"), Trait.DEFINING] = None
    """With `apk`: what a cold start opens. Default: the launcher activity."""
    compile: Annotated[CompileMode | None, f.ANY_CASE, OnlyWith("apk"), Trait.DEFINING] = None
    """With `apk`: `speed` (the default), `baseline-profile` or `none`. Macrobenchmark chooses."""
    may_uninstall: Annotated[bool, OnlyWith("apk", "app")] = False
    """Allows replacing a copy of the app that devbench did not install. An APK's data goes too."""
    done_file: Annotated[f.Filled, OnlyWith("app")] = "tmp/BENCH_DONE"
    """With `app`: the file in its container that ends a launch. Default: `tmp/BENCH_DONE`."""
    log_file: Annotated[f.Filled, OnlyWith("app")] = "tmp/BENCH_LOG"
    """With `app`: the file in its container that has its output. Default: `tmp/BENCH_LOG`."""

    @model_validator(mode="before")
    @classmethod
    def _exclude_is_no_dimension(cls, value: Any) -> Any:
        """With plain values, though, `exclude` is a dimension like any other."""
        if isinstance(value, Mapping) and isinstance(value.get("matrix"), Mapping):
            matrix = dict(value["matrix"])
            rules = list(f.listed(matrix.pop("exclude", "")))
            if not rules or any(isinstance(rule, Mapping) for rule in rules):
                return {**value, "matrix": matrix, EXCLUDE: rules}
        return value

    @model_validator(mode="after")
    def _has_one_program(self) -> Self:
        if sum(bool(program) for program in (self.binary, self.apk, self.app)) != 1:
            raise ValueError("needs exactly one of binary, apk and app")
        return self

    @property
    def program_key(self) -> Literal["binary", "apk", "app"]:
        return "binary" if self.binary else "apk" if self.apk else "app"

    @property
    def program(self) -> str:
        return self.binary or self.app or self.apk[0]

    @property
    def splits(self) -> tuple[str, ...]:
        """The APKs that are installed together with `program`."""
        return self.apk[1:]

    def launch_keys(self) -> dict[str, Any]:
        """Its keys as JSON, less those that change no launch."""
        left_out: dict[str, Any] = dict.fromkeys(
            keys_with(Benchmark, Trait.CHANGES_NO_LAUNCH), True
        )
        left_out["metrics"] = {"__all__": keys_with(MetricSettings, Trait.CHANGES_NO_LAUNCH)}
        keys = self.model_dump(mode="json", exclude=left_out, warnings=False)
        return keys | {"counters": sorted(self.counters)}

    def combinations(self) -> Iterator[dict[str, str]]:
        """List the matrix's sets of values, less those that it excludes."""
        for values in itertools.product(*self.matrix.values()):
            params = dict(zip(self.matrix, values, strict=True))
            if not any(rule.items() <= params.items() for rule in self.exclude):
                yield params


class Alias(ConfigSection):
    match: f.Filled
    """A serial or a model pattern. An alias that needs no other key may be just this."""
    optional: bool = False
    """If the phone cannot be used, the report says so, but no case is `unavailable`."""
    setup: f.Texts | None = None
    """Replaces the suite's, on this phone."""
    teardown: f.Texts | None = None
    """Replaces the suite's, on this phone."""


def _alias(value: object) -> object:
    return value if isinstance(value, Mapping) else {"match": value}


class Config(ConfigSection):
    benchmarks: dict[f.Filled, Benchmark] = Field(min_length=1)
    """The benchmarks, by name."""
    threshold: f.Percent | None = None
    """The smallest change that counts. Default: `3%`."""
    margin: f.Percent | None = None
    """The slowdown that ✅ rules out, such as `10%`. Default: it is learned from main's noise."""
    budget: f.Duration = 1200.0
    """Time for each device, cooling included. Default: `20m`."""
    confirm: f.ExtraTime = 0.0
    """More time for each device, spent only on what looks slower. Default: none."""
    devices: f.Texts = ()
    """`host`, `android`, `ios`, aliases, serials or model patterns. Default: every phone."""
    pool: bool = True
    """Whether like phones share their work and their verdicts. Default: true."""
    aliases: Annotated[
        dict[
            f.Filled, Annotated[Alias, BeforeValidator(_alias, json_schema_input_type=Alias | str)]
        ],
        Trait.PREPARES_DEVICE,
    ] = {}
    """Your own names for phones."""
    setup: Annotated[f.Texts, Trait.PREPARES_DEVICE] = ()
    """Shell commands to run on each Android phone, or the host, before it is measured on."""
    teardown: Annotated[f.Texts, Trait.PREPARES_DEVICE] = ()
    """Shell commands that undo `setup`. They also run after a cancel."""
    fixed_performance: Annotated[bool, Trait.PREPARES_DEVICE] = False
    """Asks Android 11 and later for steady clocks. Default: false."""
    max_temperature: f.Celsius = 42.0
    """Launches wait while clocks are capped or above these °C; `false` never does. Default: 42."""
    min_battery: Annotated[
        int,
        Field(ge=0, le=100),
        BeforeValidator(
            lambda value: str(value).removesuffix("%"), json_schema_input_type=int | str
        ),
    ] = 25
    """A pair waits for a phone to charge to this level. Default: `25%`."""
    cooldown: f.Pause | None = None
    """A pause between pairs. Default: `2s` on an iPhone, which tells no temperature; else none."""
    ios_tool: Annotated[IosTool, f.ANY_CASE] = "auto"
    """`idb` or `devicectl`. Default: `auto`, which takes devicectl from iOS 17."""

    def device_keys(self) -> dict[str, Any]:
        """The keys that say how a device is prepared, as JSON."""
        return self.model_dump(mode="json", include=keys_with(Config, Trait.PREPARES_DEVICE))

    @property
    def waits_to_cool(self) -> bool:
        """False under `max-temperature: false`: not even a throttled phone is waited for."""
        return math.isfinite(self.max_temperature)
