"""This machine's cache folder, and keeping it small. Anything in it may be deleted between runs."""

import math
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from devbench.system.locks import try_lock

DAY = 24 * 3600


def cache_dir() -> Path:
    return Path(os.environ.get("DEVBENCH_CACHE_DIR") or platformdirs.user_cache_dir("devbench"))


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total


def remove_tree(folder: Path) -> None:
    """Remove a folder if it is there, even where a build has made parts of it read-only."""
    for parent, folders, _ in os.walk(folder):
        for path in (Path(parent, name) for name in folders):
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(0o700)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


@dataclass(frozen=True)
class Retention:
    """What one part of the cache keeps. An entry is a folder or a file, dated by its last use."""

    entries: str
    """A pattern for them, within the cache folder."""
    idle_seconds: float
    max_bytes: float = math.inf
    grace_seconds: float = -math.inf
    """An entry that was used this recently does not go for want of room."""
    size: Callable[[Path], int] = size_of

    def prune(self) -> None:
        """Drop what has been idle too long, and the least recently used of what does not fit.

        An entry that is locked stays, as does one that cannot be removed.
        """
        dated = []
        for entry in cache_dir().glob(self.entries):
            with suppress(OSError):  # Another job may be pruning too.
                dated.append((time.time() - entry.stat().st_mtime, entry))
        total = 0
        for idle, entry in sorted(dated):
            total += self.size(entry)
            if idle > self.idle_seconds or (total > self.max_bytes and idle > self.grace_seconds):
                with suppress(OSError):
                    _evict(entry)


def _evict(entry: Path) -> None:
    """The files at its top go first, since they are what says that an entry is whole."""
    with try_lock(entry, required=False) as ours:
        if ours and entry.is_file():
            entry.unlink()
        elif ours:
            for path in filter(Path.is_file, entry.iterdir()):
                path.unlink()
            remove_tree(entry)
