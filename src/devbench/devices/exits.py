"""What every kind of device puts in an `Exit`: how a program ended, its output and its files.

A failure is a phrase that follows "it".
"""

import codecs
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from devbench.devices.protocol import Exit
from devbench.system.globs import PathPatterns

LINUX_SIGNALS = {
    1: "SIGHUP",
    2: "SIGINT",
    3: "SIGQUIT",
    4: "SIGILL",
    5: "SIGTRAP",
    6: "SIGABRT",
    7: "SIGBUS",
    8: "SIGFPE",
    9: "SIGKILL",
    10: "SIGUSR1",
    11: "SIGSEGV",
    12: "SIGUSR2",
    13: "SIGPIPE",
    14: "SIGALRM",
    15: "SIGTERM",
    24: "SIGXCPU",
    25: "SIGXFSZ",
    31: "SIGSYS",
}
"""Android's too, whatever machine devbench runs on."""

Stop = Literal["timeout", "bystander", "overflow"]
"""Why devbench stopped a process: its time was up, another rank failed, or it printed too much."""

_HINTS = {
    "SIGILL": "an instruction that this processor lacks, or a trap",
    "SIGKILL": "often for want of memory",
}
_MISSING_LIBRARY = re.compile(
    rb"error while loading shared libraries: (\S+): cannot open"  # glibc
    rb"|Error loading shared library (\S+): No such file"  # musl
    rb'|CANNOT LINK EXECUTABLE.*library "([^"]+)" not found'  # Android
    rb"|dyld\S*: Library not loaded: (\S+)"
)

LIMIT = 64 * 2**20
"""Bytes, for one stream or one result file. More is a failure: a part would give wrong numbers."""
SPARE = 2**20
"""With fewer bytes than this free, a disk is full."""


def exited(
    status: int, stderr: bytes = b"", signals: Mapping[int, str] = LINUX_SIGNALS
) -> str | None:
    """Word an exit status as a failure, or None for 0. As in a shell, 128 + N is signal N."""
    if status == 0:
        return None
    if found := _MISSING_LIBRARY.search(stderr[:4096]):
        library = b"".join(found.groups(b"")).decode(errors="replace")
        return f"could not start without the library {library} (add it to `libraries`)"
    if name := signals.get(status - 128):
        return f"was killed by {name}" + (f" ({_HINTS[name]})" if name in _HINTS else "")
    return f"exited with status {status}"


def says_no_space(launch: Exit) -> bool:
    return b"No space left on device" in launch.stderr[-4096:]


def stopped(launch: Exit, why: Stop, timeout: float) -> Exit:
    """Mark a process as one that devbench stopped."""
    failure = {
        "timeout": f"was still running at its timeout of {timeout:g} s",
        "bystander": "was stopped because another rank failed",
        "overflow": f"printed more than {LIMIT // 2**20} MiB",
    }[why]
    return replace(
        launch, failure=failure, timed_out=why == "timeout", bystander=why == "bystander"
    )


def with_files(launch: Exit, files: Mapping[str, bytes]) -> Exit:
    """Add the result files that a process wrote. One that is over the limit is a failure."""
    over = [name for name, data in files.items() if len(data) > LIMIT]
    kept = {name: data for name, data in files.items() if name not in over}
    return replace(launch, files=kept, failure=launch.failure or next(map(too_big, over), None))


def too_big(name: str) -> str:
    return f"wrote more than {LIMIT // 2**20} MiB to {name}"


class CapturedStream:
    """One output stream, kept up to `LIMIT`. `echo` is given each line, without its end."""

    def __init__(self, echo: Callable[[str], None] | None = None) -> None:
        self.overflowed = False
        self._kept = bytearray()
        self._echo = echo
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unfinished: list[str] = []

    def add(self, data: bytes) -> None:
        room = LIMIT - len(self._kept)
        self.overflowed |= len(data) > room
        self._kept += data[:room]
        if self._echo:
            *lines, rest = self._decoder.decode(data[:room]).split("\n")
            for line in lines:
                self._echo("".join([*self._unfinished, line]))
                self._unfinished.clear()
            self._unfinished.append(rest)

    def finish(self) -> bytes:
        """Echo a last line that has no end, and return all that was kept."""
        if self._echo and any(self._unfinished):
            self._echo("".join(self._unfinished))
            self._unfinished.clear()
        return bytes(self._kept)


class ResultPatterns(PathPatterns):
    """The patterns of one rank's result files."""

    def __init__(self, patterns: Sequence[str], rank: int = 0) -> None:
        super().__init__(each.replace("{rank}", str(rank)) for each in patterns)
