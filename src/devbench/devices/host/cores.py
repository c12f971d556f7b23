"""The host's cores, and the threads that are ready to run on them. Only Linux tells either."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from devbench.devices import cores
from devbench.system.choices import Cpus

_CPU = Path("/sys/devices/system/cpu")
_ALIKE = 0.9
"""Desktop chips let their best cores run a few per cent faster than others of the same kind."""


def pinned(cpus: Cpus | None) -> tuple[int, ...]:
    """Return the cores to pin to; none if this process may not use them all, or cannot pin."""
    if sys.platform != "linux" or not cpus:
        return ()
    allowed = os.sched_getaffinity(0)
    wanted = cores.chosen(cpus, speeds(sorted(allowed)))
    return wanted if set(wanted) <= allowed else ()


def count(cpus: Cpus | None) -> int:
    """Return how many cores a launch may run on."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return len(pinned(cpus) or os.sched_getaffinity(0))


def notes(cpus: Cpus | None) -> list[str]:
    if cpus and sys.platform != "linux":
        return ["`cpus` was ignored: only a Linux host can pin."]
    if isinstance(cpus, tuple) and not pinned(cpus):
        return [f"`cpus` was ignored: this machine does not offer {cores.name_cores(cpus)}."]
    return cores.describe(cpus, pinned(cpus), "machine")


def speeds(numbers: list[int], folder: Path = _CPU) -> cores.Speeds:
    """Give each core the speed of the fastest that is like it. A virtual machine's are all 0."""
    figures = [
        _kinds(numbers, folder, name) for name in ("cpu_capacity", "cpufreq/cpuinfo_max_freq")
    ]
    return {number: tuple(figure[number] for figure in figures) for number in numbers}


def _kinds(numbers: list[int], folder: Path, name: str) -> dict[int, int]:
    try:
        read = {number: int((folder / f"cpu{number}" / name).read_text()) for number in numbers}
    except (OSError, ValueError):
        return dict.fromkeys(numbers, 0)
    kinds, fastest = {}, max(read.values())
    for number in sorted(read, key=read.__getitem__, reverse=True):
        fastest = kinds[number] = fastest if read[number] >= _ALIKE * fastest else read[number]
    return kinds


def running_below(pid: int) -> int:
    """Count the threads of a process's descendants that run, or wait for a core."""
    return sum(
        _running(child) + running_below(int(child)) for child in _of_threads(pid, "children")
    )


def _running(pid: bytes) -> int:
    return _of_threads(int(pid), "stat").count(b"R")


def _of_threads(pid: int, name: str) -> list[bytes]:
    """The words of that file of each thread, less its name, which may hold anything."""
    words = []
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                words += (thread / name).read_bytes().rpartition(b")")[2].split()
    return words
