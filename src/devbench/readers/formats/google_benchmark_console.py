"""Google Benchmark's console table, and its CSV, which also marks aggregates by name alone."""

import re
from dataclasses import replace

from devbench.readers.findings import Findings
from devbench.readers.formats.google_benchmark import RATE_UNITS, Row, add_run, split_aggregates
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output
from devbench.readers.tables import csv_cells

_HEADING = re.compile(r"Benchmark\s++Time\s++CPU\s++Iterations(.*)")
_TIME = rf"({NUMBER})\s++(ns|us|ms|s)"
_TIMES = re.compile(rf"(?<=\s){_TIME}\s++{_TIME}\s++(\d++)(?!\S)")
_NOT_RUN = re.compile(r"\s(ERROR OCCURRED|SKIPPED): '")
_COUNTER = re.compile(rf"({NUMBER})(?:([KMGTPE])i|([kMGTPEmunpf]))?(/s|s)?")
_CSV_HEADING = "name,iterations,real_time,cpu_time,time_unit,"
_CSV_TEXTS = ("name", "iterations", "time_unit", "label", "error_occurred", "error_message")
_SCALES = {prefix: 1000.0**power for power, prefix in enumerate("fpnum kMGTPE", start=-5)}


def read_csv(output: Output, found: Findings) -> None:
    if not output.mentions(_CSV_HEADING):
        return
    rows: list[Row] = []
    headings: list[str] = []
    for line_number, line in enumerate(output.lines, start=1):
        if line.startswith(_CSV_HEADING):
            found.recognised = True
            _add_run(rows, found)
            rows, headings = [], csv_cells(line)
        elif headings and line.startswith('"'):
            cells = csv_cells(line)
            # A row that did not run has no cells for the counters.
            not_run = len(cells) == 10 and cells[8] in ("true", "false")
            if not_run or len(cells) == len(headings):
                rows.append(_csv_row(dict(zip(headings, cells, strict=False)), line_number))
            else:
                found.note_cut(line_number)
    _add_run(rows, found)


def _csv_row(cells: dict[str, str], line_number: int) -> Row:
    name, place, message = cells["name"], f"line {line_number}", cells.get("error_message", "")
    if cells.get("error_occurred") == "true":
        return Row(name, place=place, error=message)
    if cells.get("error_occurred") == "false":
        return Row(name, place=place, skip=message)
    units = RATE_UNITS | dict.fromkeys(("real_time", "cpu_time"), cells["time_unit"])
    values = {
        "" if key == "real_time" else key: (number(text), units.get(key, ""))
        for key, text in cells.items()
        if key and text and key not in _CSV_TEXTS
    }
    return Row(name, None, values, place, identity=cells["iterations"])


def read(output: Output, found: Findings) -> None:
    if not output.mentions("Iterations", "BM_"):
        return
    rows: list[Row] = []
    heading, columns = "", list[str]()
    for line_number, line in enumerate(output.lines, start=1):
        match = _HEADING.fullmatch(line)
        # With tabular counters the heading comes again within a run, but only when it changes.
        if line.startswith("Run on (") or (match and line == heading):
            _add_run(rows, found, rounded=True)
            rows = []
        if match:
            found.recognised = True
            heading, columns = line, match[1].replace("UserCounters...", "").split()
        elif heading or line.startswith("BM_"):
            row = _row(line, f"line {line_number}", columns)
            rows += row
            if not row and line.startswith("BM_") and output.is_unfinished(line_number):
                found.note_cut(line_number)
    _add_run(rows, found, rounded=True)


def _row(line: str, place: str, columns: list[str]) -> list[Row]:
    if match := _NOT_RUN.search(line):
        name, message = line[: match.start()].strip(), line[match.end() :].removesuffix("'")
        if match[1] == "SKIPPED":
            return [Row(name, place=place, skip=message)]
        return [Row(name, place=place, error=message)]
    if match := _TIMES.search(line):
        values = {"": (number(match[1]), match[2]), "cpu_time": (number(match[3]), match[4])}
        for label, counter in _counters(line[match.end() :].split(), columns).items():
            values.setdefault(label, counter)
        return [Row(line[: match.start()].strip(), None, values, place, identity=match[5])]
    return []


def _counters(words: list[str], columns: list[str]) -> dict[str, tuple[float, str]]:
    pairs = zip(columns, words, strict=False) if columns else (w.partition("=")[::2] for w in words)
    counters = {}
    for name, text in pairs:
        match = _COUNTER.fullmatch(text)
        if not match:
            break  # The rest is the benchmark's label.
        value, binary, prefix = number(match[1]), match[2], match[3] or " "
        if name == "bytes_per_second" and prefix in " kMGT":
            # Older versions leave out the i, but count in 1024s too.
            letter = binary or prefix.strip().upper()
            counters[name] = value, f"{letter}iB/s" if letter else "B/s"
        else:
            scale = 1024.0 ** ("KMGTPE".index(binary) + 1) if binary else _SCALES[prefix]
            unit = RATE_UNITS.get(name) or {"/s": "1/s", "s": "s"}.get(match[4], "")
            counters[name] = value * scale, unit
    return counters


def _add_run(rows: list[Row], found: Findings, rounded: bool = False) -> None:
    split = split_aggregates({row.name for row in rows})
    repeated = {stem for stem, aggregate in split.values() if aggregate}
    kept = []
    last_aggregate = None
    for row in rows:
        name, aggregate = split[row.name]
        if aggregate:
            last_aggregate = name, row.identity
        elif last_aggregate == (name.rpartition("_")[0], row.identity):
            continue  # A statistic of the user's own, such as `_p90`.
        is_time = aggregate in (None, "median") and "" in row.values
        if rounded and is_time and row.values[""][0] < 0.1:
            found.note(
                f"The table gives {name} to under three digits: use --benchmark_format=json."
            )
        # Repetitions end in aggregates, and all run the same number of iterations.
        identity = None if name in repeated else row.identity
        kept.append(replace(row, name=name, aggregate=aggregate, identity=identity))
    add_run(kept, found)
