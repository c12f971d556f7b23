"""Counting instructions: by the processor's counters through `perf`, or else by Callgrind."""

import re
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from devbench.devices.commands import Commands
from devbench.devices.host.processes import Order
from devbench.devices.protocol import DeviceError

NO_COUNTER = (
    "Instructions were not counted: this machine has neither a `perf` that can read the "
    "processor's counters nor Valgrind. Install one of them."
)
NO_COUNT = "Instructions were not counted: the counting tool gave no figure for this program."
SIMULATED = (
    "Instructions were counted by Callgrind, as `perf` cannot count them here. It slows a program "
    "many times over, so wall time and peak memory are left out, and the program's own timings "
    "are those of the simulation."
)
# Scaling is for counters that take turns. On a hybrid processor it would count the work twice.
_PERF_STAT = ("stat", "--no-scale", "--field-separator", ";", "--event", "instructions:u")


@dataclass(frozen=True)
class Perf:
    """`perf stat`, attached from outside, so time, memory and status stay the program's own."""

    path: str

    def wrap(self, order: Order, folder: Path) -> Order:
        watcher = [self.path, *_PERF_STAT, "--output", str(folder / "counts")]
        return replace(order, hold=True, watcher=watcher)

    def count(self, folder: Path) -> int:
        return sum(_perf_count(path.read_bytes()) for path in folder.glob("counts"))


@dataclass(frozen=True)
class Callgrind:
    path: str

    def wrap(self, order: Order, folder: Path) -> Order:
        place = str(folder).replace("%", "%%")
        options = [
            "--tool=callgrind",
            "--vgdb=no",
            "--trace-children=yes",
            "--dump-before=fork",  # Or a child would count its parent's work again.
            f"--callgrind-out-file={place}/counts.%p",
            f"--log-file={place}/log.%p",
        ]
        return replace(order, argv=[self.path, *options, *order.argv], hold=False)

    def count(self, folder: Path) -> int:
        return sum(
            int(total)
            for path in folder.glob("counts.*")
            for total in re.findall(rb"^totals: (\d+)", path.read_bytes(), re.MULTILINE)
        )


def find_counter() -> Perf | Callgrind | None:
    perf = shutil.which("perf")
    if perf and sys.platform == "linux" and _can_count(perf):
        return Perf(perf)
    valgrind = shutil.which("valgrind")
    return Callgrind(valgrind) if valgrind else None


def _can_count(perf: str) -> bool:
    """In a virtual machine `perf` often succeeds, and counts "<not supported>"."""
    try:
        probe = Commands("host").run([perf, *_PERF_STAT, "--", "true"], 20)
    except DeviceError:
        return False
    return _perf_count(probe.stderr.encode()) > 0


def _perf_count(text: bytes) -> int:
    """A hybrid processor has one line for each kind of core."""
    return sum(int(count) for count in re.findall(rb"^(\d+);", text, re.MULTILINE))
