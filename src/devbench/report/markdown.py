"""The comment and the job summary, cut to GitHub's limits."""

import re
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
from devbench.report.grid import GridRow, tables
from devbench.report.names import commit
from devbench.report.rows import Row
from devbench.report.sections import Heading, Section
from devbench.report.view import View, view
from devbench.report.wording import sentence
from devbench.results.reasons import Reason
from devbench.results.verdict import Verdict

if TYPE_CHECKING:
    from jinja2 import Environment

# Both count UTF-8 bytes, of which a text has at least as many as characters or UTF-16 units.
COMMENT_LIMIT = 65_536 - 6_000
SUMMARY_LIMIT = 2**20 - 16_384
_USUAL_ENTRY = 150
_MOST_COLUMNS = 4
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
        listed = section.items[:shown]
        grid = section.grid[: shown - len(listed)]
        remarks = section.remarks[: shown - len(listed) - len(grid)]
        yield replace(section, items=listed, grid=grid, remarks=remarks), len(section) - shown


def _table(rows: Sequence[GridRow], section: Section, report: View, page: str | None) -> str:
    """Only the rows that need action link to the page, which keeps a quiet comment small."""
    own = set() if section.heading is Heading.ALL else {id(row) for row in section.rows}
    written = []
    for devices, members in tables(rows, _MOST_COLUMNS):
        cases = {row.first.benchmark if row.first.metric else "" for row in members}
        shared = cases.pop() if len(cases) == 1 else ""
        lines = [[_name_cell(shared or "Metric"), *map(_cell, devices)]]
        lines.append([":--"] * len(lines[0]))
        for row in members:
            linked = next((cell for cell in row.cells.values() if id(cell) in own), None)
            link = f"{_url(page)}#{address(linked.source)}" if page and linked else ""
            cells = (row.cells.get(device) for device in devices)
            lines.append(
                [
                    _name(row.first, link, with_case=not shared),
                    *(_result(cell, report.has_base) if cell else "" for cell in cells),
                ]
            )
        written.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    return "\n\n".join(written)


def _name(row: Row, link: str, *, with_case: bool) -> str:
    name = _name_cell(row.metric or row.benchmark)
    about = [_name_cell(row.benchmark)] if with_case and row.metric else []
    about += [] if row.source.gates else ["for information"]
    return (f"[{name}]({link})" if link else name) + _beneath(", ".join(about))


def _result(row: Row, has_base: bool) -> str:
    """The change, in bold if it is proved and counts, above the two values."""
    values = _unbroken(_cell(row.values))
    if not has_base and values:
        return values
    is_proved = row.source.gates and row.source.verdict in (Verdict.REGRESSED, Verdict.IMPROVED)
    said = _cell(row.summary)
    if is_proved and row.change:
        said = f"**{_cell(row.change)}** {row.interval}".strip()
    return said + (values and f"<br>{values}")


def _beneath(markdown: str) -> str:
    return markdown and f"<br><sub>{markdown}</sub>"


def _unbroken(cell: str) -> str:
    """Keeps a number on one line with the start of its unit."""
    return re.sub(r"(?<=\d) (?!→)", "\N{NO-BREAK SPACE}", cell)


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
