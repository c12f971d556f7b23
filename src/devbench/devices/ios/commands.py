"""Running one of the tools, with a deadline, in a way that can be cancelled."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from devbench.devices.protocol import CancelledError, DeviceError

SECONDS = 60.0
_SLOWEST_BYTES_A_SECOND = 1e6


@dataclass(frozen=True)
class Answer:
    ok: bool
    stdout: str
    stderr: str


class Commands:
    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self._last_call: float | None = None

    def run(
        self, argv: Sequence[str], seconds: float = SECONDS, env: Mapping[str, str] | None = None
    ) -> Answer:
        self.check()
        deadline = self._last_call or time.monotonic() + seconds
        # Files, since a companion that idb starts outlives it, and would hold a pipe open.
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
                self._wait(process, argv[0], deadline)
            finally:
                process.kill()
                process.wait()
            stdout.seek(0)
            stderr.seek(0)
            texts = (stream.read().decode(errors="replace") for stream in (stdout, stderr))
            return Answer(process.returncode == 0, *texts)

    def check(self) -> None:
        if self.cancelled.is_set() and not self._last_call:
            raise CancelledError

    def pause(self, seconds: float) -> None:
        self.cancelled.wait(seconds)
        self.check()

    @contextmanager
    def tidying(self, seconds: float) -> Iterator[None]:
        """Commands run even after a cancel, for `seconds` in all, and may fail."""
        self._last_call = time.monotonic() + seconds
        try:
            with suppress(DeviceError):
                yield
        finally:
            self._last_call = None

    def _wait(self, process: subprocess.Popen[bytes], name: str, deadline: float) -> None:
        while process.poll() is None:
            self.check()
            if time.monotonic() > deadline:
                raise DeviceError(
                    f"{name} did not answer in time.",
                    "Unlock the iPhone, and unplug it and plug it in again.",
                    transient=True,
                )
            time.sleep(0.005)


def transfer_seconds(*paths: Path) -> float:
    """A deadline for sending these files and folders."""
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return 3 * SECONDS + sum(file.stat().st_size for file in files) / _SLOWEST_BYTES_A_SECOND
