"""The comment and the job summary, cut to GitHub's limits."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote

from devbench.judge import Judgement
from devbench.report import escape
from devbench.report.address import address
from devbench.report.context import Context, template_environment
from devbench.report.names import commit
from devbench.report.rows import Row
from devbench.report.sections import Section, footnotes
from devbench.report.view import View, view
from devbench.report.wording import sentence
from devbench.results.reasons import Reason

if TYPE_CHECKING:
    from jinja2 import Environment

# Both count UTF-8 bytes, of which a text has at least as many as characters or UTF-16 units.
COMMENT_LIMIT = 65_536 - 6_000
SUMMARY_LIMIT = 2**20 - 16_384
_USUAL_ENTRY = 150
_LEFT, _RIGHT = ":--", "--:"
# Names repeat from row to row, and a report that is too long is rendered several times.
_cell = lru_cache(maxsize=2**16)(escape.markdown_cell)
_name_cell = lru_cache(maxsize=2**16)(escape.markdown_name_cell)


class _Markdown(str):
    """Text that is escaped already. A template escapes any other value that it prints."""


def comment(judgement: Judgement, context: Context) -> str:
    return _fitted("comment.md.j2", view(judgement, context), context, COMMENT_LIMIT)


def summary(judgement: Judgement, context: Context) -> str:
    return _fitted("summary.md.j2", view(judgement, context), context, SUMMARY_LIMIT)


def pending(context: Context) -> str:
    return _render("pending.md.j2", context=context, head=commit(context.commit, context))


def no_verdict(cause: Reason, context: Context) -> str:
    head = commit(context.commit, context)
    return _render("no_verdict.md.j2", context=context, head=head, cause=sentence(cause))


def _fitted(template: str, report: View, context: Context, limit: int) -> str:
    """Show as many entries as fit, worst first. Whole entries go, so the Markdown stays valid."""

    @cache
    def showing(entries: int) -> bytes:
        sections = list(_cut(report.sections, entries))
        return _render(template, report=report, sections=sections, context=context).encode()

    fits, tried = 0, limit // _USUAL_ENTRY
    while len(showing(tried)) <= limit:
        if tried >= sum(map(len, report.sections)):
            return showing(tried).decode()
        fits, tried = tried, 2 * tried
    # Each try costs a whole rendering, so the steps are coarse where there are many entries.
    tries = range(fits, tried, fits // 16 + 1)
    too_many = bisect_right(tries, limit, lo=1, key=lambda entries: len(showing(entries)))
    return showing(tries[too_many - 1]).decode()


def _cut(sections: Sequence[Section], entries: int) -> Iterator[tuple[Section, int]]:
    """Each section with its share of `entries`, and how many it lost.

    The gravest is served first, but leaves a few for each of the others that need action.
    """
    few = min(5, entries // 20 + 1)
    reserved = []
    for section in sections:
        reserved.append(min(len(section), few, entries) if section.open else 0)
        entries -= reserved[-1]
    for section, own in zip(sections, reserved, strict=True):
        shown = min(len(section), own + entries)
        entries -= shown - own
        cut = replace(section, rows=section.rows[:shown], items=section.items[:shown])
        yield cut, len(section) - shown


def _table(rows: Sequence[Row], section: Section, sides: tuple[str, str], page: str | None) -> str:
    """Rows, then their notes. A column that no row fills is left out.

    The change comes first, so that no name can push it out of view on a narrow screen.
    """
    marks, notes = footnotes(rows)
    interval = _beneath(_unbroken("(95% interval)")) if any(row.interval for row in rows) else ""
    columns = [
        [f"Change{interval}", _RIGHT, *(_change(row, bold=bool(section.icon)) for row in rows)],
        ["Metric", _LEFT, *(_name(row, page) for row in rows)],
        ["Verdict", _LEFT, *(row.source.verdict.value if section.mixed else "" for row in rows)],
        [_cell(sides[0]), _RIGHT, *(_unbroken(_cell(row.base)) for row in rows)],
        [_cell(sides[1]), _RIGHT, *(_unbroken(_cell(row.head)) for row in rows)],
        ["Evidence", _LEFT, *map(_evidence, rows, marks)],
        ["History", _LEFT, *(row.sparkline and f"<sub>{row.sparkline}</sub>" for row in rows)],
    ]
    filled = [column for column in columns if any(column[2:]) or column[0] == "Metric"]
    lines = [f"| {' | '.join(cells)} |" for cells in zip(*filled, strict=True)]
    return "\n".join([*lines, "", "<br>".join(map(escape.markdown_prose, notes))]).rstrip()


def _name(row: Row, page: str | None) -> str:
    """The metric, linked to its place on the page, above its case."""
    name, case = (row.metric, row.case) if row.metric else (row.case, "")
    shown = _name_cell(name)
    if page:
        shown = f"[{shown}]({_url(page)}#{address(row.source)})"
    return shown + _beneath(_name_cell(case))


def _change(row: Row, *, bold: bool) -> str:
    change = _cell(row.change)
    return (f"**{change}**" if bold and change else change) + _beneath(row.interval)


def _evidence(row: Row, marks: str) -> str:
    return f"{row.evidence} {marks}".strip() + _beneath(row.heat)


def _beneath(markdown: str) -> str:
    return markdown and f"<br><sub>{markdown}</sub>"


def _unbroken(cell: str) -> str:
    """Keeps a number on one line with the start of its unit."""
    return cell.replace(" ", "\N{NO-BREAK SPACE}", 1)


def _url(url: str) -> str:
    return quote(url, safe=":/?=&#%@")


def _printed(value: object) -> str:
    return value if isinstance(value, _Markdown) else escape.markdown_text(str(value))


def _marked(escaper: Callable[..., str]) -> Callable[..., _Markdown]:
    return lambda *arguments: _Markdown(escaper(*arguments))


@cache
def _environment() -> "Environment":
    environment = template_environment(finalize=_printed)
    environment.globals["table"] = _marked(_table)
    environment.filters.update(
        prose=_marked(escape.markdown_prose),
        code=_marked(escape.markdown_code),
        block=_marked(escape.markdown_block),
        url=_marked(_url),
        trusted=_Markdown,
    )
    return environment


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values).strip() + "\n"
