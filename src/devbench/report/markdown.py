"""The comment and the job summary, cut to GitHub's limits."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import quote

from devbench.judge.judgement import Judgement
from devbench.report import escape, templates
from devbench.report.context import Context
from devbench.report.markdown_table import table
from devbench.report.names import commit
from devbench.report.section import Section
from devbench.report.view import View, view

if TYPE_CHECKING:
    from jinja2 import Environment

# Both count UTF-8 bytes, of which a text has at least as many as characters or UTF-16 units.
COMMENT_LIMIT = 65_536 - 1_500
SUMMARY_LIMIT = 2**20 - 16_384
_USUAL_ENTRY = 150


class _Markdown(str):
    """Text that is escaped already. A template escapes any other value that it prints."""


def comment(judgement: Judgement, context: Context) -> str:
    return _fitted("comment.md.j2", view(judgement, context), context, COMMENT_LIMIT)


def summary(judgement: Judgement, context: Context) -> str:
    return _fitted("summary.md.j2", view(judgement, context), context, SUMMARY_LIMIT)


def pending(context: Context) -> str:
    return _render("pending.md.j2", context=context, head=commit(context.commit, context))


def no_verdict(cause: str, context: Context) -> str:
    head = commit(context.commit, context)
    return _render("no_verdict.md.j2", context=context, head=head, cause=cause)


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


def _url(url: str) -> str:
    return quote(url, safe=":/?=&#%@")


def _printed(value: object) -> str:
    return value if isinstance(value, _Markdown) else escape.markdown_text(str(value))


def _marked(escaper: Callable[..., str]) -> Callable[..., _Markdown]:
    return lambda *arguments: _Markdown(escaper(*arguments))


@cache
def _environment() -> "Environment":
    environment = templates.environment(finalize=_printed)
    environment.globals["table"] = _marked(table)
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
