"""Markdown and CSV tables in a log."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from devbench.readers.findings import Findings
from devbench.readers.output import Output


@dataclass(frozen=True)
class TableRow:
    cells: dict[str, str]
    """By the heading of their column."""
    line: int
    table: int
    """The line of its table's heading."""


def csv_cells(line: str, delimiter: str = ",") -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def markdown_rows(
    output: Output, found: Findings, fits: Callable[[list[str]], bool]
) -> Iterator[TableRow]:
    """The rows of each table whose headings `fits`. Log lines between them are passed over."""
    headings: list[str] = []
    table = 0
    for line_number, line in enumerate(output.lines, start=1):
        # Python's logging puts its prefix before the first line of a table.
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if fits(cells):
            found.recognised = True
            headings, table = cells, line_number
        elif not headings or not line.startswith("|") or not line.strip("|-: "):
            continue
        elif _is_heading(output, line_number):
            headings = []
        elif len(cells) == len(headings):
            yield TableRow(dict(zip(headings, cells, strict=True)), line_number, table)
        else:
            found.note_cut(line_number)


def _is_heading(output: Output, line_number: int) -> bool:
    following = "".join(output.lines[line_number : line_number + 1])
    return following.startswith("|") and "-" in following and not following.strip("|-: ")
