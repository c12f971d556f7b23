"""A judgement in words: the comment, the summary, the page, the terminal's table and JSON.

`view` decides what to say, as plain text. Each format then lays it out and escapes it. The command
line imports this package just to start, so each function imports what it needs when it is called.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from devbench.report.context import Context, Format, HistoryFormat
from devbench.report.escape import plain

if TYPE_CHECKING:
    from rich.console import Console

    from devbench.judge import Judgement
    from devbench.results.history import History
    from devbench.results.reasons import Reason

__all__ = [
    "Context",
    "Format",
    "HistoryFormat",
    "has_news",
    "headline",
    "phrase",
    "plain",
    "print_terminal",
    "render",
    "render_comment",
    "render_history",
    "render_light_page",
    "render_no_verdict",
    "render_pending",
    "sentence",
]

_LOCAL = Context()


def render(judgement: Judgement, format: Format, context: Context = _LOCAL) -> str:
    """The whole report. Markdown leaves rows out only to fit a job summary."""
    from devbench.report import json_report, markdown, page, terminal

    renderers = {
        "terminal": terminal.text,
        "markdown": markdown.summary,
        "json": json_report.document,
        "html": page.document,
    }
    return renderers[format](judgement, context)


def print_terminal(judgement: Judgement, console: Console, context: Context = _LOCAL) -> None:
    """The terminal's report in colour, at the console's width."""
    from devbench.report import terminal

    terminal.show(judgement, console, context)


def render_comment(judgement: Judgement, context: Context) -> str:
    """The pull request's comment, with room left for a marker and a banner."""
    from devbench.report import markdown

    return markdown.comment(judgement, context)


def render_light_page(judgement: Judgement, context: Context) -> str:
    """The page with no scripts and no charts, small enough to keep with every run's results."""
    from devbench.report import page

    return page.light_document(judgement, context)


def render_pending(context: Context) -> str:
    """The banner that stands above any earlier verdict while the devices work."""
    from devbench.report import markdown

    return markdown.pending(context)


def render_no_verdict(cause: Reason, context: Context) -> str:
    """The report of a run that ended before it had results."""
    from devbench.report import markdown

    return markdown.no_verdict(cause, context)


def render_history(record: History, format: HistoryFormat) -> str:
    """A history that has at least one entry, as trends, CSV or PyTorch's v3 records."""
    from devbench.report import history

    return history.render(record, format)


def headline(judgement: Judgement, context: Context = _LOCAL) -> str:
    """The title, such as "❌ 1 Regression". It holds no text that a benchmark printed."""
    from devbench.report import title

    return title.headline(judgement, context)


def has_news(judgement: Judgement) -> bool:
    """Whether a team that asked for comments only on change should get one."""
    from devbench.report import title

    return title.has_news(judgement)


def sentence(reason: Reason) -> str:
    """A reason in words, as plain text that is not escaped yet."""
    from devbench.report import wording

    return wording.sentence(reason)


def phrase(reason: Reason) -> str:
    """Why a launch failed, in words that follow "it", such as "exited with status 1"."""
    from devbench.report import wording

    return wording.phrase(reason)
