"""Running a command on this machine, with a deadline and a way to cancel."""

import math
import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from devbench.devices.protocol import CancelledError, DeviceError

SECONDS = 60.0
_SECONDS_AFTER_CANCEL = 5.0


@dataclass(frozen=True)
class Answer:
    ok: bool
    stdout: str
    stderr: str


class Commands:
    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self._tidy_by: float | None = None

    def run(
        self, argv: Sequence[str], seconds: float = SECONDS, env: Mapping[str, str] | None = None
    ) -> Answer:
        self.check()
        deadline = time.monotonic() + seconds
        # Files, since what it leaves running, such as idb's companion, would hold a pipe open.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            try:
                process = subprocess.Popen(
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    env=env,
                    start_new_session=True,
                )
            except OSError as error:
                raise DeviceError(
                    f"Cannot run {argv[0]}: {error.strerror}.", "Install it again."
                ) from None
            try:
                self._wait(process, argv, deadline)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            stdout.seek(0)
            stderr.seek(0)
            texts = (stream.read().decode(errors="replace") for stream in (stdout, stderr))
            return Answer(process.returncode == 0, *texts)

    def check(self) -> None:
        if self.cancelled.is_set() and not self._tidy_by:
            raise CancelledError

    def pause(self, seconds: float) -> None:
        self.cancelled.wait(seconds)
        self.check()

    @contextmanager
    def tidying(self) -> Iterator[None]:
        """Commands may fail, and run on after a cancel, for a few seconds in all."""
        self._tidy_by = math.inf
        try:
            with suppress(DeviceError):
                yield
        finally:
            self._tidy_by = None

    def _wait(self, process: subprocess.Popen[bytes], argv: Sequence[str], deadline: float) -> None:
        while process.poll() is None:
            self.check()
            if self._tidy_by and self.cancelled.is_set():
                deadline = self._tidy_by = min(
                    self._tidy_by, time.monotonic() + _SECONDS_AFTER_CANCEL
                )
            if time.monotonic() > deadline:
                raise DeviceError(
                    f"`{shlex.join(argv)[:200]}` did not end in time.",
                    "Run it by hand. If it waits for a phone, unlock that and plug it in again.",
                    transient=True,
                )
            time.sleep(0.005)
