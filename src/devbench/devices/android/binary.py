"""Launching a native program or a script from its folder on the phone."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from devbench.devices import endings, output
from devbench.devices.android import deadlines, faults, processes, result_files
from devbench.devices.android.cache import SPARE
from devbench.devices.android.diagnosis import why_not_started
from devbench.devices.android.folder import Traces
from devbench.devices.android.listing import read_disk
from devbench.devices.android.rank import Rank, starting
from devbench.devices.android.session import Session
from devbench.devices.android.shell import Shell, words
from devbench.devices.protocol import Command, Exit
from devbench.results.payload import LocalPayload

_LAST_WORDS_SECONDS = 0.3
"""The rank that died first may be heard of after another that failed for want of it."""
_NOT_STARTED = (1, 2, 126, 127)
"""What mksh exits with if it cannot start a program, by its version and the reason."""


class StagedBinary:
    def __init__(self, session: Session, local: LocalPayload) -> None:
        self._session, self._adb = session, session.adb
        self._program = local.sources[local.payload.program]
        self._folder = session.storage.add(local)

    @property
    def resources(self) -> Mapping[str, str]:
        folder = self._folder
        return {name: f"{folder.path}/{path}" for name, path in folder.payload.resources.items()}

    def launch(self, command: Command) -> list[Exit]:
        self._session.storage.use(self._folder)
        pin, notes = self._session.pinning(command.cpus)
        since = self._session.now() if command.logcat else None
        self._folder.intact = False
        ranks, shells, stopped = self._run(command, pin)
        # Only a phone that answers this was there all the while: else the failure is its own.
        groups = [shell.pid for shell in shells]
        traces = self._folder.inspect(processes.killing(self._adb, groups, self._session.residents))
        logcat = self._session.logcat(since) if since else b""
        launches = []
        for number, (rank, shell) in enumerate(zip(ranks, shells, strict=True)):
            launch = self._ending(rank, shell, stopped)
            if launch.failure is None:
                counts, missing = self._session.counters.read(command.counters, rank.report)
                launch = replace(launch, counters=counts, notes=(*notes, *missing))
            launch = self._with_files(launch, command, number, traces)
            launches.append(replace(launch, logcat=logcat))
        full = self._ran_out_of_space(launches, traces)
        self._folder.intact = True
        self._session.storage.tidy(self._folder, traces)
        if full:
            freed = self._session.storage.free_all()
            written = sum(file.size for file in traces.written.values())
            detail = f"the benchmark ran out of space after writing {written / 1e6:,.0f} MB"
            raise faults.full(self._adb.name, detail, transient=freed)
        return launches

    def _run(self, command: Command, pin: str) -> tuple[list[Rank], list[Shell], str]:
        """Also returns the failure of those ranks that did not end by themselves."""
        wrapper = self._session.counters.wrapper(command.counters)
        ranks = [Rank(command.echo) for _ in range(command.ranks or 1)]
        with ExitStack() as stack:
            shells = []
            for number, rank in enumerate(ranks):
                start = self._start(command, number)
                if command.echo:
                    by_hand = words(f"cd {self._folder.path}; {start}")
                    command.echo(f"adb -s {words(self._adb.address)} shell {by_hand}")
                script = rank.script(self._folder.path, start, pin, wrapper)
                shell = self._adb.shell(script, rank.on_stdout, rank.on_stderr)
                shells.append(stack.enter_context(shell))
            deadline = time.monotonic() + command.timeout
            stopped = endings.timed_out(command.timeout)
            while any(shell.status is None for shell in shells) and time.monotonic() < deadline:
                self._adb.receive(shells)
                if any(rank.overflowed for rank in ranks):
                    return ranks, shells, endings.BYSTANDER
                if stopped != endings.BYSTANDER and any(map(_status, ranks, shells)):
                    deadline, stopped = time.monotonic() + _LAST_WORDS_SECONDS, endings.BYSTANDER
        return ranks, shells, stopped

    def _start(self, command: Command, rank: int) -> str:
        folder, env = self._folder.path, dict(command.env)
        env["LD_LIBRARY_PATH"] = ":".join(filter(None, [folder, env.get("LD_LIBRARY_PATH")]))
        if command.ranks:
            env |= {"RANK": str(rank), "WORLD_SIZE": str(command.ranks)}
        return starting([f"{folder}/{self._folder.payload.program}", *command.args], env)

    def _ending(self, rank: Rank, shell: Shell, stopped: str) -> Exit:
        status, stderr = _status(rank, shell), rank.stderr.finish()
        failure: str | None
        if rank.overflowed:
            failure = output.TOO_MUCH_OUTPUT
        elif status is None:
            failure = stopped
        elif status in _NOT_STARTED and self._is_from_the_shell(stderr):
            unfit = why_not_started(self._program, self._session.abis, self._session.exists)
            failure = unfit or endings.exited(status, stderr)
        else:
            failure = endings.exited(status, stderr)
        return Exit(
            exit_status=status,
            failure=failure,
            bystander=failure == endings.BYSTANDER,
            stdout=rank.stdout.finish(),
            stderr=stderr,
            seconds=rank.seconds,
        )

    def _is_from_the_shell(self, stderr: bytes) -> bool:
        program = f"{self._folder.path}/{self._folder.payload.program}"
        return program.encode(errors="surrogateescape") in stderr[:4096]

    def _with_files(self, launch: Exit, command: Command, rank: int, traces: Traces) -> Exit:
        files = {}
        for name in result_files.matching(traces.written, command.files, rank):
            if traces.written[name].size > output.LIMIT:
                return replace(launch, failure=launch.failure or output.too_big(name))
            read = self._adb.run(f"cat {words(f'{self._folder.path}/{name}')}", deadlines.COMMAND)
            if read.status is None:
                raise self._adb.fault(timed_out=True)
            if read.status == 0:
                files[name] = read.stdout
        return replace(launch, files=files)

    def _ran_out_of_space(self, launches: list[Exit], traces: Traces) -> bool:
        """Many a program exits with 0 although it could write only a part of its result."""
        failed = [launch for launch in launches if launch.failure]
        if any(b"No space left on device" in launch.stderr[-4096:] for launch in failed):
            return True
        return bool(failed or traces.written) and read_disk(self._adb).free < SPARE


def _status(rank: Rank, shell: Shell) -> int | None:
    """The script's own stands in if the program killed it, or a counting tool did not start."""
    return shell.status if rank.status is None else rank.status
