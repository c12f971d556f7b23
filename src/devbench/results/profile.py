"""What is stored of a pair of profiles: small enough for `results.json`, and enough to report."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, model_validator

from devbench.results.reasons import Reason
from devbench.results.stored import Stored

MOST_BOXES = 1000
"""A flame graph with more is refused: a fork's file must not swell the page."""
_SLIGHT = 0.05
_MOST_NAMED = 10

_Seconds = Annotated[float, Field(ge=0, le=1e12)]


class Growth(Stored):
    """A function or operator that took longer in head, with each side's own time in seconds."""

    name: str
    base: _Seconds
    head: _Seconds

    @property
    def rise(self) -> float:
        return self.head - self.base


def largest(grown: Iterable[Growth], beside: float = 0.0) -> list[Growth]:
    """Sort the largest first, and drop any that is slight beside that one, or beside `beside`."""
    ranked = sorted(grown, key=lambda growth: -growth.rise)
    floor = _SLIGHT * max(beside, ranked[0].rise if ranked else 0)
    return [growth for growth in ranked if growth.rise > floor][:_MOST_NAMED]


class FlameGraph(Stored):
    """Both sides' call trees as one. Box i is item i of each list, and follows its caller."""

    names: list[str] = Field(max_length=MOST_BOXES)
    callers: list[int]
    """The box that each stands on; -1 for the first, which is the whole program."""
    base: list[_Seconds]
    """CPU time, that of callees included."""
    head: list[_Seconds]

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        if not 0 < len(self.names) == len(self.callers) == len(self.base) == len(self.head):
            raise ValueError("a flame graph's lists are empty, or of different lengths")
        if self.callers[0] != -1 or any(
            not 0 <= caller < box for box, caller in enumerate(self.callers) if box
        ):
            raise ValueError("a box of a flame graph comes before its caller")
        return self


class Profile(Stored):
    """Where head's time went, from untimed launches of each side under a profiler."""

    metrics: list[str]
    """The metrics that it explains."""
    per_iteration: bool = False
    """Whether its times are for one iteration of the benchmark, or else for one launch."""
    grew: list[Growth] = Field(default_factory=list)
    """Largest growth first."""
    reasons: list[Reason] = Field(default_factory=list)
    """Why nothing is named, or what would name more."""
    flame_graph: FlameGraph | None = None
    """Null where no samples were taken."""
    files: list[str] = Field(default_factory=list)
    """The whole profiles and what `keep` matched, by their paths in the bundle."""
