"""Moving the paths that lead into one checkout to the same place in another."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from devbench.system.cache import cache_dir

_ENDS_A_PATH = r"""\s:;,='"`&|<>()"""
_STARTS_A_PATH = r"(?:(?<![\w.})/*])|(?<=-[A-Za-z]))(?:~|\$\w+|\$\{\w+\})?/"
"""Not in the middle of a word, unless that is an option such as `-I/usr/include`."""
_CURRENT_FOLDER = re.compile(r"\$\{?(OLD)?PWD\b")


@dataclass(frozen=True)
class Relocation:
    """Both are real paths, with no link in them."""

    source: Path
    target: Path

    def path(self, path: Path) -> Path | None:
        """None unless it is absolute and leads into `source`, through whatever links."""
        for start in [*reversed(path.parents), path] if path.is_absolute() else ():
            real = Path(os.path.realpath(start))
            if real.is_relative_to(self.source):
                whole = Path(os.path.normpath(real / path.relative_to(start)))
                return self.target / whole.relative_to(self.source) if self._moves(whole) else None
        return None

    def text(self, text: str, wanted: Callable[[Path], bool] = lambda moved: True) -> str:
        """Move each path in an argument or a variable, if its new place is `wanted`."""

        def move(found: re.Match[str]) -> str:
            moved = self.path(Path(found[0]))
            return _spelt_like(found[0], moved) if moved and wanted(moved) else found[0]

        return re.sub(self._paths, move, text)

    def existing(self, text: str) -> str:
        """As `text`, but what the target lacks, such as a model that git ignores, is not moved."""
        return self.text(text, os.path.lexists)

    def command(self, command: str) -> str:
        """As `text`, for a shell, in which a path may also begin with `~` or a variable."""

        def move(found: re.Match[str]) -> str:
            spelt = os.path.expandvars(os.path.expanduser(found[0].replace("\\ ", " ")))  # noqa: PTH111
            start = os.path.expandvars(found[0].partition("/")[0])
            # A variable that itself leads into the source is for its own value to settle.
            if _CURRENT_FOLDER.match(found[0]) or self.path(Path(start)):
                return found[0]
            moved = self.path(Path(spelt))
            return _spelt_like(found[0], moved) if moved else found[0]

        return re.sub(self._paths, move, command)

    @property
    def _paths(self) -> str:
        """A space ends a path, unless it is escaped or in a name on the way to the source."""
        names = {*self.source.parts, *Path(os.environ.get("PWD", "")).parts}
        odd = sorted((name for name in names if re.search(f"[{_ENDS_A_PATH}]", name)), key=len)
        pieces = [*map(re.escape, reversed(odd)), r"\\ ", f"[^{_ENDS_A_PATH}]"]
        return f"{_STARTS_A_PATH}(?:{'|'.join(pieces)})*"

    def _moves(self, path: Path) -> bool:
        """The other checkout, or the cache, may lie inside the source."""
        inner = (it for it in (self.target, cache_dir().resolve()) if self.source in it.parents)
        return path.is_relative_to(self.source) and not any(map(path.is_relative_to, inner))


def _spelt_like(written: str, moved: Path) -> str:
    text = f"{moved}/" if written.endswith("/") else str(moved)
    return text.replace(" ", "\\ ") if "\\ " in written else text
