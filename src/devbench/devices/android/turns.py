"""Running two launches' shells in turns. A third shell keeps them, so no turn waits for adb."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from devbench.devices.android import deadlines
from devbench.devices.android.adb import Adb, Timeout
from devbench.devices.android.shell import Shell, discard
from devbench.devices.turns import READY, KeeperReport, TurnsRefusedError, keeper_script

AWAIT_TURN = "read -r _ || exit; kill -STOP $$\n"
"""Begins the script of each side. It stops only once it is told that the keeper is there."""


class Keeper:
    """The shell that stops and continues the others. Hung up on, it kills them."""

    def __init__(self, adb: Adb, shell: Shell, printed: bytearray) -> None:
        self._adb, self._shell, self._printed = adb, shell, printed

    def begin(self, sides: Sequence[Shell]) -> None:
        self._wait_for(READY)
        if READY not in self._printed:
            raise TurnsRefusedError("the phone's shell could not keep the turns")
        for shell in sides:
            self._adb.send(shell, b"\n")

    def report(self, *, waiting: bool) -> KeeperReport:
        """Wait for it only if both sides have ended. Else it has what the keeper said so far."""
        if waiting:
            self._wait_for(None)
        else:
            self._adb.receive([self._shell])
        return KeeperReport(self._printed.decode(errors="replace"))

    def _wait_for(self, line: bytes | None) -> None:
        timeout = Timeout(self._adb, deadlines.ANSWER)
        while self._shell.status is None and not (line and line in self._printed):
            if timeout.expired():
                return
            self._adb.receive([self._shell])


@contextmanager
def keeping_turns(adb: Adb, first: Shell, second: Shell) -> Iterator[Keeper]:
    printed = bytearray()
    script = keeper_script(str(first.pid), str(second.pid)) + "exit"
    with adb.shell(script, printed.extend, discard, "take turns") as shell:
        keeper = Keeper(adb, shell, printed)
        keeper.begin([first, second])
        yield keeper
