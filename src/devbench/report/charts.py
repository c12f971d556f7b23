"""The numbers that the pages' scripts draw, in the units that they show and to five digits."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from statistics import median

from devbench.judge import Comparison, Judgement, observations
from devbench.report import numbers
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.flame import flame_graph
from devbench.report.history import Trend, commit_of, day, novelties, places_of, span
from devbench.report.html_file import Json
from devbench.report.numbers import counted
from devbench.report.rows import Row, unit_of, worsening
from devbench.report.view import View
from devbench.results.history import History, Line
from devbench.results.model import Launch, Results
from devbench.results.units import factor, parse_unit
from devbench.results.verdict import Evidence

_MOST_RAILS = 16
_HUGE = 1e9
"""Stands for infinity, which JSON lacks."""
_BESIDE = {1: (0,), 2: (-0.15, 0.15)}
"""How far a launch stands from the middle of its pair, so that the coin's order shows."""


def of_report(report: View, judgement: Judgement, context: Context) -> Json:
    """A row points into `cases` and `histories` for what it shares with others."""
    rows = [row for section in report.sections for row in section.rows]
    results = {id(row.source.result): row.source.result for row in rows}
    parts = {id(part.history): part for part in judgement.parts if part.history}
    places = {key: place for keys in (results, parts) for place, key in enumerate(keys)}
    drawn = []
    for row in rows:
        trend = report.trends.of(row.source)
        shared = {
            "case": places[id(row.source.result)],
            "history": trend and places[id(trend.history)],
        }
        drawn.append(_row(row, trend) | shared)
    return {
        "rows": drawn,
        "cases": [{"launches": [*map(_state, result.launches)]} for result in results.values()],
        "histories": [_history(part, context) for part in parts.values()],
    }


def estimate(row: Row) -> tuple[float | None, float | None, float | None]:
    """The change between the ends of its interval, with the sign in which the row writes them."""
    source = row.source
    low, change, high = (
        value if value is None else row.sign * value
        for value in (source.low, source.change, source.high)[:: row.sign]
    )
    return low, change, high


def _row(row: Row, trend: Trend | None) -> Json:
    source, metric = row.source, row.source.metric
    if metric is None:
        return {}
    divisor, unit = numbers.shared_unit(source.base, source.head, unit_of(source))
    base, head = rounded((source.base, source.head), parse_unit(metric.unit).scale)
    threshold = min(metric.policy.threshold, _HUGE)
    ends = {"lower": ["better", "worse"], "higher": ["worse", "better"]}.get(metric.better or "")
    change = min(max(worsening(source), -_HUGE), _HUGE) if row.change else None
    return {
        "unit": unit.strip(),
        "better": metric.better,
        "order": {"base": base, "head": head, "change": change},
        "level": rounded([source.head], 1 / divisor)[0],
        "limit": rounded([source.limit], 1 / divisor)[0],
        "estimate": rounded(estimate(row), 100),
        "threshold": numbers.setting(metric.policy.threshold),
        "band": rounded((1 / (1 + threshold) - 1, threshold), 100 * row.sign),
        "ends": ends and ends[:: row.sign],
        "lines": lines(trend.history, trend.lines, metric.unit, divisor) if trend else [],
        **_launches(row, divisor),
        **_soaks(source, divisor),
        **_rails(source),
        "flame": flame_graph(source),
    }


def _launches(row: Row, divisor: float) -> Json:
    """Each launch as its side, its `x`, its value and its place among its case's launches."""
    steps = _steps(row.source)
    launches = [
        [side, x + beside, rounded([value], 1 / divisor)[0], place]
        for x, step in enumerate(steps, start=1)
        for (side, value, place), beside in zip(step, _BESIDE[len(step)], strict=True)
    ]
    pairs = [{side: value for side, value, _ in step} for step in steps if len(step) == 2]
    ratios = [pair["head"] / pair["base"] - 1 for pair in pairs if min(pair.values()) > 0]
    singles = len(steps) - len(pairs)
    return {
        "launches": launches,
        "launched": counted(len(launches), "launch", "launches"),
        "steps": "launch" if not pairs else "pair or launch" if singles else "pair",
        "pairs": rounded(ratios, 100 * row.sign),
    }


def _steps(row: Comparison) -> list[list[tuple[str, float, int | None]]]:
    """The launches in run order, each alone or with the other of its pair."""
    places = {id(launch): place for place, launch in enumerate(row.result.launches)}
    steps = [] if row.evidence is Evidence.IDENTICAL else observations(row)
    return [[(side, value, places.get(id(it))) for side, value, it in step] for step in steps]


def _soaks(row: Comparison, divisor: float) -> Json:
    """Each side's last soak, as launches whose `x` is the minutes since it began."""
    name = row.metric.name if row.metric else ""
    last = {launch.side: launch.soak for launch in row.result.launches if launch.soak}
    moments = [
        {"side": side, "x": rounded([moment.seconds], 1 / 60)[0], "temperature": moment.temperature}
        | {"value": rounded([moment.values.get(name)], 1 / divisor)[0]}
        | _clocks(moment.clocks)
        for side, soak in sorted(last.items())
        for moment in soak
    ]
    return {"soak": moments} if moments else {}


def _rails(row: Comparison) -> Json:
    """For the metric `energy`: each side's median joules by power rail, the largest first."""
    if not (row.metric and row.metric.name == "energy"):
        return {}
    joules: dict[str, dict[str, list[float]]] = {}
    whole = (*row.result.whole_launches("base"), *row.result.whole_launches("head"))
    for launch in whole:
        for rail, used in launch.rails.items():
            joules.setdefault(rail, {}).setdefault(launch.side, []).append(used)
    rails = [
        {"name": one_line(rail, 40)} | {side: rounded([median(it)])[0] for side, it in used.items()}
        for rail, used in sorted(joules.items(), key=lambda it: -max(map(median, it[1].values())))
    ]
    return {"rails": rails[:_MOST_RAILS]} if rails else {}


def _clocks(hertz: Mapping[str, float]) -> Json:
    clusters = (one_line(cluster, 40) for cluster in hertz)
    return (
        {"clocks": dict(zip(clusters, rounded(hertz.values(), 1e-9), strict=True))} if hertz else {}
    )


def _state(launch: Launch) -> Json:
    """What is known of the device at one launch."""
    state: Json = {}
    if condition := launch.condition:
        state["temperature"] = rounded([condition.temperature])[0]
        state["throttled"] = (condition.thermal_status or 0) > 0
    return state | _clocks(launch.clocks)


def _history(part: Results, context: Context) -> Json:
    """`head` is the run's place: after the entries, unless it was a push that added its own."""
    history = part.history or History()
    commits = [entry.commit for entry in history.entries]
    is_base = part.baseline is not None and part.baseline.commit == part.commit
    own = commits.index(part.commit) if part.commit in commits and not is_base else len(commits)
    return {"entries": entries(history, context), "head": own}


def entries(history: History, context: Context) -> list[Json]:
    """`span` is what is to blame for a change at that entry."""
    links = (commit_of(entry, context) for entry in history.entries)
    return [
        asdict(link) | {"day": day(entry), "span": asdict(span(entry, context))}
        for entry, link in zip(history.entries, links, strict=True)
    ]


def lines(history: History, lineage: Sequence[Line], unit: str, divisor: float) -> list[Json]:
    """Levels are in `unit` over `divisor`. A line whose unit is of another kind is left out."""
    return [
        {
            "levels": rounded(line.levels[: len(history.entries)], scale / divisor),
            "novelty": novelty,
            "regressed": places_of(line.regressed, history, line),
            "suspected": places_of(line.suspected, history, line),
        }
        for line, novelty in zip(lineage, novelties(lineage), strict=True)
        if (scale := factor(line.unit, unit))
    ]


def rounded(values: Iterable[float | None], scale: float = 1) -> list[float | None]:
    scaled = (math.nan if value is None else float(f"{value * scale:.5g}") for value in values)
    return [value if math.isfinite(value) else None for value in scaled]
