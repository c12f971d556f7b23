"""torchrec's `BenchmarkResult`, as a JSON dump or in any of its text layouts.

None holds raw samples. All give the same names: `<short name> gpu runtime p50`.
"""

import re
from collections.abc import Iterator
from typing import Any

from devbench.readers.documents import JsonFields, claim, has, records
from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.names import unit_in_name, with_params
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output
from devbench.readers.tables import markdown_rows

_Values = dict[str, tuple[float, str]]

_HEADLINES = [
    f"{timer}runtime {percentile}"
    for percentile in ("p50", "p90")
    for timer in ("gpu ", "", "wall ", "cpu ")
]
_SYNONYMS = {
    "normalized cpu util": "normalized cpu utilization",
    "gpu peak mem alloc": "gpu peak alloc",
    "gpu peak mem reserved": "gpu peak reserved",
    "peak memory alloc": "gpu peak alloc",
    "peak memory reserved": "gpu peak reserved",
    "malloc retries": "gpu malloc retries",
    # The labels of `prettify`, which stand under headings.
    "gpu": "gpu runtime",
    "cpu": "cpu runtime",
    "wall": "wall runtime",
    "peak allocated": "gpu peak alloc",
    "peak reserved": "gpu peak reserved",
    "used": "gpu mem used",
    "peak rss": "cpu peak rss",
}
_DUMP_KEY = re.compile(r"(\w+)_(p\d++)(?:_(ms|mb))?")
_LABEL = re.compile(r"([A-Za-z ]++)\((P\d++(?:/P\d++)*+)\)")
_VALUE = re.compile(rf"\s*+({NUMBER})\s*+(%|[a-zA-Z]*+)\s*+")
_LOG_PREFIX = re.compile(r"(?:\[rank\d+\]:\s*)?(?:INFO:[\w.]++:)?")


class _Dump(JsonFields):
    short_name: str
    test_name: str | None = None
    rank: int = -1
    metrics: dict[str, Any]


def read_dumps(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("short_name", "world_size")):
        found.new_run()
        for index, dump in enumerate(map(_Dump.parse, records(document.value)), start=1):
            values = {}
            for key, value in dump.metrics.items():
                if match := _DUMP_KEY.fullmatch(key[:100]):
                    unit = "qps" if match[1] == "qps" else (match[3] or "").replace("mb", "MB")
                    values[f"{match[1].replace('_', ' ')} {match[2]}"] = number(value), unit
                elif type(value) in (int, float):
                    values[key.replace("_", " ")] = number(value), unit_in_name(key)
            name, rank = f"{dump.short_name} {dump.test_name or ''}", dump.rank
            _add(found.entry(name, f"record {index}", rank if rank >= 0 else None), values)


def _fits(value: Any) -> bool:
    return any(has(record, "short_name", "metrics") for record in records(value))


def read_text(output: Output, found: Findings) -> None:
    if output.mentions("P90)"):
        _read_tables(output, found)
        _read_lines(output, found)
        _read_blocks(output, found)


def _read_tables(output: Output, found: Findings) -> None:
    table = 0
    for row in markdown_rows(output, found, _is_heading):
        if row.table != table:
            table = row.table
            found.new_run()
        (_, name), *cells = row.cells.items()
        values = {key: value for cell in cells for key, value in _values(*cell)}
        _add(found.entry(name.strip("*`"), f"line {row.line}"), values)


def _is_heading(cells: list[str]) -> bool:
    return any("Runtime (P" in cell and _LABEL.fullmatch(cell) for cell in cells[1:])


def _read_lines(output: Output, found: Findings) -> None:
    """`name | B: 512 | Runtime (P90): 5.4 ms | ...`"""
    rows = []
    for line_number, line in enumerate(output.lines, start=1):
        if "|" not in line or "Runtime (P90):" not in line:
            continue
        name, *cells = _LOG_PREFIX.sub("", line, count=1).strip("|").split("|")
        pairs = [cell.partition(":")[::2] for cell in cells]
        params = {key.strip(): value.strip() for key, value in pairs if value and "(P" not in key}
        values = {key: value for pair in pairs for key, value in _values(*pair)}
        if any(values[key][1] in ("s", "ms") for key in _HEADLINES if key in values):
            rows.append((with_params(name.strip(), params), line_number, values))
        else:
            found.note_cut(line_number)
    # Nothing marks the start of a run, unless the whole list of names comes again.
    names = [name for name, _, _ in rows]
    period = len(set(names))
    repeats = names[period:] == names[: len(names) - period]
    for index, (name, line_number, values) in enumerate(rows):
        if index == 0 or (repeats and index % period == 0):
            found.new_run()
        _add(found.entry(name, f"line {line_number}"), values)


def _read_blocks(output: Output, found: Findings) -> None:
    """What `prettify` prints."""
    blocks: list[tuple[str, _Values]] = []
    for line_number, line in enumerate(output.lines, start=1):
        label, _, text = line.partition(":")
        if label == "Benchmark" and output.lines[line_number - 2].endswith("====="):
            blocks.append((text, {}))
        elif blocks and not output.is_unfinished(line_number):
            blocks[-1][1].update(_values(label, text))
    for name, values in blocks:
        if values:
            found.new_run()
            _add(found.entry(name), values)


def _values(label: str, text: str) -> Iterator[tuple[str, tuple[float, str]]]:
    """Takes apart `QPS (P10/P50)` and `14463 / 15261`."""
    match = _LABEL.fullmatch(label.strip())
    parts = [value for part in text.split("/") if (value := _VALUE.fullmatch(part))]
    if not match or len(parts) != match[2].count("P"):
        return
    quantity = " ".join(match[1].lower().split())
    unit = "qps" if quantity == "qps" else parts[-1][2]
    for percentile, part in zip(match[2].lower().split("/"), parts, strict=True):
        yield f"{_SYNONYMS.get(quantity, quantity):.100} {percentile}", (number(part[1]), unit)


def _add(entry: ToolEntry, values: _Values) -> None:
    # A timer that did not run is left at zero.
    values = {key: value for key, value in values.items() if value[0] or "runtime" not in key}
    headline = next((key for key in _HEADLINES if key in values), None)
    if headline is None:
        entry.fail("reported no runtime")
        return
    for key, (value, unit) in values.items():
        entry.add(key, unit, [value], headline=key == headline)
