"""Running a command on this machine, with a deadline and a way to cancel."""

import logging
import os
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from devbench.devices import transcript
from devbench.devices.cancellation import Cancellation
from devbench.devices.protocol import DeviceError
from devbench.system import log, masking

_LOGGER = logging.getLogger(__name__)
SECONDS = 60.0


@dataclass(frozen=True)
class CommandResult:
    ok: bool
    stdout: str
    stderr: str


class Commands:
    """Runs the commands that serve one device. `device` is what the log calls it."""

    def __init__(self, device: str) -> None:
        self.cancellation = Cancellation()
        self.device = device

    def run(
        self,
        argv: Sequence[str],
        seconds: float = SECONDS,
        env: Mapping[str, str] | None = None,
        label: str | None = None,
        *,
        is_private: bool = False,
    ) -> CommandResult:
        """Run a command to its end. `label` stands for it in the log and in errors.

        One that `is_private` is left out of a transcript.
        """
        self.cancellation.check()
        label = label or for_the_log(argv)
        deadline = time.monotonic() + seconds
        # Files, since what it leaves running, such as idb's companion, would hold a pipe open.
        with (
            log.call(_LOGGER, self.device, label) as call,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            try:
                process = subprocess.Popen(
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    env=masking.without_workflow_variables(env or os.environ),
                    start_new_session=True,
                )
            except OSError as error:
                raise DeviceError(
                    f"Cannot run {argv[0]}: {error.strerror}.", "Install it again."
                ) from None
            try:
                self._wait(process, label, deadline)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                call.status = process.wait()
            stdout.seek(0)
            stderr.seek(0)
            printed = stdout.read(), stderr.read()
        if not is_private:
            transcript.add(self.device, label, process.returncode, *printed)
        texts = (data.decode(errors="replace") for data in printed)
        return CommandResult(process.returncode == 0, *texts)

    def _wait(self, process: subprocess.Popen[bytes], label: str, deadline: float) -> None:
        while process.poll() is None:
            self.cancellation.check()
            if time.monotonic() > deadline:
                raise DeviceError(
                    f"`{label[:200]}` did not end in time.",
                    "Run it by hand. If it waits for a phone, unlock that and plug it in again.",
                    transient=True,
                )
            time.sleep(0.005)


def for_the_log(argv: Sequence[str]) -> str:
    """Join a command's words. Secrets are masked first, since quoting would disguise them."""
    return shlex.join(map(masking.masked, argv))
