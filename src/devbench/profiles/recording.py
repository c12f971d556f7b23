"""What a sampling profiler saw of one process and its children, whatever the profiler."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class ProfilerError(Exception):
    """A launch cannot be profiled. It is never the program's fault, and fails no run."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause, self.remedy = cause, remedy


def off_beat(hertz: int) -> int:
    """Return a slightly lower rate, and another each time.

    At a rate that is in step with a program's loop, the samples fall on the same few places in it.
    """
    return round(hertz * random.uniform(0.9, 1))


class Frame(NamedTuple):
    """One call on a stack, of a sample or of a crash."""

    file: str
    """The program or library, by its path on the device."""
    address: int
    """In that file, as `addr2line` takes it."""
    function: str | None = None
    """None where the file on the device is stripped."""
    build_id: str | None = None


UNKNOWN = Frame("unknown", 0)
"""Code that lies in no file, or a stack that could not be read."""


class Sample(NamedTuple):
    time: float
    """When it was taken, in seconds on any steady clock."""
    seconds: float
    """The CPU time that it stands for."""
    stack: tuple[Frame, ...]
    """The running function first, then its callers."""


@dataclass(frozen=True)
class SampledStacks:
    samples: Sequence[Sample]
    """In the order in which they were taken."""
    lost: int = 0
    """How many more were taken, and dropped as the profiler could not keep up."""
