"""One phone's adb: every call has a deadline, can be cancelled, and fails as a `DeviceError`."""

import select
import stat
import struct
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from devbench.devices.android import deadlines, faults
from devbench.devices.android.server import Server
from devbench.devices.android.shell import Shell, Sink, discard
from devbench.devices.android.wire import BROKEN, Wire
from devbench.devices.output import Output
from devbench.devices.protocol import CancelledError, DeviceError

HOME = "/data/local/tmp/devbench"
"""All that devbench keeps on a phone."""
PRINT_BOOT_ID = 'read -r boot < /proc/sys/kernel/random/boot_id; echo "$boot"'

_SYNC = struct.Struct("<4sI")
_SYNC_PACKET = 64 * 1024


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None if it was still running at its deadline."""
    stdout: bytes
    stderr: bytes

    @property
    def said(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace").strip()


class Adb:
    def __init__(self, server: Server, address: str, name: str) -> None:
        self.server, self.address = server, address
        self.name = name
        """What messages call the phone."""
        self.boot_id: str | None = None
        self.lease_lost = threading.Event()
        self.abandoned: set[int] = set()
        """The process groups of scripts that were hung up on, and may be running still."""
        self._idle: Shell | None = None
        self._cancelled_at: float | None = None
        self._tidying_since: float | None = None

    def run(self, script: str, seconds: float) -> Finished:
        """In a shell of its own, so that it may leave processes behind."""
        with self._using(self._new_shell()) as shell:
            return self._finish(shell, f"exec < /dev/null\n{script}", seconds)

    def ask(self, script: str) -> str:
        """What a quick script prints, whether or not it succeeds."""
        return self._run_own(script, deadlines.COMMAND).stdout.decode(errors="replace")

    def do(self, doing: str, script: str, seconds: float | None = None) -> bytes:
        """What a script prints that has to succeed. `doing` follows "could not"."""
        finished = self._run_own(script, seconds or deadlines.COMMAND)
        if finished.status != 0:
            raise faults.refused(self.name, doing, finished.stderr.decode(errors="replace"))
        return finished.stdout

    @contextmanager
    def shell(self, script: str, stdout: Sink, stderr: Sink) -> Iterator[Shell]:
        """Start a script. Call `receive` until it has a status, or leave to hang up on it."""
        with self._using(self._new_shell()) as shell:
            with self._diagnosing():
                shell.start(script, stdout, stderr)
            yield shell

    def hang_up(self) -> None:
        """Forget the phone's processes: after a reboot their numbers are others'."""
        if self._idle:
            self._idle.wire.close()
        self._idle = None
        self.abandoned.clear()

    def send(self, shell: Shell, data: bytes) -> None:
        with self._diagnosing():
            shell.send(data)

    def receive(self, shells: Sequence[Shell]) -> None:
        """Wait a moment for any of them to print or end."""
        with self._diagnosing():
            self._check_lease()
            running = [shell for shell in shells if shell.status is None]
            for shell in select.select(running, [], [], deadlines.POLL)[0]:
                shell.receive()

    def push(self, chunks: Iterable[bytes], path: str, mode: int, mtime: int) -> None:
        """adbd gives the file its `mtime` only once all of it has arrived.

        adbutils' own push sends 4 KiB at a time, ignores short writes and drops adbd's reason for
        a failure, so the few packets of the sync protocol are written here.
        """
        with self._diagnosing(), self._open() as wire:
            wire.send_command("sync:")
            wire.check_okay()
            wire.patience = deadlines.COMMAND
            target = f"{path},{stat.S_IFREG | mode}".encode()
            wire.write(_SYNC.pack(b"SEND", len(target)) + target)
            for chunk in chunks:
                wire.write(_data_packets(chunk))
                if select.select([wire], [], [], 0)[0]:
                    break  # Only a failure is answered early.
            else:
                wire.write(_SYNC.pack(b"DONE", mtime))
            answer, length = _SYNC.unpack(wire.read(_SYNC.size))
            if answer != b"OKAY":
                raise faults.refused(self.name, "take a file", wire.read_string(length))
            # An old adbd answers first and sets the time afterwards.
            wire.write(_SYNC.pack(b"QUIT", 0))
            with suppress(EOFError):
                wire.read(1)

    def state(self) -> str | None:
        return self.server.states(self.check).get(self.address)

    def fault(self, *, timed_out: bool = False) -> DeviceError:
        """Find out why a call failed."""
        try:
            state = self.state()
        except DeviceError as error:
            return error
        if state is None:
            return faults.unplugged(self.name)
        if state != faults.READY:
            return faults.not_ready(self.name, state)
        if timed_out:
            return faults.unresponsive(self.name)
        return faults.rebooted(self.name) if self._has_rebooted() else faults.interrupted(self.name)

    def cancel(self) -> None:
        self._cancelled_at = self._cancelled_at or time.monotonic()

    @contextmanager
    def tidying(self) -> Iterator[None]:
        """Calls go through despite a cancel, for a few seconds in all."""
        self._tidying_since = time.monotonic()
        try:
            yield
        finally:
            self._tidying_since = None

    def check(self) -> None:
        if self._cancelled_at is None:
            return
        if self._tidying_since is None:
            raise CancelledError
        if time.monotonic() > max(self._cancelled_at, self._tidying_since) + deadlines.AFTER_CANCEL:
            raise CancelledError

    def pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.check()
            time.sleep(deadlines.POLL)

    def _run_own(self, script: str, seconds: float) -> Finished:
        """devbench's own commands share a shell: starting one costs more than most of them."""
        shell, self._idle = self._idle or self._new_shell(), None
        with self._using(shell, keep=True):
            finished = self._finish(shell, f"(:; {script}\n) < /dev/null", seconds)
        if finished.status is None:
            raise self.fault(timed_out=True)
        return finished

    def _finish(self, shell: Shell, script: str, seconds: float) -> Finished:
        stdout, stderr = Output(), Output()
        deadline = time.monotonic() + seconds
        with self._diagnosing():
            shell.start(script, stdout.add, stderr.add)
        while shell.status is None and time.monotonic() < deadline:
            self.receive([shell])
        return Finished(shell.status, stdout.finish(), stderr.finish())

    def _new_shell(self) -> Shell:
        with self._diagnosing(), ExitStack() as on_failure:
            shell = Shell(on_failure.enter_context(self._open()))
            on_failure.pop_all()
        return shell

    @contextmanager
    def _using(self, shell: Shell, *, keep: bool = False) -> Iterator[Shell]:
        try:
            yield shell
        finally:
            if shell.status is None:
                self.abandoned.add(shell.pid)
            if keep and shell.status is not None and not shell.has_exited:
                self._idle = shell
            else:
                shell.wire.close()

    def _check_lease(self) -> None:
        self.check()
        if self.lease_lost.is_set():
            raise ConnectionError

    def _open(self) -> Wire:
        wire: Wire = self.server.client(self._check_lease).device(self.address).open_transport()
        return wire

    @contextmanager
    def _diagnosing(self) -> Iterator[None]:
        try:
            yield
        except (*BROKEN, ValueError) as error:
            raise self.fault(timed_out=isinstance(error, TimeoutError)) from None

    def _has_rebooted(self) -> bool:
        if self.boot_id is None:
            return False
        with suppress(*BROKEN, ValueError):
            printed = bytearray()
            with self.server.client(self.check).device(self.address).open_transport() as wire:
                shell = Shell(wire)
                shell.start(PRINT_BOOT_ID, printed.extend, discard)
                while shell.status is None:
                    shell.receive()
            return printed.decode().strip() != self.boot_id
        return False


def _data_packets(chunk: bytes) -> bytes:
    view = memoryview(chunk)
    pieces = (view[start : start + _SYNC_PACKET] for start in range(0, len(view), _SYNC_PACKET))
    return b"".join(part for piece in pieces for part in (_SYNC.pack(b"DATA", len(piece)), piece))
