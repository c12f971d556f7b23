"""One side's samples, folded into named stacks and scaled by the work that it did."""

import json
import posixpath
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import dropwhile, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from devbench.profiles.loop import Loop, looping
from devbench.profiles.names import short_name
from devbench.profiles.recording import UNKNOWN, Frame, Sample, SampledStacks
from devbench.profiles.symbols import Symbols

Stack = bytes
"""The numbers of its functions, the outermost first, packed as unsigned ints."""

_START_UP = re.compile(
    r"_start(_main)?|__libc_(start|init)\w*|_*clone3?|_*(start_thread|pthread_start)"
)


@dataclass
class Stacks:
    """The samples of one side's profiled launches."""

    symbols: Symbols
    functions: dict[str, int] = field(default_factory=dict)
    """The number of each, by name, in the order of those numbers."""
    samples: Counter[Stack] = field(default_factory=Counter)
    seconds: float = 0.0
    """The CPU time that they stand for together."""
    work: float = 0.0
    """The iterations, or else launches, over which they were taken."""
    launches: list[Counter[Stack]] = field(default_factory=list)
    """The same samples, launch by launch."""
    costs: list[float] = field(default_factory=list)
    """Each launch's CPU time for one unit of work."""
    nameless: Counter[str] = field(default_factory=Counter)
    """The samples that fell on code without a name, by its file on the device."""

    def add(self, recording: SampledStacks, loop: Loop | None = None) -> None:
        """Add a launch; or of a loop, only the loop itself."""
        fold = partial(_folded, function_of=cache(self._function))
        samples, work = recording.samples, 1.0
        if loop:
            known = cache(fold)
            samples, work = looping(samples, loop, lambda sample: known(sample.stack)[0])
        launch: Counter[Stack] = Counter()
        for frames, count in _counted(samples):
            stack, nameless_file = fold(frames)
            launch[stack] += count
            if nameless_file is not None:
                self.nameless[nameless_file] += count
        self.launches.append(launch)
        self.samples.update(launch)
        with_lost = 1 + recording.lost / max(1, len(recording.samples))
        seconds = with_lost * sum(sample.seconds for sample in samples)
        self.seconds += seconds
        self.work += work
        self.costs += [seconds / work] if work else []

    @property
    def cost(self) -> float:
        """The CPU time of one unit of work."""
        return self.seconds / self.work if self.work else 0.0

    @property
    def weight(self) -> float:
        """The seconds that one sample adds to one unit of work."""
        return self.seconds / self.samples.total() / self.work if self.samples else 0.0

    def speedscope(self, title: str) -> str:
        """Return them in speedscope's own format, in seconds for one unit of work."""
        weight = self.weight
        profile = {
            "type": "sampled",
            "name": title,
            "unit": "seconds",
            "startValue": 0,
            "endValue": weight * self.samples.total(),
            "samples": list(self.samples),
            "weights": [weight * count for count in self.samples.values()],
        }
        document = {
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "exporter": "devbench",
            "name": title,
            "shared": {"frames": [{"name": name} for name in self.functions]},
            "profiles": [profile],
        }
        return json.dumps(document, separators=(",", ":"), default=_unpacked)

    def _function(self, frame: Frame) -> "_Function":
        function = self.symbols.named(frame).function
        file = posixpath.basename(frame.file).strip("[]")
        name = short_name(function) if function else f"[{file}]"
        number = self.functions.setdefault(name, len(self.functions))
        return _Function(number, bool(_START_UP.fullmatch(name)), is_nameless(name))


class _Function(NamedTuple):
    number: int
    starts_up: bool
    is_nameless: bool


def is_nameless(name: str) -> bool:
    """Whether it stands for all of a file's code that has no symbols, as `[libz.so]` does."""
    return name.startswith("[") and name.endswith("]")


def _counted(samples: Sequence[Sample]) -> Iterator[tuple[tuple[Frame, ...], int]]:
    """By identity: like samples share one tuple, and its hash would read every frame each time."""
    identities = np.fromiter(map(id, map(attrgetter("stack"), samples)), np.uintp)
    _, firsts, counts = np.unique(identities, return_index=True, return_counts=True)
    order = np.argsort(firsts)
    for first, count in zip(firsts[order].tolist(), counts[order].tolist(), strict=True):
        yield samples[first].stack, count


def _folded(
    frames: tuple[Frame, ...], function_of: Callable[[Frame], _Function]
) -> tuple[Stack, str | None]:
    """Also the file of the running function, if that has no name."""
    callers = (function_of(frame) for frame in reversed(frames[1:]) if frame != UNKNOWN)
    running = function_of(frames[0])
    # An unwinder reaches the C library's outermost frames only at times, which splits the tree.
    functions = (*dropwhile(attrgetter("starts_up"), callers), running)
    # Direct recursion, and a run of calls within a stripped file, become one call.
    numbers = array("I", [function.number for function, _ in groupby(functions)])
    return numbers.tobytes(), frames[0].file if running.is_nameless else None


def _unpacked(stack: Stack) -> list[int]:
    return array("I", stack).tolist()
