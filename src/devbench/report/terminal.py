"""The report for a terminal. Names and sentences wrap; a number is never cut or split."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING

from devbench.judge import Judgement
from devbench.report.context import Context
from devbench.report.escape import one_line, plain
from devbench.report.grid import GridRow, tables
from devbench.report.items import Item
from devbench.report.numbers import WIDTH, aligned, counted
from devbench.report.rows import Row, looks_better
from devbench.report.sections import Heading, Section
from devbench.report.view import View, view
from devbench.results.reasons import Code
from devbench.results.verdict import Status, Verdict

if TYPE_CHECKING:
    from rich.console import Console

_SCREENFUL = 24
_NAME_ROOM, _COLUMN = 12, 34
_COLOURS = {"❌": "red", "⚠️": "yellow", "✅": "green", "🚀": "green"}

_Line = tuple[str, str]
"""Its text, and its style for rich."""


def text(judgement: Judgement, context: Context) -> str:
    return "".join(f"{line}\n" for line, _ in _lines(view(judgement, context), WIDTH))


def show(judgement: Judgement, console: "Console", context: Context) -> None:
    lines = _lines(view(judgement, context), max(console.width, 40))
    for style, alike in groupby(lines, key=lambda line: line[1] if console.is_terminal else ""):
        console.out("\n".join(line for line, _ in alike), style=style, highlight=False)


def _lines(report: View, width: int) -> list[_Line]:
    colour = _COLOURS.get(report.title.split()[0], "")
    title = _wrapped(report.title, width, style=f"bold {colour}")
    lines = [*title, *_wrapped(report.action, width), *_wrapped(report.details, width)]
    if report.head and report.base:
        commits = f"Commit {report.head.name} against {report.base_role} {report.base.name}"
        lines += _wrapped(commits, width, style="dim")
    lines += _wrapped(report.differences, width)
    for notice in report.notices:
        lines += _wrapped(notice, width)
    for section in report.sections:
        if own := list(_section(section, report, width)):
            lines += [("", ""), *own]
    if len(lines) > _SCREENFUL:
        lines += [("", ""), *title]
    return lines


def _section(section: Section, report: View, width: int) -> Iterator[_Line]:
    colour = _COLOURS.get(section.icon, "")
    heading, rows, rest = (
        ": ".join(filter(None, (section.heading, section.summary))),
        section.grid,
        "",
    )
    if section.heading is Heading.ALL:
        heading, (rows, rest) = "", _what_moved(section, report)
        if rows and any(one.rows for one in report.sections if one is not section):
            heading = "Other results"
    yield from _wrapped(heading, width, style=f"bold {colour}")
    yield from _table(rows, report, width, colour)
    yield from _wrapped(rest, width)
    for item in (*section.items, *section.remarks):
        yield from _item(item, width)
    for subject, breakdown in section.breakdowns:
        if breakdown.lines:
            heading = f"What grew{subject and ' in '}{subject} ({breakdown.measure}):"
            yield from _wrapped(heading, width, indent=2, style="bold")
        for name, times in breakdown.lines:
            yield from _wrapped(f"{name}: {times}", width, indent=4)
        said = " ".join(breakdown.notes)
        named = f"{subject}: {said}" if said and subject and not breakdown.lines else said
        yield from _wrapped(named, width, indent=2, style="dim")
    yield from _script("To find the commit:", section.bisect)
    yield from _script("To reproduce:", section.commands)


def _script(purpose: str, commands: str) -> Iterator[_Line]:
    if commands:
        yield f"  {purpose}", ""
        yield from ((f"    {line}", "") for line in plain(commands).split("\n"))


def _item(item: Item, width: int) -> Iterator[_Line]:
    yield from _wrapped(item.subject, width, indent=2, style="bold")
    yield from _wrapped(item.text, width, indent=4 if item.subject else 2)
    if item.log:
        yield from ((f"    │ {line}".rstrip(), "dim") for line in item.log.split("\n"))


def _what_moved(section: Section, report: View) -> tuple[list[GridRow], str]:
    """A terminal has no fold, so one line stands for the metrics that did not move."""
    own = set(map(id, section.rows))
    rows = [row for row in section.grid if all(id(cell) in own for cell in row.cells.values())]
    if section.open:
        return rows, ""
    shown = [row for row in rows if any(_is_news(cell, report) for cell in row.cells.values())]
    still = len(rows) - len(shown)
    noun = "metric" if still == len(section.grid) else "other metric"
    return shown, f"No change was found in {counted(still, noun)}." if still else ""


def _is_news(cell: Row, report: View) -> bool:
    row = cell.source
    if row.verdict is not Verdict.INCONCLUSIVE:
        return row.verdict is not Verdict.UNCHANGED or looks_better(row)
    moved = row.reason is not None and row.reason.code is Code.NO_DIRECTION
    return moved or row.looks_slower or (row.gates and report.status is Status.UNDECIDED)


def _table(rows: Sequence[GridRow], report: View, width: int, colour: str) -> Iterator[_Line]:
    """Rows stand under the name of their case, and each has its values under its change."""
    for devices, members in tables(rows, max(1, (width - _NAME_ROOM) // _COLUMN)):
        cases: dict[str, list[GridRow]] = {}
        for row in members:
            cases.setdefault(row.first.benchmark, []).append(row)
        names, columns = [], {device or " ": list[str]() for device in devices}
        for row in (row for own in cases.values() for row in own):
            names += [
                row.first.metric + ("" if row.first.source.gates else " (for information)"),
                "",
            ]
            for device, column in zip(devices, columns.values(), strict=True):
                column += _cell(row.cells.get(device), report)
        header, *lines = aligned(names, columns, width)
        yield header, "dim"
        remaining = iter(lines)
        for case, own in cases.items():
            yield from _wrapped(case, width, indent=2, style="bold")
            yield from ((line, colour) for line in islice(remaining, 2 * len(own)) if line)


def _cell(row: Row | None, report: View) -> tuple[str, str]:
    if row is None:
        return "", ""
    if not report.has_base and row.values:
        return row.values, ""
    return row.summary, row.values


def _wrapped(text: str, width: int, *, indent: int = 0, style: str = "") -> list[_Line]:
    margin, text = " " * indent, one_line(text)
    if len(text) + indent <= width:
        return [(margin + text, style.strip())] if text else []
    lines = textwrap.wrap(text, width - indent, break_long_words=False, break_on_hyphens=False)
    return [(margin + line, style.strip()) for line in lines]
