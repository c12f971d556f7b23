"""Verdicts that need no pairs: on exact metrics, and against stored numbers."""

import math
from collections.abc import Sequence
from dataclasses import replace

from devbench.judge.judgement import Comparison
from devbench.judge.limits import Crossing, crossing_at, crossing_of, excess
from devbench.judge.margins import quiet_margin
from devbench.judge.values import (
    Contrast,
    is_timed,
    launch_values,
    worse_sign,
)
from devbench.results.model import Metric, Policy
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.estimate import (
    ROUNDING,
    Estimate,
    change,
    combined,
    fraction,
    log_ratio,
    median,
    relative,
    resolution_of,
    trimmed_mean,
)

_UNCHANGED_WITHIN = 5 / 3
"""In thresholds or in floors: what the interval of an `unchanged` metric must exclude."""
# Standard deviations of a level from one run to the next, until history knows better. Most
# benchmarks barely move and a few jump, so an alarm must allow for more than an interval does.
USUAL_DRIFT = 0.0125
WIDE_DRIFT = 0.02
_ASSUMED_STEPS = 2
"""How many steps of history weigh as much as those assumptions."""
_MEDIAN_TO_DEVIATION = 1.4826
"""A normal variable's standard deviation, in medians of its absolute deviations."""


def compare_exactly(contrast: Contrast) -> Comparison:
    """The verdict on a metric that was declared exact: no statistics, just the threshold."""
    bases, heads = launch_values(contrast.base, contrast.scale), launch_values(contrast.head)
    policy, sign = contrast.head.policy, worse_sign(contrast.head)
    levels = median(bases), median(heads)
    verdict = _exact_verdict(*levels, policy, sign)
    # Counts such as instructions are only nearly exact. The extremes must agree with the medians.
    extremes = {
        _exact_verdict(min(bases), max(heads), policy, sign),
        _exact_verdict(max(bases), min(heads), policy, sign),
    }
    notes = [Code.MUST_NOT_MOVE()] if policy.fixed and verdict is Verdict.REGRESSED else []
    if extremes != {verdict}:
        verdict = Verdict.SUSPECT if verdict is Verdict.REGRESSED else Verdict.INCONCLUSIVE
        notes.append(Code.NOT_EXACT())
    margin = policy.threshold if verdict.cleared else None
    row = contrast.row(
        verdict, Evidence.EXACT, *notes, levels=levels, change=change(*levels), margin=margin
    )
    return replace(row, crossing=crossing_at(*levels, policy.limit, sign))


def _exact_verdict(base: float, head: float, policy: Policy, sign: int) -> Verdict:
    if crossing_at(base, head, policy.limit, sign) is Crossing.CROSSED:
        return Verdict.REGRESSED
    if policy.fixed:
        moved = base != head and abs(head - base) >= policy.at_least
        return Verdict.REGRESSED if moved else Verdict.UNCHANGED
    loss = sign * log_ratio(base, head)
    small = abs(loss) < math.log1p(policy.threshold) * (1 - ROUNDING)
    if small or abs(head - base) < policy.at_least * (1 - ROUNDING):
        return Verdict.UNCHANGED
    return Verdict.REGRESSED if loss > 0 else Verdict.IMPROVED


def compare_stored(contrast: Contrast, drifts: Sequence[float]) -> Comparison:
    """The verdict on numbers from two runs. No coin was tossed, so at worst it is `suspect`.

    `drifts` are the log ratios by which the level moved between recent runs of the target branch.
    """
    bases, heads = launch_values(contrast.base, contrast.scale), launch_values(contrast.head)
    if min(len(bases), len(heads)) < 2:
        row = _single_launch(contrast, median(bases), median(heads))
    else:
        row = _several_launches(contrast, bases, heads, drifts)
    if (limit := row.limit) is None:
        return row
    sign = worse_sign(contrast.head)
    crossing = crossing_of(excess(bases, limit, sign), excess(heads, limit, sign))
    row = replace(row, crossing=crossing)
    if not crossing.is_open or row.verdict is Verdict.SUSPECT:
        return row
    if crossing is Crossing.CROSSED and (row.low or 0.0) * (row.high or 0.0) > 0:
        return row.overruled(Verdict.SUSPECT, Code.DIFFERENT_TIMES())
    near = Code.NEAR_LIMIT(limit=limit, unit=contrast.head.unit)
    return replace(row, margin=None, crossing=Crossing.NEAR).overruled(Verdict.INCONCLUSIVE, near)


def _several_launches(
    contrast: Contrast, bases: Sequence[float], heads: Sequence[float], drifts: Sequence[float]
) -> Comparison:
    positive = min(*bases, *heads) > 0
    size = abs(median(bases)) or max(map(abs, (*bases, *heads))) or 1.0
    resolution = resolution_of(bases, heads) / math.sqrt(2)
    base, head = (
        trimmed_mean(sorted(_scaled(side, size, positive)), resolution=resolution)
        for side in (bases, heads)
    )
    steady = len(set(bases)) == len(set(heads)) == 1 and not is_timed(contrast.head)
    usual, wide = (
        combined(head.mean - base.mean, base, head, _drift(drifts, base, assumed, steady))
        for assumed in (USUAL_DRIFT, WIDE_DRIFT)
    )
    verdict = _stored_verdict(contrast, usual, wide, size, positive)
    bounds = usual.mean, *usual.interval()
    mean, low, high = map(fraction, bounds) if positive else bounds
    levels = _level(bases, base, size, positive), _level(heads, head, size, positive)
    notes = _advice(contrast, verdict, wide)
    policy, loss = contrast.head.policy, usual if worse_sign(contrast.head) > 0 else usual.negated()
    margin, worst = quiet_margin(policy), fraction(loss.upper_bound())
    is_bounded = verdict.cleared or worst <= margin or worst * size < policy.at_least
    if median(bases) == 0:
        row = contrast.row(verdict, Evidence.STORED, *notes, levels=(0.0, levels[1]))
        return replace(row, margin=margin if verdict.cleared else None)
    row = contrast.row(
        verdict, Evidence.STORED, *notes, levels=levels, change=mean, interval=(low, high)
    )
    return _with_its_look(replace(row, margin=margin if is_bounded else None), policy)


def _with_its_look(row: Comparison, policy: Policy) -> Comparison:
    moved = abs((row.head or 0.0) - (row.base or 0.0))
    looks_slower = row.loss > quiet_margin(policy) and moved >= policy.at_least
    return replace(row, looks_slower=looks_slower and row.verdict is Verdict.INCONCLUSIVE)


def _scaled(values: Sequence[float], size: float, positive: bool) -> list[float]:
    """The values as log ratios to `size` if all are positive, and else as multiples of it."""
    if positive:
        origin = math.log(size)
        return [math.log(value) - origin for value in values]
    return [relative(value, size) for value in values]


def _level(values: Sequence[float], side: Estimate, size: float, positive: bool) -> float:
    level = size * (1 + fraction(side.mean) if positive else side.mean)
    return min(max(level, min(values)), max(values))


def _drift(steps: Sequence[float], base: Estimate, assumed: float, steady: bool) -> Estimate:
    """The error that the passing of time adds. A size or count that never varies has none."""
    if steady:
        return Estimate(0.0, 0.0, math.inf)
    if not steps:
        return Estimate(0.0, math.sqrt(2) * assumed, math.inf)
    # By the median, a real change on the target branch spoils only its own step.
    seen = max((_MEDIAN_TO_DEVIATION * median(steps)) ** 2 - 2 * base.standard_error**2, 0.0)
    weight = len(steps) + _ASSUMED_STEPS
    variance = (len(steps) * seen + _ASSUMED_STEPS * 2 * assumed**2) / weight
    return Estimate(0.0, math.sqrt(variance), weight)


def _stored_verdict(
    contrast: Contrast, usual: Estimate, wide: Estimate, size: float, positive: bool
) -> Verdict:
    policy, sign = contrast.head.policy, worse_sign(contrast.head)
    if sign < 0:
        usual, wide = usual.negated(), wide.negated()

    def over_floor(loss: float, floors: float = 1.0) -> bool:
        moved = fraction(sign * loss) if positive else loss
        return abs(moved) * size >= floors * policy.at_least * (1 - ROUNDING)

    large = abs(usual.mean) >= math.log1p(policy.threshold) - ROUNDING
    if large and over_floor(usual.mean):
        if wide.exceeds(0, contrast.alpha):
            return Verdict.SUSPECT
        if wide.negated().exceeds(0, contrast.alpha):
            return Verdict.IMPROVED
        return Verdict.INCONCLUSIVE
    worst = usual.upper_bound()
    within = min(_UNCHANGED_WITHIN * policy.threshold, quiet_margin(policy))
    if worst < math.log1p(within) or not over_floor(worst, _UNCHANGED_WITHIN):
        return Verdict.UNCHANGED
    return Verdict.INCONCLUSIVE


def _advice(contrast: Contrast, verdict: Verdict, wide: Estimate) -> list[Reason]:
    if verdict is Verdict.SUSPECT:
        return [Code.DIFFERENT_TIMES(), Code.NEEDS_BASE_BUILD()]
    if verdict is not Verdict.INCONCLUSIVE:
        return []
    seen = max(fraction(wide.half_width(1 - contrast.alpha)), contrast.head.policy.threshold)
    return [Code.STORED_TOO_NOISY(findable=seen), Code.NEEDS_BASE_BUILD()]


def _single_launch(contrast: Contrast, base: float, head: float) -> Comparison:
    """The row of a side with one launch, whose samples share its luck and give no interval."""
    sides = ("base", contrast.base), ("head", contrast.head)
    row = contrast.row(
        Verdict.INCONCLUSIVE,
        Evidence.STORED,
        *(_samples(side, metric) for side, metric in sides),
        Code.ONE_LAUNCH(),
        levels=(base, head),
        change=change(base, head),
    )
    return _with_its_look(row, contrast.head.policy)


def _samples(side: str, metric: Metric) -> Reason:
    samples = [sample for launch in metric.launches for sample in launch]
    launches, low, high = sum(map(bool, metric.launches)), min(samples), max(samples)
    return Code.SAMPLES(
        side=side, samples=len(samples), launches=launches, low=low, high=high, unit=metric.unit
    )
