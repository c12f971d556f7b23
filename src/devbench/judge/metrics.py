"""The verdict on a metric that both sides have: by the best evidence, then with its caveats."""

import math
from dataclasses import replace

from devbench.judge.exact import compare_exactly
from devbench.judge.judgement import Comparison
from devbench.judge.matchup import Matchup
from devbench.judge.paired import compare_pairs
from devbench.judge.pairs import is_exact
from devbench.judge.stored import compare_stored
from devbench.judge.values import NO_READING, fraction, launch_value, rise, typical
from devbench.judge.wording import percent
from devbench.results.model import Metric
from devbench.results.units import direction
from devbench.results.verdict import Evidence, Verdict

_TOO_GOOD = math.log(5)
_MOVED = (Verdict.REGRESSED, Verdict.SUSPECT, Verdict.IMPROVED)


def compare_metric(matchup: Matchup, *, paired: bool) -> Comparison:
    if not (_has_value(matchup.base, matchup.scale) and _has_value(matchup.head)):
        return _without_values(matchup)
    if is_exact(matchup.head):
        row = compare_exactly(matchup)
    else:
        row = compare_pairs(matchup) if paired else compare_stored(matchup)
    if matchup.head.better is None:
        return _without_direction(row, matchup.head)
    if row.verdict is Verdict.IMPROVED:
        return _doubt_improvement(row, matchup.head)
    if row.verdict is Verdict.REGRESSED and row.evidence is Evidence.PAIRED:
        return _allow_for_build_noise(row, matchup)
    return row


def amend(row: Comparison, verdict: Verdict, note: str) -> Comparison:
    return replace(row, verdict=verdict, notes=(*row.notes, note))


def _has_value(metric: Metric, scale: float = 1.0) -> bool:
    return any(launch_value(launch, metric.unit, scale) is not None for launch in metric.launches)


def _without_values(matchup: Matchup) -> Comparison:
    base, head = levels = typical(matchup.base, matchup.scale), typical(matchup.head)
    if head is None and any(matchup.head.launches):
        verdict = Verdict.BROKEN if base is None else Verdict.FAILED
        note = f"It was reported as {NO_READING:g}, which means that it could not be measured."
        return matchup.row(verdict, None, note, levels=levels)
    note = f"{'Head' if head is None else 'Base'} reported no usable value for it."
    return matchup.row(Verdict.INCOMPARABLE, None, note, levels=levels)


def _without_direction(row: Comparison, metric: Metric) -> Comparison:
    if row.verdict not in _MOVED and abs(row.change or 0) < metric.policy.threshold:
        return row
    note = "It moved, but nothing says which way is better: set `better` for this metric."
    return replace(row, verdict=Verdict.INCONCLUSIVE, notes=(note,))


def _doubt_improvement(row: Comparison, metric: Metric) -> Comparison:
    base, head = row.base or 0.0, row.head or 0.0
    if head < 0 < base and direction(metric.unit):
        note = "Head's value is negative and base's is not: it may be an error code."
        return amend(row, Verdict.INCOMPARABLE, note)
    if abs(rise(base, head)) >= _TOO_GOOD:
        note = "That is a very large improvement: check that the work is still being done."
        return amend(row, row.verdict, note)
    return row


def _allow_for_build_noise(row: Comparison, matchup: Matchup) -> Comparison:
    floor = matchup.past.build_noise(matchup.result, matchup.head)
    if not floor or abs(rise(row.base or 0.0, row.head or 0.0)) > floor:
        return row
    note = (
        "These two builds do differ, but on the target branch the luck of a build moves this "
        f"metric by up to {percent(fraction(floor))}. Reproducible builds would settle it."
    )
    return amend(row, Verdict.SUSPECT, note)
