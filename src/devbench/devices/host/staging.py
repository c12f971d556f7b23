"""Where a payload's files are when it runs on the host."""

import os
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from devbench.devices.folders import lay_out, lies_in, local_disk
from devbench.results.payload import LocalPayload


@dataclass(frozen=True)
class Placed:
    program: Path | str
    """A file, or the name of a command."""
    libraries: list[Path]
    """The folders that hold them."""
    resources: dict[str, str]
    workdir: Path


def place(local: LocalPayload, folder: Path, cancelled: threading.Event) -> Placed:
    """Use the originals where there are any, and copy the rest into `folder`."""
    payload = local.payload
    originals = local.originals or {}

    def find(path: str) -> Path:
        if path in originals:
            return originals[path].absolute()
        if (folder / path).exists():
            return folder / path
        return lay_out(local, path, folder, cancelled)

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
            program = _runnable(find(payload.program), folder)
    return Placed(program, list(dict.fromkeys(libraries)), resources, local.workdir.absolute())


def _runnable(program: Path, folder: Path) -> Path:
    """An artifact loses modes. The user's file is not changed: a copy runs among its neighbours."""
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
