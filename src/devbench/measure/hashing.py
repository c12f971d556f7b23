"""SHA-256 of files. A big file is hashed once for as long as it stays untouched."""

import contextlib
import hashlib
import os
from pathlib import Path

from devbench.results.cache import cache_dir

_REMEMBER_FROM_BYTES = 8 << 20


def sha256_of(path: Path) -> str:
    before = path.stat()
    if before.st_size < _REMEMBER_FROM_BYTES:
        return _read_and_hash(path)
    memo = cache_dir() / "hashes" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    with contextlib.suppress(OSError, ValueError):
        stamp, digest = memo.read_text().split()
        if stamp == _stamp(before) and len(digest) == 64:
            return digest
    digest = _read_and_hash(path)
    if _stamp(path.stat()) == _stamp(before):
        with contextlib.suppress(OSError):
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text(f"{_stamp(before)} {digest}")
    return digest


def _stamp(stat: os.stat_result) -> str:
    """A tool can put back a file's modification time, but not its change time."""
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def _read_and_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
