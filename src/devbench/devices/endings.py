"""How a program ended, as a phrase that follows "it". Every kind of device uses the same words."""

import re
from collections.abc import Mapping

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

BYSTANDER = "was stopped because another rank failed"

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


def exited(
    status: int, stderr: bytes = b"", signals: Mapping[int, str] = LINUX_SIGNALS
) -> str | None:
    """None for status 0. As in a shell, 128 + N stands for signal N."""
    if status == 0:
        return None
    if found := _MISSING_LIBRARY.search(stderr[:4096]):
        library = b"".join(found.groups(b"")).decode(errors="replace")
        return f"could not start without the library {library} (add it to `libraries`)"
    if name := signals.get(status - 128):
        return f"was killed by {name}" + (f" ({_HINTS[name]})" if name in _HINTS else "")
    return f"exited with status {status}"


def timed_out(seconds: float) -> str:
    return f"was still running at its timeout of {seconds:g} s"
