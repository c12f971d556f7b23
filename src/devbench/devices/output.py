"""What a program prints or writes: kept up to a limit, and echoed as it comes."""

import codecs
from collections.abc import Callable

LIMIT = 64 * 2**20
"""Bytes, for one stream or one result file. More is a failure: a part would give wrong numbers."""
TOO_MUCH_OUTPUT = f"printed more than {LIMIT // 2**20} MiB"


def too_big(name: str) -> str:
    return f"wrote more than {LIMIT // 2**20} MiB to {name}"


class Output:
    """One stream. `echo` is given whole lines, without their line ends."""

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
