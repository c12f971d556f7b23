"""pytest-benchmark: its JSON, or else the table that it prints."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from devbench.readers.documents import JsonFields, claim, has, member
from devbench.readers.findings import Findings
from devbench.readers.names import first_unique
from devbench.readers.numbers import Number, Sample, number
from devbench.readers.output import Output

_HEADING = re.compile(r"Name \(time in (\w++)\)\s++(.+)")
_RATIO = re.compile(r"(?<=\s)\((?:>?[\d.]++|inf)\)")
_FAILURE = re.compile(r"(?:FAILED|ERROR) (\S+::.+)")
_COMPARED = re.compile(r" \((NOW|\d{4}_\S*)\)$")


class _Stats(JsonFields):
    data: Sequence[Sample] = ()
    median: Number | None = None
    mean: Number
    rounds: Number = 0
    iterations: Number = 1


class _Benchmark(JsonFields):
    fullname: str
    stats: _Stats


class _Report(JsonFields):
    benchmarks: Sequence[_Benchmark] = ()


def read_json(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("machine_info", "python_version")):
        found.new_run()
        benchmarks = _Report.parse(document.value).benchmarks
        found.ran_on(member(document.value, "machine_info", "cpu", "brand_raw"))
        names = first_unique(
            {b.fullname: [_without_folder(b.fullname), b.fullname] for b in benchmarks}
        )
        for index, benchmark in enumerate(benchmarks, start=1):
            test, stats = benchmark.fullname, benchmark.stats
            entry = found.entry(names[test], f"entry {index}", full=test)
            entry.select_by(_without_folder(benchmark.fullname))
            entry.iterated(stats.rounds * stats.iterations)
            middle = stats.mean if stats.median is None else stats.median
            entry.add("", "s", stats.data or [middle], headline=True)
            if not stats.data:
                entry.add("mean", "s", [stats.mean])


def _fits(value: Any) -> bool:
    rows = value.get("benchmarks") if isinstance(value, dict) else None
    return has(value, "machine_info", "commit_info") or (
        isinstance(rows, list) and any(has(row, "fullname", "stats") for row in rows)
    )


def _without_folder(test: str) -> str:
    path, separator, rest = test.partition("::")
    return path.rpartition("/")[2] + separator + rest


def read_table(output: Output, found: Findings) -> None:
    if not output.mentions("Name (time in "):
        return
    unit, columns = "", list[str]()
    # A test that fails after it was timed keeps its row, under a name that has no file in it.
    failed = {test.rpartition("::")[2] for test in _read_failures(output, found)}
    for line_number, line in enumerate(output.lines, start=1):
        if "test session starts" in line:
            found.new_run()
        elif match := _HEADING.fullmatch(line):
            found.recognised = True
            unit, columns = match[1], re.split(r"\s\s++", match[2])
        elif line.startswith("---"):
            if not _HEADING.fullmatch(output.lines[line_number - 2]):
                columns = []
        elif columns and line and output.is_unfinished(line_number):
            found.note_cut(line_number)
        elif columns and line:
            row = _row(line, line_number, columns, found)
            if row and row[0] not in failed:
                found.entry(row[0], f"line {line_number}").add("", unit, [row[1]], headline=True)


def _read_failures(output: Output, found: Findings) -> Iterator[str]:
    for match in filter(None, map(_FAILURE.fullmatch, output.lines)):
        test, _, message = match[1].partition(" - ")
        found.fail(_without_folder(test), message)
        yield test


def _row(
    line: str, line_number: int, columns: list[str], found: Findings
) -> tuple[str, float] | None:
    name, *cells = _RATIO.sub("", line).rsplit(None, len(columns))
    column = next((name for name in ("Median", "Mean", "Min") if name in columns), None)
    if len(cells) != len(columns) or column is None or not all(c[0].isdigit() for c in cells):
        found.note_cut(line_number)
        return None
    compared = _COMPARED.search(name[-100:])
    if compared and compared[1] != "NOW":
        found.note("The rows of saved runs, which --benchmark-compare shows, were left out.")
        return None
    return name.removesuffix(" (NOW)"), number(cells[columns.index(column)])
