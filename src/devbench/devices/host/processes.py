"""Running the ranks of one launch, each under a supervisor, until all have ended."""

import marshal
import os
import selectors
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from devbench.devices import endings
from devbench.devices.host.environment import inherited
from devbench.devices.output import TOO_MUCH_OUTPUT, Output
from devbench.devices.protocol import CancelledError, DeviceError

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 5.0
"""How long a supervisor may take to stop its program."""
_CHUNK = 2**16


@dataclass
class Order:
    """What a supervisor is to run."""

    argv: list[str]
    env: dict[str, str]
    cpus: list[int] = field(default_factory=list)
    hold: bool = False
    """Start it so that its peak memory is its own, and a watcher can attach. Linux only."""
    watcher: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Ended:
    stdout: bytes
    stderr: bytes
    stopped: str | None
    """Why devbench stopped it, as a phrase that follows "it"."""
    errno: int | None = None
    """Why it could not be started."""
    status: int | None = None
    seconds: float | None = None
    memory: int | None = None


class _Rank:
    def __init__(self, order: Order, cwd: Path, echo: Callable[[str], None] | None) -> None:
        self.stopped: str | None = None
        self.report: dict[str, float] | None = None
        self.reports, reporting = os.pipe()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", _SUPERVISOR],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env=inherited(),
                pass_fds=[reporting],
                start_new_session=True,
            )
        except OSError as error:
            os.close(self.reports)
            raise DeviceError(
                f"This machine could not start a process: {error}.",
                "Check that the folder exists, and that the machine has memory to spare.",
            ) from None
        finally:
            os.close(reporting)
        assert self._process.stdin and self._process.stdout and self._process.stderr  # noqa: PT018
        self._orders = self._process.stdin
        self._pipes = self._process.stdout, self._process.stderr
        self.outputs = {pipe.fileno(): Output(echo) for pipe in self._pipes}
        for descriptor in self.outputs:
            os.set_blocking(descriptor, False)
        with suppress(BrokenPipeError):
            self._orders.write(marshal.dumps(asdict(order) | {"report": reporting}))
            self._orders.flush()

    @property
    def failed(self) -> bool:
        return bool(self.stopped) or (self.report is not None and self.report.get("status") != 0)

    def read(self, descriptor: int) -> bool:
        """Take what has come; false when there is no more."""
        if descriptor == self.reports:
            data = os.read(descriptor, _CHUNK)
            self.report = marshal.loads(data) if data else {}
            return False
        output = self.outputs[descriptor]
        try:
            output.add(data := os.read(descriptor, _CHUNK))
        except BlockingIOError:
            return False
        if output.overflowed:
            self.stopped = self.stopped or TOO_MUCH_OUTPUT
            self.stop(TOO_MUCH_OUTPUT)
        return bool(data) and not output.overflowed

    def stop(self, why: str | None = None) -> None:
        if self.report is None:
            self.stopped = self.stopped or why
        with suppress(BrokenPipeError):
            self._orders.close()

    def ended(self) -> Ended:
        for descriptor in self.outputs:
            while self.read(descriptor):
                pass
        stdout, stderr = (output.finish() for output in self.outputs.values())
        return Ended(stdout, stderr, self.stopped, **(self.report or {}))  # type: ignore[arg-type]

    def close(self) -> None:
        self.stop()
        try:
            self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        for pipe in self._pipes:
            pipe.close()
        os.close(self.reports)


def run(
    orders: Sequence[Order],
    cwd: Path,
    timeout: float,
    echo: Callable[[str], None] | None,
    cancelled: threading.Event,
) -> list[Ended]:
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        ranks: list[_Rank] = []
        for order in orders:
            ranks.append(rank := _Rank(order, cwd, echo))
            stack.callback(rank.close)
            for descriptor in (*rank.outputs, rank.reports):
                selector.register(descriptor, selectors.EVENT_READ, rank)
        deadline = time.monotonic() + timeout
        while any(rank.report is None for rank in ranks):
            for key, _ in selector.select(_POLL_SECONDS):
                if not key.data.read(key.fd):
                    selector.unregister(key.fd)
            if cancelled.is_set():
                raise CancelledError
            late = time.monotonic() - deadline
            if late > 0 or any(rank.failed for rank in ranks):
                for rank in ranks:
                    rank.stop(endings.timed_out(timeout) if late > 0 else endings.BYSTANDER)
            if late > _GRACE_SECONDS:
                break
        return [rank.ended() for rank in ranks]
