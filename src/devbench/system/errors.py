"""The errors that a user is meant to read. Anything else that escapes is a bug in devbench."""

import difflib
import logging
import traceback
from collections.abc import Iterable
from pathlib import Path


class DevbenchError(Exception):
    """Bad input. The message names the cause and the fix, as plain text."""

    exit_status = 2


class NoDeviceError(DevbenchError):
    """No device could be used, so nothing was measured."""

    exit_status = 3


class BugError(DevbenchError):
    """devbench met an exception that it did not expect. Its traceback is in the log."""

    exit_status = 4


def bug(error: BaseException) -> tuple[str, str]:
    """Log the traceback of an exception that we did not expect; return what and where it was."""
    logging.getLogger(__name__).error("This is a bug in devbench.", exc_info=error)
    package, frames = Path(__file__).parents[1], traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(package)]
    if not ours:
        return repr(error), "devbench"
    file = Path(ours[-1].filename).relative_to(package.parent)
    return repr(error), f"{file}:{ours[-1].lineno}"


def suggestion(name: str, known: Iterable[str], plural: str) -> str:
    """For a misspelt name: the nearest one; or, if none is near, all of them."""
    names = list(known)
    if nearest := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"The {plural} are: {', '.join(names)}." if names else f"There are no {plural}."
