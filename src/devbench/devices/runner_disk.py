"""What devices keep on the runner's own disk: session folders, copies of payloads, and leases."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from devbench.devices.cancellation import Cancellation
from devbench.devices.protocol import BusyError, DeviceError
from devbench.results.payload import LocalPayload
from devbench.system.cache import cache_dir
from devbench.system.locks import lock, try_lock

_IN_USE = "in-use"
_KEPT = "kept"


@contextmanager
def session_folder() -> Iterator[Path]:
    """Make a folder that lasts for a session: in the cache, as /tmp may be small or `noexec`."""
    sweep()
    with ExitStack() as in_use:
        with local_disk(), lock(_sessions().with_suffix(".lock"), make="file"):
            _sessions().mkdir(exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=_sessions()))
            in_use.enter_context(lock(folder / _IN_USE, make="file"))
        try:
            yield folder
        finally:
            if not (folder / _KEPT).exists():
                shutil.rmtree(folder, ignore_errors=True)


def keep_folder(folder: Path) -> None:
    """Have a session's folder outlast it, until the next `sweep`."""
    with local_disk():
        (folder / _KEPT).touch()


def sweep() -> None:
    """Remove the folders of sessions that were killed, or kept."""
    with suppress(OSError), lock(_sessions().with_suffix(".lock"), make="file"):
        for folder in _sessions().iterdir():
            with suppress(OSError), try_lock(folder / _IN_USE, make="file") as ours:
                if ours:
                    shutil.rmtree(folder)


def lay_out(local: LocalPayload, under: str, folder: Path, cancellation: Cancellation) -> Path:
    """Copy one file or folder of a payload into `folder`, with its modes and links."""

    def place(path: str) -> Path:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        return folder / path

    payload = local.payload
    with local_disk():
        for path in (*payload.folders, *payload.files, *payload.links):
            cancellation.check()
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
    """Tell whether `path` is `under` or inside it. Everything lies in the empty path."""
    return not under or path == under or path.startswith(f"{under}/")


@contextmanager
def local_disk() -> Iterator[None]:
    """Report a full or read-only disk as the runner's fault, never the author's."""
    try:
        yield
    except OSError as error:
        raise DeviceError(
            f"Cannot put files in {cache_dir()}: {error}.",
            "Make room there, or set DEVBENCH_CACHE_DIR to a folder that is writable.",
        ) from None


def _sessions() -> Path:
    return cache_dir().absolute() / "sessions"


@contextmanager
def lease(
    device_id: str,
    seconds: float = 0.0,
    on_wait: Callable[[str], None] = lambda reason: None,
    cancellation: Cancellation | None = None,
) -> Iterator[None]:
    """Hold a device against the jobs that share this cache folder, waiting up to `seconds`."""
    path = cache_dir() / "leases" / f"{hashlib.sha256(device_id.encode()).hexdigest()[:16]}.lock"
    deadline, said = time.monotonic() + seconds, False

    def pause(interval: float) -> None:
        nonlocal said
        if seconds > 0 and not said:
            said = True
            on_wait(f"Waiting for another job to finish with {device_id}.")
        elif time.monotonic() >= deadline:
            raise BusyError(
                f"Another job was still using {device_id} after {seconds:g} s.",
                "Run this job again when that one has ended.",
            )
        (cancellation or Cancellation()).pause(interval)

    with ExitStack() as held:
        try:
            held.enter_context(lock(path, make="file", pause=pause))
        except OSError as error:
            raise DeviceError(
                f"Cannot lock {path}: {error.strerror}.",
                "Set DEVBENCH_CACHE_DIR to a folder that is writable.",
            ) from None
        yield
