"""A shell on a phone, over version 2 of adb's shell protocol.

adbutils' own reader holds all output in memory and cannot be stopped, so packets are read here.
"""

import re
import secrets
import shlex
import struct
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib.resources import files

from devbench.devices.android.server import Wire, WireError
from devbench.system.errors import DevbenchError

Sink = Callable[[bytes], None]

_HEADER = struct.Struct("<BI")
_STDIN, _STDOUT, _STDERR, _EXIT = range(4)
_STDIN_PACKET = 4000
# Scripts go by stdin, where their length has no limit. A part of one never runs. Each follows its
# size, as mksh reads up to a delimiter a byte at a time.
_SERVICE = (
    'shell,v2,raw:echo $$; while read -r size && IFS= read -rN "$size" script; '
    'do eval "$script"; done'
)
_COMMENT = re.compile(r"^ *#.*\n", re.MULTILINE)
_DEFINITION = re.compile(r"\b(\w+)\(\) \{.*?\} #\1\b", re.DOTALL)


def words(*texts: str) -> str:
    """Quote each text as one word of a script, whatever it holds."""
    for text in texts:
        if "\0" in text:
            raise DevbenchError(f"{text!r} cannot be given to a program. Remove its NUL character.")
    return shlex.join(texts)


@cache
def definition(name: str) -> str:
    """Return `scripts/NAME.sh` as a shell function of that name, which costs no process to call."""
    body = (files(__package__) / "scripts" / f"{name}.sh").read_text(encoding="utf-8")
    return f"{name}() {{\n{_COMMENT.sub('', body)}}} #{name}\n"


def invocation(name: str, *args: str) -> str:
    """Return the text that runs `scripts/NAME.sh` with these arguments."""
    return definition(name) + words(name, *args)


def abridged(script: str) -> str:
    """Leave out the bodies of the files in `scripts/`, for the log."""
    return _DEFINITION.sub("", script).strip()


def discard(data: bytes) -> None:
    """Throw a stream's bytes away."""


class Mark:
    """Bytes that a script prints to divide a stream, and that no program prints by chance."""

    def __init__(self) -> None:
        token = secrets.token_hex(8)
        self.printed = b"\x1e" + token.encode()
        self.escaped = rf"\\0036{token}"
        """For mksh's `print`, unquoted."""


class StreamSplitter:
    """A stream whose bytes go to one sink up to a mark, and to another after it."""

    def __init__(self, mark: bytes, before: Sink, after: Sink) -> None:
        self.passed = False
        self._mark, self._before, self._after = mark, before, after
        self._held = b""

    def add(self, data: bytes) -> None:
        if self.passed:
            self._after(data)
            return
        before, found, after = (self._held + data).partition(self._mark)
        self.passed = bool(found)
        start = before.rfind(self._mark[:1], -len(self._mark))
        may_begin = not found and start >= 0 and self._mark.startswith(before[start:])
        self._held = before[start:] if may_begin else b""
        self._before(before[:start] if may_begin else before)
        self._after(after)


class Shell:
    """Runs one script after another. It leads a process group of its own, whose id is `pid`."""

    @staticmethod
    def order(wire: Wire) -> None:
        """Have the phone start a shell on this connection, and do not wait for it."""
        wire.send_command(_SERVICE)

    def __init__(self, wire: Wire) -> None:
        """Wait for the shell that was ordered on this connection."""
        self.wire = wire
        self.status: int | None = None
        """The last script's; None while it runs."""
        self.has_exited = False
        self._unread = bytearray()
        pid, self._trailer = bytearray(), bytearray()
        self._stdout = StreamSplitter(b"\n", pid.extend, discard)
        self._stderr = StreamSplitter(b"\n", discard, discard)
        wire.await_grant()
        while not self._stdout.passed:
            self.receive()
        self.pid = _number(pid)

    def start(self, script: str, stdout: Sink, stderr: Sink) -> None:
        """Send a script. Its end is marked, as a child left running holds the streams open."""
        end = Mark()
        self.status, self._trailer = None, bytearray()
        self._stdout = StreamSplitter(end.printed, stdout, discard)
        self._stderr = StreamSplitter(end.printed, stderr, self._trailer.extend)
        marked = f"{script}\nprint -u2 {end.escaped}$?; print -n {end.escaped}"
        encoded = marked.encode(errors="surrogateescape")
        self.send(b"%d\n%b" % (len(encoded), encoded))

    def fileno(self) -> int:
        return self.wire.fileno()

    def send(self, data: bytes) -> None:
        for start in range(0, len(data), _STDIN_PACKET):
            piece = data[start : start + _STDIN_PACKET]
            self.wire.write(_HEADER.pack(_STDIN, len(piece)) + piece)

    def receive(self) -> None:
        """Read all that has come. Each write of a program is a packet, and none may wait on us."""
        self._unread += self.wire.read_some()
        streams: defaultdict[int, bytearray] = defaultdict(bytearray)
        at = 0
        while (body := at + _HEADER.size) <= len(self._unread):
            kind, length = _HEADER.unpack_from(self._unread, at)
            if body + length > len(self._unread):
                break
            at = body + length
            streams[kind] += self._unread[body:at]
        del self._unread[:at]
        self._stdout.add(bytes(streams[_STDOUT]))
        self._stderr.add(bytes(streams[_STDERR]))
        if streams[_EXIT]:
            self.status, self.has_exited = streams[_EXIT][0], True
        if self._stdout.passed and b"\n" in self._trailer:
            self.status = _number(self._trailer.partition(b"\n")[0])


def _number(printed: bytearray) -> int:
    if not printed.strip().isdigit():
        raise WireError(f"the shell printed {bytes(printed[:80])!r} in place of a number")
    return int(printed)
