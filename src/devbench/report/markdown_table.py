"""A section's rows as a Markdown table that fits the width of a comment."""

from collections.abc import Sequence
from functools import lru_cache

from devbench.report import escape
from devbench.report.rows import Row
from devbench.report.section import Section, footnotes

_LEFT, _RIGHT = ":--", "--:"
# Names repeat from row to row, and a report that is too long is rendered several times.
_cell = lru_cache(maxsize=2**16)(escape.markdown_cell)


def table(rows: Sequence[Row], section: Section, head_column: str) -> str:
    """With its notes below it. A column that no row fills is left out."""
    marks, notes = footnotes(rows)
    interval = f"<br>{_unbroken('(95% interval)')}" if any(row.interval for row in rows) else ""
    columns = [
        ["Benchmark", _LEFT, *(_cell(row.benchmark) for row in rows)],
        ["Device", _LEFT, *(_cell(row.device) for row in rows)],
        ["Metric", _LEFT, *(_cell(row.metric) for row in rows)],
        ["Verdict", _LEFT, *(row.source.verdict.value if section.mixed else "" for row in rows)],
        ["Base", _RIGHT, *(_unbroken(_cell(row.base)) for row in rows)],
        [head_column, _RIGHT, *(_unbroken(_cell(row.head)) for row in rows)],
        [f"Change{interval}", _RIGHT, *(_change(row, bold=bool(section.icon)) for row in rows)],
        ["Evidence", _LEFT, *map(_evidence, rows, marks)],
        ["History", _LEFT, *(row.sparkline and f"<sub>{row.sparkline}</sub>" for row in rows)],
    ]
    filled = [columns[0], *(column for column in columns[1:] if any(column[2:]))]
    lines = [f"| {' | '.join(cells)} |" for cells in zip(*filled, strict=True)]
    return "\n".join([*lines, "", "<br>".join(map(escape.markdown_prose, notes))]).rstrip()


def _change(row: Row, *, bold: bool) -> str:
    change = _cell(row.change)
    return (f"**{change}**" if bold and change else change) + _beneath(row.interval)


def _evidence(row: Row, marks: str) -> str:
    return f"{row.evidence} {marks}".strip() + _beneath(row.heat)


def _beneath(numbers: str) -> str:
    return numbers and f"<br><sub>{numbers}</sub>"


def _unbroken(cell: str) -> str:
    """Keeps a number on one line with the start of its unit."""
    return cell.replace(" ", "\N{NO-BREAK SPACE}", 1)
