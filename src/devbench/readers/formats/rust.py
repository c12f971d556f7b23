"""Rust's benchmarks: Criterion's console report, and the lines of libtest's `#[bench]`.

`cargo bench` runs one binary after another, and several may have a benchmark of one name.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.names import first_unique, numbered
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_FIGURE = rf"{NUMBER} [^\s\]%]++"
_ESTIMATE = re.compile(
    rf"(?:(\S.{{0,300}}?) ++)?(time|thrpt): ++\[{_FIGURE} ({NUMBER}) ([^\s\]%]++) {_FIGURE}\]"
)
_ONLY_TESTED = re.compile(r"^\s*+Testing (.++)\n\s*+Success", re.MULTILINE)
_ANALYSING = re.compile(r"Benchmarking (.+): Analyzing")

_TEST = re.compile(r"test (\S.{0,300}?) ++\.\.\.(?: (.*+))?")
_BENCH = re.compile(
    r"bench: ++([\d,]++(?:\.\d++)?+) (\w++)/iter \(\+/- [\d,.]++\)(?: = (\d++) MB/s)?"
)
_RUNNING_TESTS = re.compile(r"running \d++ tests?")
_RUNNING = re.compile(r"Running .*[/\\](\w++)-([0-9a-f]{16})(?:\.exe)?\)?`?")


class _Row(NamedTuple):
    line: int
    name: str
    text: str
    """What follows the name."""


def read_criterion(output: Output, found: Findings) -> None:
    if output.mentions("Testing ") and _ONLY_TESTED.search(output.text):
        found.note("Criterion only tested its benchmarks: add `--bench` to the args.")
    if not output.mentions("time: "):
        return
    rows: list[_Row] = []
    rates: dict[int, re.Match[str]] = {}
    before = ""
    for line_number, line in enumerate(output.lines, start=1):
        match = _ESTIMATE.fullmatch(line)
        if match and match[2] == "time":
            # A long name has a line to itself.
            rows.append(_Row(line_number, match[1] or before, line))
        elif match and rows:
            rates[rows[-1].line] = match
        elif rows and "time:   [" in line and "%" not in line:
            found.note_cut(line_number)
        before = line or before
    for row, entry in _entries(rows, output, found):
        if time := _ESTIMATE.fullmatch(row.text):
            entry.add("", time[4], [number(time[3])], headline=True)
            entry.ran_for_a_time()
        if rate := rates.get(row.line):
            entry.add("throughput", rate[4], [number(rate[3])], better="higher")


def read_libtest(output: Output, found: Findings) -> None:
    if not (output.mentions("bench: ") and output.mentions("/iter")):
        return
    rows = _tests(output, found)
    if not any(_BENCH.search(row.text) for row in rows):
        return
    rows = [row for row in rows if not re.fullmatch(r"ok|ignored(?:,.*)?", row.text)]
    for row, entry in _entries(rows, output, found):
        if match := _BENCH.search(row.text):
            # Its commas are always those of thousands.
            time = match[1].replace(",", "") or "0"
            entry.add_rounded(time, match[2], "give it more work, through `black_box`")
            entry.ran_for_a_time()
            if match[3]:
                entry.add("throughput", "MB/s", [number(match[3])])
        elif row.text.endswith("FAILED"):
            entry.fail("the benchmark failed")
        else:
            found.note_cut(row.line)


def _tests(output: Output, found: Findings) -> list[_Row]:
    rows: list[_Row] = []
    for line_number, line in enumerate(output.lines, start=1):
        if match := _TEST.fullmatch(line):
            rows.append(_Row(line_number, match[1], match[2] or ""))
        elif _BENCH.search(line) and rows and not _BENCH.search(rows[-1].text):
            # What a benchmark prints comes between its name and its figure.
            rows[-1] = rows[-1]._replace(text=line)
        elif _BENCH.search(line):
            found.note(f"The result on line {line_number} follows no name, and was left out.")
    return rows


def _entries(
    rows: Sequence[_Row], output: Output, found: Findings
) -> Iterator[tuple[_Row, ToolEntry]]:
    """Each row's entry. A name that comes again is another run's only if it is the same thing."""
    keys = list(zip((row.name for row in rows), _crates(rows, output), strict=True))
    names = first_unique({key: [key[0], f"{key[0]} ({key[1]})"] for key in keys if key[1]})
    are_runs = all(crate for _, crate in keys) or _is_repeated(keys, output)
    seen: set[str] = set()
    for row, (key, nth) in zip(rows, numbered(keys), strict=True):
        name = names.get(key, row.name) + ("" if are_runs else nth)
        if name in seen:
            found.new_run()
            seen.clear()
        seen.add(name)
        entry = found.entry(name, full=key if key[1] else None)
        # Where only their order tells namesakes apart, a filter that changes it is no use.
        entry.select_by(row.name if are_runs else None)
        yield row, entry


def _is_repeated(keys: Sequence[tuple[str, str]], output: Output) -> bool:
    """Whether rows of unknown crates are of one binary, which ran once or several times."""
    period = len(set(keys))
    if period == len(keys):
        return True
    if len({crate for other in output.beside for crate in _binaries(other).values()}) > 1:
        return False
    return len(keys) >= 2 * period and keys[period:] == keys[:-period]


def _crates(rows: Sequence[_Row], output: Output) -> list[str]:
    """Each row's binary, or nothing. Cargo names it on stderr, which may be another output."""
    if binaries := _binaries(output):
        return _latest(binaries, [row.line for row in rows])
    starts = [n for n, line in enumerate(output.lines, start=1) if _RUNNING_TESTS.fullmatch(line)]
    for other in output.beside:
        binaries = _binaries(other)
        if binaries and len(starts) >= len(binaries):
            by_start = dict(zip(starts, binaries.values(), strict=False))
            return _latest(by_start, [row.line for row in rows])
        analysed = [
            (n, it[1]) for n, line in enumerate(other.lines, 1) if (it := _ANALYSING.match(line))
        ]
        if binaries and [name for _, name in analysed] == [row.name for row in rows]:
            return _latest(binaries, [line for line, _ in analysed])
    return [""] * len(rows)


def _binaries(output: Output) -> dict[int, str]:
    """By the line that starts it. Crates often give theirs one name, and only the hash differs."""
    hashes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    binaries = {}
    for line_number, line in enumerate(output.lines if output.mentions("Running ") else (), 1):
        if match := _RUNNING.fullmatch(line[:1000]):
            nth = hashes[match[1]].setdefault(match[2], len(hashes[match[1]]) + 1)
            binaries[line_number] = match[1] + (f" #{nth}" if nth > 1 else "")
    return binaries


def _latest(by_line: dict[int, str], lines: Sequence[int]) -> list[str]:
    """For each of these lines, what was said last before it."""
    starts, values = list(by_line), ["", *by_line.values()]
    return [values[bisect(starts, line)] for line in lines]
