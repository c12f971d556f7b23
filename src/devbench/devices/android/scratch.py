"""A side's temporary folder on a phone, and noticing a program that keeps a cache outside it.

The folder starts with links to all that `/data/local/tmp` holds, so that a model which was pushed
there is found. What a launch adds to it stays for that side's later launches alone.
"""

import hashlib
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager

from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.shell import words

_SHARED = posixpath.dirname(HOME)
_LIST = (
    f"find {_SHARED} -path {HOME} -prune -o -type f -size +0 -print0 | "
    "xargs -0 -n 200 stat -c '%n//%s %y'"
)


def scratch_script(folder: str) -> str:
    """Return a script that makes the temporary folder of a payload's, unless it is there."""
    return (
        f"[ -d {folder}.tmp ] || {{ mkdir {folder}.tmp && for it in {_SHARED}/* {_SHARED}/.[!.]*; "
        f'do [ "$it" = {HOME} ] || cp -Rs "$it" {folder}.tmp 2> /dev/null || true; done; }}'
    )


def scratch_variables(folder: str) -> dict[str, str]:
    return dict.fromkeys(("HOME", "TMPDIR"), f"{folder}.tmp")


class SharedFiles:
    """Watches a side's first launch; and its second, if the first left a file in the shared folder.

    A log is written by every launch. A cache is written by the first, and then only read. The phone
    remembers each such file, since it is still there, unwritten, in the next run.
    """

    def __init__(self, adb: Adb, program: str) -> None:
        self._adb = adb
        self._record = f"{HOME}/left-by-{hashlib.sha256(ascii(program).encode()).hexdigest()[:16]}"
        self._launches = 0
        self._made: set[str] = set()
        """Lines of the listing, which change when the file does."""
        self.left: list[str] = []

    @contextmanager
    def launching(self) -> Iterator[None]:
        if self._launches > bool(self._made):
            yield
            return
        before = set(map(_path, self._lines(_LIST)))
        yield
        after = self._lines(_LIST)
        new = {line for line in after if _path(line) not in before}
        # Where each launch makes a file, they are logs with a time in their names.
        if not new and (once := self._made & after):
            self._adb.output(f"print -r -- {words(min(once))} >> {self._record}")
        remembered = self._lines(f"cat {self._record}") if after else set()
        self.left = sorted(map(_path, remembered & after))
        self._launches, self._made = self._launches + 1, new

    def _lines(self, script: str) -> set[str]:
        return {line for line in self._adb.output(script).splitlines() if line.startswith(_SHARED)}


def _path(line: str) -> str:
    return line.rpartition("//")[0]
