"""Which of the files that a launch wrote were asked for."""

import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def matching(names: Iterable[str], patterns: Sequence[str], rank: int) -> list[str]:
    """As `glob` would match them, `**` included."""
    wanted = [posixpath.normpath(each.replace("{rank}", str(rank))).split("/") for each in patterns]
    return sorted(name for name in names if any(_fits(name.split("/"), each) for each in wanted))


def _fits(steps: list[str], pattern: list[str]) -> bool:
    if not steps or not pattern:
        return not steps and pattern in ([], ["**"])
    hidden = steps[0].startswith(".") and not pattern[0].startswith(".")
    if pattern[0] == "**":
        return _fits(steps, pattern[1:]) or (not hidden and _fits(steps[1:], pattern))
    return not hidden and fnmatchcase(steps[0], pattern[0]) and _fits(steps[1:], pattern[1:])
