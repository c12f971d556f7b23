"""Peak memory and instruction counts, each taken by a tool that the launch runs under."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from devbench.devices.android import deadlines
from devbench.devices.android.adb import Adb
from devbench.devices.android.cleanup import Changes
from devbench.devices.protocol import Counter

_INSTRUCTIONS = re.compile(r"^\s*([\d,]*\d)[\s,]+instructions(?::u)?(?=[\s,]|$)(.*)", re.MULTILINE)


def parse_peak_memory(report: str) -> int | None:
    found = re.search(r"^Max RSS \(KiB\): (\d+)", report, re.MULTILINE)
    return int(found[1]) * 1024 if found else None


def parse_instructions(report: str) -> int | None:
    """Read simpleperf's CSV or its table. A count of part of the time is no count."""
    total = 0
    for count, rest in _INSTRUCTIONS.findall(report):
        share = re.search(r"\((\d+)%\)", rest)
        if share and int(share[1]) < 99:
            return None
        total += int(count.replace(",", ""))
    return total or None


@dataclass(frozen=True)
class _Tool:
    command: str
    parse: Callable[[str], int | None]
    missing: str


# Outermost first, so that simpleperf's own memory is not counted.
_TOOLS: dict[Counter, _Tool] = {
    "instructions": _Tool(
        "simpleperf stat --csv -e instructions:u",
        parse_instructions,
        "has no instruction counters that simpleperf can use",
    ),
    "memory": _Tool(
        "toybox time -v",
        parse_peak_memory,
        "cannot tell peak memory, which takes Android 9 or later",
    ),
}


class Counters:
    """A phone's counting tools. Each is tried first: a broken one would not start the program."""

    def __init__(self, adb: Adb, changes: Changes) -> None:
        self._adb, self._changes = adb, changes
        self._works: dict[Counter, bool] = {}

    def wrapper(self, wanted: Collection[Counter]) -> str:
        """Return the words to put before a command, to have it counted."""
        usable = (name for name in _TOOLS if name in wanted and self._is_usable(name))
        return " ".join(_TOOLS[name].command for name in usable)

    def read(
        self, wanted: Collection[Counter], report: str
    ) -> tuple[dict[Counter, int], list[str]]:
        """The counts in what the tools printed, and a note for each that is missing."""
        counts, notes = {}, []
        for name, tool in _TOOLS.items():
            if name not in wanted:
                continue
            if not self._works[name]:
                notes.append(f"The phone {tool.missing}.")
            elif (count := tool.parse(report)) is None:
                notes.append(f"The phone gave no full count of {name} for some launches.")
            else:
                counts[name] = count
        return counts, notes

    def _is_usable(self, name: Counter) -> bool:
        if name not in self._works:
            # simpleperf lifts this restriction, and leaves it so.
            if (
                name == "instructions"
                and self._adb.output("getprop security.perf_harden").strip() == "1"
            ):
                self._changes.will_undo("setprop security.perf_harden 1")
            tried = self._adb.run_in_new_shell(f"{_TOOLS[name].command} sh -c :", deadlines.COMMAND)
            self._works[name] = _TOOLS[name].parse(tried.said) is not None
        return self._works[name]
