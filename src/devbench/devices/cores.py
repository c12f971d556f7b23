"""Which cores `cpus` means on a device, and whether a program has more busy threads than those."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import groupby

from devbench.system.choices import Cpus

Speeds = Mapping[int, tuple[int, ...]]
"""By core: figures that rank it, the most telling first. Like cores have equal ones."""

_LITTLE = 0.7
"""A share of the fastest core's speed. Cores that were built to save power stay below it."""
_FIRST_PAUSE, _PAUSE_GROWTH = 0.1, 1.3
_LOOKS_IN_A_ROW = 3
"""Threads that start, or hand work over, are ready to run together for a moment."""


def chosen(cpus: Cpus | None, speeds: Speeds) -> tuple[int, ...]:
    """Return the cores to pin to; none if it is left to the scheduler."""
    if isinstance(cpus, str):
        return tuple(sorted(big(speeds) if cpus == "big" else cluster(speeds)))
    return cpus or ()


def cluster(speeds: Speeds) -> list[int]:
    """Return the largest set of like cores that are not the slowest; of two such, the faster."""
    kinds: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for core, speed in speeds.items():
        kinds[speed].append(core)
    fastest_first = [kinds[speed] for speed in sorted(kinds, reverse=True)]
    return max(fastest_first[:-1] or fastest_first or [[]], key=len)


def big(speeds: Speeds) -> list[int]:
    """Return all cores but the slowest kind; none where they cannot be told apart.

    Where most cores are of that kind and they are not little, as on a chip of six performance
    cores and two prime ones, all are big.
    """
    for figures in zip(*speeds.values(), strict=True):
        slowest = min(figures)
        if faster := [core for core, one in zip(speeds, figures, strict=True) if one > slowest]:
            has_little = 2 * len(faster) >= len(speeds) or slowest < _LITTLE * max(figures)
            return faster if has_little else list(speeds)
    return []


def describe(cpus: Cpus | None, cores: Collection[int], device: str) -> list[str]:
    """Say which cores a word stood for."""
    if not isinstance(cpus, str):
        return []
    if not cores:
        return [f"The {device} does not tell big cores from little: none were pinned."]
    return [f"`cpus: {cpus}` is {name_cores(cores)} on this {device}."]


def ranges(cores: Iterable[int]) -> str:
    """Write core numbers as Linux does: `0-3,8`."""
    runs = groupby(enumerate(sorted(set(cores))), lambda pair: pair[1] - pair[0])
    spans = ([core for _, core in run] for _, run in runs)
    return ",".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def name_cores(cores: Collection[int]) -> str:
    return f"{'core' if len(set(cores)) == 1 else 'cores'} {ranges(cores)}"


class BusyThreads:
    """Counts the threads of a payload that are ready to run, during its first launch.

    Each look costs the device a little, so they grow ever rarer: there are 20 in a minute.
    """

    def __init__(self) -> None:
        self._counts: list[int] = []
        self._due: float | None = None
        self._is_over = False

    def look(self, count: Callable[[], int]) -> None:
        """Call this often while a launch runs."""
        if self._is_over or time.monotonic() < (self._due or 0):
            return
        if self._due is not None:
            self._counts.append(count())
        self._due = time.monotonic() + _FIRST_PAUSE * _PAUSE_GROWTH ** len(self._counts)

    def finish(self, cores: int) -> list[str]:
        """End the launch, which had so many cores, and return a note if they were too few."""
        counts, self._counts, self._is_over = self._counts, [], True
        starts = range(len(counts) - _LOOKS_IN_A_ROW + 1)
        busy = max((min(counts[at : at + _LOOKS_IN_A_ROW]) for at in starts), default=0)
        if not 0 < cores < busy:
            return []
        return [
            f"It kept {busy} threads busy on {cores} core{'s' * (cores > 1)}, which is slow and "
            "noisy. Give it `{cores}` as its number of threads."
        ]
