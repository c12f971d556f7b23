"""The energy of a launch on the host, from the processor's own counters (RAPL), on Linux."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from devbench.devices.protocol import Exit

POWERCAP = Path("/sys/class/powercap")
SHORTEST_SECONDS = 0.5
"""The counters also take in the start of the process that watches the program."""
POLL_SECONDS = 10.0
"""A counter wraps within minutes under load, and must not do so twice between two readings."""

NO_RAPL = "This machine cannot tell energy: it has no RAPL counters, as in most virtual machines."
_DENIED = (
    "This machine cannot tell energy: only root may read its RAPL counters. Let the runner's user "
    f"read {POWERCAP}/intel-rapl:*/energy_uj."
)
_TOO_SHORT = (
    f"This machine cannot tell the energy of a launch under {SHORTEST_SECONDS:g} s. "
    "Make each launch do more work."
)


@dataclass
class _Zone:
    folder: Path
    wraps_at: int
    last: int
    microjoules: int = 0

    def poll(self) -> None:
        now = int((self.folder / "energy_uj").read_text())
        self.microjoules += (now - self.last) % (self.wraps_at + 1)
        self.last = now


@dataclass
class Meter:
    """Counts from the moment it is opened."""

    zones: dict[str, _Zone] = field(default_factory=dict)
    fault: str | None = None

    def open(self) -> None:
        """Take each package and its memory. Cores lie within a package, and `psys` around all."""
        with self._reading():
            for folder in sorted(POWERCAP.glob("intel-rapl:*")):
                name = (folder / "name").read_text().strip()
                if name == "dram":
                    name += f"-{folder.name.split(':')[1]}"
                elif not name.startswith("package"):
                    continue
                files = (folder / "max_energy_range_uj", folder / "energy_uj")
                self.zones[name] = _Zone(folder, *(int(file.read_text()) for file in files))

    def poll(self) -> None:
        with self._reading():
            for zone in self.zones.values():
                zone.poll()

    def add_to(self, launch: Exit) -> Exit:
        """Add the joules to a launch that ran well, or a note on why they are missing."""
        if launch.failure:
            return launch
        rails = {name: zone.microjoules / 1e6 for name, zone in self.zones.items()}
        fault = self.fault or (None if any(rails.values()) else NO_RAPL)
        if fault:
            return replace(launch, notes=(*launch.notes, fault))
        if (launch.seconds or 0) < SHORTEST_SECONDS:
            return replace(launch, uncounted={"energy": _TOO_SHORT})
        joules = round(sum(rails.values()), 6)
        return replace(launch, counters={**launch.counters, "energy": joules}, rails=rails)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            self.fault = _DENIED if isinstance(error, PermissionError) else NO_RAPL


@contextmanager
def metering() -> Iterator[Meter]:
    """Count what the whole machine uses during this block."""
    meter, ended = Meter(), threading.Event()

    def keep_up() -> None:
        while not ended.wait(POLL_SECONDS):
            meter.poll()

    thread = threading.Thread(target=keep_up, daemon=True)
    meter.open()
    thread.start()
    try:
        yield meter
    finally:
        ended.set()
        thread.join()
        meter.poll()
