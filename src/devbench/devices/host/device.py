"""The host's `Device`. It takes no lease: other work on this machine is noise, which pairs bear."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from devbench.devices import folders
from devbench.devices.commands import Commands
from devbench.devices.host.environment import inherited
from devbench.devices.host.instructions import find_counter
from devbench.devices.host.launching import StagedOnHost
from devbench.devices.host.staging import place
from devbench.devices.protocol import DeviceError, Preparation, Staged
from devbench.errors import DevbenchError
from devbench.results.model import Condition
from devbench.results.payload import LocalPayload


class Host:
    def __init__(self) -> None:
        self._commands = Commands()
        self._counter = functools.cache(find_counter)
        self._folder: Path | None = None
        self._copies: dict[str, Path] = {}

    @contextmanager
    def session(self, preparation: Preparation) -> Iterator[list[str]]:
        self._commands.check()
        notes: list[str] = []
        with folders.session_folder() as self._folder:
            try:
                for line in preparation.setup:
                    self._shell("setup", line)
                yield notes
            finally:
                self._folder, self._copies = None, {}
                notes += self._tear_down(preparation.teardown)

    def stage(self, payload: LocalPayload) -> Staged:
        self._commands.check()
        assert self._folder, "outside a session"
        if payload.payload.kind not in ("binary", "command"):
            raise DevbenchError(
                f"{payload.payload.program} is an app, which the host cannot run. "
                "Choose a phone for it with `devices`."
            )
        # The length of a path moves the stack, and with it the timing: all are equally long.
        folder = self._copies.setdefault(
            f"{payload.payload.digest} {payload.originals}",
            self._folder / f"{len(self._copies):04}",
        )
        placed = place(payload, folder, self._commands.cancelled)
        return StagedOnHost(placed, self._folder, self._counter, self._commands.cancelled)

    def condition(self) -> Condition:
        self._commands.check()
        return Condition()

    def recover(self) -> None:
        self._commands.check()

    def cancel(self) -> None:
        self._commands.cancelled.set()

    def restore(self) -> None:
        folders.sweep()

    def _tear_down(self, lines: tuple[str, ...]) -> list[str]:
        """Try every line, and return a note for each that failed."""
        notes = []
        with self._commands.tidying():
            for line in lines:
                try:
                    self._shell("teardown", line)
                except DeviceError as error:
                    notes.append(error.problem.cause)
        return notes

    def _shell(self, key: str, line: str) -> None:
        answer = self._commands.run(["/bin/sh", "-c", line], env=inherited())
        if not answer.ok:
            said = " ".join(answer.stderr.split())[-300:] or "it printed no error"
            raise DeviceError(
                f"The `{key}` command `{line}` failed on the host: {said}.",
                "Correct it; or, if it is meant for a phone, move it to that phone's alias.",
            )
