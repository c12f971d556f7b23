"""What a reader makes of a program's output."""

from dataclasses import dataclass, field

from devbench.errors import DevbenchError
from devbench.results.units import Better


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


@dataclass(frozen=True)
class Reading:
    reader: str
    """The readers that knew the output, joined by `+`. Pass it back to ask for the same again."""
    series: list[Series]
    """Never empty, and unique by name and rank."""
    errors: dict[str, str] = field(default_factory=dict)
    """Entries that the tool reported as failed, each under its headline metric's name."""
    definition: str | None = None
    """What the output itself says makes its numbers comparable, if anything."""
    notes: list[str] = field(default_factory=list)
    """What was left out and why, in plain sentences: a cut-off record, a skipped entry."""


@dataclass(frozen=True)
class Pattern:
    """A user's own metric: each match of `regex` gives a sample, from its first group."""

    name: str
    regex: str
    unit: str = ""
    better: Better | None = None
