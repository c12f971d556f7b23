"""A phone that is leased and prepared: what every kind of payload is staged on."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from functools import cached_property
from typing import Literal

from devbench.devices.android import deadlines, faults, hardware
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.cleanup import Changes, kill_leftovers, residents
from devbench.devices.android.counters import Counters
from devbench.devices.android.server import WireError
from devbench.devices.android.shell import invocation, words
from devbench.devices.android.storage import Storage
from devbench.devices.protocol import (
    BusyError,
    CancelledError,
    DeviceError,
    LostInLaunchError,
    Preparation,
)
from devbench.errors import DevbenchError

_RETRY_SECONDS = 0.3

_HANG_UP_SECONDS = 1.0
"""A lease that has just ended takes a moment to let go."""


class Session:
    """One run's hold on a phone."""

    def __init__(self, adb: Adb, preparation: Preparation) -> None:
        self.adb = adb
        self.notes: list[str] = []
        """For the report. More are added if the phone reboots, or a teardown fails."""
        self.properties: dict[str, str] = {}
        self.residents: list[int] = []
        """The shell user's processes that were there before any launch."""
        self.changes = Changes(adb)
        self.storage = Storage(adb)
        self.counters = Counters(adb, self.changes)
        self._preparation = preparation
        self._lease: Lease | None = None
        self._has_rebooted = False
        self._lost_in_launch = False

    def open(self) -> None:
        self._take_lease(self._preparation.lease_seconds)
        self._prepare()

    def reopen(self) -> None:
        """Wait for a lost phone, and prepare it afresh: another job may have had it in between."""
        boot_id = self.adb.boot_id
        self._release()
        self._wait_for_return()
        by_itself, self._lost_in_launch = not self._lost_in_launch, False
        if self.adb.boot_id != boot_id:
            if by_itself and self._has_rebooted:
                raise DeviceError(*astuple(faults.rebooted(self.adb.name).problem))
            self._has_rebooted |= by_itself
            self._note("It rebooted during the run.")
        self._prepare()

    @contextmanager
    def running_program(self) -> Iterator[None]:
        """Mark the calls during which the program runs, up to the first answer after its end."""
        try:
            yield
        except faults.LostError as error:
            self._lost_in_launch = True
            raise LostInLaunchError(error.problem) from None

    def close(self) -> None:
        """Put the phone back and release it. What cannot be undone now is left to the next run."""
        try:
            if self._lease and self._lease.error:
                self._release()
                self._take_lease(0)
            if self._lease:
                self._put_back()
        finally:
            self._release()

    def restore(self) -> None:
        self._take_lease(0)
        self.close()

    @property
    def abis(self) -> list[str]:
        return hardware.abis(self.properties)

    def exists(self, path: str) -> bool:
        return bool(self.adb.output(f"[ -e {words(path)} ] && echo yes"))

    def now(self) -> str:
        """Return the time by the phone's clock, as logcat takes it."""
        return self.adb.output("echo ${EPOCHREALTIME%???}").strip()

    def logcat(self, since: str) -> bytes:
        """Return the phone's log since then. It is never cleared: it is not devbench's own."""
        return self.adb.run_in_new_shell(
            f"logcat -d -v threadtime -T {since}", deadlines.COMMAND
        ).stdout

    def pinning(self, wanted: Literal["big"] | tuple[int, ...] | None) -> tuple[str, list[str]]:
        """Return a script that pins its own shell to these cores, and notes for the report."""
        if wanted is None:
            return "", []
        cores = hardware.big_cores(self._cores) if wanted == "big" else list(wanted)
        if not cores:
            return "", ["The phone does not tell big cores from little: none were pinned."]
        if self._cores and not self._cores.keys() >= set(cores):
            raise DevbenchError(
                f"`cpus` names core {max(set(cores) - self._cores.keys())}, which {self.adb.name} "
                f"lacks. Choose from {min(self._cores)} to {max(self._cores)}, or use `big`."
            )
        mask = sum(1 << core for core in set(cores))
        pin = f"taskset -p {mask:x} $BASHPID > /dev/null"
        # Android takes cores offline, and keeps some for the app in front.
        said = self.adb.output(f"{pin} && taskset -p $BASHPID").split()
        granted = int(said[-1], 16) if said else 0
        if granted == mask:
            return pin, []
        refused = ", ".join(str(core) for core in cores if not granted >> core & 1)
        outcome = "pinned to the others" if granted else "not pinned"
        return pin * bool(granted), [f"The phone refused cores {refused}: {outcome}."]

    @cached_property
    def _cores(self) -> dict[int, hardware.Core]:
        return hardware.read_cores(self.adb)

    def _take_lease(self, seconds: float) -> None:
        lease = Lease(self.adb)
        try:
            lease.take(seconds, self._preparation.on_wait)
        except BaseException:
            lease.release()
            raise
        self._lease = lease

    def _release(self) -> None:
        if self._lease:
            self._lease.release()
        self._lease = None
        self.adb.hang_up()

    def _wait_for_return(self) -> None:
        deadline = time.monotonic() + deadlines.RETURN
        while True:
            try:
                self._take_lease(self._preparation.lease_seconds)
            except DeviceError as error:
                if not error.transient or time.monotonic() > deadline:
                    error.transient = False
                    raise
                self.adb.server.start_if_absent()
                self.adb.cancellation.pause(_RETRY_SECONDS)
            else:
                return

    def _prepare(self) -> None:
        self._wait_for_boot()
        self._put_back()
        self.counters = Counters(self.adb, self.changes)
        if hardware.identify(self.adb.address, self.properties).emulator:
            self._note("It is an emulator: its numbers are not a phone's.")
        self._note(*self.changes.apply(self._preparation))
        self.residents = residents(self.adb)

    def _wait_for_boot(self) -> None:
        deadline = time.monotonic() + deadlines.BOOT
        while True:
            self.properties = hardware.parse_properties(self.adb.output("getprop"))
            if not hardware.is_booting(self.properties):
                return
            if time.monotonic() > deadline:
                raise faults.still_booting(self.adb.name)
            self.adb.cancellation.pause(_RETRY_SECONDS)

    def _put_back(self) -> None:
        kill_leftovers(self.adb)
        self._note(*self.changes.undo())
        self.storage.reset()

    def _note(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]


class Lease:
    """A lock on the phone that admits one job at a time, from whichever machine.

    A shell holds it, which ends with its connection, and so with the job. A thread keeps it alive.
    Once it is lost, every call of `adb` fails.
    """

    def __init__(self, adb: Adb) -> None:
        self._adb = adb
        self._own = Adb(adb.server, adb.address, adb.name)
        self._said = bytearray()
        self._heard_at = 0.0
        self._changed = threading.Event()
        self.error: Exception | None = None
        """Why it was lost."""
        self._thread = threading.Thread(target=self._hold, daemon=True)

    def take(self, seconds: float, on_wait: Callable[[str], None]) -> None:
        self._thread.start()
        if self._wait_for(b"busy", b"held") == b"busy" and not self._wait_for(
            b"held", seconds=_HANG_UP_SECONDS
        ):
            if seconds > 0:
                on_wait(f"Waiting for another job to finish with {self._adb.name}.")
            if not self._wait_for(b"held", seconds=seconds - _HANG_UP_SECONDS):
                raise BusyError(
                    f"Another job was still using {self._adb.name} after {seconds:g} s.",
                    "Run this job again when that one has ended.",
                )
        self._adb.boot_id = self._said.replace(b"busy", b"").partition(b"held")[0].decode().strip()
        self._adb.check_lease = self._check

    def release(self) -> None:
        self._adb.check_lease = lambda: None
        self._own.cancellation.cancel()

    def _check(self) -> None:
        if isinstance(self.error, DeviceError):
            raise WireError("the lease was lost")
        if self.error:
            raise RuntimeError("The thread that holds the lease failed.") from self.error

    def _wait_for(self, *lines: bytes, seconds: float | None = None) -> bytes | None:
        deadline = time.monotonic() + (deadlines.COMMAND if seconds is None else seconds)
        while time.monotonic() < deadline:
            self._adb.cancellation.check()
            self._changed.clear()
            if self.error:
                raise self.error
            if said := next((line for line in lines if line in self._said), None):
                return said
            self._changed.wait(deadlines.POLL)
        if seconds is None:
            raise self._adb.fault(timed_out=True)
        return None

    def _hear(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        if b"held" not in self._said:
            self._said += data
            self._changed.set()

    def _hold(self) -> None:
        complaint = bytearray()
        try:
            script = invocation("hold_lease", HOME, str(deadlines.LEASE))
            with self._own.shell(script, self._hear, complaint.extend) as shell:
                beat_at = time.monotonic()
                while shell.status is None:
                    self._own.receive([shell])
                    if b"held" not in self._said:
                        continue
                    if time.monotonic() > self._heard_at + deadlines.SILENCE:
                        break
                    if time.monotonic() > beat_at + deadlines.HEARTBEAT:
                        beat_at = time.monotonic()
                        self._own.send(shell, b"\n")
            said = complaint.decode(errors="replace")
            self.error = faults.refused(self._adb.name, "be leased", said)
        except CancelledError:
            pass
        except Exception as error:  # The session's thread raises it, be it a fault or a bug.
            self.error = error
        self._changed.set()
