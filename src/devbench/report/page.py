"""The report as a web page. The full page is the light one, with scripts that add the charts."""

from dataclasses import dataclass

from devbench.judge import Judgement
from devbench.report import charts, html_file
from devbench.report.address import address, distinct
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.history import Regression, regressions
from devbench.report.items import Item
from devbench.report.names import other_names
from devbench.report.rows import Row
from devbench.report.sections import OF_VERDICT, Section
from devbench.report.view import View, view
from devbench.report.wording import sentence
from devbench.results.verdict import Finding

_SCRIPTS = ("flame.js", "charts.js")
_TONES = {"❌": "worse", "⚠️": "doubt", "🚀": "better"}
"""A row has the colour of its section's mark, so that what the comment excuses is not red here."""
_MARKS = {Finding.WORSE: "!", Finding.UNCLEAR: "?", Finding.BETTER: "★", Finding.SAME: "✓"}
_GAUGE_WIDTH, _GAUGE_THRESHOLD, _GAUGE_DOT = 72, 9, 3
"""In pixels, as page.css draws it."""


@dataclass(frozen=True, slots=True)
class _Entry:
    """A row of the table, with what stands under it."""

    row: Row
    address: str
    verdict: str
    tone: str
    gauge: str
    phones: str
    """Their other names, for the filter."""
    notes: list[str]
    regressions: list[Regression]


def document(judgement: Judgement, context: Context) -> str:
    context = context.located(judgement.parts)
    report = view(judgement, context)
    scripts = html_file.scripts(_SCRIPTS, charts.of_report(report, judgement, context))
    return _render(report, context, scripts)


def light_document(judgement: Judgement, context: Context) -> str:
    context = context.located(judgement.parts)
    return _render(view(judgement, context), context, None)


def _render(report: View, context: Context, scripts: html_file.Scripts | None) -> str:
    addresses = distinct(address(row.source) for part in report.sections for row in part.rows)
    tables = [
        (section, [_entry(row, next(addresses), section, report, context) for row in section.rows])
        for section in report.sections
        if section.rows
    ]
    return html_file.render(
        "report.html.j2",
        scripts,
        title=report.title,
        suite=report.suite,
        report=report,
        context=context,
        tables=tables,
        search_words=_search_words,
    )


def _entry(row: Row, address: str, section: Section, report: View, context: Context) -> _Entry:
    source, tone = row.source, _TONES.get(section.icon, "")
    mark = "✕" if tone == "worse" else _MARKS.get(source.verdict.finding, "–")
    trend = report.trends.of(source)
    return _Entry(
        row=row,
        address=address,
        verdict=f"{mark} {source.verdict}",
        tone=tone,
        gauge=_gauge(row),
        phones=other_names(source.result.devices),
        notes=[one_line(sentence(note)) for note in source.notes],
        regressions=regressions(trend.history, trend.lines, context) if trend else [],
    )


def _gauge(row: Row) -> str:
    """Where the interval's ends and the change lie in the row's miniature, as CSS variables."""
    low, change, high = charts.estimate(row)
    if change is None or row.source.metric is None:
        return ""
    places = []
    for name, value in (("low", low), ("at", change), ("high", high)):
        thresholds = (change if value is None else value) / row.source.metric.policy.threshold
        x = _GAUGE_WIDTH / 2 + _GAUGE_THRESHOLD * thresholds
        places.append(f"--{name}:{min(max(x, _GAUGE_DOT), _GAUGE_WIDTH - _GAUGE_DOT):.0f}px")
    return ";".join(places)


def _search_words(section: Section, item: Item) -> str:
    """What finds an item although it is not written there: its verdict, and all of its cases."""
    verdicts = (verdict for verdict, heading in OF_VERDICT.items() if heading is section.heading)
    return " ".join([*verdicts, *item.names])
