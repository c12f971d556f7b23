"""The record of recent baselines, which each new baseline carries forward."""

from datetime import datetime

from pydantic import Field

from devbench.results.stored import Stored
from devbench.results.units import Better

KEPT_BASELINES = 200


class Entry(Stored):
    """One baseline."""

    commit: str
    time: datetime | None = None
    base: str | None = None
    """The commit that it was paired with."""


class Line(Stored):
    """One metric of one case through time. A new device, OS or definition starts a new line."""

    benchmark: str
    params: dict[str, str] = Field(default_factory=dict)
    rank: int | None = None
    device: str
    """The device's id."""
    model: str = ""
    os: str | None = None
    definition: str | None = None
    metric: str
    unit: str = ""
    better: Better | None = None
    levels: list[float | None]
    """For each entry of the history, the median launch; null where it was not measured."""
    changes: list[float | None]
    """For each entry, head over base minus one, from pairs; null where none were run."""
    regressed: list[str] = Field(default_factory=list)
    """The commits whose own pairs proved a regression."""


class History(Stored):
    entries: list[Entry] = Field(default_factory=list)
    """Oldest first."""
    lines: list[Line] = Field(default_factory=list)
