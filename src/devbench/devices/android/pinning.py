"""Pinning a launch to cores, and finding out whether the phone kept it there."""

import re
from dataclasses import dataclass
from typing import Self

from devbench.devices.android.hardware import Core, speeds
from devbench.devices.cores import chosen, describe, name_cores
from devbench.system.choices import Cpus
from devbench.system.errors import DevbenchError

_GRANTED = re.compile(r"current affinity mask: ([0-9a-f]+)")


@dataclass(frozen=True)
class Pin:
    """The cores that a launch asks for. With none, it is left to the scheduler."""

    cores: tuple[int, ...] = ()
    wanted: Cpus | None = None

    @classmethod
    def to(cls, wanted: Cpus | None, cores: dict[int, Core], phone: str) -> Self:
        pinned = chosen(wanted, speeds(cores))
        if cores and (lacking := set(pinned) - cores.keys()):
            raise DevbenchError(
                f"`cpus` names core {max(lacking)}, which {phone} lacks. "
                f"Choose from {min(cores)} to {max(cores)}, or use `cluster`."
            )
        return cls(pinned, wanted)

    @property
    def script(self) -> str:
        """Pins the shell that runs it, and so all that this starts."""
        mask = sum(1 << core for core in set(self.cores))
        return f"taskset -p {mask:x} $$ > /dev/null 2>&1; " if self.cores else ""

    @property
    def read_back(self) -> str:
        """For that shell, after the program: Android takes cores offline at any moment."""
        return "taskset -p $$" if self.cores else ""

    def notes(self, read_back: str) -> list[str]:
        """Say which cores a word stood for, and whether the phone refused any."""
        notes = describe(self.wanted, self.cores, "phone")
        if not self.cores:
            return notes
        mask = int(found[1], 16) if (found := _GRANTED.search(read_back)) else 0
        granted = {core for core in range(mask.bit_length()) if mask >> core & 1}
        if not granted or not granted <= set(self.cores):
            refused, outcome = set(self.cores), "not pinned"
        else:
            refused, outcome = set(self.cores) - granted, "pinned to the others"
        if refused:
            notes.append(f"The phone refused {name_cores(refused)} in some launches: {outcome}.")
        return notes
