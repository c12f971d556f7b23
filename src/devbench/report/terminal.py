"""The report for a terminal. Names and sentences wrap; a number is never cut or split."""

import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from devbench.judge import Judgement
from devbench.report.context import Context
from devbench.report.escape import one_line, plain
from devbench.report.items import Item
from devbench.report.numbers import WIDTH, aligned
from devbench.report.sections import Section, footnotes
from devbench.report.view import View, view

if TYPE_CHECKING:
    from rich.console import Console

_SCREENFUL = 24
_COLOURS = {"❌": "red", "⚠️": "yellow", "🐌": "yellow", "✅": "green", "🚀": "green"}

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
    lines = [*title, *_wrapped(report.outcome, width)]
    if report.head and report.base:
        commits = f"Commit {report.head.name} against {report.base_role} {report.base.name}"
        lines += _wrapped(commits, width, style="dim")
    lines += _wrapped(report.differences, width)
    for notice in report.notices:
        lines += _wrapped(notice, width)
    for section in report.sections:
        lines += [("", ""), *_section(section, report.columns, width)]
    if report.footer:
        lines += [("", ""), *_wrapped(report.footer, width, style="dim")]
    if len(lines) > _SCREENFUL:
        lines += [("", ""), *title]
    return lines


def _section(section: Section, sides: tuple[str, str], width: int) -> Iterator[_Line]:
    colour = _COLOURS.get(section.icon, "")
    yield from _wrapped(f"{section.heading}: {section.summary}", width, style=f"bold {colour}")
    for item in section.items:
        yield from _item(item, width)
    if section.rows:
        yield from _table(section, sides, width, colour)
    for subject, breakdown in section.breakdowns:
        if breakdown.lines:
            heading = f"What grew{subject and ' in '}{subject} ({breakdown.measure}):"
            yield from _wrapped(heading, width, indent=2, style="bold")
        for name, times in breakdown.lines:
            yield from _wrapped(f"{name}: {times}", width, indent=4)
        said = " ".join(breakdown.notes)
        named = f"{subject}: {said}" if said and subject and not breakdown.lines else said
        yield from _wrapped(named, width, indent=2, style="dim")
    yield from _wrapped(section.advice, width, indent=2)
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


def _table(section: Section, sides: tuple[str, str], width: int, colour: str) -> Iterator[_Line]:
    """Rows stand under the name of their case, which leaves the width to the numbers."""
    cases: dict[str, list[int]] = {}
    for index, row in enumerate(section.rows):
        cases.setdefault(row.case, []).append(index)
    rows = [section.rows[index] for indices in cases.values() for index in indices]
    marks, notes = footnotes(rows)
    evidence = [row.evidence for row in rows]
    shared = evidence[0] if len(set(evidence)) == 1 else ""
    base, head = ("base", "head") if sides[0] == "Base" else sides
    header, *lines = aligned(
        [row.metric for row in rows],
        {
            base: [row.base for row in rows],
            head: [row.head for row in rows],
            "change": [row.change for row in rows],
            "95% interval": [row.interval for row in rows],
            "verdict": [row.source.verdict.value for row in rows] if section.mixed else [],
            "evidence": [] if shared else evidence,
            "": marks,
        },
        width,
    )
    yield header, "dim"
    remaining = iter(lines)
    for case, indices in cases.items():
        yield from _wrapped(f"{case}, {shared}" if shared else case, width, indent=2, style="bold")
        yield from ((next(remaining), colour) for _ in indices)
    for note in notes:
        yield from _wrapped(note, width, indent=2, style="dim")


def _wrapped(text: str, width: int, *, indent: int = 0, style: str = "") -> list[_Line]:
    margin, text = " " * indent, one_line(text)
    if len(text) + indent <= width:
        return [(margin + text, style.strip())] if text else []
    lines = textwrap.wrap(text, width - indent, break_long_words=False, break_on_hyphens=False)
    return [(margin + line, style.strip()) for line in lines]
