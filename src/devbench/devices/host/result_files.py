"""Result files in a working directory that is the user's own, so nothing there is deleted."""

import glob
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from devbench.devices.output import LIMIT


@dataclass(frozen=True)
class _Before:
    stamp: tuple[int, int, int]
    size: int
    sha256: bytes


class ResultFiles:
    """Made before a launch; tells afterwards what that launch wrote."""

    def __init__(self, folder: Path, patterns: Sequence[str]) -> None:
        self._folder, self._patterns = folder, patterns
        self._before = {
            name: _Before(stamp, len(data), hashlib.sha256(data).digest())
            for name, stamp, data in self._read()
        }

    def written(self) -> dict[str, bytes]:
        """Of a file that was appended to, only the new lines. One over the limit is cut there."""
        files = {}
        for name, stamp, data in self._read():
            before = self._before.get(name)
            if before is None:
                files[name] = data
            elif stamp != before.stamp:
                old, new = data[: before.size], data[before.size :]
                grew = new and old.endswith(b"\n") and hashlib.sha256(old).digest() == before.sha256
                files[name] = new if grew and len(data) <= LIMIT else data
        return files

    def _read(self) -> Iterator[tuple[str, tuple[int, int, int], bytes]]:
        names = {
            name
            for pattern in self._patterns
            for name in glob.glob(pattern, root_dir=self._folder, recursive=True)  # noqa: PTH207
        }
        for name in sorted(names):
            path = self._folder / name
            with suppress(OSError):
                if path.is_file():
                    stat = path.stat()
                    with path.open("rb") as file:
                        data = file.read(LIMIT + 1)
                    yield name, (stat.st_ino, stat.st_ctime_ns, stat.st_size), data
