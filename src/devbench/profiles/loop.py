"""Finding, among a launch's samples, those of the loop that a tool timed.

Loading, warming up and tidying take as long however many iterations there are, and would seem to
grow if they were divided by fewer. A tool says how long its loop took, but not when. The last
repetition is near the launch's end, though, and its stacks show what the loop looks like.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count, islice

from devbench.profiles.recording import Sample

_SLICES = 10
"""The launch is cut into slices, counted back from its end. A repetition is so many long."""
_SURELY_LOOP = range(6, 9)
"""These lie in the last repetition, unless what follows it takes over 0.6 times as long."""


@dataclass(frozen=True)
class Loop:
    """The work of a tool that repeats it for a fixed time, and so does less of it when slower."""

    iterations: float
    seconds: float | None = None
    """How long they took together, where that is known."""
    repetitions: int = 1
    """In how many stretches they ran. A benchmark sets itself up again before each."""


def looping(
    samples: Sequence[Sample], loop: Loop, stack_of: Callable[[Sample], Hashable]
) -> tuple[Sequence[Sample], float]:
    """Return samples that lie within the loop, and how many iterations they cover."""
    if not (loop.seconds and samples):
        return samples, loop.iterations
    wanted = _SLICES * loop.repetitions
    slices: dict[int, list[Sample]] = defaultdict(list)
    for sample in samples:
        slices[int((samples[-1].time - sample.time) / loop.seconds * wanted)].append(sample)
    # No less than a whole iteration shows all of its stacks.
    first = min(_SURELY_LOOP.start, _SURELY_LOOP.stop - math.ceil(wanted / loop.iterations))
    known = Counter(stack_of(one) for n in range(first, _SURELY_LOOP.stop) for one in slices[n])
    # The share of the loop's other samples whose stacks should be known, by Good and Turing.
    expected = sum(n for n in known.values() if n > 1) / max(1, known.total())

    def is_alike(number: int) -> bool:
        found = sum(stack_of(sample) in known for sample in slices[number])
        return number >= 0 and found + 1 >= expected * len(slices[number]) / 2

    alike = filter(is_alike, count())
    # A slice at an edge of the loop may lie partly outside it.
    inner = [n for n in islice(alike, wanted) if is_alike(n - 1) and is_alike(n + 1)]
    return [one for n in inner for one in slices[n]], loop.iterations * len(inner) / wanted
