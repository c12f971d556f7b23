"""One launch of an app.

Neither tool tells how an app ends, so the app says so, by a file.
"""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from devbench.devices import exits
from devbench.devices.cancellation import Cancellation
from devbench.devices.ios.app import App
from devbench.devices.ios.backend import Backend, Installation
from devbench.devices.ios.container import Container
from devbench.devices.protocol import Command, Exit

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 3.0
"""Each look costs the phone a little work, so a long launch is looked at seldom."""
_OLDER_FILES = (
    "Files that `results` matches were there before the launch and did not change, so they were "
    "not read. If the app writes them anew, delete it from the iPhone once."
)
_STATUS = re.compile(rb"\s*exit (-?\d{1,9})\s*")


@dataclass(frozen=True)
class AppLauncher:
    backend: Backend
    cancellation: Cancellation
    container: Container
    app: App
    installed: Installation

    def launch(self, command: Command) -> Exit:
        options = command.app
        self.container.blank([options.done_file, options.log_file])
        has_older = self.container.watch(exits.ResultPatterns(command.files))
        pid = self.backend.start(self.app.bundle_id, command.args, command.env, command.echo)
        log = _AppLog(self.container, options.log_file, command.echo)
        launch = self._wait(command, pid, log)
        self.backend.terminate(self.installed, pid)
        log.catch_up()
        if log.output.overflowed and not launch.failure:
            launch = exits.stopped(launch, "overflow", command.timeout)
        files = self.container.collect()
        notes = _notes(command) + (_OLDER_FILES,) * (has_older and not files)
        return exits.with_files(replace(launch, stdout=log.output.finish(), notes=notes), files)

    def _wait(self, command: Command, pid: int | None, log: "_AppLog") -> Exit:
        """Wait until the app says that it is done, dies, or runs out of time."""
        deadline, pause = time.monotonic() + command.timeout, _FIRST_PAUSE
        failed: Exit | None = None
        # The file is looked for once more after any bad news: the app may just have finished.
        while True:
            self.cancellation.pause(
                0 if failed else min(pause, max(deadline - time.monotonic(), 0))
            )
            done = self.container.read(command.app.done_file)
            if done == b"":  # Perhaps caught between its opening and its status.
                done = self.container.read(command.app.done_file)
            if done is not None:
                found = _STATUS.fullmatch(done)
                status = int(found[1]) if found else None
                return Exit(status, f"exited with status {status}" if status else None)
            if failed:
                self.backend.check()  # A phone that locks suspends the app: not the author's fault.
                return failed
            if self.backend.has_ended(self.app, pid):
                failed = Exit(None, f"ended without writing {command.app.done_file}, as in a crash")
            elif time.monotonic() >= deadline:
                failed = exits.stopped(Exit(None), "timeout", command.timeout)
            elif command.echo:
                log.catch_up()
            pause = min(pause * 2, _LONGEST_PAUSE)


class _AppLog:
    def __init__(self, container: Container, path: str, echo: Callable[[str], None] | None) -> None:
        self.output = exits.CapturedStream(echo)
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
