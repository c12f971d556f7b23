"""One phone's adb: every call has a deadline, can be cancelled, and fails as a `DeviceError`."""

import logging
import selectors
import stat
import struct
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from devbench.devices import transcript
from devbench.devices.android import deadlines, faults
from devbench.devices.android.server import Server, Wire, WireError
from devbench.devices.android.shell import Shell, Sink, abridged, discard
from devbench.devices.cancellation import Cancellation
from devbench.devices.exits import CapturedStream
from devbench.devices.protocol import DeviceError
from devbench.system import log

_LOGGER = logging.getLogger(__name__)
HOME = "/data/local/tmp/devbench"
"""All that devbench keeps on a phone."""
PRINT_BOOT_ID = 'read -r boot < /proc/sys/kernel/random/boot_id; echo "$boot"'

_Source = TypeVar("_Source", Shell, Wire)
_SYNC = struct.Struct("<4sI")
_SYNC_PACKET = 64 * 1024


@dataclass(frozen=True)
class ScriptResult:
    status: int | None
    """None if it was still running at its deadline."""
    stdout: bytes
    stderr: bytes

    @property
    def said(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace").strip()


class Adb:
    """Runs scripts on one phone, and sends it files. A `label` stands for a script in the log."""

    def __init__(self, server: Server, address: str, name: str) -> None:
        self.server, self.address = server, address
        self.name = name
        """What messages call the phone."""
        self.boot_id: str | None = None
        self.cancellation = Cancellation()
        self.check_lease: Callable[[], None] = lambda: None
        """Raises once the lease is lost."""
        self.abandoned: set[int] = set()
        """The process groups of scripts that were hung up on, and may be running still."""
        self.stalled_until = 0.0
        """When the phone was last slow to answer, by `time.monotonic`."""
        self._idle: Shell | None = None
        self._ordered: Wire | None = None

    def run_in_new_shell(self, script: str, seconds: float, label: str = "") -> ScriptResult:
        """Run a script that may be slow, or leave processes behind."""
        with self._using(self._new_shell(), label or script) as (shell, heard):
            return self._finish(shell, heard, f"exec < /dev/null\n{script}", seconds)

    def output(self, script: str) -> str:
        """Return what a quick script prints, whether or not it succeeds."""
        return self._run_shared(script, deadlines.COMMAND).stdout.decode(errors="replace")

    def checked_output(
        self, doing: str, script: str, seconds: float | None = None, label: str = ""
    ) -> bytes:
        """Return what a script prints, or raise that the phone "could not" do `doing`."""
        finished = self._run_shared(script, seconds or deadlines.COMMAND, label)
        if finished.status != 0:
            raise faults.refused(self.name, doing, finished.stderr.decode(errors="replace"))
        return finished.stdout

    @contextmanager
    def shell(self, script: str, stdout: Sink, stderr: Sink, label: str = "") -> Iterator[Shell]:
        """Start a script. Call `receive` until it has a status, or leave to hang up on it."""
        with self._using(self._new_shell(), label or script) as (shell, heard):
            with self._diagnosing():
                shell.start(script, *heard.tee(stdout, stderr))
            yield shell

    def order_shell(self) -> None:
        """Have the next new shell start now, while other work goes on."""
        if not self._ordered:
            with self._diagnosing(), ExitStack() as on_failure:
                Shell.order(wire := on_failure.enter_context(self._open()))
                on_failure.pop_all()
            self._ordered = wire

    def answered(self, asked_at: float) -> None:
        """Take note, from any thread, that the phone has just given a sign of life."""
        if (now := time.monotonic()) > asked_at + deadlines.STALL:
            self.stalled_until = now

    def hang_up(self) -> None:
        """Close the waiting shells and forget process ids, which a reboot gives to others."""
        if self._idle:
            self._idle.wire.close()
        if self._ordered:
            self._ordered.close()
        self._idle = self._ordered = None
        self.abandoned.clear()

    def send(self, shell: Shell, data: bytes) -> None:
        with self._diagnosing():
            shell.send(data)

    def receive(self, shells: Sequence[Shell]) -> None:
        """Wait a moment for any of them to print or end."""
        with self._diagnosing():
            self._check()
            running = [shell for shell in shells if shell.status is None]
            for shell in _readable(running, deadlines.POLL):
                shell.receive()

    def push(self, chunks: Iterable[bytes], path: str, mode: int, mtime: int) -> None:
        """Send a file. adbd gives it its `mtime` only once all of it has arrived.

        adbutils' own push sends 4 KiB at a time, ignores short writes and drops adbd's reason for
        a failure, so the few packets of the sync protocol are written here.
        """
        heard = transcript.begin(self.address, f"adb push {path}")
        with (
            self._diagnosing(),
            log.call(_LOGGER, self.address, heard.command),
            self._open() as wire,
        ):
            wire.request("sync:")
            wire.patience = deadlines.COMMAND
            target = f"{path},{stat.S_IFREG | mode}".encode()
            wire.write(_SYNC.pack(b"SEND", len(target)) + target)
            for chunk in chunks:
                wire.write(_data_packets(chunk))
                if _readable([wire], 0):
                    break  # Only a failure is answered early.
            else:
                wire.write(_SYNC.pack(b"DONE", mtime))
            answer, length = _SYNC.unpack(wire.read(_SYNC.size))
            if answer != b"OKAY":
                raise faults.refused(self.name, "take a file", wire.read_string(length))
            # An old adbd answers first and sets the time afterwards.
            wire.write(_SYNC.pack(b"QUIT", 0))
            with suppress(WireError):
                wire.read(1)
        heard.status = 0

    def fault(self, *, timed_out: bool = False) -> DeviceError:
        """Find out why a call failed."""
        try:
            state = self.server.states(self.cancellation.check).get(self.address)
        except DeviceError as error:
            return error
        if state is None:
            return faults.unplugged(self.name)
        if state != faults.READY:
            return faults.not_ready(self.name, state)
        if timed_out:
            return faults.unresponsive(self.name)
        return faults.rebooted(self.name) if self._has_rebooted() else faults.interrupted(self.name)

    def _run_shared(self, script: str, seconds: float, label: str = "") -> ScriptResult:
        """Run a script in the shell that is kept open: starting one costs more than most take."""
        shell, self._idle = self._idle or self._new_shell(), None
        with self._using(shell, label or script, keep=True) as (_, heard):
            finished = self._finish(shell, heard, f"(:; {script}\n) < /dev/null", seconds)
        if finished.status is None:
            raise self.fault(timed_out=True)
        return finished

    def _finish(
        self, shell: Shell, heard: transcript.Heard, script: str, seconds: float
    ) -> ScriptResult:
        stdout, stderr = CapturedStream(), CapturedStream()
        deadline = time.monotonic() + seconds
        with self._diagnosing():
            shell.start(script, *heard.tee(stdout.add, stderr.add))
        while shell.status is None and time.monotonic() < deadline:
            self.receive([shell])
        return ScriptResult(shell.status, stdout.finish(), stderr.finish())

    def _new_shell(self) -> Shell:
        with (
            self._diagnosing(),
            log.call(_LOGGER, self.address, "adb shell"),
            ExitStack() as on_failure,
        ):
            self.order_shell()
            wire, self._ordered = self._ordered, None
            assert wire
            shell = Shell(on_failure.enter_context(wire))
            on_failure.pop_all()
        return shell

    @contextmanager
    def _using(
        self, shell: Shell, label: str, *, keep: bool = False
    ) -> Iterator[tuple[Shell, transcript.Heard]]:
        command = f"adb shell {abridged(label)}"
        heard = transcript.begin(self.address, command)
        try:
            with log.call(_LOGGER, self.address, command) as call:
                yield shell, heard
                call.status = "hung up" if shell.status is None else shell.status
        finally:
            heard.status = shell.status
            if shell.status is None:
                self.abandoned.add(shell.pid)
            if keep and shell.status is not None and not shell.has_exited:
                self._idle = shell
            else:
                shell.wire.close()

    def _check(self) -> None:
        self.cancellation.check()
        self.check_lease()

    def _open(self) -> Wire:
        return self.server.transport(self.address, self._check)

    @contextmanager
    def _diagnosing(self) -> Iterator[None]:
        try:
            yield
        except WireError as error:
            raise self.fault(timed_out=error.timed_out) from None

    def _has_rebooted(self) -> bool:
        if self.boot_id is None:
            return False
        with suppress(WireError), log.call(_LOGGER, self.address, f"adb shell {PRINT_BOOT_ID}"):
            printed = bytearray()
            with self.server.transport(self.address, self.cancellation.check) as wire:
                Shell.order(wire)
                shell = Shell(wire)
                shell.start(PRINT_BOOT_ID, printed.extend, discard)
                while shell.status is None:
                    shell.receive()
            return printed.decode().strip() != self.boot_id
        return False


class Timeout:
    """The time that a program may take. It starts afresh, once, from the end of a stall.

    While adbd or its server stalls, a program is not seen to end, and one that prints is held up.
    """

    def __init__(self, adb: Adb, seconds: float) -> None:
        self._adb, self._seconds = adb, seconds
        self._started = time.monotonic()
        self._has_asked = False

    def expired(self) -> bool:
        """Call `Adb.receive` between any two calls of this."""
        now = time.monotonic()
        if now < self._started + self._seconds:
            return False
        if self._has_asked:
            return True
        self._has_asked = True
        self._adb.output("true")
        self._adb.answered(now)
        self._started = max(self._started, self._adb.stalled_until)
        return False


def _readable(sources: Sequence[_Source], seconds: float) -> list[_Source]:
    """By `poll`, as `select` fails in a process that has over a thousand files open."""
    with selectors.PollSelector() as selector:
        for source in sources:
            selector.register(source, selectors.EVENT_READ, source)
        return [key.data for key, _ in selector.select(seconds)]


def _data_packets(chunk: bytes) -> bytes:
    view = memoryview(chunk)
    pieces = (view[start : start + _SYNC_PACKET] for start in range(0, len(view), _SYNC_PACKET))
    return b"".join(part for piece in pieces for part in (_SYNC.pack(b"DATA", len(piece)), piece))
