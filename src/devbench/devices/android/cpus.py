"""A phone's cores: which are big, and whether their clocks are locked."""

import re
from collections import defaultdict
from dataclasses import dataclass

from devbench.devices.android.adb import Adb

_SCRIPT = """
    for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
        echo "$cpu/present:1"
        for file in cpu_capacity cpufreq/{cpuinfo_max_freq,scaling_{governor,min_freq,max_freq}}; do
            read -r value < $cpu/$file && echo "$cpu/$file:$value"
        done
    done
"""
_LINE = re.compile(r"^/sys/devices/system/cpu/cpu(\d+)/(?:cpufreq/)?(\w+):(.*)$", re.MULTILINE)
_STEADY_GOVERNORS = ("performance", "powersave", "userspace")


@dataclass(frozen=True)
class Core:
    """None is what the phone does not let the shell read."""

    capacity: int | None
    top_khz: int | None
    locked: bool | None


def read_cores(adb: Adb) -> dict[int, Core]:
    return parse_cores(adb.ask(_SCRIPT))


def parse_cores(text: str) -> dict[int, Core]:
    """From lines of `path:contents`."""
    files: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for number, name, value in _LINE.findall(text):
        files[int(number)][name] = value.strip()
    return {number: _core(files[number]) for number in sorted(files)}


def big_cores(cores: dict[int, Core]) -> list[int]:
    """All but the slowest kind; none where the cores cannot be told apart."""
    for speeds in (
        {number: core.capacity for number, core in cores.items() if core.capacity},
        {number: core.top_khz for number, core in cores.items() if core.top_khz},
    ):
        if len(set(speeds.values())) > 1:
            slowest = min(speeds.values())
            return [number for number, speed in speeds.items() if speed > slowest]
    return []


def describe_clocks(cores: dict[int, Core]) -> str:
    known = {number: core.locked for number, core in cores.items() if core.locked is not None}
    free = [str(number) for number, locked in known.items() if not locked]
    if not known:
        return "its CPU clocks cannot be read back, and may be unlocked"
    if not free:
        return "its CPU clocks read back as locked"
    if len(free) == len(known):
        return "its CPU clocks read back as unlocked"
    return f"the clocks of its cores {', '.join(free)} read back as unlocked"


def _core(files: dict[str, str]) -> Core:
    def number(name: str) -> int | None:
        return int(files[name]) if files.get(name, "").isdecimal() else None

    top, floor = number("cpuinfo_max_freq"), number("scaling_min_freq")
    ceiling = number("scaling_max_freq") or top
    locked = floor >= ceiling if floor and ceiling else None
    if files.get("scaling_governor") in _STEADY_GOVERNORS:
        locked = True
    return Core(number("cpu_capacity"), top, locked)
