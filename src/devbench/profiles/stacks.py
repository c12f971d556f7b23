"""One side's samples, folded into named stacks and scaled by the work that it did."""

import json
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import dropwhile

from devbench.profiles.loop import Loop, looping
from devbench.profiles.names import short_name
from devbench.profiles.recording import UNKNOWN, Frame, SampledStacks
from devbench.profiles.symbols import Symbols

Stack = tuple[str, ...]
"""Names of functions, the outermost first."""

_START_UP = re.compile(
    r"_start(_main)?|__libc_(start|init)\w*|_*clone3?|_*(start_thread|pthread_start)"
)


@dataclass
class Stacks:
    """The samples of one side's profiled launches."""

    symbols: Symbols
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
        name = cache(self._name)

        @cache
        def named(stack: tuple[Frame, ...]) -> Stack:
            callers = (frame for frame in reversed(stack[1:]) if frame != UNKNOWN)
            return _without_repeats(_from_main((*map(name, callers), name(stack[0]))))

        samples, work = recording.samples, 1.0
        if loop:
            samples, work = looping(samples, loop, lambda sample: named(sample.stack))
        launch: Counter[Stack] = Counter()
        for stack, count in Counter(sample.stack for sample in samples).items():
            launch[names := named(stack)] += count
            if is_nameless(names[-1]):
                self.nameless[stack[0].file] += count
        self.launches.append(launch)
        self.samples += launch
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
        names = dict.fromkeys(name for stack in self.samples for name in stack)
        places = {name: place for place, name in enumerate(names)}
        weight = self.weight
        profile = {
            "type": "sampled",
            "name": title,
            "unit": "seconds",
            "startValue": 0,
            "endValue": weight * self.samples.total(),
            "samples": [[places[name] for name in stack] for stack in self.samples],
            "weights": [weight * count for count in self.samples.values()],
        }
        document = {
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "exporter": "devbench",
            "name": title,
            "shared": {"frames": [{"name": name} for name in names]},
            "profiles": [profile],
        }
        return json.dumps(document, separators=(",", ":"))

    def _name(self, frame: Frame) -> str:
        function = self.symbols.named(frame).function
        return (
            short_name(function) if function else f"[{posixpath.basename(frame.file).strip('[]')}]"
        )


def is_nameless(name: str) -> bool:
    """Whether it stands for all of a file's code that has no symbols, as `[libz.so]` does."""
    return name.startswith("[") and name.endswith("]")


def _from_main(names: Stack) -> Stack:
    """An unwinder reaches the C library's outermost frames only at times, which splits the tree."""
    return (*dropwhile(_START_UP.fullmatch, names[:-1]), names[-1])


def _without_repeats(names: Stack) -> Stack:
    """Direct recursion, and a run of calls within a stripped file, become one call."""
    return tuple(
        name for name, caller in zip(names, (None, *names), strict=False) if name != caller
    )
