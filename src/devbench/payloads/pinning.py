"""Private copies of a run's files, so that rebuilding meanwhile changes nothing that is staged."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from devbench.devices.protocol import DeviceError
from devbench.devices.runner_disk import session_folder
from devbench.payloads.cache import copy_checked
from devbench.results.payload import PayloadFile

_FOLDER = "pinned-by-devbench"
_MAX_FILE_BYTES = 128 << 20
"""A larger file is most likely a model, which is dear to copy and seldom rebuilt."""
_MAX_BYTES = 1 << 30


class Pins:
    """Copies files into a folder that lasts for the run. `Guard` watches those that it does not."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / _FOLDER
        self._room = _MAX_BYTES

    def pin(self, source: Path, file: PayloadFile) -> Path:
        """Return a copy; or the file itself, if it is too large or the disk is too full."""
        copy = self._folder / file.sha256
        if not copy.exists() and file.size <= min(self._room, _MAX_FILE_BYTES):
            with suppress(OSError):
                self._folder.mkdir(exist_ok=True)
                copy_checked(source, copy, file.sha256)
                self._room -= file.size
        return copy if copy.exists() else source


@contextmanager
def pinning() -> Iterator[Pins | None]:
    """Yield pins that last for this block; None if the cache has no room for even a folder."""
    with ExitStack() as stack:
        pins = None
        with suppress(DeviceError):
            pins = Pins(stack.enter_context(session_folder()))
        yield pins


def is_pinned(source: Path) -> bool:
    return source.parent.name == _FOLDER
