"""The time that an activity takes to start, from `am start -W`."""

import re

from devbench.readers.findings import Findings
from devbench.readers.numbers import number
from devbench.readers.output import Output

_FIELD = re.compile(r"(Starting|Status|LaunchState|Activity|\w{4,5}Time|Error|Warning): (.+)")
_TARGET = re.compile(r"\b(?:cmp|pkg)=(\S++)")


def read(output: Output, found: Findings) -> None:
    if not output.mentions("Starting: Intent", "TotalTime:"):
        return
    starts: list[dict[str, str]] = [{}]
    for line_number, line in enumerate(output.lines, start=1):
        match = _FIELD.fullmatch(line)
        if not match:
            continue
        key = match[1]
        if key == "Starting" or (key == "Status" and key in starts[-1]):
            starts.append({})
        if key == "TotalTime" and output.is_unfinished(line_number):
            found.note_cut(line_number)
        else:
            starts[-1].setdefault(key, match[2])
    for start in starts:
        if "Status" in start or start.keys() >= {"Starting", "Error"}:
            _add(start, found)


def _add(start: dict[str, str], found: Findings) -> None:
    targets = _TARGET.findall(start.get("Starting", ""))
    # `Activity` is whatever came to the front, which may belong to another app.
    activity = targets[-1] if targets else start.get("Activity", "start")
    state = start.get("LaunchState", "").lower()
    if state not in ("warm", "hot", "relaunch"):
        found.new_run()
    # Starts of different kinds are never pooled: a warm one would pass for a fast cold one.
    entry = found.entry(f"{activity} {state}" if state in ("warm", "hot", "relaunch") else activity)
    total = number(start.get("TotalTime", "0"))
    if "Status" not in start:
        entry.fail(start["Error"])
    elif start["Status"] != "ok":
        entry.fail(f"am start gave the status {start['Status']}")
    elif total <= 0:
        entry.fail(start.get("Warning", "am start timed no launch: stop the app first, with -S"))
    else:
        entry.add("TotalTime", "ms", [total], headline=True)
        for key in ("ThisTime", "WaitTime"):
            if key in start:
                entry.add(key, "ms", [number(start[key])])
