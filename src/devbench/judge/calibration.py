"""What each metric's noise lets a budget find, from pairs of head against itself."""

import math
from collections import defaultdict
from dataclasses import dataclass

from devbench.judge.values import (
    is_timed,
    launch_count,
    metric_alpha,
    pair_values,
    result_alphas,
    tested,
    typical,
)
from devbench.results.model import Metric, Result, Results
from devbench.stats.estimate import fraction, log_ratio, resolution_of, trimmed_mean
from devbench.stats.power import fewest_pairs, pairs_to_prove, smallest_provable
from devbench.stats.sequential import FEWEST_PAIRS, MARGIN, MOST_PAIRS

_USUAL_PAIRS = 5
"""What each of the other cases takes from the budget while one is being proved."""
_CLEARED_DEVIATIONS = 0.6
"""A threshold under this many standard deviations leaves unchanged code `inconclusive`."""
_HIGHEST_THRESHOLD = 0.25
_BUDGET_HEADROOM = 2
"""The suggested budget holds this many of the shortest proofs."""


@dataclass(frozen=True)
class Sensitivity:
    """How noisy one metric is, and what that lets the budget prove."""

    result: Result
    metric: Metric
    level: float | None
    pairs: int
    deviation: float
    """The standard deviation of one pair's change, as a fraction."""
    smallest: float | None
    """The change that the budget can prove; None if it is too short to prove any."""
    seconds: float
    """The time that it takes to prove a change the size of the threshold."""
    provable: bool
    """Whether a case is ever given that many pairs."""
    budget: float
    """Enough to prove a plain change, with as much again to spare."""
    threshold: float | None
    """One that suits the noise, and never below its own; None if it is too noisy to gate."""
    constant: bool
    """A size or count that never varied, and so could be declared exact."""


def calibrate(part: Results) -> list[Sensitivity]:
    """The sensitivity of each gating metric that needs statistics and has enough pairs."""
    paces = {(result.key[:2], result.device.id): _pace(result) for result in part.results}
    rounds: dict[str, float] = defaultdict(float)
    for (_, device), pace in paces.items():
        rounds[device] += pace
    found = []
    for result, alpha in zip(part.results, result_alphas(part), strict=True):
        if result.base is None or result.failure or result.base.failure:
            continue
        others = _USUAL_PAIRS * max(rounds[result.device.id] - _pace(result), 0.0)
        share = metric_alpha(result, alpha)
        for base, head in tested(result, result.base):
            pairs = list(pair_values(base, head))
            if len(pairs) >= FEWEST_PAIRS:
                found.append(_sensitivity(result, head, pairs, share, part.budget, others))
    return found


def _pace(result: Result) -> float:
    return max((result.seconds or 0.0) / max(launch_count(result), 1), 1e-6)


def _deviation(pairs: list[tuple[float, float]]) -> float:
    bases, heads = zip(*pairs, strict=True)
    ratios = sorted(log_ratio(base, head) for base, head in pairs)
    return trimmed_mean(ratios, resolution=resolution_of(bases, heads)).standard_error * math.sqrt(
        len(pairs)
    )


def _sensitivity(
    result: Result,
    metric: Metric,
    pairs: list[tuple[float, float]],
    share: float,
    budget: float | None,
    others: float,
) -> Sensitivity:
    deviation, pace, policy = _deviation(pairs), _pace(result), metric.policy
    affordable = int(min(((budget or math.inf) - others) / pace, MOST_PAIRS))
    smallest = smallest_provable(affordable, deviation, share)
    needed = pairs_to_prove(math.log1p(policy.threshold), deviation, share)
    # A threshold suits the noise if its margin can be both proved and cleared.
    suited = fraction(max(_CLEARED_DEVIATIONS * deviation, (smallest or 0.0) / MARGIN))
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
        fraction(deviation),
        smallest=None if smallest is None else fraction(smallest),
        seconds=needed * pace,
        provable=needed <= MOST_PAIRS,
        budget=others + _BUDGET_HEADROOM * fewest_pairs(share) * pace,
        threshold=threshold,
        constant=not is_timed(metric) and len({value for pair in pairs for value in pair}) == 1,
    )
