"""From pairs of head against itself: what each metric's noise lets a budget find."""

import math
from collections import defaultdict
from dataclasses import dataclass

from devbench.judge.estimate import estimate
from devbench.judge.pairs import launch_count, metric_share, pair_values, tested
from devbench.judge.parts import shares
from devbench.judge.power import fewest_pairs, pairs_to_prove, smallest_provable
from devbench.judge.tick import tick_of
from devbench.judge.trial import FEWEST_PAIRS, MOST_PAIRS
from devbench.judge.values import fraction, is_timed, rise, typical
from devbench.results.model import Metric, Result, Results

_USUAL_PAIRS = 5
"""What each of the other cases takes from the budget while one is being proved."""
_CLEARED_SCATTER = 0.6
"""A threshold under this share of the scatter leaves unchanged code `inconclusive` too often."""
_HIGHEST_THRESHOLD = 0.25


@dataclass(frozen=True)
class Sensitivity:
    result: Result
    metric: Metric
    level: float | None
    pairs: int
    scatter: float
    """The standard deviation of one pair's change, as a fraction."""
    smallest: float | None
    """The change that the budget can prove; None if it is too short to prove any."""
    seconds: float
    """To prove a change the size of the threshold."""
    in_reach: bool
    """Whether a case is ever given that many pairs."""
    budget: float
    """Enough to prove a plain change, with as much again to spare."""
    threshold: float | None
    """One that suits the noise, and never below its own; None if it is too noisy to gate."""
    constant: bool
    """A size or count that never varied, and so could be declared exact."""


def calibrate(part: Results) -> list[Sensitivity]:
    """One for each gating metric that needs statistics, and that has enough pairs to tell."""
    paces = {(result.key[:2], result.device.id): _pace(result) for result in part.results}
    rounds: dict[str, float] = defaultdict(float)
    for (_, device), pace in paces.items():
        rounds[device] += pace
    found = []
    for result, alpha in zip(part.results, shares(part), strict=True):
        if result.base is None or result.failure or result.base.failure:
            continue
        others = _USUAL_PAIRS * max(rounds[result.device.id] - _pace(result), 0.0)
        share = metric_share(result, alpha)
        for base, head in tested(result, result.base):
            pairs = list(pair_values(base, head))
            if len(pairs) >= FEWEST_PAIRS:
                found.append(_sensitivity(result, head, pairs, share, part.budget, others))
    return found


def _pace(result: Result) -> float:
    return max((result.seconds or 0.0) / max(launch_count(result), 1), 1e-6)


def _scatter(pairs: list[tuple[float, float]]) -> float:
    bases, heads = zip(*pairs, strict=True)
    rises = sorted(rise(base, head) for base, head in pairs)
    return estimate(rises, tick=tick_of(bases, heads)).error * math.sqrt(len(pairs))


def _sensitivity(
    result: Result,
    metric: Metric,
    pairs: list[tuple[float, float]],
    share: float,
    budget: float | None,
    others: float,
) -> Sensitivity:
    scatter, pace, policy = _scatter(pairs), _pace(result), metric.policy
    affordable = int(min(((budget or math.inf) - others) / pace, MOST_PAIRS))
    smallest = smallest_provable(affordable, scatter, share)
    needed = pairs_to_prove(math.log1p(policy.threshold), scatter, share)
    # A threshold T suits the noise if its margin, 5/3 of T, can be both proved and cleared.
    suited = fraction(max(_CLEARED_SCATTER * scatter, (smallest or 0.0) * 3 / 5))
    level = typical(metric)
    if suited <= policy.threshold or suited * abs(level or 0.0) < policy.at_least:
        threshold: float | None = policy.threshold
    else:
        threshold = math.ceil(100 * suited) / 100 if suited <= _HIGHEST_THRESHOLD else None
    return Sensitivity(
        result,
        metric,
        level,
        len(pairs),
        fraction(scatter),
        smallest=None if smallest is None else fraction(smallest),
        seconds=needed * pace,
        in_reach=needed <= MOST_PAIRS,
        budget=others + 2 * fewest_pairs(share) * pace,
        threshold=threshold,
        constant=not is_timed(metric) and len({value for pair in pairs for value in pair}) == 1,
    )
