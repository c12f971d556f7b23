"""What `devbench calibrate` prints: each metric's noise, what can be found, and settings."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from devbench.judge import FEWEST_PAIRS, MOST_PAIRS, Sensitivity, calibrate
from devbench.report.escape import one_line, plain
from devbench.report.names import NAME_LIMIT, Names
from devbench.report.numbers import WIDTH, aligned, duration, minutes, percent, quantity, setting
from devbench.report.wording import phrase, sentence
from devbench.results.model import ALPHA, Result, Results
from devbench.stats.power import fewest_launches

_LEGEND = (
    "noise: the standard deviation of one pair's change.",
    "can find: the smallest change that the budget proves four times in five, if the threshold "
    "lets it count and the other cases are unchanged.",
    "takes: the time to prove a change the size of the threshold. In brackets, it is more than "
    f"the {MOST_PAIRS} pairs that a case can have.",
)


def render_calibration(results: Results, *, inline: bool = False) -> str:
    """An `inline` benchmark has no config to paste into."""
    rows = calibrate(results)
    names = Names(result.device for result in results.results)
    blocks = [list(_gaps(results, rows, names))]
    if rows:
        title = f"Head against itself, for a budget of {duration(results.budget or 0)} a device"
        legend = [line for text in _LEGEND for line in _wrapped(text)]
        advice = _inline_advice(rows) if inline else _config_advice(rows)
        blocks = [[title], list(_table(rows, names)), legend, *blocks, advice]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _table(rows: Sequence[Sensitivity], names: Names) -> Iterator[str]:
    header, *lines = aligned(
        [one_line(row.metric.name, NAME_LIMIT) for row in rows],
        {
            "value": [quantity(row.level or 0.0, one_line(row.metric.unit, 20)) for row in rows],
            "pairs": [str(row.pairs) for row in rows],
            "noise": [f"{percent(row.deviation)}%" for row in rows],
            "can find": [_smallest(row) for row in rows],
            "threshold": [setting(row.metric.policy.threshold) for row in rows],
            "takes": [_takes(row) for row in rows],
        },
        WIDTH,
    )
    yield header
    for case, alike in groupby(zip(rows, lines, strict=True), lambda it: names.case(it[0].result)):
        yield f"  {case}"
        yield from (line for _, line in alike)


def _smallest(row: Sensitivity) -> str:
    return "nothing" if row.smallest is None else f"{percent(max(row.smallest, 0.001))}%"


def _takes(row: Sensitivity) -> str:
    return duration(row.seconds) if row.provable else f"({duration(row.seconds)})"


def _gaps(results: Results, rows: Sequence[Sensitivity], names: Names) -> Iterator[str]:
    """Why a case has no row; and the run's own notes."""
    calibrated = {id(row.result) for row in rows}
    for result in results.results:
        failure = result.failure or (result.base.failure if result.base else None)
        if failure:
            yield from _wrapped(f"{names.case(result)} failed: it {phrase(failure.reason)}.")
            yield from (f"  │ {line}" for line in plain(failure.log_tail).splitlines())
        elif result.unavailable or id(result) not in calibrated:
            yield from _wrapped(f"{names.case(result)}: {_why_not(result)}")
    reasons = (*results.reasons, *(one for result in results.results for one in result.reasons))
    for note in dict.fromkeys(map(sentence, reasons)):
        yield from _wrapped(note)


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


def _config_advice(rows: Sequence[Sensitivity]) -> list[str]:
    lines = [f"budget: {budget}"] if (budget := _budget(rows)) else []
    benchmarks: dict[str, dict[str, list[Sensitivity]]] = {}
    for row in rows:
        benchmarks.setdefault(row.result.benchmark, {}).setdefault(row.metric.name, []).append(row)
    entries = []
    for benchmark, metrics in benchmarks.items():
        settings = {name: text for name, alike in metrics.items() if (text := _settings(alike))}
        if settings:
            entries += [f"  {_key(benchmark)}:", "    metrics:"]
            entries += [f"      {_key(name)}: {{{text}}}" for name, text in settings.items()]
    lines += ["benchmarks:", *entries] if entries else []
    if not lines:
        return ["The config's thresholds and budget suit this noise."]
    return ["Settings that suit this noise, to merge into the config:", "", *lines]


def _settings(rows: Sequence[Sensitivity]) -> str:
    """One setting covers a metric on every device and matrix value, so the noisiest decides."""
    if all(row.constant for row in rows):
        return "exact: true"
    if any(row.threshold is None for row in rows):
        return "gate: false"
    threshold = max(row.threshold or 0.0 for row in rows)
    return f"threshold: {setting(threshold)}" if threshold > rows[0].metric.policy.threshold else ""


def _inline_advice(rows: Sequence[Sensitivity]) -> list[str]:
    if any(row.threshold is None for row in rows):
        return _wrapped(
            "A metric is too noisy to gate on. Steady it, or give it `gate: false` in a config."
        )
    lines = [f"budget: {budget}"] if (budget := _budget(rows)) else []
    threshold = max(row.threshold or 0.0 for row in rows)
    if threshold > rows[0].metric.policy.threshold:
        lines.append(f"threshold: {setting(threshold)}")
    if not lines:
        return ["The threshold and the budget suit this noise."]
    return ["Settings that suit this noise, as options or as the action's inputs:", "", *lines]


def _budget(rows: Sequence[Sensitivity]) -> str:
    wanted = [row.budget for row in rows if row.smallest is None]
    return minutes(max(wanted)) if wanted else ""


def _key(name: str) -> str:
    """A JSON string is a YAML string too, and so are the escapes that `plain` writes."""
    return plain(json.dumps(name, ensure_ascii=False))


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(one_line(text), WIDTH, subsequent_indent="  ", break_long_words=False)
