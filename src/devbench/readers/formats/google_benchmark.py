"""Google Benchmark: its JSON, its CSV and its console table, all under the same names."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ConfigDict

from devbench.readers.documents import Record, claim, has
from devbench.readers.findings import Entry, Findings
from devbench.readers.names import has_folders, without_folders
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output
from devbench.readers.tables import csv_cells

_RATE_UNITS = {"bytes_per_second": "B/s", "items_per_second": "items/s"}
_AGGREGATES = ("mean", "median", "stddev", "cv", "min", "max")

_NOT_COUNTERS = ("repetitions", "threads")

_HEADING = re.compile(r"Benchmark\s++Time\s++CPU\s++Iterations(.*)")
_TIME = rf"({NUMBER})\s++(ns|us|ms|s)"
_TIMES = re.compile(rf"(?<=\s){_TIME}\s++{_TIME}\s++(\d++)(?!\S)")
_NOT_RUN = re.compile(r"\s(ERROR OCCURRED|SKIPPED): '")
_COUNTER = re.compile(rf"({NUMBER})(?:([KMGTPE])i|([kMGTPEmunpf]))?(/s|s)?")
_CSV_HEADING = "name,iterations,real_time,cpu_time,time_unit,"
_CSV_TEXTS = ("name", "iterations", "time_unit", "label", "error_occurred", "error_message")
_SCALES = {prefix: 1000.0**power for power, prefix in enumerate("fpnum kMGTPE", start=-5)}


@dataclass(frozen=True)
class _Row:
    """One repetition or aggregate of a benchmark, in whichever format it came."""

    name: str
    aggregate: str | None = None
    values: dict[str, tuple[float, str]] = field(default_factory=dict)
    """Each value and its unit, by label. The real time's label is empty."""
    place: str = ""
    identity: object = None
    """What tells two benchmarks of one name apart, if the format has it."""
    first: bool = False
    """Known to be the first repetition of its benchmark."""
    error: str | None = None
    skip: str | None = None
    iterations: float = 0


def _split_aggregates(names: Collection[str]) -> dict[str, tuple[str, str | None]]:
    """Split names such as `BM_Copy_mean` into the benchmark and the aggregate, if any."""
    split: dict[str, tuple[str, str | None]] = {}
    for name in names:
        stem, _, suffix = name.rpartition("_")
        aggregated = f"{stem}_mean" in names and f"{stem}_stddev" in names
        known = suffix in ("BigO", "RMS") or (suffix in _AGGREGATES and aggregated)
        # The last row of a cut-off table may be a mean whose fellows are lost.
        known |= suffix in ("mean", "median") and stem in names and f"{stem}_mean" in names
        split[name] = (stem, suffix) if known else (name, None)
    return split


def _add_run(rows: list[_Row], found: Findings) -> None:
    found.new_run()
    names = without_folders(row.name for row in rows)
    groups: dict[str, list[_Row]] = defaultdict(list)
    for row in rows:
        if row.aggregate in (None, "mean", "median"):
            groups[names[row.name]].append(row)
    for name, group in groups.items():
        entry = found.entry(name, group[0].place)
        # A name with a folder in it is another on the other side.
        entry.select_by(None if has_folders(group[0].name) else group[0].name)
        if duplicate := _duplicate(group):
            found.entry(name, duplicate.place)
        else:
            _add(group, entry)


def _duplicate(group: list[_Row]) -> _Row | None:
    """A row that belongs to another benchmark of the same name."""
    seen = set()
    for row in group:
        if row.error is not None or row.skip is not None:
            continue
        if row.identity != group[0].identity and group[0].values:
            return row
        if row.first or row.aggregate:
            if row.aggregate in seen:
                return row
            seen.add(row.aggregate)
    return None


def _add(group: list[_Row], entry: Entry) -> None:
    by_aggregate = defaultdict(list)
    for row in group:
        if row.error is not None:
            entry.fail(row.error)
        elif row.skip is not None:
            entry.skip(row.skip)
        elif "" not in row.values:
            entry.fail("reported no time")
        else:
            by_aggregate[row.aggregate].append(row)
            # An aggregate has the number of repetitions in this place.
            entry.iterated(0 if row.aggregate else row.iterations)
    # A launch is reduced to its median, so that is the aggregate that stands in for repetitions.
    for row in by_aggregate[None] or by_aggregate["median"] or by_aggregate["mean"]:
        for label, (value, unit) in row.values.items():
            entry.add(label, unit, [value], headline=not label)
    if by_aggregate["median"] and not by_aggregate[None]:
        for row in by_aggregate["mean"]:
            value, unit = row.values[""]
            entry.add("mean", unit, [value])


class _JsonRow(Record):
    model_config = ConfigDict(extra="allow")

    name: str
    run_name: str | None = None
    run_type: str | None = None
    aggregate_name: str | None = None
    family_index: int | None = None
    per_family_instance_index: int | None = None
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    skip_message: str = ""
    iterations: Number = 0
    real_time: Number | None = None
    cpu_time: Number | None = None
    time_unit: str = "ns"
    repetition_index: Number | None = None


class _Report(Record):
    benchmarks: Sequence[_JsonRow] = ()


def read_json(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("context", "executable")):
        rows = _Report.parse(document.value).benchmarks
        split = _split_aggregates({row.name for row in rows})
        _add_run([_json_row(row, n, split[row.name]) for n, row in enumerate(rows, start=1)], found)


def _fits(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    rows = value.get("benchmarks")
    return has(value.get("context"), "num_cpus", "mhz_per_cpu") or (
        isinstance(rows, list) and any(has(row, "name", "real_time") for row in rows)
    )


def _json_row(row: _JsonRow, index: int, by_suffix: tuple[str, str | None]) -> _Row:
    name, aggregate = row.name, None
    if row.run_type == "aggregate" and row.run_name and row.aggregate_name:
        name, aggregate = row.run_name, row.aggregate_name
    elif row.run_type != "iteration":
        name, aggregate = by_suffix
    values = {}
    if row.real_time is not None:
        values[""] = row.real_time, row.time_unit
    if row.cpu_time is not None:
        values["cpu_time"] = row.cpu_time, row.time_unit
    for key, value in (row.model_extra or {}).items():
        if key and key not in _NOT_COUNTERS and type(value) in (int, float):
            values[key] = number(value), _RATE_UNITS.get(key, "")
    return _Row(
        name,
        aggregate,
        values,
        place=f"row {index}",
        identity=(row.family_index, row.per_family_instance_index),
        first=row.repetition_index == 0,
        error=row.error_message if row.error_occurred else None,
        skip=row.skip_message if row.skipped else None,
        iterations=row.iterations,
    )


def read_csv(output: Output, found: Findings) -> None:
    if not output.mentions(_CSV_HEADING):
        return
    rows: list[_Row] = []
    headings: list[str] = []
    for line_number, line in enumerate(output.lines, start=1):
        if line.startswith(_CSV_HEADING):
            found.recognised = True
            _add_table(rows, found)
            rows, headings = [], csv_cells(line)
        elif headings and line.startswith('"'):
            cells = csv_cells(line)
            # A row that did not run has no cells for the counters.
            not_run = len(cells) == 10 and cells[8] in ("true", "false")
            if not_run or len(cells) == len(headings):
                rows.append(_csv_row(dict(zip(headings, cells, strict=False)), line_number))
            else:
                found.note_cut(line_number)
    _add_table(rows, found)


def _csv_row(cells: dict[str, str], line_number: int) -> _Row:
    name, place, message = cells["name"], f"line {line_number}", cells.get("error_message", "")
    if cells.get("error_occurred") == "true":
        return _Row(name, place=place, error=message)
    if cells.get("error_occurred") == "false":
        return _Row(name, place=place, skip=message)
    units = _RATE_UNITS | dict.fromkeys(("real_time", "cpu_time"), cells["time_unit"])
    values = {
        "" if key == "real_time" else key: (number(text), units.get(key, ""))
        for key, text in cells.items()
        if key and text and key not in _CSV_TEXTS
    }
    count = cells["iterations"]
    return _Row(name, None, values, place, identity=count, iterations=number(count or 0))


def read_console(output: Output, found: Findings) -> None:
    if not output.mentions("Iterations", "BM_"):
        return
    rows: list[_Row] = []
    heading, columns = "", list[str]()
    for line_number, line in enumerate(output.lines, start=1):
        match = _HEADING.fullmatch(line)
        # With tabular counters the heading comes again within a run, but only when it changes.
        if line.startswith("Run on (") or (match and line == heading):
            _add_table(rows, found, rounded=True)
            rows = []
        if match:
            found.recognised = True
            heading, columns = line, match[1].replace("UserCounters...", "").split()
        elif heading or line.startswith("BM_"):
            row = _console_row(line, f"line {line_number}", columns)
            rows += row
            if not row and line.startswith("BM_") and output.is_unfinished(line_number):
                found.note_cut(line_number)
    _add_table(rows, found, rounded=True)


def _console_row(line: str, place: str, columns: list[str]) -> list[_Row]:
    if match := _NOT_RUN.search(line):
        name, message = line[: match.start()].strip(), line[match.end() :].removesuffix("'")
        if match[1] == "SKIPPED":
            return [_Row(name, place=place, skip=message)]
        return [_Row(name, place=place, error=message)]
    if match := _TIMES.search(line):
        values = {"": (number(match[1]), match[2]), "cpu_time": (number(match[3]), match[4])}
        for label, counter in _counters(line[match.end() :].split(), columns).items():
            values.setdefault(label, counter)
        name, count = line[: match.start()].strip(), match[5]
        return [_Row(name, None, values, place, identity=count, iterations=number(count))]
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
            unit = _RATE_UNITS.get(name) or {"/s": "1/s", "s": "s"}.get(match[4], "")
            counters[name] = value * scale, unit
    return counters


def _add_table(rows: list[_Row], found: Findings, rounded: bool = False) -> None:
    """Add one run from CSV or the console, where only a name's suffix marks an aggregate."""
    split = _split_aggregates({row.name for row in rows})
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
    _add_run(kept, found)
