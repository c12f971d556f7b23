"""One launch of an app, and its data container, through which resources and results pass.

Neither tool tells how an app ends, so the app says so, by a file.
"""

import hashlib
import json
import posixpath
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from devbench.devices import exits
from devbench.devices.cancellation import Cancellation
from devbench.devices.ios.app import App
from devbench.devices.ios.backend import Backend, Installation
from devbench.devices.protocol import Command, Exit
from devbench.devices.runner import lay_out, lies_in, local_disk
from devbench.results.payload import LocalPayload, Payload

RESOURCES = "Documents/devbench"
_BLANK = b"devbench: nothing has been written to this file since the app was launched\n"
"""devicectl cannot delete a file, so what an earlier launch left is overwritten with this."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 3.0
"""Each look costs the phone a little work, so a long launch is looked at seldom."""
_STATUS = re.compile(rb"\s*exit (-?\d{1,9})\s*")


def resource_path(payload: Payload, path: str) -> str:
    """Return a resource's path in the container: by its contents, so sides share what is equal."""
    return f"{RESOURCES}/{_key(payload, path)}/{path}"


def _key(payload: Payload, path: str) -> str:
    files = {name: file.sha256 for name, file in payload.files.items() if lies_in(name, path)}
    return hashlib.sha256(json.dumps([path, files], sort_keys=True).encode()).hexdigest()[:16]


@dataclass
class Container:
    """An app's data container on the phone."""

    backend: Backend
    bundle_id: str
    scratch: Path
    _present: set[str] | None = None

    def supply(self, local: LocalPayload, cancellation: Cancellation) -> None:
        """Send the resources that are not there. A mark follows each, so a part never counts."""
        for path in local.payload.resources.values():
            if self._present is None:
                self._present = set(self.backend.names(self.bundle_id, RESOURCES))
            key = _key(local.payload, path)
            if (mark := f"{key}.whole") not in self._present:
                with self._folder() as folder:
                    lay_out(local, path, folder / key, cancellation)
                    self.backend.push(self.bundle_id, [folder / key], RESOURCES)
                    (folder / mark).write_text(path)
                    self.backend.push(self.bundle_id, [folder / mark], RESOURCES)
                self._present.add(mark)

    def blank(self, paths: Iterable[str]) -> None:
        """Make these files read as missing, until the app writes them."""
        by_folder: dict[str, set[str]] = {}
        for path in paths:
            parent, name = posixpath.split(posixpath.normpath(path))
            by_folder.setdefault(parent, set()).add(name)
        for parent, names in by_folder.items():
            with self._folder() as folder:
                for name in names:
                    (folder / name).write_bytes(_BLANK)
                self.backend.push(self.bundle_id, [folder / name for name in sorted(names)], parent)

    def read(self, path: str) -> bytes | None:
        """What the app wrote or appended; cut just over the limit, if it is longer."""
        with self._folder() as folder:
            pulled = self.backend.pull(self.bundle_id, posixpath.normpath(path), folder)
            if pulled is None:
                return None
            with pulled.open("rb") as file:
                data = file.read(len(_BLANK) + exits.LIMIT + 1)
        return None if data == _BLANK else data.removeprefix(_BLANK)

    def read_matching(self, patterns: exits.ResultPatterns) -> dict[str, bytes]:
        paths = patterns.search(self._paths_in)
        return {path: data for path in paths if (data := self.read(path)) is not None}

    def _paths_in(self, folder: str) -> list[str]:
        names = self.backend.names(self.bundle_id, folder)
        paths = (posixpath.join(folder, name) for name in names)
        return [path for path in paths if not lies_in(path, RESOURCES)]

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        with local_disk():
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class AppLauncher:
    backend: Backend
    cancellation: Cancellation
    container: Container
    app: App
    installed: Installation

    def launch(self, command: Command) -> Exit:
        options = command.app
        patterns = exits.ResultPatterns(command.files)
        stale = self.container.read_matching(patterns)
        self.container.blank([options.done_file, options.log_file, *stale])
        pid = self.backend.start(self.app.bundle_id, command.args, command.env, command.echo)
        log = _AppLog(self.container, options.log_file, command.echo)
        launch = self._wait(command, pid, log)
        self.backend.terminate(self.installed, pid)
        log.catch_up()
        if log.output.overflowed and not launch.failure:
            launch = exits.stopped(launch, "overflow", command.timeout)
        launch = replace(launch, stdout=log.output.finish(), notes=_notes(command))
        return exits.with_files(launch, self.container.read_matching(patterns))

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
