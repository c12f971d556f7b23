"""Staging a payload on the host, and launching it: from a `Command` to an `Exit` for each rank."""

import hashlib
import os
import platform
import shlex
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from devbench.devices import exits
from devbench.devices.cancellation import Cancellation
from devbench.devices.cores import BusyThreads
from devbench.devices.executable import APPLE, PROCESSORS, Executable, examine
from devbench.devices.host import cores, energy, processes
from devbench.devices.host.counters import NO_COUNT, NO_COUNTER, SIMULATED, Callgrind, Perf
from devbench.devices.host.processes import Order, ProcessResult
from devbench.devices.host.profiler import PerfRecorder
from devbench.devices.host.surroundings import side_variables
from devbench.devices.host.turns import run_in_turns
from devbench.devices.protocol import Command, DeviceError, Exit
from devbench.devices.runner_disk import keep_folder, lay_out, lies_in, local_disk
from devbench.devices.turns import TurnsRefusedError
from devbench.results.payload import LocalPayload
from devbench.system.choices import Counter
from devbench.system.relocation import Relocation

_SIGNALS = {number.value: number.name for number in signal.Signals}
_NOT_STARTED = (126, 127)
"""How a shell, `env` and Valgrind exit when they cannot start a program."""


@dataclass(frozen=True)
class PayloadPaths:
    """Where a payload's files are when it runs on the host."""

    program: Path | str
    """A file, or the name of a command."""
    libraries: list[Path]
    """The folders that hold them."""
    resources: dict[str, str]
    workdir: Path
    folder: Path
    """Holds the whole payload as a phone's folder does, with links to the originals."""
    variables: Mapping[str, str] = field(default_factory=dict)
    relocation: Relocation | None = None

    def lead_home(self, command: Command) -> Command:
        """Give a launch this side's folders, and its own files in place of the working tree's."""
        move = self.relocation.existing if self.relocation else str
        env = {name: move(text) for name, text in command.env.items()}
        return replace(command, args=tuple(map(move, command.args)), env={**self.variables, **env})


def place(local: LocalPayload, folder: Path, cancellation: Cancellation) -> PayloadPaths:
    """Use the originals where there are any, and copy the rest into `folder`."""
    payload = local.payload
    originals = local.originals or {}

    def find(path: str) -> Path:
        if path in originals:
            with local_disk(), suppress(FileExistsError):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).symlink_to(originals[path].absolute())
            return originals[path].absolute()
        if (folder / path).exists():
            return folder / path
        return lay_out(local, path, folder, cancellation)

    resources = {name: str(find(path)) for name, path in payload.resources.items()}
    libraries = [
        find(path).parent
        for path in payload.files
        if path != payload.program
        and not any(lies_in(path, resource) for resource in payload.resources.values())
    ]
    program: Path | str = payload.program
    if payload.kind != "command":
        with local_disk():
            program = local.installed or _runnable(find(payload.program), folder)
    with local_disk():
        variables = side_variables(local, folder.with_suffix(".own"))
    folders, workdir = list(dict.fromkeys(libraries)), local.workdir.absolute()
    return PayloadPaths(program, folders, resources, workdir, folder, variables, local.relocation)


def _runnable(program: Path, folder: Path) -> Path:
    """Return the program or, if it lost its mode, a copy that runs among its neighbours."""
    if os.access(program, os.X_OK):
        return program
    if not program.is_relative_to(folder):
        copy = folder.with_suffix(".x") / program.name
        if not copy.exists():
            copy.parent.mkdir()
            shutil.copyfile(program, copy)
            for neighbour in set(program.parent.iterdir()) - {program}:
                (copy.parent / neighbour.name).symlink_to(neighbour)
        program = copy
    program.chmod(0o755)
    return program


@dataclass(frozen=True)
class StagedOnHost:
    paths: PayloadPaths
    scratch: Path
    counter: Callable[[], Perf | Callgrind | None]
    profiler: PerfRecorder
    cancellation: Cancellation
    threads: BusyThreads = field(default_factory=BusyThreads)

    @property
    def folder(self) -> str:
        return str(self.paths.folder)

    @property
    def resources(self) -> Mapping[str, str]:
        return self.paths.resources

    def launch(self, command: Command) -> list[Exit]:
        self.cancellation.check()
        command = self.paths.lead_home(command)
        ranks = range(command.ranks or 1)
        program = self._find_program(command)
        if program is None:
            failure = f"could not start, as there is no {self.paths.program} on PATH"
            return [Exit(exit_status=127, failure=failure) for _ in ranks]
        workdir = self.paths.workdir
        files = [ResultFiles(workdir, exits.ResultPatterns(command.files, rank)) for rank in ranks]
        with local_disk():
            counts = tempfile.TemporaryDirectory(dir=self.scratch)
        with counts:
            folders = [Path(counts.name, str(rank)) for rank in ranks]
            orders = [self._order(program, command, rank, folders[rank]) for rank in ranks]
            wants_energy = "energy" in command.counters and not command.profile
            with energy.metering() if wants_energy else nullcontext() as meter:
                results = processes.run(
                    orders, workdir, command.timeout, command.echo, self.cancellation, self.threads
                )
            launches = [
                exits.with_files(
                    self._exit(program, command, results[rank], folders[rank]),
                    files[rank].written(),
                )
                for rank in ranks
            ]
        _require_room(launches, workdir)
        crowded = self.threads.finish(cores.count(command.cpus))
        launches[0] = replace(launches[0], notes=(*launches[0].notes, *crowded))
        # Under Callgrind there is no time, and the energy would be the simulation's.
        if meter and launches[0].seconds:
            launches[0] = meter.add_to(launches[0])
        return launches

    def launch_in_turns(self, command: Command, other: Self, its_command: Command) -> list[Exit]:
        self.cancellation.check()
        sides = [(self, self.paths.lead_home(command)), (other, other.paths.lead_home(its_command))]
        if command.files and self.paths.workdir == other.paths.workdir:
            raise TurnsRefusedError("both sides would write their results to the same files")
        with local_disk():
            scratch = tempfile.TemporaryDirectory(dir=self.scratch)
        with scratch:
            orders, endings = [], []
            for number, (side, own) in enumerate(sides):
                program = side._find_program(own) or Path(side.paths.program)
                workdir, counts = side.paths.workdir, Path(scratch.name, str(number))
                orders.append((side._order(program, own, 0, counts), workdir))
                files = ResultFiles(workdir, exits.ResultPatterns(own.files, 0))
                endings.append((partial(side._exit, program, own, counts=counts), files))
            results, report = run_in_turns(
                orders, Path(scratch.name), command.timeout, self.cancellation
            )
            return report.added_to(
                [
                    exits.with_files(ending(result), files.written())
                    for (ending, files), result in zip(endings, results, strict=True)
                ]
            )

    def _find_program(self, command: Command) -> Path | None:
        program, workdir = self.paths.program, self.paths.workdir
        if isinstance(program, Path) or os.sep in program:
            return workdir / program
        folders = (str(workdir / entry) for entry in _search_path(command).split(os.pathsep))
        found = shutil.which(program, path=os.pathsep.join(folders))
        return Path(found) if found else None

    def _counter(self, command: Command) -> Perf | Callgrind | None:
        return self.counter() if "instructions" in command.counters else None

    def _order(self, program: Path, command: Command, rank: int, counts: Path) -> Order:
        settings = processes.settings(command.env, self.paths.libraries)
        if command.ranks:
            settings |= {"RANK": str(rank), "WORLD_SIZE": str(command.ranks)}
        order = Order(
            argv=[str(program), *command.args],
            env=processes.inherited() | {"PWD": str(self.paths.workdir)} | settings,
            cpus=list(cores.pinned(command.cpus)),
            hold="memory" in command.counters and sys.platform == "linux",
        )
        counts.mkdir()
        if command.profile:
            order = self.profiler.wrap(order, counts, command.profile)
        elif counter := self._counter(command):
            order = counter.wrap(order, counts)
        if command.echo:
            keep_folder(self.scratch)
            words = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
            line = " ".join([*words, shlex.join([str(program), *command.args])])
            command.echo(f"cd {shlex.quote(str(self.paths.workdir))} && {line}")
        return order

    def _exit(self, program: Path, command: Command, result: ProcessResult, counts: Path) -> Exit:
        launch = Exit(result.status, stdout=result.stdout, stderr=result.stderr)
        # A rank that had ended by itself before it could be stopped answers for its own status.
        by_itself = result.stopped == "bystander" and result.status != 128 + signal.SIGKILL
        if result.stopped and not by_itself:
            launch = exits.stopped(launch, result.stopped, command.timeout)
        else:
            launch = replace(launch, failure=_failure(program, command, result))
        if command.profile:
            recording = None if launch.failure else self.profiler.read(counts)
            return replace(launch, seconds=result.seconds, recording=recording)
        counter = self._counter(command)
        simulated = isinstance(counter, Callgrind)
        counters: dict[Counter, int] = {}
        notes = [SIMULATED] if simulated else []
        if "memory" in command.counters and result.memory and not simulated:
            counters["memory"] = result.memory
        if counter and (count := counter.count(counts)):
            counters["instructions"] = count
        elif "instructions" in command.counters and not launch.failure:
            notes.append(NO_COUNT if counter else NO_COUNTER)
        notes += cores.notes(command.cpus)
        seconds = None if simulated else result.seconds
        return replace(launch, seconds=seconds, counters=counters, notes=tuple(notes))


def _require_room(launches: list[Exit], workdir: Path) -> None:
    """Raise if a launch had no room. Many a program exits with 0 having written only a part."""
    failed = [launch for launch in launches if launch.failure]
    written_to = [workdir] if failed or any(launch.files for launch in launches) else []
    full = None
    for folder in written_to + [Path(tempfile.gettempdir())] * bool(failed):
        with suppress(OSError):
            if shutil.disk_usage(folder).free < exits.SPARE and os.access(folder, os.W_OK):
                full = full or folder
    if full or any(map(exits.says_no_space, failed)):
        raise DeviceError(
            "The host is full: the benchmark ran out of space" + (f" in {full}." if full else "."),
            "Free some of its disk.",
        )


def _failure(program: Path, command: Command, result: ProcessResult) -> str | None:
    not_started = result.errno is not None or result.status in _NOT_STARTED
    if not_started and (cause := _why_not_started(program, _search_path(command))):
        return cause
    if result.errno is not None:
        return f"could not start: {os.strerror(result.errno)}"
    if result.status is None:
        return "ended in a way that is not known, as the process that watched it was killed"
    return exits.exited(result.status, result.stderr, _SIGNALS)


def _search_path(command: Command) -> str:
    return command.env.get("PATH", os.environ.get("PATH", os.defpath))


@dataclass(frozen=True)
class _Snapshot:
    stamp: tuple[int, int, int]
    size: int
    sha256: bytes


class ResultFiles:
    """Tells which result files a launch wrote, by comparing with how they were before it.

    The working directory is the user's own, so nothing there is deleted.
    """

    def __init__(self, folder: Path, patterns: exits.ResultPatterns) -> None:
        self._folder, self._patterns = folder, patterns
        self._before = {
            name: _Snapshot(stamp, len(data), hashlib.sha256(data).digest())
            for name, stamp, data in self._read()
        }

    def written(self) -> dict[str, bytes]:
        """Return each file, or its new lines if it was appended to, cut just over the limit."""
        files = {}
        for name, stamp, data in self._read():
            before = self._before.get(name)
            if before is None:
                files[name] = data
            elif stamp != before.stamp:
                old, new = data[: before.size], data[before.size :]
                grew = new and old.endswith(b"\n") and hashlib.sha256(old).digest() == before.sha256
                files[name] = new if grew and len(data) <= exits.LIMIT else data
        return files

    def _read(self) -> Iterator[tuple[str, tuple[int, int, int], bytes]]:
        for name in self._patterns.under(self._folder):
            path = self._folder / name
            with suppress(OSError):
                if path.is_file():
                    stat = path.stat()
                    with path.open("rb") as file:
                        data = file.read(exits.LIMIT + 1)
                    yield name, (stat.st_ino, stat.st_ctime_ns, stat.st_size), data


def _why_not_started(program: Path, search_path: str | None) -> str | None:
    """Say what is wrong with a program's file, if anything is seen to be.

    The system's own errors mislead: a binary whose loader is missing "does not exist".
    """
    try:
        file = examine(program)
    except OSError as error:
        return f"could not be read at {program}: {error.strerror}"
    if file.damage:
        return file.damage
    if file.shebang is not None:
        return _script_fault(file.shebang, search_path)
    if file.processor:
        return _elf_fault(file)
    if file.system:
        native = file.system == APPLE and platform.system() == "Darwin"
        return None if native else _built_for(file.system)
    return "is neither a program for this machine nor a script that starts with #!"


def _script_fault(shebang: str, search_path: str | None) -> str | None:
    words = [word for word in shebang.split() if not word.startswith("-") and "=" not in word]
    needed = words[:2] if words and Path(words[0]).name == "env" else words[:1]
    for interpreter in needed:
        if not shutil.which(interpreter, path=search_path):
            return f"needs the interpreter {interpreter}, which this machine lacks"
    return None


def _elf_fault(file: Executable) -> str | None:
    if file.for_android:
        return _built_for(f"Android on {file.processor}")
    if platform.system() != "Linux":
        return _built_for(f"Linux on {file.processor}")
    if _machine() in PROCESSORS and file.processor != _machine():
        return _built_for(f"{file.processor}")
    if file.loader and not Path(file.loader).exists():
        return f"needs the loader {file.loader}, which this machine lacks"
    return None


def _built_for(target: str) -> str:
    system = platform.system().replace("Darwin", "macOS")
    return f"is built for {target}, and this machine is {system} on {_machine()}"


def _machine() -> str:
    return platform.machine().replace("aarch64", "arm64")
