"""Running the ranks of one launch, each under a supervisor, until all have ended."""

import logging
import marshal
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from devbench.devices.cancellation import Cancellation
from devbench.devices.commands import for_the_log
from devbench.devices.cores import BusyThreads
from devbench.devices.exits import CapturedStream, Stop
from devbench.devices.host.cores import running_below
from devbench.devices.protocol import DeviceError
from devbench.system import log, masking

_LOGGER = logging.getLogger(__name__)
_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 5.0
"""How long a supervisor may take to stop its program."""
_CHUNK = 2**16

LIBRARY_PATH = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"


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
class ProcessResult:
    stdout: bytes
    stderr: bytes
    stopped: Stop | None
    errno: int | None = None
    """Why it could not be started."""
    status: int | None = None
    seconds: float | None = None
    ended: float | None = None
    """By the calendar's clock."""
    memory: int | None = None


class _Rank:
    def __init__(self, order: Order, cwd: Path, echo: Callable[[str], None] | None) -> None:
        self.stopped: Stop | None = None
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
        self.outputs = {pipe.fileno(): CapturedStream(echo) for pipe in self._pipes}
        for descriptor in self.outputs:
            os.set_blocking(descriptor, False)
        with suppress(BrokenPipeError):
            self._orders.write(marshal.dumps(asdict(order) | {"report": reporting}))
            self._orders.flush()

    @property
    def failed(self) -> bool:
        return bool(self.stopped) or (self.report is not None and self.report.get("status") != 0)

    def running_threads(self) -> int:
        return running_below(self._process.pid)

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
            self.stopped = self.stopped or "overflow"
            self.stop("overflow")
        return bool(data) and not output.overflowed

    def stop(self, why: Stop | None = None) -> None:
        if self.report is None:
            self.stopped = self.stopped or why
        with suppress(BrokenPipeError):
            self._orders.close()

    def result(self) -> ProcessResult:
        for descriptor in self.outputs:
            while self.read(descriptor):
                pass
        stdout, stderr = (output.finish() for output in self.outputs.values())
        if self.report == {} and self._process.wait() > 0:
            traceback = stderr[-2000:].decode(errors="replace")
            raise RuntimeError(f"The supervisor of a launch failed:\n{traceback}")
        return ProcessResult(stdout, stderr, self.stopped, **(self.report or {}))  # type: ignore[arg-type]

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
    cancellation: Cancellation,
    threads: BusyThreads | None = None,
) -> list[ProcessResult]:
    """Start all the orders at once, and stop them at the timeout or when one fails."""
    with log.call(_LOGGER, "host", for_the_log(orders[0].argv)) as call, ExitStack() as stack:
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
            cancellation.check()
            if threads:
                threads.look(lambda: sum(rank.running_threads() for rank in ranks))
            late = time.monotonic() - deadline
            if late > 0 or any(rank.failed for rank in ranks):
                for rank in ranks:
                    rank.stop("timeout" if late > 0 else "bystander")
            if late > _GRACE_SECONDS:
                break
        results = [rank.result() for rank in ranks]
        call.status = ", ".join(str(each.stopped or each.status) for each in results)
        return results


def inherited() -> dict[str, str]:
    """Return our own variables, less those by which a benchmark could act as the workflow."""
    return masking.without_workflow_variables(os.environ)


def settings(env: Mapping[str, str], libraries: Sequence[Path]) -> dict[str, str]:
    """What is set on top of the inherited variables. Declared libraries are found first."""
    if not libraries:
        return dict(env)
    others = env.get(LIBRARY_PATH, os.environ.get(LIBRARY_PATH))
    return {**env, LIBRARY_PATH: os.pathsep.join(filter(None, [*map(str, libraries), others]))}
