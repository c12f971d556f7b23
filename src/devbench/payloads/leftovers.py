"""Noticing a file that one launch leaves in the host's working directory for those that follow.

A log or a result is written by every launch. A cache is written by the first, and then only read.
This machine remembers each such file, since it is still there, unwritten, in the next run.
"""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.payloads.cache import stamp_of
from devbench.results.cache import cache_dir
from devbench.results.model import Side
from devbench.results.stored import write_text

_MOST_ENTRIES = 50_000
"""How much of the working directory is listed, nearest first."""
_UNLISTED = {".git", "node_modules", "site-packages", "__pycache__"}
"""Python checks its own caches against their sources."""


class Leftovers:
    """Watches the first launch of a case, and the next that is not of the same side."""

    def __init__(self, workdir: Path, results: Sequence[str], logs: Path | None) -> None:
        self._workdir = workdir
        self._results = [pattern.replace("{rank}", "*").removeprefix("./") for pattern in results]
        self._ours = {path.resolve() for path in (logs and logs.parent, cache_dir()) if path}
        name = hashlib.sha256(os.fsencode(workdir)).hexdigest()
        self._record = cache_dir() / "leftovers" / name
        self._listing: set[str] | None = None
        self._first: Side | None = None
        self._left: Mapping[str, str | None] | None = None
        """What the first launch made, with each file's stamp."""
        self._is_watching = self._is_done = False

    def before(self, side: Side | None) -> None:
        """`side` is None where there is only one."""
        if self._listing is None:
            self._listing, self._first = self._list(), side
        is_again = self._left is not None and side is not None and side == self._first
        self._is_watching = not self._is_done and not is_again

    def after(self) -> None:
        if not self._is_watching or self._listing is None:
            return
        listing = self._list()
        made = {path: self._stamp(path) for path in sorted(listing - self._listing)}
        self._listing = listing
        if self._left is None:
            self._left, self._is_done = made, not made
            return
        # Where the second launch made a file of its own, they are logs with a time in their names.
        own = {Path(path).parent for path in made}
        kept = self._unchanged({p: s for p, s in self._left.items() if Path(p).parent not in own})
        if kept:
            with suppress(DevbenchError):
                write_text(json.dumps(self._remembered() | kept), self._record)
        self._left, self._is_done = kept, True

    def found(self) -> list[str]:
        """List the files that were left once, in this run or an earlier, and not written since."""
        return list(
            self._remembered() | (self._unchanged(self._left or {}) if self._is_done else {})
        )

    def _remembered(self) -> dict[str, str]:
        with suppress(OSError, ValueError, AttributeError):
            return self._unchanged(json.loads(self._record.read_text()))
        return {}

    def _unchanged(self, stamps: Mapping[str, str | None]) -> dict[str, str]:
        return {
            path: stamp
            for path, stamp in stamps.items()
            if stamp and stamp == self._stamp(path) and not self._is_a_result(path)
        }

    def _is_a_result(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in self._results)

    def _stamp(self, path: str) -> str | None:
        """None for a file that is gone, or is empty and so holds no work."""
        with suppress(OSError):
            stat = (self._workdir / path).lstat()
            return stamp_of(stat) if stat.st_size else None
        return None

    def _list(self) -> set[str]:
        files: set[str] = set()
        folders = [self._workdir]
        for folder in folders:
            if len(files) + len(folders) > _MOST_ENTRIES:
                break
            prefix = "" if folder == self._workdir else f"{folder.relative_to(self._workdir)}/"
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    if not entry.is_dir(follow_symlinks=False):
                        files.add(prefix + entry.name)
                    elif entry.name not in _UNLISTED and Path(entry) not in self._ours:
                        folders.append(Path(entry))
        return files
