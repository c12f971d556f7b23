"""Launching a native program or a script from its folder on the phone."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from devbench.devices import exits
from devbench.devices.android import cleanup, deadlines, faults, meters
from devbench.devices.android.adb import Timeout
from devbench.devices.android.cache import read_disk
from devbench.devices.android.cleanup import EXPENDABLE, TAG
from devbench.devices.android.crashes import read_crashes
from devbench.devices.android.pinning import Pin
from devbench.devices.android.scratch import SharedFiles, scratch_variables
from devbench.devices.android.session import Session
from devbench.devices.android.shell import Mark, Shell, StreamSplitter, invocation, words
from devbench.devices.android.storage import FolderChanges
from devbench.devices.android.turns import AWAIT_TURN, keeping_turns
from devbench.devices.commands import for_the_log
from devbench.devices.cores import BusyThreads
from devbench.devices.executable import examine
from devbench.devices.protocol import Command, Exit
from devbench.results.payload import LocalPayload

_ENDING = re.compile(rb"(\d+) (\d+\.\d+) (\d+\.\d+)\n")
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SHELLS_OWN = re.compile(
    r"BASHPID|COLUMNS|EPOCHREALTIME|HISTSIZE|KSH\w+|LINENO|LINES|OPTIND|PGRP|PIPESTATUS|PPID"
    r"|RANDOM|SECONDS|TMOUT|USER_ID|_"
)

_LAST_WORDS_SECONDS = 0.3
"""The rank that died first may be heard of after another that failed for want of it."""
_NOT_STARTED = (1, 2, 126, 127)
"""What mksh exits with if it cannot start a program, by its version and the reason."""

_REBUILD = "build it with the Android NDK"


def _exec_line(argv: Sequence[str], env: Mapping[str, str]) -> str:
    """Return a script that becomes the program, with variables that reach it alone.

    The payload's libraries could break any other tool.
    """
    plain = [key for key in env if _PLAIN_NAME.fullmatch(key) and not _SHELLS_OWN.fullmatch(key)]
    exported = words(*(f"{key}={env[key]}" for key in plain))
    others = [f"{key}={value}" for key, value in env.items() if key not in plain]
    return f"export {exported}; exec {words(*(['env', *others] if others else []), *argv)}"


class Rank:
    """One process of a launch: the script that starts and times it, and what that script prints.

    Both streams hold the program's output, a mark, and then what is meant for devbench.
    """

    def __init__(self, echo: Callable[[str], None] | None) -> None:
        self.stdout, self.stderr = exits.CapturedStream(echo), exits.CapturedStream(echo)
        self._mark = Mark()
        self._after_stdout, self._after_stderr = exits.CapturedStream(), exits.CapturedStream()
        self.on_stdout = StreamSplitter(
            self._mark.printed, self.stdout.add, self._after_stdout.add
        ).add
        self.on_stderr = StreamSplitter(
            self._mark.printed, self.stderr.add, self._after_stderr.add
        ).add

    def script(self, folder: str, start: str, pin: Pin, wrapper: str, snapshot: str) -> str:
        mark = self._mark.escaped
        timed = (
            f"began=$EPOCHREALTIME; ({EXPENDABLE}; {start}); status=$? ended=$EPOCHREALTIME\n"
            f"print -u2 {mark}$status $began $ended; print -n {mark}"
        )
        return "\n".join(
            [
                f"exec < /dev/null; cd {folder} || exit",
                f"{pin.script}export {TAG}",
                f"snapshot() {{ {snapshot}; }}; snapshot",
                f"{wrapper} sh -c {words(timed)}" if wrapper else timed,
                f"status=$?; snapshot; print {mark}; {meters.PRINT}; {pin.read_back}",
                "[ $status = 0 ] || exit $status",
            ]
        )

    @property
    def overflowed(self) -> bool:
        return self.stdout.overflowed or self.stderr.overflowed

    @property
    def status(self) -> int | None:
        """None unless the script saw the program end."""
        ending = self._ending()
        return int(ending[1]) if ending else None

    @property
    def seconds(self) -> float | None:
        ending = self._ending()
        # mksh has only 32 bits for this, and only a clock that can be set back.
        seconds = round(float(ending[3]) - float(ending[2]), 6) if ending else 0
        return seconds if seconds > 0 else None

    @property
    def began(self) -> str | None:
        """When the program started by the phone's clock, as logcat takes it."""
        ending = self._ending()
        return ending[2][:-3].decode() if ending else None

    @property
    def report(self) -> str:
        """What the counting tools, the meters and `taskset` printed."""
        after = self._after_stdout.finish(), self._after_stderr.finish()
        return b"\n".join(after).decode(errors="replace")

    def _ending(self) -> re.Match[bytes] | None:
        return _ENDING.match(self._after_stderr.finish())


class StagedBinary:
    def __init__(self, session: Session, local: LocalPayload) -> None:
        self._session, self._adb = session, session.adb
        self._program = local.sources[local.payload.program]
        self._folder = session.storage.add(local)
        self._threads = BusyThreads()
        self._shared = SharedFiles(self._adb, local.payload.program)

    @property
    def folder(self) -> str:
        return self._folder.path

    @property
    def resources(self) -> Mapping[str, str]:
        folder = self._folder
        return {name: f"{folder.path}/{path}" for name, path in folder.payload.resources.items()}

    def launch(self, command: Command) -> list[Exit]:
        session = self._session
        if command.profile:
            command = replace(command, counters=frozenset())  # They would count the profiler.
        session.storage.use(self._folder)
        pin = Pin.to(command.cpus, session.cores, self._adb.name)
        since = session.now() if command.logcat else None
        self._folder.intact = False
        ranks = [Rank(command.echo) for _ in range(command.ranks or 1)]
        with self._shared.launching(), session.meters.around(self.folder, command) as metering:
            launches, changes = self._run(command, ranks, pin)
        for number, rank in enumerate(ranks):
            metering.add(rank.report)
            launch = self._with_counts(launches[number], command, rank, pin)
            launches[number] = self._with_files(launch, command, number, changes)
        crowded = self._threads.finish(len(pin.cores or session.cores))
        launches[0] = replace(launches[0], notes=(*launches[0].notes, *crowded))
        launches[0] = replace(launches[0], inherited=tuple(self._shared.left))
        launches[0] = session.meters.read(metering, launches[0])
        if since:
            logcat = session.logcat(since)
            launches = [replace(launch, logcat=logcat) for launch in launches]
        launches = self._with_crashes(launches, ranks)
        self._tidy(launches, changes)
        if command.echo:
            session.storage.keep(self._folder)
        if command.profile and not any(launch.failure for launch in launches):
            recordings = map(session.profiler.read, range(len(launches)))
            return [replace(a, recording=b) for a, b in zip(launches, recordings, strict=True)]
        return launches

    def launch_in_turns(self, command: Command, other: Self, its_command: Command) -> list[Exit]:
        session, ranks = self._session, [Rank(None), Rank(None)]
        sides = [(self, command, ranks[0]), (other, its_command, ranks[1])]
        pin = Pin.to(command.cpus, session.cores, self._adb.name)
        for side in (self, other):
            session.storage.use(side._folder)
        self._folder.intact = other._folder.intact = False
        with self._shared.launching(), ExitStack() as connections:
            shells = [
                connections.enter_context(side._await_turn(own, rank, pin))
                for side, own, rank in sides
            ]
            with session.running_program():
                keeper = connections.enter_context(keeping_turns(self._adb, *shells))
                stopped = self._wait(ranks, shells, Timeout(self._adb, command.timeout))
                report = keeper.report(waiting=all(rank.status == 0 for rank in ranks))
                connections.close()
                groups = [shell.pid for shell in shells]
                killing = cleanup.kill_script(self._adb, groups, session.residents)
                changes = self._folder.inspect(killing), other._folder.inspect()
        launches = []
        for (side, own, rank), shell, changed in zip(sides, shells, changes, strict=True):
            launch = side._with_counts(
                side._exit(rank, shell, stopped, own.timeout), own, rank, pin
            )
            launch = replace(launch, inherited=tuple(self._shared.left))
            launches.append(side._with_files(launch, own, 0, changed))
            side._tidy(launches[-1:], changed)
        return report.added_to(launches)

    def _await_turn(self, command: Command, rank: Rank, pin: Pin) -> AbstractContextManager[Shell]:
        start, wrapper = self._start(command, 0), self._wrapper(command, 0)
        script = AWAIT_TURN + rank.script(self.folder, start, pin, wrapper, ":")
        argv = for_the_log([f"./{self._folder.payload.program}", *command.args])
        label = f"cd {self.folder}; in turns: {wrapper} {argv}"
        return self._adb.shell(script, rank.on_stdout, rank.on_stderr, label)

    def _run(
        self, command: Command, ranks: list[Rank], pin: Pin
    ) -> tuple[list[Exit], FolderChanges]:
        """Run every rank, and kill all that they leave."""
        with ExitStack() as connections:
            shells = []
            for number, rank in enumerate(ranks):
                start, wrapper = self._start(command, number), self._wrapper(command, number)
                if command.echo:
                    by_hand = words(f"cd {self.folder}; {pin.script}{start}")
                    command.echo(f"adb -s {words(self._adb.address)} shell {by_hand}")
                script = rank.script(self.folder, start, pin, wrapper, self._session.meters.script)
                argv = for_the_log([f"./{self._folder.payload.program}", *command.args])
                label = f"cd {self.folder}; {wrapper} {argv}"
                shell = self._adb.shell(script, rank.on_stdout, rank.on_stderr, label)
                shells.append(connections.enter_context(shell))
            with self._session.running_program():
                stopped = self._wait(ranks, shells, Timeout(self._adb, command.timeout))
                connections.close()
                # Only a phone that answers this was there all the while.
                groups = [shell.pid for shell in shells]
                changes = self._folder.inspect(
                    cleanup.kill_script(self._adb, groups, self._session.residents)
                )
        self._adb.order_shell()  # For the next launch.
        ended = zip(ranks, shells, strict=True)
        return [self._exit(*each, stopped, command.timeout) for each in ended], changes

    def _wait(self, ranks: list[Rank], shells: list[Shell], timeout: Timeout) -> exits.Stop:
        """Wait for every rank, and return why any that still runs is to be stopped."""
        stopped: exits.Stop = "timeout"
        while any(shell.status is None for shell in shells) and not timeout.expired():
            self._threads.look(self._count_running)
            self._adb.receive(shells)
            if any(rank.overflowed for rank in ranks):
                return "bystander"
            if stopped != "bystander" and any(map(_status, ranks, shells)):
                timeout, stopped = Timeout(self._adb, _LAST_WORDS_SECONDS), "bystander"
        return stopped

    def _count_running(self) -> int:
        asked_at = time.monotonic()
        printed = self._adb.output(invocation("count_running")).strip()
        self._adb.answered(asked_at)
        return int(printed) if printed.isdecimal() else 0

    def _wrapper(self, command: Command, rank: int) -> str:
        if command.profile:
            return self._session.profiler.wrapper(command.profile, rank)
        return self._session.counters.wrapper(command.counters)

    def _start(self, command: Command, rank: int) -> str:
        folder, env = self._folder.path, {**scratch_variables(self.folder), **command.env}
        env["LD_LIBRARY_PATH"] = ":".join(filter(None, [folder, env.get("LD_LIBRARY_PATH")]))
        if command.ranks:
            env |= {"RANK": str(rank), "WORLD_SIZE": str(command.ranks)}
        return _exec_line([f"{folder}/{self._folder.payload.program}", *command.args], env)

    def _exit(self, rank: Rank, shell: Shell, stopped: exits.Stop, timeout: float) -> Exit:
        status, stderr = _status(rank, shell), rank.stderr.finish()
        launch = Exit(status, stdout=rank.stdout.finish(), stderr=stderr, seconds=rank.seconds)
        if rank.overflowed or status is None:
            return exits.stopped(launch, "overflow" if rank.overflowed else stopped, timeout)
        unfit = None
        if status in _NOT_STARTED and self._is_from_the_shell(stderr):
            unfit = _why_not_started(self._program, self._session.abis, self._session.exists)
        return replace(launch, failure=unfit or exits.exited(status, stderr))

    def _is_from_the_shell(self, stderr: bytes) -> bool:
        program = f"{self._folder.path}/{self._folder.payload.program}"
        return program.encode(errors="surrogateescape") in stderr[:4096]

    def _with_counts(self, launch: Exit, command: Command, rank: Rank, pin: Pin) -> Exit:
        if launch.failure:
            return launch
        report = rank.report
        counts, missing = self._session.counters.read(command.counters, report)
        return replace(launch, counters=counts, notes=(*pin.notes(report), *missing))

    def _with_crashes(self, launches: list[Exit], ranks: list[Rank]) -> list[Exit]:
        """Look after any exit but 0: a script may hide the signal of the program that it ran."""
        failed = [number for number, rank in enumerate(ranks) if rank.status]
        if not failed:
            return launches
        since = min(ranks[number].began or "" for number in failed)
        launches = list(launches)
        for number, crash in zip(failed, read_crashes(self._adb, self.folder, since), strict=False):
            logcat = launches[number].logcat or crash.summary.encode()
            launches[number] = replace(launches[number], backtrace=crash.backtrace, logcat=logcat)
        return launches

    def _with_files(
        self, launch: Exit, command: Command, rank: int, changes: FolderChanges
    ) -> Exit:
        files = {}
        for name in exits.ResultPatterns(command.files, rank).among(changes.written):
            if changes.written[name].size > exits.LIMIT:
                return replace(launch, failure=launch.failure or exits.too_big(name))
            read = self._adb.run_in_new_shell(
                f"cat {words(f'{self._folder.path}/{name}')}", deadlines.COMMAND
            )
            if read.status is None:
                raise self._adb.fault(timed_out=True)
            if read.status == 0:
                files[name] = read.stdout
        return replace(launch, files=files)

    def _tidy(self, launches: list[Exit], changes: FolderChanges) -> None:
        """Put the folder back as it was, and raise if the launch had no room."""
        full = self._ran_out_of_space(launches, changes)
        self._folder.intact = True
        self._session.storage.tidy(self._folder, changes)
        if full:
            freed = self._session.storage.free_all()
            written = sum(file.size for file in changes.written.values())
            detail = f"the benchmark ran out of space after writing {written / 1e6:,.0f} MB"
            raise faults.full(self._adb.name, detail, transient=freed)

    def _ran_out_of_space(self, launches: list[Exit], changes: FolderChanges) -> bool:
        """Many a program exits with 0 although it could write only a part of its result."""
        failed = [launch for launch in launches if launch.failure]
        if any(map(exits.says_no_space, failed)):
            return True
        return bool(failed or changes.written) and read_disk(self._adb).free < exits.SPARE


def _status(rank: Rank, shell: Shell) -> int | None:
    """Return the program's status, or the script's if it was killed or never started it."""
    return shell.status if rank.status is None else rank.status


def _why_not_started(
    program: Path, abis: Sequence[str], exists: Callable[[str], bool]
) -> str | None:
    """Say what is wrong with a program's file, if anything is seen to be.

    The shell's own errors mislead: a binary whose loader is missing "does not exist".
    """
    try:
        file = examine(program)
    except OSError:
        return None
    if file.damage:
        return file.damage
    if file.system:
        return f"is built for {file.system} ({_REBUILD})"
    if file.shebang and not exists(interpreter := file.shebang.split()[0]):
        return f"needs the interpreter {interpreter}, which the phone lacks (use #!/system/bin/sh)"
    if file.abi and abis and file.abi not in abis:
        return f"is built for the wrong ABI: {file.abi}, where the phone runs {', '.join(abis)}"
    if file.loader and not exists(file.loader):
        return f"needs the loader {file.loader}, which the phone lacks ({_REBUILD})"
    return None
