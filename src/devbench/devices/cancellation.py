"""Cancelling a device's work from another thread, while leaving it time to tidy up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devbench.devices.protocol import CancelledError, DeviceError

TIDYING_SECONDS = 5.0
"""To put everything back. GitHub's runner waits 7.5 s between SIGINT and SIGTERM."""
_POLL_SECONDS = 0.1


class Cancellation:
    """Whether one device's work was cancelled. Whatever waits for the device calls `check`."""

    def __init__(self) -> None:
        self._cancelled_at: float | None = None
        self._tidying_since: float | None = None

    def cancel(self) -> None:
        self._cancelled_at = self._cancelled_at or time.monotonic()

    def check(self) -> None:
        """Raise `CancelledError` after a cancel, unless there is still time to tidy up."""
        if self._cancelled_at is None:
            return
        if self._tidying_since is None:
            raise CancelledError
        if time.monotonic() > max(self._cancelled_at, self._tidying_since) + TIDYING_SECONDS:
            raise CancelledError

    def pause(self, seconds: float) -> None:
        """Sleep for this long, or until a cancel."""
        deadline = time.monotonic() + seconds
        self.check()
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, _POLL_SECONDS))
            self.check()

    @contextmanager
    def tidying(self) -> Iterator[None]:
        """Let the calls in this block go on after a cancel, for a few seconds in all.

        The device's faults end the block quietly: a phone that is gone must not hide why the run
        ended, nor spoil what it measured.
        """
        self._tidying_since = time.monotonic()
        try:
            with suppress(DeviceError, CancelledError):
                yield
        finally:
            self._tidying_since = None
