"""One job at a time on a device, among the jobs that share this machine's cache folder.

The operating system holds the lock, so a job that is killed cannot leave it behind.
"""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import filelock

from devbench.devices.protocol import CancelledError, DeviceError
from devbench.results.cache import cache_dir

_POLL_SECONDS = 0.1


class BusyError(DeviceError):
    """Another job holds the device."""


@contextmanager
def lease(
    device_id: str,
    seconds: float = 0.0,
    on_wait: Callable[[str], None] = lambda reason: None,
    cancelled: threading.Event | None = None,
) -> Iterator[None]:
    """Hold the device, after waiting up to `seconds` for it."""
    name = hashlib.sha256(device_id.encode()).hexdigest()[:16]
    lock = filelock.FileLock(cache_dir() / "leases" / f"{name}.lock", thread_local=False)
    cancelled = cancelled or threading.Event()
    deadline = time.monotonic() + seconds
    held = _take(lock)
    if not held and seconds > 0:
        on_wait(f"Waiting for another job to finish with {device_id}.")
    while not held:
        if time.monotonic() >= deadline:
            raise BusyError(
                f"Another job was still using {device_id} after {seconds:g} s.",
                "Run this job again when that one has ended.",
            )
        if cancelled.wait(_POLL_SECONDS):
            raise CancelledError
        held = _take(lock)
    try:
        yield
    finally:
        lock.release()


def _take(lock: filelock.BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return False
    except OSError as error:
        raise DeviceError(
            f"Cannot lock {lock.lock_file}: {error.strerror}.",
            "Set DEVBENCH_CACHE_DIR to a folder that is writable.",
        ) from None
    return True
