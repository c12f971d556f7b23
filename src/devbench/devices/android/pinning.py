"""Pinning a launch to cores, and finding out whether the phone kept it there."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from devbench.devices.android.hardware import Core, big_cores, name_cores
from devbench.system.errors import DevbenchError

_ALL_ALIKE = "The phone does not tell big cores from little: none were pinned."
_GRANTED = re.compile(r"current affinity mask: ([0-9a-f]+)")


@dataclass(frozen=True)
class Pin:
    """The cores that a launch asks for. With none, it is left to the scheduler."""

    cores: tuple[int, ...] = ()
    is_big: bool = False

    @classmethod
    def to(
        cls, wanted: Literal["big"] | tuple[int, ...] | None, cores: dict[int, Core], phone: str
    ) -> Self:
        if wanted == "big":
            return cls(tuple(big_cores(cores)), is_big=True)
        if cores and (lacking := set(wanted or ()) - cores.keys()):
            raise DevbenchError(
                f"`cpus` names core {max(lacking)}, which {phone} lacks. "
                f"Choose from {min(cores)} to {max(cores)}, or use `big`."
            )
        return cls(wanted or ())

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
        """Say which cores `big` is, and whether the phone refused any."""
        if not self.cores:
            return [_ALL_ALIKE] if self.is_big else []
        notes = [f"`cpus: big` is {name_cores(self.cores)} on this phone."] if self.is_big else []
        mask = int(found[1], 16) if (found := _GRANTED.search(read_back)) else 0
        granted = {core for core in range(mask.bit_length()) if mask >> core & 1}
        if not granted or not granted <= set(self.cores):
            refused, outcome = set(self.cores), "not pinned"
        else:
            refused, outcome = set(self.cores) - granted, "pinned to the others"
        if refused:
            notes.append(f"The phone refused {name_cores(refused)} in some launches: {outcome}.")
        return notes
