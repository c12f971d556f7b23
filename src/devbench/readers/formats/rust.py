"""Rust's benchmarks: Criterion's console report, and the lines of libtest's `#[bench]`."""

import re

from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_FIGURE = rf"{NUMBER} [^\s\]%]++"
_ESTIMATE = re.compile(
    rf"(?:(\S.{{0,300}}?) ++)?(time|thrpt): ++\[{_FIGURE} ({NUMBER}) ([^\s\]%]++) {_FIGURE}\]"
)
_ONLY_TESTED = re.compile(r"^\s*+Testing (.++)\n\s*+Success", re.MULTILINE)

_TEST = re.compile(r"test (\S.{0,300}?) ++\.\.\. (.*+)")
_BENCH = re.compile(
    r"bench: ++([\d,]++(?:\.\d++)?+) (\w++)/iter \(\+/- [\d,.]++\)(?: = (\d++) MB/s)?"
)


def read_criterion(output: Output, found: Findings) -> None:
    if output.mentions("Testing ") and _ONLY_TESTED.search(output.text):
        found.note("Criterion only tested its benchmarks: add `--bench` to the args.")
    if not output.mentions("time: "):
        return
    name, before, seen = "", "", set[str]()
    for line_number, line in enumerate(output.lines, start=1):
        match = _ESTIMATE.fullmatch(line)
        if match and match[2] == "time":
            # A long name has a line to itself.
            name = match[1] or before
            if name in seen:
                found.new_run()
                seen.clear()
            seen.add(name)
            found.entry(name).add("", match[4], [number(match[3])], headline=True)
            found.entry(name).ran_for_a_time()
        elif match and name:
            found.entry(name).add("throughput", match[4], [number(match[3])], better="higher")
        elif seen and "time:   [" in line and "%" not in line:
            found.note_cut(line_number)
        before = line or before


def read_libtest(output: Output, found: Findings) -> None:
    if not output.mentions(" bench: "):
        return
    tests = [(n, match) for n, line in enumerate(output.lines, 1) if (match := _TEST.match(line))]
    if not any(test[2].startswith("bench:") for _, test in tests):
        return
    seen: set[str] = set()
    for line_number, test in tests:
        name, outcome = test.groups()
        if name in seen:
            found.new_run()
            seen.clear()
        seen.add(name)
        if match := _BENCH.match(outcome):
            # Its commas are always those of thousands.
            entry, time = found.entry(name), match[1].replace(",", "") or "0"
            entry.add_rounded(time, match[2], "give it more work, through `black_box`")
            entry.ran_for_a_time()
            if match[3]:
                entry.add("throughput", "MB/s", [number(match[3])])
        elif outcome.startswith("FAILED"):
            found.fail(name, "the benchmark failed")
        elif not outcome.startswith(("ignored", "ok")):
            found.note_cut(line_number)
