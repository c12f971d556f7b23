"""The table of ExecuTorch's Inspector: as `print_data_tabular` draws it, or saved as TSV or CSV."""

import csv
import re
from collections import defaultdict

from devbench.readers.findings import Findings
from devbench.readers.numbers import in_one_locale, is_number, number
from devbench.readers.output import Output

_WHOLE = "Method::execute"
_MEDIAN = re.compile(r"p50 ?\((\w++)\)")
_DELIMITERS = "│|\t;,"
_USUAL = ["", "event_block_name", "event_name", "p10 (ms)", "p50 (ms)", "p90 (ms)", "avg (ms)"]
_USUAL += ["min (ms)", "max (ms)", "op_types", "is_delegated_op"]
"""The columns, where the heading has scrolled away."""
_Row = dict[str, str]


def read(output: Output, found: Findings) -> None:
    if not output.mentions(_WHOLE):
        return
    rows: list[_Row] = []
    headings, delimiter = _USUAL, "│"
    for line_number, line in enumerate(output.text.split("\n"), start=1):
        if "event_name" in line.casefold():
            _add(rows, found)
            delimiter = max(_DELIMITERS, key=line.count)
            rows, headings = [], [cell.casefold() for cell in _cells(line, delimiter)]
        elif delimiter in line and (row := _row(headings, _cells(line, delimiter))) is not None:
            if row:
                rows.append(row)
            elif rows:
                found.note_cut(line_number)
    _add(rows, found)


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter in "│|":
        return [cell.strip() for cell in line.split(delimiter)[1:-1]]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
    except csv.Error:
        return []


def _row(headings: list[str], cells: list[str]) -> _Row | None:
    """None for a rule or the rest of a wrapped cell; and empty for a row that is damaged."""
    row = dict(zip(headings, cells, strict=False))
    if not row.get("event_name", "").strip("-: ") or not row.get("event_block_name"):
        return None
    for heading, cell in row.items():
        if (median := _MEDIAN.fullmatch(heading)) and is_number(cell):
            return row | {"time": cell, "unit": median[1]}
    return {}


def _add(rows: list[_Row], found: Findings) -> None:
    if not any(row["event_name"] == _WHOLE for row in rows):
        return
    found.new_run()
    times: dict[str, float] = defaultdict(float)
    for row, text in zip(rows, in_one_locale([row["time"] for row in rows]), strict=True):
        times[row["event_name"]] += number(text)
    # These two events hold the others, where there are others.
    has_delegated = any(row.get("is_delegated_op", "").casefold() == "true" for row in rows)
    wrappers = ["OPERATOR_CALL", *["DELEGATE_CALL"] * has_delegated]
    for name, time in times.items():
        if name.startswith(("Method::", "Program::")) or name in wrappers:
            entry, whole = found.entry(name), [_WHOLE] * (name in wrappers)
            entry.add("", rows[0]["unit"], [time], headline=name == _WHOLE, follows=whole)
        else:
            found.entry(f"op {name}").add("", rows[0]["unit"], [time], operator_of=_WHOLE)
