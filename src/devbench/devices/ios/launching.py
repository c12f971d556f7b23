"""One launch of an app. Neither tool tells how an app ends, so the app says so, by a file."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from devbench.devices import endings, output
from devbench.devices.commands import Commands
from devbench.devices.ios.app import App
from devbench.devices.ios.backend import Backend, Installed
from devbench.devices.ios.container import Container
from devbench.devices.protocol import Command, Exit

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 3.0
"""Each look costs the phone a little work, so a long launch is looked at seldom."""
_STATUS = re.compile(rb"\s*exit (-?\d{1,9})\s*")


@dataclass(frozen=True)
class Launcher:
    backend: Backend
    commands: Commands
    container: Container
    app: App
    installed: Installed

    def launch(self, command: Command) -> Exit:
        options = command.app
        patterns = [pattern.replace("{rank}", "0") for pattern in command.files]
        stale = self.container.read_matching(patterns)
        self.container.blank([options.done_file, options.log_file, *stale])
        pid = self.backend.start(self.app.bundle_id, command.args, command.env, command.echo)
        log = _Log(self.container, options.log_file, command.echo)
        status, failure = self._wait(command, pid, log)
        self.backend.terminate(self.installed, pid)
        log.catch_up()
        files = self.container.read_matching(patterns)
        too_big = [name for name, data in files.items() if len(data) > output.LIMIT]
        if log.output.overflowed:
            failure = failure or output.TOO_MUCH_OUTPUT
        return Exit(
            exit_status=status,
            failure=failure or next(map(output.too_big, too_big), None),
            stdout=log.output.finish(),
            files={name: data for name, data in files.items() if name not in too_big},
            notes=_notes(command),
        )

    def _wait(
        self, command: Command, pid: int | None, log: "_Log"
    ) -> tuple[int | None, str | None]:
        """The exit status, if the app gave one, and the failure."""
        deadline, pause = time.monotonic() + command.timeout, _FIRST_PAUSE
        failure = None
        # The file is looked for once more after any bad news: the app may just have finished.
        while True:
            self.commands.pause(0 if failure else min(pause, max(deadline - time.monotonic(), 0)))
            done = self.container.read(command.app.done_file)
            if done == b"":  # Perhaps caught between its opening and its status.
                done = self.container.read(command.app.done_file)
            if done is not None:
                found = _STATUS.fullmatch(done)
                status = int(found[1]) if found else None
                return status, f"exited with status {status}" if status else None
            if failure:
                self.backend.check()  # A phone that locks suspends the app: not the author's fault.
                return None, failure
            if self.backend.has_ended(self.app, pid):
                failure = f"ended without writing {command.app.done_file}, as in a crash"
            elif time.monotonic() >= deadline:
                failure = endings.timed_out(command.timeout)
            elif command.echo:
                log.catch_up()
            pause = min(pause * 2, _LONGEST_PAUSE)


class _Log:
    def __init__(self, container: Container, path: str, echo: Callable[[str], None] | None) -> None:
        self.output = output.Output(echo)
        self._container, self._path, self._seen = container, path, 0

    def catch_up(self) -> None:
        new = (self._container.read(self._path) or b"")[self._seen :]
        self.output.add(new)
        self._seen += len(new)


def _notes(command: Command) -> tuple[str, ...]:
    notes = []
    if command.counters:
        notes.append("An iPhone gives no counters: the app must print its own.")
    if command.cpus:
        notes.append("`cpus` was ignored: iOS cannot pin an app to cores.")
    return tuple(notes)
