"""Peak memory and instruction counts, each taken by a tool that the launch runs under."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from devbench.devices.android import deadlines
from devbench.devices.android.adb import Adb
from devbench.devices.android.cleanup import Changes
from devbench.system.choices import Counter

_NOT_FOUND = 127
_INSTRUCTIONS = re.compile(r"^\s*([\d,]*\d)[\s,]+instructions(?::u)?(?=[\s,]|$)(.*)", re.MULTILINE)


def parse_peak_memory(report: str) -> int | None:
    found = re.search(r"^Max RSS \(KiB\): (\d+)", report, re.MULTILINE)
    return int(found[1]) * 1024 if found else None


def parse_instructions(report: str) -> int | None:
    """Read simpleperf's CSV or its table. A count of part of the time is no count.

    From Android 14 simpleperf prints no share of the time, and warns of multiplexing instead.
    """
    total = 0
    for count, rest in _INSTRUCTIONS.findall(report):
        share = re.search(r"\((\d+)%\)", rest)
        if int(share[1]) < 99 if share else "multiplexing" in report:
            return None
        total += int(count.replace(",", ""))
    return total or None


@dataclass(frozen=True)
class _Tool:
    command: str
    parse: Callable[[str], int | None]
    missing: str
    """What a phone on which it does not work is said to do."""
    absent: str
    """The same, for a phone that does not have it."""


# Outermost first, so that simpleperf's own memory is not counted.
_TOOLS: dict[Counter, _Tool] = {
    "instructions": _Tool(
        "simpleperf stat --csv -e instructions:u",
        parse_instructions,
        "has no instruction counters that simpleperf can use",
        "cannot count instructions: it has no simpleperf, which takes Android 10 or later",
    ),
    "memory": _Tool(
        "toybox time -v",
        parse_peak_memory,
        "cannot tell peak memory, which takes Android 9 or later",
        "cannot tell peak memory: it has no toybox",
    ),
}


class Counters:
    """A phone's counting tools. Each is tried first: a broken one would not start the program."""

    def __init__(self, adb: Adb, changes: Changes) -> None:
        self._adb, self._changes = adb, changes
        self._faults: dict[Counter, str | None] = {}
        """For each tool that was tried, why it cannot be used."""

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
            if fault := self._faults[name]:
                notes.append(f"The phone {fault}.")
            elif (count := tool.parse(report)) is None:
                notes.append(f"The phone gave no full count of {name} for some launches.")
            else:
                counts[name] = count
        return counts, notes

    def _is_usable(self, name: Counter) -> bool:
        if name not in self._faults:
            # simpleperf lifts this restriction, and leaves it so.
            if (
                name == "instructions"
                and self._adb.output("getprop security.perf_harden").strip() == "1"
            ):
                self._changes.will_undo("setprop security.perf_harden 1")
            tool = _TOOLS[name]
            tried = self._adb.run_in_new_shell(f"{tool.command} sh -c :", deadlines.COMMAND)
            fault = tool.absent if tried.status == _NOT_FOUND else tool.missing
            self._faults[name] = fault if tool.parse(tried.said) is None else None
        return self._faults[name] is None
