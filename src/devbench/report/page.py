"""The page: one file that works offline. Its script, templates/page/, draws from embedded JSON."""

import base64
import gzip
import hashlib
import json
import math
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from devbench.judge import Comparison, Judgement, launch_value
from devbench.report.context import Context, template_environment, template_folder
from devbench.report.escape import one_line
from devbench.report.history import Trend, novelty
from devbench.report.names import commit
from devbench.report.numbers import display_unit
from devbench.report.rows import Row, unit_of, worsening
from devbench.report.sections import Section
from devbench.report.view import View, view
from devbench.report.wording import sentence
from devbench.results.history import History
from devbench.results.model import Metric, Result
from devbench.results.units import factor, parse_unit
from devbench.results.verdict import Evidence

_Json = dict[str, Any]
_HUGE = 1e9
"""Stands for infinity, which JSON lacks."""
_PLOTLY = "plotly/package_data/plotly.min.js"
_SCRIPTS = ("elements.js", "charts.js", "table.js")


def document(judgement: Judgement, context: Context) -> str:
    report = view(judgement, context)
    data = _data(report, judgement, context)
    # In ASCII, the script keeps its hash through a pipe of any encoding.
    script = "\n".join(map(_asset, _SCRIPTS)).encode("ascii", "backslashreplace").decode()
    plotly, plotly_hash = _plotly() if data["rows"] else ("", "")
    page = template_environment(autoescape=True).get_template("page/page.html.j2")
    return page.render(
        report=report,
        context=context,
        # With no "<" in it, no name can end the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        script=script,
        style=_asset("page.css"),
        plotly=plotly,
        script_hashes=f"{_hash(script.encode())} {plotly_hash}".strip(),
    )


def _asset(name: str) -> str:
    return (template_folder() / "page" / name).read_text(encoding="utf-8")


@cache
def _plotly() -> tuple[str, str]:
    """The library, packed to 40% of its size, and its hash."""
    source = Path(str(distribution("plotly").locate_file(_PLOTLY))).read_bytes()
    return base64.b64encode(gzip.compress(source, 6, mtime=0)).decode(), _hash(source)


def _hash(source: bytes) -> str:
    """As a Content-Security-Policy names what may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source).digest()).decode()}'"


def _data(report: View, judgement: Judgement, context: Context) -> _Json:
    """What the page draws, in the units that it shows and to five digits.

    A row points into `cases` and `histories` for what it shares with others.
    """
    listed = [(section, row) for section in report.sections for row in section.rows]
    results = {id(row.source.result): row.source.result for _, row in listed}
    histories = {id(part.history): part.history for part in judgement.parts if part.history}
    places = {key: place for keys in (results, histories) for place, key in enumerate(keys)}
    rows = []
    for section, row in listed:
        trend = report.trends.of(row.source)
        shared = {
            "case": places[id(row.source.result)],
            "history": trend and places[id(trend.history)],
        }
        rows.append(_cells(section, row) | _numbers(row.source, trend) | shared)
    return {
        "rows": rows,
        "cases": [_case(result) for result in results.values()],
        "histories": [_entries(history, context) for history in histories.values()],
    }


def _cells(section: Section, row: Row) -> _Json:
    notes = (*map(sentence, row.source.notes), section.advice)
    return {
        "section": section.heading.lower(),
        "verdict": row.source.verdict,
        "gates": row.source.gates,
        "benchmark": row.benchmark,
        "device": row.device,
        "metric": row.metric,
        "base": row.base,
        "head": row.head,
        "change": row.change,
        "interval": row.interval,
        "evidence": ", ".join(filter(None, (row.evidence, row.heat))),
        "notes": [one_line(note) for note in notes if note],
    }


def _numbers(row: Comparison, trend: Trend | None) -> _Json:
    metric = row.metric
    if metric is None:
        return {}
    divisor, unit = display_unit(row.head or row.base or 0, unit_of(row))

    def scaled(values: Iterable[float | None], source: str) -> list[float | None]:
        scale = factor(source, metric.unit)
        return _rounded(values, scale / divisor) if scale else []

    def launches(side: Metric | None) -> list[float | None]:
        if side is None or row.evidence is Evidence.IDENTICAL:
            return []
        return scaled((launch_value(launch, side.unit) for launch in side.launches), side.unit)

    lines = trend.lines if trend else []
    commits = [entry.commit for entry in trend.history.entries] if trend else []
    sizes = _rounded((row.base, row.head), parse_unit(metric.unit).scale)
    return {
        "unit": unit.strip(),
        "better": metric.better,
        "threshold": min(metric.policy.threshold * 100, _HUGE),
        "level": scaled([row.head], metric.unit)[0],
        "sizes": {"base": sizes[0], "head": sizes[1]},
        "worsening": min(max(worsening(row), -_HUGE), _HUGE),
        "estimate": _rounded((row.low, row.change, row.high), 100),
        "pairs": row.pairs if row.evidence is Evidence.PAIRED else 0,
        "launches": {
            "base": launches(row.base_metric),
            "head": [] if metric is row.base_metric else launches(metric),
        },
        "lines": [
            {
                "levels": scaled(line.levels, line.unit),
                "novelty": novelty(line, lines),
                "regressed": [commits.index(sha) for sha in line.regressed if sha in commits],
            }
            for line in lines
        ],
    }


def _case(result: Result) -> _Json:
    return {
        "order": result.order,
        "temperatures": [state.temperature for state in result.conditions],
        "throttled": [(state.thermal_status or 0) > 0 for state in result.conditions],
    }


def _entries(history: History, context: Context) -> list[_Json]:
    entries = []
    for entry in history.entries:
        link = commit(entry.commit, context)
        day = entry.time.date().isoformat() if entry.time else ""
        entries.append({"name": link.name if link else "", "url": link and link.url, "day": day})
    return entries


def _rounded(values: Iterable[float | None], scale: float) -> list[float | None]:
    rounded = (math.nan if value is None else float(f"{value * scale:.5g}") for value in values)
    return [value if math.isfinite(value) else None for value in rounded]
