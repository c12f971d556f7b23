"""One launch on the host, from a `Command` to an `Exit` for each rank."""

import os
import shlex
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from devbench.devices import endings, output
from devbench.devices.folders import local_disk
from devbench.devices.host import environment, instructions, processes
from devbench.devices.host.diagnosis import why_not_started
from devbench.devices.host.instructions import Callgrind, Perf
from devbench.devices.host.processes import Ended, Order
from devbench.devices.host.result_files import ResultFiles
from devbench.devices.host.staging import Placed
from devbench.devices.protocol import CancelledError, Command, Counter, Exit

_SIGNALS = {number.value: number.name for number in signal.Signals}
_NOT_STARTED = (126, 127)
"""How a shell, `env` and Valgrind exit when they cannot start a program."""


@dataclass(frozen=True)
class StagedOnHost:
    placed: Placed
    scratch: Path
    counter: Callable[[], Perf | Callgrind | None]
    cancelled: threading.Event

    @property
    def resources(self) -> Mapping[str, str]:
        return self.placed.resources

    def launch(self, command: Command) -> list[Exit]:
        if self.cancelled.is_set():
            raise CancelledError
        ranks = range(command.ranks or 1)
        program = self._find_program(command)
        if program is None:
            failure = f"could not start, as there is no {self.placed.program} on PATH"
            return [Exit(exit_status=127, failure=failure) for _ in ranks]
        workdir = self.placed.workdir
        files = [
            ResultFiles(workdir, [name.replace("{rank}", str(rank)) for name in command.files])
            for rank in ranks
        ]
        with local_disk():
            counts = tempfile.TemporaryDirectory(dir=self.scratch)
        with counts:
            folders = [Path(counts.name, str(rank)) for rank in ranks]
            orders = [self._order(program, command, rank, folders[rank]) for rank in ranks]
            ends = processes.run(orders, workdir, command.timeout, command.echo, self.cancelled)
            return [
                self._launch(program, command, ends[rank], files[rank].written(), folders[rank])
                for rank in ranks
            ]

    def _find_program(self, command: Command) -> Path | None:
        program, workdir = self.placed.program, self.placed.workdir
        if isinstance(program, Path) or os.sep in program:
            return workdir / program
        folders = (str(workdir / entry) for entry in _search_path(command).split(os.pathsep))
        found = shutil.which(program, path=os.pathsep.join(folders))
        return Path(found) if found else None

    def _counter(self, command: Command) -> Perf | Callgrind | None:
        return self.counter() if "instructions" in command.counters else None

    def _order(self, program: Path, command: Command, rank: int, counts: Path) -> Order:
        settings = environment.settings(command.env, self.placed.libraries)
        if command.ranks:
            settings |= {"RANK": str(rank), "WORLD_SIZE": str(command.ranks)}
        order = Order(
            argv=[str(program), *command.args],
            env=environment.inherited() | {"PWD": str(self.placed.workdir)} | settings,
            cpus=_cpus(command),
            hold="memory" in command.counters and sys.platform == "linux",
        )
        if counter := self._counter(command):
            counts.mkdir()
            order = counter.wrap(order, counts)
        if command.echo:
            words = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
            line = " ".join([*words, shlex.join(order.argv)])
            command.echo(f"cd {shlex.quote(str(self.placed.workdir))} && {line}")
        return order

    def _launch(
        self, program: Path, command: Command, ended: Ended, files: dict[str, bytes], counts: Path
    ) -> Exit:
        too_big = [name for name, data in files.items() if len(data) > output.LIMIT]
        failure = _failure(program, command, ended) or next(map(output.too_big, too_big), None)
        counter = self._counter(command)
        simulated = isinstance(counter, Callgrind)
        counters: dict[Counter, int] = {}
        notes = [instructions.SIMULATED] if simulated else []
        if "memory" in command.counters and ended.memory and not simulated:
            counters["memory"] = ended.memory
        if counter and (count := counter.count(counts)):
            counters["instructions"] = count
        elif "instructions" in command.counters and not failure:
            notes.append(instructions.NO_COUNT if counter else instructions.NO_COUNTER)
        if command.cpus and not _cpus(command):
            notes.append("`cpus` was ignored: only a Linux host can pin, to cores by number.")
        return Exit(
            exit_status=ended.status,
            failure=failure,
            bystander=failure == endings.BYSTANDER,
            stdout=ended.stdout,
            stderr=ended.stderr,
            files={name: data for name, data in files.items() if name not in too_big},
            seconds=None if simulated else ended.seconds,
            counters=counters,
            notes=tuple(notes),
        )


def _failure(program: Path, command: Command, ended: Ended) -> str | None:
    # A rank that had ended by itself before it could be stopped answers for its own status.
    by_itself = ended.stopped == endings.BYSTANDER and ended.status != 128 + signal.SIGKILL
    if ended.stopped and not by_itself:
        return ended.stopped
    not_started = ended.errno is not None or ended.status in _NOT_STARTED
    if not_started and (cause := why_not_started(program, _search_path(command))):
        return cause
    if ended.errno is not None:
        return f"could not start: {os.strerror(ended.errno)}"
    if ended.status is None:
        return "ended in a way that is not known, as the process that watched it was killed"
    return endings.exited(ended.status, ended.stderr, _SIGNALS)


def _search_path(command: Command) -> str:
    return command.env.get("PATH", os.environ.get("PATH", os.defpath))


def _cpus(command: Command) -> list[int]:
    if sys.platform == "linux" and isinstance(command.cpus, tuple):
        return list(command.cpus) if set(command.cpus) <= os.sched_getaffinity(0) else []
    return []
