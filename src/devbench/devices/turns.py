"""Two programs that run in turns: the script that keeps the turns, and what it tells of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from devbench.devices.protocol import Exit, Turns

TURN_SECONDS = 0.01
"""The mean length of a turn. A timed part is read to within about half of it."""
READY = b"ready\n"
"""From here on the script answers for both, and waits for them to stop themselves."""
_SIDE = re.compile(r"^side (\d+\.\d+) (\d+) (\d+)$", re.MULTILINE)
_DEVICE = re.compile(r"^device (.+)$", re.MULTILINE)


class TurnsRefusedError(Exception):
    """These programs cannot run in turns here. Its text is a clause that says why."""


def keeper_script(first: str, second: str) -> str:
    """For mksh or bash. Each of the two is a process id, or an expression that gives one."""
    return f"set -- {round(TURN_SECONDS * 1e6)} {first} {second}\n{_script()}"


@cache
def _script() -> str:
    return (files(__package__) / "take_turns.sh").read_text(encoding="utf-8")


@dataclass(frozen=True)
class KeeperReport:
    """What the script printed."""

    text: str

    @property
    def began(self) -> list[float]:
        """When each side had its first turn, by the device's clock; none if the turns broke off."""
        return [float(began) for began, _, _ in _SIDE.findall(self.text)]

    def added_to(self, launches: Sequence[Exit]) -> list[Exit]:
        """Raise if the turns broke off, unless that is because a side failed by itself."""
        if device := _DEVICE.search(self.text):
            raise TurnsRefusedError(f"it uses {device[1]}, which works on while it is stopped")
        if "memory" in self.text.splitlines():
            raise TurnsRefusedError("both sides do not fit in memory at once")
        sides = [Turns(int(count), int(waits)) for _, count, waits in _SIDE.findall(self.text)]
        if len(sides) == len(launches):
            return [replace(one, turns=side) for one, side in zip(launches, sides, strict=True)]
        if self.text.endswith("over\n") or not any(one.failure for one in launches):
            raise TurnsRefusedError("the device's shell could not keep the turns")
        return list(launches)
