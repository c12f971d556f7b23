"""What the readers take and return, and the limits on what they read."""

from dataclasses import dataclass, field

from devbench.results.units import Better
from devbench.system.errors import DevbenchError

# Each limit is far above real use, and docs/formats.md states it.
MAX_BYTES = 128 * 2**20
MAX_DEPTH = 100
MAX_METRICS = 100_000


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
    work: dict[str, str | float] = field(default_factory=dict)
    """What was done, such as tokens or threads: only what equal builds agree on at every launch."""
    fallback: str | None = None
    """The accelerator that was asked for and not used."""
    iterations: dict[str, float] = field(default_factory=dict)
    """By headline metric, how often a tool that runs for a fixed time did the work, in all; or
    0 if it does not say."""
    repetitions: dict[str, int] = field(default_factory=dict)
    """In how many loops it did so."""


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
