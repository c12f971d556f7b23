"""Glob patterns of paths, which mean the same in every key of the config and on every device.

`*` stays within a folder and `**` crosses any number. Neither matches a leading dot. A backslash
is a character like any other.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath

from wcmatch import glob

_GLOB = glob.GLOBSTAR | glob.FOLLOW | glob.FORCEUNIX


class PathPatterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [str(PurePosixPath(each)).replace("\\", "\\\\") for each in patterns]

    def among(self, paths: Iterable[str]) -> list[str]:
        """Return those of these paths that match."""
        return sorted(glob.globfilter(list(paths), self._patterns, flags=_GLOB))

    def under(self, folder: Path) -> list[str]:
        """Return the matches in a folder of this machine."""
        return sorted(glob.glob(self._patterns, flags=_GLOB, root_dir=folder))

    def search(self, paths_in: Callable[[str], list[str]]) -> list[str]:
        """Return the matches on a device that is slow to list, asking for few of its folders."""

        def visit(folder: str, parents: list[str]) -> Iterator[str]:
            yield from (paths := paths_in(folder))
            for path in glob.globfilter(paths, parents, flags=_GLOB):
                yield from visit(path, parents)

        found: set[str] = set()
        for steps in (pattern.split("/") for pattern in self._patterns):
            start = "/".join(takewhile(lambda step: not glob.is_magic(step), steps[:-1]))
            depths = range(1, len(steps) + (steps[-1] == "**"))
            found.update(visit(start, ["/".join(steps[:depth]) for depth in depths]))
        return self.among(found)
