"""Files on this machine by their hash: downloads, and resources that no artifact holds."""

import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from devbench.system.cache import DAY, Retention, cache_dir
from devbench.system.errors import DevbenchError

_REMEMBER_FROM_BYTES = 8 << 20
_HASHES = Retention("hashes/*", 30 * DAY)


def sha256_of(path: Path) -> str:
    before = path.stat()
    if before.st_size < _REMEMBER_FROM_BYTES:
        return _read_and_hash(path)
    memo = cache_dir() / "hashes" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    with contextlib.suppress(OSError, ValueError):
        stamp, digest = memo.read_text().split()
        if stamp == stamp_of(before) and len(digest) == 64:
            return digest
    digest = _read_and_hash(path)
    if stamp_of(path.stat()) == stamp_of(before):
        with contextlib.suppress(OSError):
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text(f"{stamp_of(before)} {digest}")
        _HASHES.prune()
    return digest


class ChangedError(DevbenchError):
    """A file no longer has the contents that were hashed."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} changed while it was read. Run again once nothing writes to it.")


def copy_checked(source: Path, target: Path, sha256: str) -> None:
    """Copy a file that has these contents, or raise `ChangedError`. No part of a copy stays."""
    digest = hashlib.sha256()
    try:
        with source.open("rb") as reader, target.open("wb") as writer:
            while chunk := reader.read(1 << 20):
                digest.update(chunk)
                writer.write(chunk)
        if digest.hexdigest() != sha256:
            raise ChangedError(source)
    except BaseException:
        with contextlib.suppress(OSError):
            target.unlink()
        raise


def stamp_of(stat: os.stat_result) -> str:
    """A tool can put back a file's modification time, but not its change time."""
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def _read_and_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_RETENTION = Retention("files/*", 90 * DAY, max_bytes=20 * 10**9, grace_seconds=6 * 3600)
"""As long as GitHub keeps the baselines that could ask for a file, or lets a job run."""
_DOWNLOAD_ATTEMPTS = 3
_DOWNLOAD_SECONDS = 3600


def find(sha256: str) -> Path | None:
    """The file with these contents, if it is here and intact."""
    path = _entry(sha256) / "contents"
    try:
        if sha256_of(path) != sha256:
            return None
        # The folder dates the last use: to touch the file would void its remembered hash.
        path.parent.touch()
    except OSError:
        return None
    return path


def keep(sources: Mapping[str, Path]) -> None:
    """Add those of these files, given by their hashes, that are not here yet."""
    missing = [sha256 for sha256 in sources if not find(sha256)]
    for sha256 in missing:
        with _adding(sha256) as partial:
            copy_checked(sources[sha256], partial, sha256)
    if missing:
        _RETENTION.prune()


def download(url: str, sha256: str) -> Path:
    if cached := find(sha256):
        return cached
    parts = urlsplit(url)
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # With no secrets.
    try:
        with _adding(sha256) as partial:
            _fetch(url, shown, partial)
            if (actual := sha256_of(partial)) != sha256:
                raise DevbenchError(
                    f"{shown} has the SHA-256 {actual}, not {sha256}. "
                    "If the file was meant to change, put the new hash in the config."
                )
    except OSError as error:
        raise DevbenchError(
            f"Cannot save {shown} in {cache_dir()}: {error.strerror}. "
            "Make room there, or set DEVBENCH_CACHE_DIR."
        ) from None
    _RETENTION.prune()
    return _entry(sha256) / "contents"


def _fetch(url: str, shown: str, target: Path) -> None:
    import requests

    deadline = time.monotonic() + _DOWNLOAD_SECONDS
    for attempt in range(_DOWNLOAD_ATTEMPTS):
        time.sleep(attempt)
        try:
            with requests.get(url, stream=True, timeout=60) as reply, target.open("wb") as file:
                problem = f"the server answered {reply.status_code}"
                if reply.status_code >= 500 or reply.status_code == 429:
                    continue
                if not reply.ok:
                    break
                for chunk in reply.iter_content(1 << 20):
                    file.write(chunk)
                    if time.monotonic() > deadline:
                        raise requests.Timeout
                return
        except requests.Timeout:
            problem = "it took too long"
        except requests.RequestException as error:
            problem = f"the connection failed ({type(error).__name__})"
    raise DevbenchError(
        f"Cannot download {shown}: {problem}. Check the URL, and that this machine can reach it."
    )


def _entry(sha256: str) -> Path:
    return cache_dir() / "files" / sha256


@contextlib.contextmanager
def _adding(sha256: str) -> Iterator[Path]:
    """Yield a path to fill. It becomes the entry only once it is whole."""
    entry = _entry(sha256)
    entry.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry) as scratch:
        yield Path(scratch, "partial")
        Path(scratch, "partial").replace(entry / "contents")
