"""Noticing a file that one launch leaves in the host's working directory for those that follow.

A log or a result is written by every launch. A cache is written by the first, and then only read.
This machine remembers each such file, since it is still there, unwritten, in the next run.
"""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from devbench.payloads.cache import stamp_of
from devbench.results.model import Side
from devbench.results.stored import write_text
from devbench.system.cache import DAY, Retention, cache_dir
from devbench.system.errors import DevbenchError
from devbench.system.globs import PathPatterns

_MOST_ENTRIES = 50_000
"""How much of the working directory is listed, nearest first."""
_UNLISTED = {".git", "node_modules", "site-packages", "__pycache__"}
"""Python checks its own caches against their sources."""
_RETENTION = Retention("leftovers/*", 90 * DAY)


class Leftovers:
    """Watches each side's first launch of a case; and its second, if any of those left a file."""

    def __init__(self, workdir: Path, results: Sequence[str], logs: Path | None) -> None:
        self._workdir = workdir
        self._results = PathPatterns(pattern.replace("{rank}", "*") for pattern in results)
        self._ours = {path.resolve() for path in (logs and logs.parent, cache_dir()) if path}
        name = hashlib.sha256(os.fsencode(workdir)).hexdigest()
        self._record = cache_dir() / "leftovers" / name
        self._listing: set[str] | None = None
        self._watched: Counter[Side | None] = Counter()
        self._made: list[dict[str, str | None]] = []
        """What each watched launch made, with each file's stamp."""
        self._is_watching = False

    def before(self, side: Side | None) -> None:
        """`side` is None where there is only one."""
        self._is_watching = self._watched[side] < 1 + any(self._made)
        self._watched[side] += self._is_watching
        if self._listing is None:
            self._listing = self._list()

    def after(self) -> None:
        if not self._is_watching or self._listing is None:
            return
        listing = self._list()
        self._made.append({path: self._stamp(path) for path in sorted(listing - self._listing)})
        self._listing = listing
        # A file is remembered once a later launch of its own side could have written it again.
        if min(self._watched.values()) > 1 and (kept := self._left_once()):
            with suppress(DevbenchError):
                write_text(json.dumps(self._remembered() | kept), self._record)
            _RETENTION.prune()

    def found(self) -> list[str]:
        """List the files that were left once, in this run or an earlier, and not written since."""
        return list(self._remembered() | (self._left_once() if len(self._made) > 1 else {}))

    def _left_once(self) -> dict[str, str]:
        """Where several launches each made a file, they are logs with a time in their names."""
        makers = Counter(folder for made in self._made for folder in {Path(p).parent for p in made})
        stamps = {path: stamp for made in self._made for path, stamp in made.items()}
        return self._unchanged({p: s for p, s in stamps.items() if makers[Path(p).parent] == 1})

    def _remembered(self) -> dict[str, str]:
        with suppress(OSError, ValueError, AttributeError):
            os.utime(self._record)
            return self._unchanged(json.loads(self._record.read_text()))
        return {}

    def _unchanged(self, stamps: Mapping[str, str | None]) -> dict[str, str]:
        return {
            path: stamp
            for path, stamp in stamps.items()
            if stamp and stamp == self._stamp(path) and not self._results.among([path])
        }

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
