"""What `devbench calibrate` prints: the quietest way, each metric's noise, and the settings."""

import json
import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from devbench.judge import FEWEST_PAIRS, MOST_PAIRS, Sensitivity, calibrate
from devbench.judge.calibration import (
    SMALL_CHANGE,
    TimeToAnswer,
    Way,
    clear_winner,
    times_to_answer,
)
from devbench.report.escape import one_line, plain
from devbench.report.names import NAME_LIMIT, Names
from devbench.report.numbers import WIDTH, aligned, duration, minutes, percent, quantity, setting
from devbench.report.wording import phrase, sentence
from devbench.results.model import ALPHA, Result, Results
from devbench.results.reasons import Code
from devbench.stats.estimate import fraction
from devbench.stats.power import fewest_launches

_WAYS_LEGEND = (
    "scatter: the standard deviation of one pair's change, in the median metric. The times hold "
    f"in four runs of five; a dash is more than the {MOST_PAIRS} pairs that a case can have."
)
_METRICS_LEGEND = (
    "can prove: the smallest slowdown that is proved four times in five, if nothing else changed. "
    "✅ rules out: the margin that this scatter allows."
)


def render_calibration(ways: Sequence[Way], *, inline: bool = False) -> str:
    """The first way is the config's. An `inline` benchmark has no config to paste into."""
    names = Names(result.device for result in ways[0].results.results)
    figures = [times_to_answer(way.results) for way in ways]
    best = ways[clear_winner(figures)]
    rows = calibrate(best.results)
    blocks = [list(_ways(ways, figures)), _wrapped(_WAYS_LEGEND)] if figures[0] else []
    if len(ways) > 1:
        has_won = f"The clear winner is {best.name}."
        blocks.append([has_won if best is not ways[0] else "None clearly beats the config's way."])
    if rows:
        blocks += [[_heading(best), *_metrics(rows, names)], _wrapped(_METRICS_LEGEND)]
    blocks.append([*_gaps(best.results, rows, names), *_troubles(ways, best, names)])
    if rows:
        blocks.append(_inline_advice(best, rows) if inline else _config_advice(best, rows))
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _ways(ways: Sequence[Way], figures: Sequence[Mapping[str, TimeToAnswer]]) -> Iterator[str]:
    measured = [
        (way.name, own[device])
        for device in figures[0]
        for way, own in zip(ways, figures, strict=True)
        if device in own
    ]
    columns = {
        "pairs": [str(it.pairs) for _, it in measured],
        "scatter": [_scatter(it.scatter) for _, it in measured],
        "to a ✅": [_time(it.seconds_to_pass) for _, it in measured],
        f"to prove {setting(SMALL_CHANGE)}": [_time(it.seconds_to_prove) for _, it in measured],
    }
    yield "Head against itself"
    devices = [one_line(it.device.label, NAME_LIMIT) for _, it in measured]
    yield from _table([name for name, _ in measured], columns, devices)


def _heading(way: Way) -> str:
    budget, confirm = way.results.budget or 0, way.results.confirm
    more = f", and {duration(confirm)} to confirm" if confirm else ""
    return f"{way.name.capitalize()}, with a budget of {duration(budget)} a device{more}"


def _metrics(rows: Sequence[Sensitivity], names: Names) -> Iterator[str]:
    columns = {
        "value": [quantity(row.level or 0.0, one_line(row.metric.unit, 20)) for row in rows],
        "pairs": [str(len(row.losses)) for row in rows],
        "scatter": [_scatter(row.scatter) for row in rows],
        "can prove": [_size(row.smallest) for row in rows],
        "✅ rules out": [_size(row.margin) for row in rows],
    }
    metrics = [one_line(row.metric.name, NAME_LIMIT) for row in rows]
    return _table(metrics, columns, [names.case(row.result) for row in rows])


def _table(
    names: Sequence[str], columns: Mapping[str, Sequence[str]], groups: Sequence[str]
) -> Iterator[str]:
    header, *lines = aligned(names, columns, WIDTH)
    yield header
    for group, alike in groupby(zip(groups, lines, strict=True), lambda it: it[0]):
        yield f"  {group}"
        yield from (line for _, line in alike)


def _scatter(loss: float) -> str:
    return f"{percent(fraction(loss))}%"


def _size(change: float | None) -> str:
    return "nothing" if change is None else f"{percent(change)}%"


def _time(seconds: float) -> str:
    return duration(seconds) if math.isfinite(seconds) else "–"


def _gaps(results: Results, rows: Sequence[Sensitivity], names: Names) -> Iterator[str]:
    """Why a case has no row; and the run's own notes, but for the one that the tables replace."""
    calibrated = {id(row.result) for row in rows}
    for result in results.results:
        failure = result.failure or (result.base.failure if result.base else None)
        if failure:
            yield from _wrapped(f"{names.case(result)} failed: it {phrase(failure.reason)}.")
            yield from (f"  │ {line}" for line in plain(failure.log_tail).splitlines())
        elif result.unavailable or id(result) not in calibrated:
            yield from _wrapped(f"{names.case(result)}: {_why_not(result)}")
    reasons = (*results.reasons, *(one for result in results.results for one in result.reasons))
    for note in dict.fromkeys(
        sentence(it) for it in reasons if it.code is not Code.BUDGET_SUFFICES
    ):
        yield from _wrapped(note)


def _troubles(ways: Sequence[Way], best: Way, names: Names) -> Iterator[str]:
    """Where one of the other ways was not what its name says."""
    for way in (one for one in ways if one is not best):
        for result in way.results.results:
            said = [sentence(it) for it in result.reasons if it.code is Code.NOT_INTERLEAVED]
            said += [f"It {phrase(result.failure.reason)}."] if result.failure else []
            said += [sentence(result.unavailable)] if result.unavailable else []
            for text in said:
                yield from _wrapped(f"{way.name.capitalize()}, {names.case(result)}: {text}")


def _why_not(result: Result) -> str:
    if result.unavailable:
        return sentence(result.unavailable)
    if result.state.ending == "budget" and result.pairs < FEWEST_PAIRS:
        pace = duration((result.seconds or 0.0) / max(result.pairs, 1))
        return (
            f"a pair takes {pace}, and the budget ran out before {FEWEST_PAIRS} of them. "
            f"A proof takes at least {fewest_launches(ALPHA)} more launches: raise `budget`."
        )
    return "no gating metric needs calibrating: each is exact, or was too seldom reported."


def _config_advice(way: Way, rows: Sequence[Sensitivity]) -> list[str]:
    metrics: dict[str, dict[str, list[Sensitivity]]] = {name: {} for name in way.benchmark_keys}
    for row in rows:
        metrics.setdefault(row.result.benchmark, {}).setdefault(row.metric.name, []).append(row)
    entries = []
    for benchmark, own in metrics.items():
        lines = _lines(way.benchmark_keys.get(benchmark, {}))
        if settings := {name: text for name, alike in own.items() if (text := _settings(alike))}:
            lines += ["metrics:", *(f"  {_key(name)}: {{{it}}}" for name, it in settings.items())]
        entries += [f"  {_key(benchmark)}:", *(f"    {line}" for line in lines)] if lines else []
    lines = [*_confirm(way), *_lines(way.suite_keys), *["benchmarks:"] * bool(entries), *entries]
    if not lines:
        return ["The config suits this noise."]
    return ["Settings that suit this noise, to merge into the config:", "", *lines]


def _settings(rows: Sequence[Sensitivity]) -> str:
    """One setting covers a metric on every device and matrix value."""
    if all(row.constant for row in rows):
        return "exact: true"
    return "gate: false" if all(row.margin is None for row in rows) else ""


def _inline_advice(way: Way, rows: Sequence[Sensitivity]) -> list[str]:
    lines = _confirm(way) + [line for keys in way.benchmark_keys.values() for line in _lines(keys)]
    heading = "Settings that suit this noise, as options or as the action's inputs:"
    advice = [heading, "", *lines] if lines else []
    in_config = _lines(way.suite_keys)
    in_config += ["gate: false"] * any(row.margin is None for row in rows)
    if in_config:
        wanted = " and ".join(f"`{line}`" for line in in_config)
        advice += [*[""] * bool(advice), *_wrapped(f"It needs a config, for {wanted}.")]
    return advice or ["The settings suit this noise."]


def _confirm(way: Way) -> list[str]:
    """As a baseline's run advises."""
    short = (one for one in way.results.reasons if one.code is Code.BUDGET_TOO_SHORT)
    seconds = max((one.facts["confirm"] for one in short), default=None)
    return [f"confirm: {minutes(seconds)}"] if seconds else []


def _lines(keys: Mapping[str, object]) -> list[str]:
    return [f"{key}: {it if isinstance(it, str) else json.dumps(it)}" for key, it in keys.items()]


def _key(name: str) -> str:
    """A JSON string is a YAML string too, and so are the escapes that `plain` writes."""
    return plain(json.dumps(name, ensure_ascii=False))


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(one_line(text), WIDTH, subsequent_indent="  ", break_long_words=False)
