"""A verdict from numbers of two sittings. No coin was tossed, so at worst it is `suspect`."""

import math
from collections.abc import Sequence

from devbench.judge.estimate import Estimate, combined, estimate
from devbench.judge.judgement import Comparison
from devbench.judge.matchup import Matchup
from devbench.judge.tick import tick_of
from devbench.judge.values import (
    ROUNDING,
    change,
    fraction,
    is_timed,
    launch_values,
    median,
    relative,
    worse_sign,
)
from devbench.judge.wording import amount, counted, findable
from devbench.results.model import Metric
from devbench.results.verdict import Evidence, Verdict

# Standard deviations of a level from one sitting to the next, until history knows better. Most
# benchmarks barely move and a few jump, so an alarm must allow for more than an interval does.
USUAL_DRIFT = 0.0125
WIDE_DRIFT = 0.02
_ASSUMED_STEPS = 2
"""How many steps of history weigh as much as those assumptions."""
_USE_PAIRS = "Pairs would settle it: run with base's build, by `--baseline` or `--base-dir`."


def compare_stored(matchup: Matchup) -> Comparison:
    bases, heads = launch_values(matchup.base, matchup.scale), launch_values(matchup.head)
    if min(len(bases), len(heads)) < 2:
        return _single_launch(matchup, median(bases), median(heads))
    positive = min(*bases, *heads) > 0
    size = abs(median(bases)) or max(map(abs, bases + heads)) or 1.0
    tick = tick_of(bases, heads) / math.sqrt(2)
    base, head = (
        estimate(sorted(_scaled(side, size, positive)), tick=tick) for side in (bases, heads)
    )
    steady = len(set(bases)) == len(set(heads)) == 1 and not is_timed(matchup.head)
    usual, wide = (
        combined(head.centre - base.centre, base, head, _drift(matchup, base, assumed, steady))
        for assumed in (USUAL_DRIFT, WIDE_DRIFT)
    )
    verdict = _verdict(matchup, usual, wide, size, positive)
    bounds = usual.centre, usual.centre - usual.reach(), usual.centre + usual.reach()
    centre, low, high = map(fraction, bounds) if positive else bounds
    levels = _level(bases, base, size, positive), _level(heads, head, size, positive)
    notes = _advice(matchup, verdict, wide)
    if median(bases) == 0:
        return matchup.row(verdict, Evidence.STORED, *notes, levels=(0.0, levels[1]))
    return matchup.row(
        verdict, Evidence.STORED, *notes, levels=levels, change=centre, interval=(low, high)
    )


def _scaled(values: Sequence[float], size: float, positive: bool) -> list[float]:
    """Logarithms where there are any; otherwise multiples of `size`, which is nearly the same."""
    if positive:
        origin = math.log(size)
        return [math.log(value) - origin for value in values]
    return [relative(value, size) for value in values]


def _level(values: Sequence[float], side: Estimate, size: float, positive: bool) -> float:
    level = size * (1 + fraction(side.centre) if positive else side.centre)
    return min(max(level, min(values)), max(values))


def _drift(matchup: Matchup, base: Estimate, assumed: float, steady: bool) -> Estimate:
    """The error that the passing of time adds. A size or count that never varies has none."""
    if steady:
        return Estimate(0.0, 0.0, math.inf)
    steps = matchup.past.drifts(matchup.result, matchup.head)
    if not steps:
        return Estimate(0.0, math.sqrt(2) * assumed, math.inf)
    # By the median, a real change on the target branch spoils only its own step.
    seen = max((1.4826 * median(steps)) ** 2 - 2 * base.error**2, 0.0)
    weight = len(steps) + _ASSUMED_STEPS
    variance = (len(steps) * seen + _ASSUMED_STEPS * 2 * assumed**2) / weight
    return Estimate(0.0, math.sqrt(variance), weight)


def _verdict(
    matchup: Matchup, usual: Estimate, wide: Estimate, size: float, positive: bool
) -> Verdict:
    policy, sign = matchup.head.policy, worse_sign(matchup.head)
    if sign < 0:
        usual, wide = usual.mirrored(), wide.mirrored()

    def over_floor(loss: float, floors: float = 1.0) -> bool:
        moved = fraction(sign * loss) if positive else loss
        return abs(moved) * size >= floors * policy.at_least * (1 - ROUNDING)

    large = abs(usual.centre) >= math.log1p(policy.threshold) - ROUNDING
    if large and over_floor(usual.centre):
        if wide.exceeds(0, matchup.share):
            return Verdict.SUSPECT
        if wide.mirrored().exceeds(0, matchup.share):
            return Verdict.IMPROVED
        return Verdict.INCONCLUSIVE
    worst = usual.centre + usual.reach()
    if worst < math.log1p(policy.margin) or not over_floor(worst, 5 / 3):
        return Verdict.UNCHANGED
    return Verdict.INCONCLUSIVE


def _advice(matchup: Matchup, verdict: Verdict, wide: Estimate) -> list[str]:
    if verdict is Verdict.SUSPECT:
        return ["The two sides were measured at different times, which proves nothing.", _USE_PAIRS]
    if verdict is not Verdict.INCONCLUSIVE:
        return []
    seen = max(fraction(wide.reach(1 - matchup.share)), matchup.head.policy.threshold)
    return [f"Numbers from different times could have found {findable(seen)}.", _USE_PAIRS]


def _single_launch(matchup: Matchup, base: float, head: float) -> Comparison:
    """Samples of one launch share its luck, so however many there are they give no interval."""
    sides = ("Base", matchup.base), ("Head", matchup.head)
    return matchup.row(
        Verdict.INCONCLUSIVE,
        Evidence.STORED,
        *(_samples(side, metric) for side, metric in sides),
        "One launch cannot tell a change from noise: for a verdict, launch each side several "
        "times, or let `devbench run` pair them.",
        levels=(base, head),
        change=change(base, head),
    )


def _samples(side: str, metric: Metric) -> str:
    samples = [sample for launch in metric.launches for sample in launch]
    launches = counted(sum(map(bool, metric.launches)), "launch", "launches")
    if len(samples) == 1:
        return f"{side} has one sample."
    span = f"{amount(min(samples), '')} to {amount(max(samples), metric.unit)}"
    return f"{side} has {len(samples)} samples in {launches}, from {span}."
