"""What the readers take and return, and the limits on what they read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from devbench.results.model import DeviceInfo
from devbench.results.units import Better
from devbench.system.errors import DevbenchError

# Each limit is far above real use, and docs/formats.md states it.
MAX_BYTES = 128 * 2**20
MAX_DEPTH = 100
MAX_METRICS = 100_000

_Value = TypeVar("_Value")


class UnusableOutputError(DevbenchError):
    """Output whose format is known, but which gives no numbers that can be trusted."""


@dataclass(frozen=True)
class Series:
    """The finite samples of one metric in one output."""

    name: str
    unit: str
    better: Better | None
    processes: list[list[float]]
    """The samples of each separate process that the tool started; for most tools, of one."""
    headline: bool = True
    rank: int | None = None
    entry: str | None = None
    """The tool's name for the benchmark that gives this metric, as a filter takes it.

    None if launching it alone is not possible, or would change the metric's name.
    """
    operator_of: str | None = None
    """For the time of one operator or kind of operator, the metric that it is a part of."""
    follows: tuple[str, ...] = ()
    """The metrics whose slowdown it shows again."""
    floor: float = 0.0
    """The smallest change that the tool can tell."""
    identity: str | None = None
    """A hash of all that tells it from namesakes, where its name holds only as much as it must."""
    aliases: tuple[str, ...] = ()
    """What its reader called it, if it was renamed."""

    def renamed(self, names: Mapping[str, str]) -> Self:
        """A copy in which its own name, and those that it refers to, are changed as in `names`."""
        return replace(
            self,
            name=names.get(self.name, self.name),
            operator_of=self.operator_of and names.get(self.operator_of, self.operator_of),
            follows=tuple(names.get(name, name) for name in self.follows),
        )


@dataclass
class Reading:
    """The metrics, errors and notes in one launch's outputs, or in one saved file."""

    reader: str
    """The readers that knew the output, joined by `+`. Pass it back to ask for the same again."""
    series: list[Series] = field(default_factory=list)
    """Unique by name and rank. `read_output` returns at least one."""
    errors: dict[str, str] = field(default_factory=dict)
    """Entries that the tool reported as failed, each under its headline metric's name."""
    definition: str | None = None
    """What the output itself says makes its numbers comparable, if anything."""
    notes: list[str] = field(default_factory=list)
    """What was left out and why, in plain sentences: a cut-off record, a skipped entry."""
    error_entries: dict[str, str] = field(default_factory=dict)
    """The `Series.entry` of each name in `errors` that has one."""
    error_identities: dict[str, str | None] = field(default_factory=dict)
    """Likewise, its `Series.identity`."""
    devices: list[DeviceInfo] = field(default_factory=list)
    """Where the output says that it was measured: a model, or with no `kind` just a processor."""
    work: dict[str, str | float] = field(default_factory=dict)
    """What was done, such as tokens or threads: only what equal builds agree on at every launch.
    A float is an amount on which they agree only roughly."""
    fallback: str | None = None
    """The accelerator that was asked for and not used."""
    iterations: dict[str, float] = field(default_factory=dict)
    """By headline metric, how often a tool that runs for a fixed time did the work, in all; or
    0 if it does not say."""
    repetitions: dict[str, int] = field(default_factory=dict)
    """In how many loops it did so."""

    def renamed(self, names: Mapping[str, str]) -> Self:
        """A copy with other names for some metrics, which settings still find by their own."""
        if not names:
            return self

        def rekeyed(by_name: dict[str, _Value]) -> dict[str, _Value]:
            return {names.get(name, name): value for name, value in by_name.items()}

        return replace(
            self,
            series=[
                replace(one.renamed(names), aliases=(one.name,) * (one.name in names))
                for one in self.series
            ],
            errors=rekeyed(self.errors),
            error_entries=rekeyed(self.error_entries),
            error_identities=rekeyed(self.error_identities),
            iterations=rekeyed(self.iterations),
            repetitions=rekeyed(self.repetitions),
        )


@dataclass(frozen=True)
class Pattern:
    """A user's own metric: each match of `regex` gives a sample, from its first group.

    A group `value` stands in for the first. With a group `name`, each name is a metric.
    """

    name: str
    regex: str
    unit: str = ""
    better: Better | None = None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnusableOutputError(
            f"The output is larger than the limit of {MAX_BYTES // 2**20} MiB. "
            "Make the program print less, or split the benchmark."
        )


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UnusableOutputError(
            f"The output holds JSON that is nested deeper than the limit of {MAX_DEPTH} levels. "
            "Keep that JSON out of the benchmark's output."
        )


def check_metrics(count: int) -> None:
    if count > MAX_METRICS:
        raise UnusableOutputError(
            f"The output holds more than the limit of {MAX_METRICS:,} metrics. "
            "Keep counters and times out of their names, or split the benchmark."
        )
