"""An app's data container, through which resources and results pass."""

import hashlib
import json
import posixpath
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from devbench.devices import exits
from devbench.devices.cancellation import Cancellation
from devbench.devices.ios.backend import Backend
from devbench.devices.runner_disk import lay_out, lies_in, local_disk
from devbench.results.payload import LocalPayload, Payload

RESOURCES = "Documents/devbench"
_BLANK = b"devbench: nothing has been written to this file since the app was launched\n"
"""devicectl cannot delete a file, so what a launch has made is overwritten with this."""


def resource_path(payload: Payload, path: str) -> str:
    """Return a resource's path in the container: by its contents, so sides share what is equal."""
    return f"{RESOURCES}/{_key(payload, path)}/{path}"


def _key(payload: Payload, path: str) -> str:
    files = {name: file.sha256 for name, file in payload.files.items() if lies_in(name, path)}
    return hashlib.sha256(json.dumps([path, files], sort_keys=True).encode()).hexdigest()[:16]


def _added(before: bytes, after: bytes) -> bytes:
    """Leave out the lines that a file had already, if it was appended to."""
    return after.removeprefix(before) if before.endswith(b"\n") else after


@dataclass
class Container:
    """An app's data container on the phone."""

    backend: Backend
    bundle_id: str
    scratch: Path
    _present: set[str] | None = None
    _watched: tuple[exits.ResultPatterns, dict[str, bytes]] | None = None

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

    def forget_resources(self) -> None:
        self._present = None

    def blank(self, paths: Iterable[str]) -> None:
        """Make these files read as missing, until the app writes them."""
        self.write(paths, _BLANK)

    def write(self, paths: Iterable[str], data: bytes) -> None:
        by_folder: dict[str, set[str]] = {}
        for path in paths:
            parent, name = posixpath.split(posixpath.normpath(path))
            by_folder.setdefault(parent, set()).add(name)
        for parent, names in by_folder.items():
            with self._folder() as folder:
                for name in names:
                    (folder / name).write_bytes(data)
                self.backend.push(self.bundle_id, [folder / name for name in sorted(names)], parent)

    def read(self, path: str) -> bytes | None:
        """What the app wrote or appended; cut just over the limit, if it is longer."""
        data = self._pull(path)
        return None if data is None or data == _BLANK else data.removeprefix(_BLANK)

    def watch(self, patterns: exits.ResultPatterns) -> bool:
        """Note the matching files before a launch. Tell whether any is not devbench's to blank."""
        self.collect()
        before = self._matching(patterns)
        self._watched = patterns, before
        return not all(data.startswith(_BLANK) for data in before.values())

    def collect(self) -> dict[str, bytes]:
        """Return what was written to the watched files, and blank those that a launch made.

        Any other may be the owner's: it is never written to, and is read only if it has changed.
        """
        if not self._watched:
            return {}
        patterns, before = self._watched
        written = {
            path: _added(before.get(path, b""), data)
            for path, data in self._matching(patterns).items()
            if data != before.get(path)
        }
        self.blank(path for path in written if before.get(path, _BLANK).startswith(_BLANK))
        self._watched = None
        return written

    def _matching(self, patterns: exits.ResultPatterns) -> dict[str, bytes]:
        paths = patterns.search(self._paths_in)
        return {path: data for path in paths if (data := self._pull(path)) is not None}

    def _pull(self, path: str) -> bytes | None:
        with self._folder() as folder:
            pulled = self.backend.pull(self.bundle_id, posixpath.normpath(path), folder)
            if pulled is None:
                return None
            with pulled.open("rb") as file:
                return file.read(len(_BLANK) + exits.LIMIT + 1)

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
