"""XCTest's `measure`, in the log of `xcodebuild test` or `swift test`."""

import re
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.names import without_packages
from devbench.readers.numbers import number
from devbench.readers.output import Output
from devbench.results.units import Better, parse_unit

_TEST = re.compile(
    r"Test [Cc]ase '(?:-\[)?([^']{1,500}?)(?:\]|\(\))?' (started|measured|failed|skipped|passed)"
)
_MEASURED = re.compile(r" \[([^\]]+), ([^\],]*+)\] average: [^\[]*+\[([^\]]*+)\]")
_NEW_RUN = re.compile(r"Test [Ss]uite '(?:All|Selected) tests' started")
_UNITS = {"kC": "kilocycles", "kI": "kiloinstructions", "ms per s": "ms/s"}
_CLOCKS = ("Time", "Clock Monotonic Time", "Duration (")
_ALWAYS = ("Hitch Time Ratio", "Memory Peak Physical", "High Water Mark For Heap Allocations")
"""These gate beside the time. A scroll lasts as long as its gesture, however badly it stutters."""

_Key = tuple[int, str]
"""A run, and a test's name."""


@dataclass(frozen=True)
class _Measurement:
    metric: str
    unit: str
    values: list[float]
    better: Better | None
    custom: bool
    launches: bool


def read(output: Output, found: Findings) -> None:
    if not output.mentions("Test Case '", "Test case '"):
        return
    tests, outcomes = _tests(output, found)
    run = -1
    names = without_packages(name for _, name in tests)
    for key, measurements in tests.items():
        if key[0] != run:
            run = key[0]
            found.new_run()
        entry = found.entry(names[key[1]], full=key[1])
        if outcomes.get(key) == "skipped":
            entry.skip("")
        elif key in outcomes:
            entry.fail(f"the test {outcomes[key]}")
        else:
            _add(measurements, entry)


def _tests(
    output: Output, found: Findings
) -> tuple[dict[_Key, list[_Measurement]], dict[_Key, str]]:
    """What each test measured, and what became of those that did not pass."""
    tests: dict[_Key, list[_Measurement]] = defaultdict(list)
    outcomes: dict[_Key, str] = {}
    run, running = 0, None
    for line_number, line in enumerate(output.lines, start=1):
        run += bool(_NEW_RUN.search(line))
        if match := _TEST.search(line):
            found.recognised = True
            key = run, match[1].replace(" ", ".")
            running = key if match[2] in ("started", "measured") else None
            if match[2] in ("failed", "skipped"):
                outcomes[key] = match[2]
                tests.setdefault(key, [])
            elif measurement := _measurement(line[match.end() :]):
                tests[key].append(measurement)
            elif match[2] == "measured":
                found.note_cut(line_number)
        elif running and "Restarting after unexpected exit" in line:
            outcomes[running] = "crashed or timed out"
            tests.setdefault(running, [])
    return tests, outcomes


def _measurement(text: str) -> _Measurement | None:
    match = _MEASURED.match(text)
    if not match:
        return None
    better: Better | None = None
    if "polarity: prefers larger" in text:
        better = "higher"
    elif "polarity: prefers smaller" in text or match[2] in _UNITS:
        better = "lower"
    # The average has only three decimals.
    values = [number(value) for value in match[3].split(", ") if value]
    custom = "performanceMetricID:" in text and not re.search(r"ID:(com\.apple|org\.swift)", text)
    launches = "AppLaunch" in text or "ApplicationLaunch" in text
    return _Measurement(match[1], _UNITS.get(match[2], match[2]), values, better, custom, launches)


def _add(measurements: list[_Measurement], entry: ToolEntry) -> None:
    """The clock and each signpost gate, or else one time; so do `_ALWAYS` and a test's metrics."""
    # XCTest prints a test's metrics in no fixed order.
    metrics = sorted(one.metric for one in measurements)
    clocks = [metric for clock in _CLOCKS for metric in metrics if metric.startswith(clock)]
    times = sorted(one.metric for one in measurements if parse_unit(one.unit).kind == "time")
    others = [one.metric for one in measurements if one.metric.startswith(_ALWAYS) or one.custom]
    times = [metric for metric in times if not metric.startswith("Hitches Total")]
    headlines = {*(clocks or times[:1]), *others} or {metrics[0]}
    for one in measurements:
        processes = [[value] for value in one.values] if one.launches else [one.values]
        entry.add(
            one.metric,
            one.unit,
            *processes,
            better=one.better,
            headline=one.metric in headlines,
            follows=[entry.name_of(clocks[0])] if one.metric in clocks[1:] else [],
        )
        if one.metric.startswith("Frame Count") and any(one.values):
            entry.found.did_about(entry.name_of(one.metric), median(one.values))
