"""Folders on this machine: one for a session's own files, and payloads laid out in it."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from devbench.devices.protocol import CancelledError, DeviceError
from devbench.results.cache import cache_dir
from devbench.results.payload import LocalPayload


@contextmanager
def session_folder() -> Iterator[Path]:
    """In the cache, since /tmp may be held in memory or forbid running programs."""
    sweep()
    with local_disk():
        _sessions().mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(_sessions().with_suffix(".lock")):
            folder = Path(tempfile.mkdtemp(dir=_sessions()))
            in_use = _in_use(folder)
            in_use.acquire()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        in_use.release()


def sweep() -> None:
    """Remove the folders of sessions that were killed."""
    with suppress(OSError), filelock.FileLock(_sessions().with_suffix(".lock")):
        for folder in _sessions().iterdir():
            with suppress(OSError), _in_use(folder).acquire(blocking=False):
                shutil.rmtree(folder)


def lay_out(local: LocalPayload, under: str, folder: Path, cancelled: threading.Event) -> Path:
    """Copy one file or folder of a payload into `folder`, with its modes and links."""

    def place(path: str) -> Path:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        return folder / path

    payload = local.payload
    with local_disk():
        for path in (*payload.folders, *payload.files, *payload.links):
            if cancelled.is_set():
                raise CancelledError
            if not lies_in(path, under):
                continue
            if path in payload.files:
                shutil.copyfile(local.sources[path], place(path))
                (folder / path).chmod(0o755 if payload.files[path].executable else 0o644)
            elif path in payload.links:
                place(path).symlink_to(payload.links[path])
            else:
                place(path).mkdir(exist_ok=True)
    return folder / under


def lies_in(path: str, under: str) -> bool:
    """Everything lies in the empty path."""
    return not under or path == under or path.startswith(f"{under}/")


@contextmanager
def local_disk() -> Iterator[None]:
    """A full or read-only disk is the runner's fault, never the author's."""
    try:
        yield
    except OSError as error:
        raise DeviceError(
            f"Cannot put files in {cache_dir()}: {error}.",
            "Make room there, or set DEVBENCH_CACHE_DIR to a folder that is writable.",
        ) from None


def _sessions() -> Path:
    return cache_dir().absolute() / "sessions"


def _in_use(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(folder / "in-use", thread_local=False)
