"""Holding a phone against other jobs, and noticing when it stops answering."""

import threading
import time
from collections.abc import Callable

from devbench.devices.android import deadlines, faults
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.server import WireError
from devbench.devices.android.shell import invocation
from devbench.devices.protocol import BusyError, CancelledError, DeviceError

_HANG_UP_SECONDS = 1.0
"""A lease that has just ended takes a moment to let go."""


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
        self._asked_at: float | None = None
        """When the oldest heartbeat that has no answer was sent."""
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
            raise WireError("the lease was lost", timed_out=self._is_silent)
        if self.error:
            raise RuntimeError("The thread that holds the lease failed.") from self.error

    @property
    def _is_silent(self) -> bool:
        return time.monotonic() > self._heard_at + deadlines.SILENCE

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
        if self._asked_at is not None:
            self._adb.answered(self._asked_at)
            self._asked_at = None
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
                    if self._is_silent:
                        break
                    if time.monotonic() > beat_at + deadlines.HEARTBEAT:
                        beat_at = time.monotonic()
                        self._asked_at = self._asked_at or beat_at
                        self._own.send(shell, b"\n")
            said = complaint.decode(errors="replace")
            self.error = faults.refused(self._adb.name, "be leased", said)
        except CancelledError:
            pass
        except Exception as error:  # The session's thread raises it, be it a fault or a bug.
            self.error = error
        self._changed.set()
