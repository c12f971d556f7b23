"""One job at a time on a phone, from whichever machine.

The lock is on the phone, held by a shell that ends with its connection, and so with the job.
"""

import threading
import time
from collections.abc import Callable

from devbench.devices.android import deadlines, faults
from devbench.devices.android.adb import HOME, PRINT_BOOT_ID, Adb
from devbench.devices.lease import BusyError
from devbench.devices.protocol import CancelledError, DeviceError

_HANG_UP_SECONDS = 1.0
"""A lease that has just ended takes a moment to let go."""


def _script() -> str:
    # mksh passes no descriptor above 2 to a program, so flock is given it as stdin.
    return f"""
        mkdir -p {HOME} && exec 9>> {HOME}/lease || exit
        flock -n 0 <&9 || {{ echo busy; flock 0 <&9 || exit; }}
        {PRINT_BOOT_ID}; echo held
        while read -t {deadlines.LEASE}; do echo; done
    """


class Lease:
    """A thread keeps it alive. Once it is lost, every call of `adb` fails."""

    def __init__(self, adb: Adb) -> None:
        self._adb = adb
        self._own = Adb(adb.server, adb.address, adb.name)
        self._said = bytearray()
        self._heard_at = 0.0
        self._changed = threading.Event()
        self._error: DeviceError | None = None
        self._lost = threading.Event()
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
        self._adb.lease_lost = self._lost

    def release(self) -> None:
        self._adb.lease_lost = threading.Event()
        self._own.cancel()

    def _wait_for(self, *lines: bytes, seconds: float | None = None) -> bytes | None:
        deadline = time.monotonic() + (deadlines.COMMAND if seconds is None else seconds)
        while time.monotonic() < deadline:
            self._adb.check()
            self._changed.clear()
            if self._error:
                raise self._error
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
            with self._own.shell(_script(), self._hear, complaint.extend) as shell:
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
            self._error = faults.refused(self._adb.name, "be leased", said)
        except DeviceError as error:
            self._error = error
        except CancelledError:
            pass
        self._lost.set()
        self._changed.set()
