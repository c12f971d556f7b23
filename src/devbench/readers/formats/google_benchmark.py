"""Google Benchmark: its JSON, its CSV and its console table, all under the same names."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from pydantic import ConfigDict

from devbench.readers.documents import JsonFields, claim, has
from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.names import has_folders, without_folders
from devbench.readers.numbers import NUMBER, Number, is_number, number
from devbench.readers.output import Output
from devbench.readers.tables import TableRow, csv_rows, with_plain_numbers

_RATE_UNITS = {"bytes_per_second": "B/s", "items_per_second": "items/s"}
_AGGREGATES = ("mean", "median", "stddev", "cv", "min", "max")

_SPREADS = ("stddev", "cv")
_FITS = ("BigO", "RMS")

_NOT_COUNTERS = ("repetitions", "threads", "label", "aggregate_unit", "big_o")

_HEADING = re.compile(r"Benchmark\s++Time\s++CPU\s++Iterations(.*)")
_TIME = rf"({NUMBER})\s++(ns|us|ms|s)"
_TIMES = re.compile(rf"(?<=\s){_TIME}\s++{_TIME}\s++(\d++)(?!\S)")
_FIRST_TIME = re.compile(rf"\s{_TIME}\s")
_FIT = re.compile(r"(\S.{0,500}?_BigO)\s++\d")
_NOT_RUN = re.compile(r"\s(ERROR OCCURRED|SKIPPED): '")
_COUNTER = re.compile(rf"({NUMBER})(?:([KMGTPE])i|([kMGTPEmunpf]))?(/s|s)?")
_TIME_COLUMNS = ("real_time", "cpu_time")
_CSV_NEEDED = ("name", "real_time", "time_unit")
_CSV_TEXTS = ("name", "time_unit", "label", "error_occurred", "error_message")
_CSV_COLUMNS = (*_CSV_TEXTS, *_RATE_UNITS, "iterations", "cpu_time")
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
    unread: Sequence[str] = ()
    """The counters that hold no number."""


def _split_aggregates(names: Collection[str]) -> dict[str, tuple[str, str | None]]:
    """Split names such as `BM_Copy_mean` into the benchmark and the aggregate, if any."""
    split: dict[str, tuple[str, str | None]] = {}
    for name in names:
        stem, _, suffix = name.rpartition("_")
        aggregated = f"{stem}_mean" in names and f"{stem}_stddev" in names
        known = suffix in _FITS or (suffix in _AGGREGATES and aggregated)
        # The last row of a cut-off table may be a mean whose fellows are lost.
        known |= suffix in ("mean", "median") and stem in names and f"{stem}_mean" in names
        split[name] = (stem, suffix) if known else (name, None)
    return split


def _add_run(rows: list[_Row], found: Findings) -> None:
    found.new_run()
    names = without_folders(row.name for row in rows)
    groups: dict[str, list[_Row]] = defaultdict(list)
    for row in rows:
        if row.aggregate in _FITS:
            found.note(f"The complexity fitted to {row.name} is no measurement, and was left out.")
        elif row.aggregate not in _SPREADS:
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


def _add(group: list[_Row], entry: ToolEntry) -> None:
    by_aggregate: dict[str | None, list[_Row]] = defaultdict(list)
    for row in group:
        if row.error is not None:
            entry.fail(row.error)
        elif row.skip is not None:
            entry.skip(row.skip)
        elif row.aggregate not in (None, "mean", "median"):
            if "" in row.values:
                value, unit = row.values[""]
                entry.add(row.aggregate or "", unit, [value])
        elif "" not in row.values:
            entry.fail("reported no time")
        else:
            by_aggregate[row.aggregate].append(row)
            # An aggregate has the number of repetitions in this place.
            entry.iterated(0 if row.aggregate else row.iterations)
    _add_samples(by_aggregate, entry)


def _add_samples(by_aggregate: dict[str | None, list[_Row]], entry: ToolEntry) -> None:
    # A launch is reduced to its median, so that is the aggregate that stands in for repetitions.
    for row in by_aggregate[None] or by_aggregate["median"] or by_aggregate["mean"]:
        for label, (value, unit) in row.values.items():
            entry.add(label, unit, [value], headline=not label)
        for counter in row.unread:
            entry.found.note(f"Values of the counter {counter} that are no numbers were left out.")
    if by_aggregate["median"] and not by_aggregate[None]:
        for row in by_aggregate["mean"]:
            value, unit = row.values[""]
            entry.add("mean", unit, [value])


class _JsonRow(JsonFields):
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


class _Report(JsonFields):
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
    extra = row.model_extra or {}
    time_unit = "" if extra.get("aggregate_unit") == "percentage" else row.time_unit
    values, unread = _counter_values({k: v for k, v in extra.items() if k not in _NOT_COUNTERS})
    times = {"": row.real_time, "cpu_time": row.cpu_time}
    values = {key: (time, time_unit) for key, time in times.items() if time is not None} | values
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
        unread=unread,
    )


def _counter_values(counters: dict[str, Any]) -> tuple[dict[str, tuple[float, str]], list[str]]:
    """Return each counter's value and unit, and the names of those that hold something else."""
    values = {
        key: (number(value), _RATE_UNITS.get(key, ""))
        for key, value in counters.items()
        if key and (type(value) in (int, float) or (type(value) is str and is_number(value)))
    }
    return values, [key for key in counters if key not in values]


def read_csv(output: Output, found: Findings) -> None:
    rows = csv_rows(output, found, _CSV_NEEDED, _CSV_COLUMNS)
    rows = with_plain_numbers(rows, lambda column: column not in _CSV_TEXTS)
    for _, table in groupby(rows, key=lambda row: row.table):
        _add_table([one for row in table if (one := _csv_row(row, found))], found)


def _csv_row(row: TableRow, found: Findings) -> _Row | None:
    cells, place = {key: text for key, text in row.cells.items() if text}, f"line {row.line}"
    name, message = cells.get("name", ""), cells.get("error_message", "")
    # A spreadsheet writes these in capitals, and in its own language.
    outcome = cells.get("error_occurred", "").casefold()
    if name and outcome == "false" and "real_time" not in cells:
        return _Row(name, place=place, skip=message)
    if name and (outcome == "true" or (outcome and "real_time" not in cells)):
        return _Row(name, place=place, error=message)
    # Only a fit, or a statistic that is a ratio, has no unit of time.
    unit, is_statistic = cells.get("time_unit", ""), name.rpartition("_")[2] in (*_FITS, *_SPREADS)
    if not (name and is_number(cells.get("real_time", "")) and (unit or is_statistic)):
        found.note(f"Line {row.line} lacks a name, a time or its unit, and was left out.")
        return None
    count = cells.pop("iterations", "0")
    values, unread = _counter_values({k: text for k, text in cells.items() if k not in _CSV_TEXTS})
    values = {
        "" if key == "real_time" else key: (value, unit if key in _TIME_COLUMNS else own)
        for key, (value, own) in values.items()
    }
    iterations = number(count.replace(",", "")) if is_number(count) else 0
    return _Row(name, None, values, place, identity=count, iterations=iterations, unread=unread)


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
            if not row and _is_lost_row(line, output.is_unfinished(line_number)):
                found.note_cut(line_number)
    _add_table(rows, found, rounded=True)


def _is_lost_row(line: str, unfinished: bool) -> bool:
    """Whether a line that could not be read starts as a benchmark's row does."""
    return line.startswith("BM_") and (unfinished or bool(_FIRST_TIME.search(line)))


def _console_row(line: str, place: str, columns: list[str]) -> list[_Row]:
    if match := _FIT.match(line):
        return [_Row(match[1], place=place)]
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
            # A statistic of the user's own, such as `_p90`.
            name, _, aggregate = name.rpartition("_")
        is_time = aggregate in (None, "median") and "" in row.values
        if rounded and is_time:
            value, unit = row.values[""]
            found.entry(name).note_rounding(value, 0.001, unit, "use --benchmark_format=json")
        # Repetitions end in aggregates, and all run the same number of iterations.
        identity = None if name in repeated else row.identity
        kept.append(replace(row, name=name, aggregate=aggregate, identity=identity))
    _add_run(kept, found)
