"""What Android's crash log says of a native program: the signal, its message and the backtrace."""

import re
from collections import defaultdict
from dataclasses import dataclass

from devbench.devices.android import deadlines
from devbench.devices.android.adb import Adb
from devbench.profiles.recording import Frame

_LINE = re.compile(r"^\S+ \S+ +(?P<dumper>\d+) +\d+ F DEBUG *: (?P<text>.*?)\r?$", re.MULTILINE)
_SUMMARY = re.compile(r"pid: \d+, tid: |signal \d+ |Cause: |Abort message: ")
_FRAME = re.compile(
    r" +#(?P<depth>\d+) pc (?P<address>[0-9a-f]+) +(?P<file>.+?)(?: \(deleted\))?"
    r"(?: \(offset 0x[0-9a-f]+\))?(?: \((?!BuildId: )(?P<function>.+?)(?:\+\d+)?\))?"
    r"(?: \(BuildId: (?P<build_id>[0-9a-f]+)\))?"
)


@dataclass(frozen=True)
class NativeCrash:
    summary: str
    """The thread, the signal, and the cause or abort message, in Android's words."""
    backtrace: tuple[Frame, ...]


def read_crashes(adb: Adb, folder: str, since: str) -> list[NativeCrash]:
    """Return the crashes of programs in a folder. A process dies only once its own is logged."""
    log = adb.run_in_new_shell(f"logcat -b crash -d -v threadtime -T {since}", deadlines.COMMAND)
    return parse_crashes(log.stdout.decode(errors="replace"), folder)


def parse_crashes(log: str, folder: str) -> list[NativeCrash]:
    """Read the reports that name a file in this folder. Each comes from a process of its own."""
    reports: defaultdict[str, list[str]] = defaultdict(list)
    for line in _LINE.finditer(log):
        reports[line["dumper"]].append(line["text"])
    return [
        NativeCrash("\n".join(filter(_SUMMARY.match, lines)), _first_backtrace(lines))
        for lines in reports.values()
        if any(f"{folder}/" in line for line in lines)
    ]


def _first_backtrace(lines: list[str]) -> tuple[Frame, ...]:
    """A report of a use after free goes on with the stacks that allocated and freed."""
    frames: list[Frame] = []
    for found in filter(None, map(_FRAME.fullmatch, lines)):
        if int(found["depth"]) < len(frames):
            break
        address = int(found["address"], 16)
        frames.append(Frame(found["file"], address, found["function"], found["build_id"]))
    return tuple(frames)
