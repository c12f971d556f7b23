"""What lies in a folder of the phone, and how much room is left."""

import re
import stat
from dataclasses import dataclass

from devbench.devices.android.adb import Adb

# No path holds two slashes in a row, so they end a name that may hold line ends.
STAT = "-c '%f %s %Y %Z %n//'"
LIST = f"find . -print0 | xargs -0 -n 200 stat {STAT}"
"""Lists the working directory. An old toybox does not itself divide a long command line."""
_LINE = re.compile(rb"([0-9a-f]+) (\d+) (-?\d+) (-?\d+) \./([^/].*?)//\n", re.DOTALL)


@dataclass(frozen=True)
class Listed:
    mode: int
    size: int
    modified: int
    changed: int
    """When its mode was last set, or its contents."""

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


@dataclass(frozen=True)
class Disk:
    free: int
    total: int


def parse_listing(printed: bytes) -> dict[str, Listed]:
    """By relative path. Of two lines for one path, the later counts."""
    return {
        name.decode(errors="surrogateescape"): Listed(int(mode, 16), *map(int, numbers))
        for mode, *numbers, name in _LINE.findall(printed)
    }


def stamp(sha256: str) -> int:
    """The time of modification, in 2001, that marks a file as whole and untouched.

    It follows from the contents, so one `stat` stands in for hashing a gigabyte on the phone.
    """
    return 1_000_000_000 + int(sha256[:5], 16)


def read_disk(adb: Adb) -> Disk:
    printed = adb.do("tell its free space", "stat -f -c '%S %a %b' /data/local/tmp")
    block, free, total = map(int, printed.split())
    return Disk(free * block, total * block)


def removal(paths: str) -> str:
    """A script that deletes them, even a folder that a benchmark has made read-only."""
    unlock = f"find {paths} -type d -exec chmod 700 {{}} \\;"
    return f"{{ rm -rf {paths} || {{ {unlock}; rm -rf {paths}; }}; }} 2> /dev/null"
