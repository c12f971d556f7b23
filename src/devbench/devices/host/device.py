"""The host's `Device`. It takes no lease: other work on this machine is noise, which pairs bear."""

import functools
import hashlib
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from devbench.devices import runner_disk
from devbench.devices.commands import Commands
from devbench.devices.host import cores
from devbench.devices.host.counters import find_counter
from devbench.devices.host.launching import StagedOnHost, place
from devbench.devices.host.profiler import PerfRecorder
from devbench.devices.protocol import CancelledError, DeviceError, Preparation, Staged
from devbench.results.model import Condition, DeviceInfo
from devbench.results.payload import LocalPayload
from devbench.system.choices import Cpus
from devbench.system.errors import DevbenchError


class Host:
    def __init__(self) -> None:
        self._commands = Commands("host")
        self._counter = functools.cache(find_counter)
        self._profiler = PerfRecorder(self._commands)
        self._folder: Path | None = None
        self._copies: dict[str, Path] = {}

    @contextmanager
    def session(self, preparation: Preparation) -> Iterator[list[str]]:
        self._commands.cancellation.check()
        notes: list[str] = []
        with runner_disk.session_folder() as self._folder:
            try:
                for line in preparation.setup:
                    self._shell("setup", line)
                yield notes
            finally:
                self._folder, self._copies = None, {}
                notes += self._tear_down(preparation.teardown)

    def stage(self, payload: LocalPayload) -> Staged:
        self._commands.cancellation.check()
        assert self._folder, "outside a session"
        if payload.payload.kind not in ("binary", "command"):
            raise DevbenchError(
                f"{payload.payload.program} is an app, which the host cannot run. "
                "Choose a phone for it with `devices`."
            )
        # The length of a path moves the stack, and with it the timing: all are equally long.
        folder = self._copies.setdefault(
            f"{payload.payload.digest} {payload.originals} {payload.workdir}",
            self._folder / f"{len(self._copies):04}",
        )
        paths = place(payload, folder, self._commands.cancellation)
        return StagedOnHost(
            paths, self._folder, self._counter, self._profiler, self._commands.cancellation
        )

    def count_cores(self, cpus: Cpus | None) -> int:
        return cores.count(cpus)

    def condition(self) -> Condition:
        self._commands.cancellation.check()
        return Condition()

    def recover(self) -> None:
        self._commands.cancellation.check()

    def cancel(self) -> None:
        self._commands.cancellation.cancel()

    def restore(self) -> None:
        runner_disk.sweep()

    def _tear_down(self, lines: tuple[str, ...]) -> list[str]:
        """Try every line, and return a note for each that failed."""
        notes = []
        with self._commands.cancellation.tidying():
            for line in lines:
                try:
                    self._shell("teardown", line)
                except DeviceError as error:
                    notes.append(error.problem.cause)
                except CancelledError:
                    notes.append(f"The `teardown` command `{line}` did not end in time.")
        return notes

    def _shell(self, key: str, line: str) -> None:
        answer = self._commands.run(["/bin/sh", "-c", line])
        if not answer.ok:
            said = " ".join(answer.stderr.split())[-300:] or "it printed no error"
            raise DeviceError(
                f"The `{key}` command `{line}` failed on the host: {said}.",
                "Correct it; or, if it is meant for a phone, move it to that phone's alias.",
            )


def identify() -> DeviceInfo:
    """Describe this machine. Its id is hashed, as results are published."""
    if platform.system() == "Darwin":
        registry = _output("/usr/sbin/ioreg", "-rd1", "-c", "IOPlatformExpertDevice")
        machine = _find(r'"IOPlatformUUID" = "(.+)"', registry)
        processor = _output("/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string")
        system = f"macOS {platform.mac_ver()[0]}"
    else:
        machine = _read("/etc/machine-id")
        processor = _find(r"^(?:model name|Model)\s*: (.+)", _read("/proc/cpuinfo"))
        system = f"{platform.system()} {platform.release()}"
    model = " ".join(processor.split()) or platform.machine()
    # Hosted runners are clones of one image, id and all, on different processors.
    digest = hashlib.sha256(f"devbench {machine or platform.node()} {model}".encode()).hexdigest()
    return DeviceInfo(
        id=f"host-{digest[:8]}", model=model, kind="host", os=system, abi=platform.machine()
    )


def _find(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1] if found else ""


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return ""


def _output(*argv: str) -> str:
    try:
        return Commands("host").run(argv, 10).stdout.strip()
    except DeviceError:
        return ""
