"""Locks on a file or a folder, between processes and between threads.

The operating system holds them, so a job that is killed leaves none behind.
"""

import fcntl
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

POLL_SECONDS = 0.05

_LOGGER = logging.getLogger(__name__)

Kind = Literal["file", "folder"]


@contextmanager
def try_lock(
    path: Path, *, make: Kind | None = None, shared: bool = False, required: bool = True
) -> Iterator[bool]:
    """Yield whether the lock is ours: it is not if another has it, or if `path` is gone.

    Some network file systems cannot lock. That is an `OSError` if the lock is `required`, and
    otherwise counts as ours.
    """
    if make:
        (path if make == "folder" else path.parent).mkdir(parents=True, exist_ok=True)
    flags = os.O_RDWR | os.O_CREAT if make == "file" else os.O_RDONLY
    descriptor, ours = None, False
    try:
        with suppress(BlockingIOError, FileNotFoundError, NotADirectoryError):
            descriptor = os.open(path, flags, 0o666)
            try:
                fcntl.flock(
                    descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB
                )
            except OSError as error:
                if required or isinstance(error, BlockingIOError):
                    raise
                _LOGGER.info("%s cannot be locked.", path)
            ours = os.path.samestat(os.fstat(descriptor), path.stat())  # Or its holder removed it.
        yield ours
    finally:
        if descriptor is not None:
            os.close(descriptor)


@contextmanager
def lock(
    path: Path, *, make: Kind, required: bool = True, pause: Callable[[float], None] = time.sleep
) -> Iterator[None]:
    """Wait for an exclusive lock. `pause` spends the time between tries, or raises to give up."""
    while True:
        with try_lock(path, make=make, required=required) as ours:
            if ours:
                yield
                return
        pause(POLL_SECONDS)
