"""Finding an app's crash, or other clues to its failure, in the phone's log."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

_CRASH_LINE = re.compile(r"^\S+ \S+ +(\d+) +\d+ [A-Z] (AndroidRuntime|DEBUG) *: (.*)", re.MULTILINE)
_JAVA = re.compile(r"^Process: ([\w.]+)\S*, PID: \d+\n(.+)", re.MULTILINE)
_NATIVE = re.compile(r">>> ([\w.]+)\S* <<<\n(?:.*\n)*?(signal \d+ \(\w+\))")
_CAUSE = re.compile(r"^(?:Caused by|Abort message): (.+)", re.MULTILINE)


@dataclass(frozen=True)
class Crash:
    cause: str
    lines: bytes


def find_crash(logcat: bytes, packages: Collection[str]) -> Crash | None:
    """Find the first crash of these packages in a log of the format `threadtime`.

    `am` does not tell of a crash, and may even say `ok`.
    """
    reports: dict[tuple[str, str], list[re.Match[str]]] = defaultdict(list)
    for line in _CRASH_LINE.finditer(logcat.decode(errors="replace")):
        reports[line[1], line[2]].append(line)
    for lines in reports.values():
        text = "\n".join(line[3] for line in lines)
        found = _JAVA.search(text) or _NATIVE.search(text)
        if found and found[1] in packages:
            root = [found[2], *_CAUSE.findall(text)][-1]
            return Crash(root[:300], "\n".join(line[0] for line in lines).encode())
    return None


def mentions(logcat: bytes, packages: Collection[str]) -> bytes:
    """Return the lines that name any of them: the whole log is mostly about other things."""
    names = [package.encode() for package in packages]
    return b"\n".join(line for line in logcat.splitlines() if any(n in line for n in names))
