"""An app's data container: its resources, and the files by which a launch speaks."""

import fnmatch
import hashlib
import json
import posixpath
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from devbench.devices.folders import lay_out, lies_in, local_disk
from devbench.devices.ios.backend import Backend
from devbench.devices.output import LIMIT
from devbench.results.payload import LocalPayload, Payload

_RESOURCES = "Documents/devbench"
_BLANK = b"devbench: nothing has been written to this file since the app was launched\n"
"""devicectl cannot delete a file, so what an earlier launch left is overwritten with this."""


def resource_path(payload: Payload, path: str) -> str:
    """Named by its contents, so base and head share what is equal and keep apart what is not."""
    return f"{_RESOURCES}/{_key(payload, path)}/{path}"


def _key(payload: Payload, path: str) -> str:
    files = {name: file.sha256 for name, file in payload.files.items() if lies_in(name, path)}
    return hashlib.sha256(json.dumps([path, files], sort_keys=True).encode()).hexdigest()[:16]


@dataclass
class Container:
    backend: Backend
    bundle_id: str
    scratch: Path
    _present: set[str] | None = None

    def supply(self, local: LocalPayload, cancelled: threading.Event) -> None:
        """Send the resources that are not there. A mark follows each, so a part never counts."""
        for path in local.payload.resources.values():
            if self._present is None:
                self._present = set(self.backend.names(self.bundle_id, _RESOURCES))
            key = _key(local.payload, path)
            if (mark := f"{key}.whole") not in self._present:
                with self._folder() as folder:
                    lay_out(local, path, folder / key, cancelled)
                    self.backend.push(self.bundle_id, [folder / key], _RESOURCES)
                    (folder / mark).write_text(path)
                    self.backend.push(self.bundle_id, [folder / mark], _RESOURCES)
                self._present.add(mark)

    def blank(self, paths: Iterable[str]) -> None:
        """From now on these read as missing, until the app writes them."""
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
                data = file.read(len(_BLANK) + LIMIT + 1)
        return None if data == _BLANK else data.removeprefix(_BLANK)

    def read_matching(self, patterns: Sequence[str]) -> dict[str, bytes]:
        steps = (posixpath.normpath(pattern).split("/") for pattern in patterns)
        paths = sorted({path for pattern in steps for path in self._glob("", pattern)})
        return {path: data for path in paths if (data := self.read(path)) is not None}

    def _glob(self, folder: str, steps: list[str]) -> Iterator[str]:
        if folder == _RESOURCES:
            return
        if not steps:
            yield folder
            return
        step, *rest = steps
        if rest and not set(step) & set("*?["):
            yield from self._glob(posixpath.join(folder, step), rest)
            return
        if step == "**":
            yield from self._glob(folder, rest or ["*"])
        for name in self.backend.names(self.bundle_id, folder):
            if fnmatch.fnmatchcase(name, step) and (step[0] == "." or name[0] != "."):
                ahead = steps if step == "**" else rest
                yield from self._glob(posixpath.join(folder, name), ahead)

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        with local_disk():
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
