"""The numbers that the page draws, in the units that it shows and to five digits."""

import math
from collections.abc import Iterable
from typing import Any

from devbench.judge.judgement import Comparison, Judgement
from devbench.judge.values import launch_value
from devbench.report import trends
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.names import commit
from devbench.report.numbers import display_unit
from devbench.report.rows import Row, unit_of, worsening
from devbench.report.section import Section
from devbench.report.view import View
from devbench.results.history import History
from devbench.results.model import Metric, Result
from devbench.results.units import factor, parse_unit
from devbench.results.verdict import Evidence

_Json = dict[str, Any]
_HUGE = 1e9
"""Stands for infinity, which JSON lacks."""


def page_data(report: View, judgement: Judgement, context: Context) -> _Json:
    """A row points into `cases` and `histories` for what it shares with others."""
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
        "notes": [one_line(note) for note in (*row.source.notes, section.advice) if note],
    }


def _numbers(row: Comparison, trend: trends.Trend | None) -> _Json:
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
                "novelty": trends.novelty(line, lines),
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
