"""Markdown and CSV tables in a log, as a tool prints them or as a spreadsheet saved them again."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from devbench.readers.findings import Findings
from devbench.readers.numbers import in_one_locale
from devbench.readers.output import Output
from devbench.readers.reading import UnusableOutputError

_DELIMITERS = ",;\t|"
_WORD_BREAK = re.compile(r"[\s_-]+")
_OPEN_CELL = re.compile(r'(?:[^"]*+"[^"]*+")*+[^"]*[,;\t]"[^"]*+')
_CLOSES_CELL = re.compile(r'[^"]++"(?:[,;\t]|$)')
_MOST_LINES = 20
_MIN_CELLS = 3
"""A line with fewer is a title or a message."""


@dataclass(frozen=True)
class TableRow:
    cells: dict[str, str]
    """By the heading of their column."""
    line: int
    table: int
    """The line of its table's heading."""


def column_key(heading: str) -> str:
    """Spell a heading as the tools do: `Real Time` is `real_time`."""
    return _WORD_BREAK.sub("_", heading.strip()).casefold()


def csv_rows(
    output: Output, found: Findings, needed: Collection[str], known: Collection[str] = ()
) -> list[TableRow]:
    """Return the rows of each table that has the `needed` columns, in any order.

    Those and the `known` columns are given under `column_key`; others keep their heading.
    """
    sign = re.compile(max(needed, key=len).replace("_", "[ _-]"), re.IGNORECASE)
    if not sign.search(output.text):
        return []
    rows = []
    headings: list[str] = []
    table, delimiter = 0, ","
    for line_number, line in _records(output):
        if sign.search(line) and (heading := _heading(line, needed, known)):
            found.recognised = True
            (delimiter, headings), table = heading, line_number
            _refuse_repeats(headings, line_number)
        elif headings and line.strip(f' "{delimiter}'):
            cells = _cells(line, delimiter)
            # With no line end after it, a number that is not in quotes may have lost digits.
            ends_in_number = line.rpartition(delimiter)[2].strip()[:1].isdigit()
            unfinished = output.is_unfinished(line_number) and ends_in_number
            if _is_whole(cells, headings, needed, unfinished):
                cells += [""] * (len(headings) - len(cells))
                named = {key: cell for key, cell in zip(headings, cells, strict=False) if key}
                rows.append(TableRow(named, line_number, table))
            elif (
                unfinished
                or line.count(delimiter) >= _MIN_CELLS - 1
                or line.lstrip().startswith('"')
            ):
                found.note_cut(line_number)
    return rows


def _records(output: Output) -> Iterator[tuple[int, str]]:
    """The lines, with those joined that a quoted cell spans. A tab at either end is a cell too."""
    lines, taken = output.text.split("\n"), 0
    for index, line in enumerate(lines):
        if index < taken:
            continue
        following = lines[index + 1 : index + _MOST_LINES] if _OPEN_CELL.fullmatch(line) else []
        ends = (n for n, later in enumerate(following) if '"' in later)
        end = next(ends, None)
        if end is not None and _CLOSES_CELL.match(following[end]):
            taken, line = index + end + 2, " ".join([line, *following[: end + 1]])
        yield index + 1, line


def with_plain_numbers(rows: list[TableRow], is_numeric: Callable[[str], bool]) -> list[TableRow]:
    """Rewrite the numeric columns in the one locale that all their cells show."""
    places = [(row.cells, key) for row in rows for key in row.cells if is_numeric(key)]
    texts = in_one_locale([cells[key] for cells, key in places])
    for (cells, key), text in zip(places, texts, strict=True):
        cells[key] = text
    return rows


def _heading(
    line: str, needed: Collection[str], known: Collection[str]
) -> tuple[str, list[str]] | None:
    for delimiter in _DELIMITERS:
        cells = _cells(line, delimiter)
        keys = [column_key(cell) for cell in cells]
        if set(needed) <= set(keys):
            ours = {*needed, *known}
            pairs = zip(keys, cells, strict=True)
            # A tool's own column comes before a user's counter of the same name in another case.
            return delimiter, [
                key if key in ours and (key == cell or key not in cells) else cell
                for key, cell in pairs
            ]
    return None


def _refuse_repeats(headings: list[str], line_number: int) -> None:
    seen = set()
    for heading in filter(None, headings):
        if heading in seen:
            raise UnusableOutputError(
                f"The table on line {line_number} has two columns named {heading!r:.60}. Drop one."
            )
        seen.add(heading)


def _is_whole(
    cells: list[str], headings: list[str], needed: Collection[str], unfinished: bool
) -> bool:
    """Whether a line is a row. Empty cells may be missing from its end, or added to it."""
    if len(cells) >= len(headings):
        return not any(cells[len(headings) :])
    return not unfinished and set(needed) <= set(headings[: len(cells)])


def _cells(line: str, delimiter: str) -> list[str]:
    reader = csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [cell.strip() for cell in next(reader)]
    except csv.Error:
        return []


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
