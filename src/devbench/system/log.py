"""The log of a run, by the standard `logging`. Secrets are masked in it.

Each module logs to `logging.getLogger(__name__)`. What leaves this process, as a command or a
request, goes through `call`.
"""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from logging.handlers import MemoryHandler, RotatingFileHandler
from pathlib import Path

from devbench.system.masking import hide_secrets, masked

FILE = "devbench.log"

_MAX_FILE_BYTES = 16 << 20
_MAX_CALL_CHARACTERS = 2000
_LONGEST_SECRET = 48 << 10
"""GitHub's limit."""
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_ROOT = logging.getLogger("devbench")
_ROOT.addHandler(logging.NullHandler())


def end_of(file: Path, characters: int) -> str:
    """The end of a program's log, masked. More is read, so that the cut halves no secret."""
    with file.open("rb") as reader:
        reader.seek(max(0, file.stat().st_size - characters - _LONGEST_SECRET))
        return masked(reader.read().decode(errors="replace"))[-characters:]


@dataclass
class Call:
    """A command or request that is under way."""

    status: object = "ok"
    """Set it to the exit status or the HTTP status. An exception sets it by itself."""


@contextmanager
def call(logger: logging.Logger, peer: str, command: str) -> Iterator[Call]:
    """Log one command or request when it ends, with its device or server, time and status."""
    made, started = Call(), time.monotonic()
    try:
        yield made
    except BaseException as error:
        made.status = f"{type(error).__name__}: {error}"
        raise
    finally:
        shown = " ".join(masked(command).split())[:_MAX_CALL_CHARACTERS]
        logger.debug(
            "[%s] %s -> %s in %.3f s", peer, shown, made.status, time.monotonic() - started
        )


class _Formatter(logging.Formatter):
    """Indents a record's later lines, so that no text in one can pass for another record."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return _UNPRINTABLE.sub("?", masked(super().format(record))).replace("\n", "\n  | ")


class _Printer(logging.Handler):
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        self._say(self.format(record))


class _File(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """A log that cannot be written is no reason to disturb the measurement."""


class Recording(MemoryHandler):
    """Holds the records of a run until its bundle has a place for them."""

    def __init__(self) -> None:
        super().__init__(capacity=1)

    def write_to(self, folder: Path) -> None:
        """Append what was logged so far, and all that follows, to the log in this folder."""
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            file = _File(folder / FILE, "a", _MAX_FILE_BYTES, 1, "utf-8", errors="replace")
            file.setFormatter(_Formatter())
            self.setTarget(file)
            self.flush()


@contextmanager
def recording() -> Iterator[Recording]:
    """Record all that is logged in this block."""
    handler = Recording()
    try:
        with _attached(handler):
            yield handler
    finally:
        file = handler.target
        with suppress(OSError):
            handler.close()
            if file:
                file.close()


@contextmanager
def printing(say: Callable[[str], None]) -> Iterator[None]:
    """Also hand each line that is logged in this block to `say`."""
    handler = _Printer(say)
    handler.setFormatter(_Formatter())
    with _attached(handler):
        yield


@contextmanager
def warning(say: Callable[[str], None]) -> Iterator[None]:
    """Hand `say` the warnings of this block, which a user should see unasked."""
    handler = _Printer(say)
    handler.setFormatter(logging.Formatter("warning: %(message)s"))
    handler.addFilter(lambda record: record.levelno == logging.WARNING)
    _ROOT.addHandler(handler)
    try:
        yield
    finally:
        _ROOT.removeHandler(handler)


@contextmanager
def _attached(handler: logging.Handler) -> Iterator[None]:
    """A program that calls the Python API does not get every command in its own log."""
    hide_secrets(os.environ)
    level, propagates = _ROOT.level, _ROOT.propagate
    _ROOT.addHandler(handler)
    _ROOT.setLevel(logging.DEBUG)
    _ROOT.propagate = False
    try:
        yield
    finally:
        _ROOT.removeHandler(handler)
        _ROOT.setLevel(level)
        _ROOT.propagate = propagates
