"""What devices were asked and what they answered, kept while `devbench doctor` runs."""

import json
import re
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from devbench.system import masking

Sink = Callable[[bytes], None]

_MOST_BYTES = 256 * 1024
_PROPERTY = re.compile(r"^\[([^]\n]+)\]: \[(.*?)\]\r?$\n?", re.MULTILINE | re.DOTALL)
_PUBLIC_PROPERTY = re.compile(
    r"ro\.product\.(cpu\.\w+|model|brand|manufacturer)|ro\.build\.(type|version\.(sdk|release))"
    r"|ro\.(hardware|zygote|board\.platform|soc\.\w+|kernel\.qemu|boot\.qemu|miui\.ui\.version\.\w+)"
    r"|sys\.boot_completed|security\.perf_harden|persist\.(security\.adb\w+|traced\.enable)"
)
"""The rest can hold an IMEI, an address or the owner's name, under names of the maker's choice."""
_SERIALS = ("ro.serialno", "ro.boot.serialno")
_PRIVATE_KEY = re.compile(
    r"^name$|^(device|user|host)_?name|udid|serial|ecid|identifier|hostname|address|^host$|imei"
    r"|phone_?number|chip_?id",
    re.IGNORECASE,
)
_NAMES_NOBODY = ("cpuType", "supportedCPUTypes", "capabilities")
_OPEN_ENDED = ("extended", "diagnostics", "metadata")
"""idb passes on in these whatever the phone tells of itself and its SIM."""
_PRIVATE_TEXT = re.compile(
    r"(?im)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?:\d{1,3}\.){3}\d{1,3}:\d+\b"
    r"|(?<=/home/)[^/\s]+|(?<=/Users/)[^/\s]+"
)
_PRIVATE_LINE = re.compile(r"(?im)^(\s*[\w ]*(?:serial|imei|qr)[\w ]*[:=] ?).+")
_SHORTEST_NAME = 4
_COMMON_NAMES = ("iPhone", "iPad", "host", "localhost", "devbench")


class Exchange(BaseModel):
    """One command, or one file that was sent."""

    device: str
    command: str
    status: int | None = None
    """None if it was hung up on."""
    stdout: str = ""
    stderr: str = ""


@dataclass
class Heard:
    """An exchange as it happens."""

    device: str
    command: str
    is_kept: bool
    status: int | None = None
    streams: tuple[bytearray, bytearray] = field(default_factory=lambda: (bytearray(), bytearray()))

    def tee(self, stdout: Sink, stderr: Sink) -> tuple[Sink, Sink]:
        """Return sinks that also keep what they are given."""

        def keeping(kept: bytearray, sink: Sink) -> Sink:
            def add(data: bytes) -> None:
                kept.extend(data[: _MOST_BYTES - len(kept)])
                sink(data)

            return add if self.is_kept else sink

        return keeping(self.streams[0], stdout), keeping(self.streams[1], stderr)

    def exchange(self) -> Exchange:
        stdout, stderr = (
            f"({len(data)} bytes, not text)" if b"\0" in data else data.decode(errors="replace")
            for data in self.streams
        )
        said = {"status": self.status, "stdout": stdout, "stderr": stderr}
        return Exchange.model_validate({"device": self.device, "command": self.command, **said})


_kept: list[Heard] | None = None


@contextmanager
def listening() -> Iterator[list[Heard]]:
    """Keep the exchanges of this block, of every thread."""
    global _kept
    _kept = []
    try:
        yield _kept
    finally:
        _kept = None


def begin(device: str, command: str) -> Heard:
    """Take note of a command. Outside `listening` this keeps nothing."""
    heard = Heard(device, command, is_kept=_kept is not None)
    if _kept is not None:
        _kept.append(heard)
    return heard


def add(device: str, command: str, status: int, stdout: bytes = b"", stderr: bytes = b"") -> None:
    """Take note of a command that has ended."""
    if (heard := begin(device, command)).is_kept:
        heard.status = status
        for kept, data in zip(heard.streams, (stdout, stderr), strict=True):
            kept.extend(data)  # Whole: JSON that is cut short could not be masked.


class Mask:
    """Replaces serials, names and addresses, each by the same stand-in wherever it occurs."""

    def __init__(self, private: Iterable[str]) -> None:
        self._stand_ins: dict[str, str] = {}
        hostname = socket.gethostname()
        for text in (*private, hostname, hostname.partition(".")[0]):
            self._stand_in(text)

    def exchanges(self, exchanges: Iterable[Exchange]) -> list[Exchange]:
        """Mask them all: a name that one of them gives may stand in any other."""
        sifted = [one.model_copy(update={"stdout": self._sifted(one.stdout)}) for one in exchanges]
        fields = ("device", "command", "stdout", "stderr")
        return [
            one.model_copy(update={name: self.text(getattr(one, name)) for name in fields})
            for one in sifted
        ]

    def text(self, text: str) -> str:
        text = masking.masked(text)
        if len(home := str(Path.home())) > 1:
            text = re.sub(rf"{re.escape(home)}\b", "~", text)
        for name in sorted(self._stand_ins, key=len, reverse=True):
            if len(name) >= _SHORTEST_NAME and name not in _COMMON_NAMES:
                whole = rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"
                text = re.sub(whole, self._stand_ins[name], text)
        return _PRIVATE_TEXT.sub("masked", _PRIVATE_LINE.sub(r"\1masked", text))

    def _stand_in(self, name: str) -> str:
        return self._stand_ins.setdefault(name, f"masked-{len(self._stand_ins) + 1}")

    def _sifted(self, printed: str) -> str:
        """Mask what is known by its key: in JSON, in lines of JSON, or in `getprop`."""
        for documents in ([printed], printed.splitlines()):
            with suppress(ValueError):
                parsed = [json.loads(document) for document in documents]
                if parsed and all(isinstance(one, dict) for one in parsed):
                    return "\n".join(json.dumps(self._json(one)) for one in parsed)
        return _PROPERTY.sub(self._property, printed)

    def _property(self, line: re.Match[str]) -> str:
        if line[1] in _SERIALS and line[2]:
            return f"[{line[1]}]: [{self._stand_in(line[2])}]\n"
        return line[0] if _PUBLIC_PROPERTY.fullmatch(line[1]) else ""

    def _json(self, node: object, *, private: bool = False) -> object:
        if isinstance(node, dict):
            return {
                key: value
                if key in _NAMES_NOBODY
                else self._json(value, private=bool(_PRIVATE_KEY.search(key)))
                for key, value in node.items()
                if key not in _OPEN_ENDED
            }
        if isinstance(node, list):
            return [self._json(item, private=private) for item in node]
        return self._stand_in(str(node)) if private and node else node
