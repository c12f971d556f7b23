"""What a budget can prove, from the noise and the pace of launches that had nothing to find."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from devbench.judge.values import (
    device_alphas,
    is_exact,
    is_timed,
    launch_count,
    launch_values,
    pair_values,
    result_alphas,
    tested,
    typical,
)
from devbench.results.model import MARGIN, Metric, Result, Results
from devbench.results.reasons import Code, Reason
from devbench.stats.estimate import fraction, log_ratio, median, resolution_of, trimmed_mean
from devbench.stats.losses import FEWEST_PAIRS, MOST_PAIRS
from devbench.stats.power import fewest_launches, launches_to_prove, smallest_provable

_CLEARED_DEVIATIONS = 0.6
"""A threshold under this many standard deviations leaves unchanged code `inconclusive`."""
_HIGHEST_THRESHOLD = 0.25
_HEADROOM = 3
"""The time that is suggested holds this many of the shortest proofs, as noise lengthens them."""
_ENTRIES_CHASED = 5
"""About how many a filtered launch has."""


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
    """Enough to prove a plain change, with some to spare."""
    threshold: float | None
    """One that suits the noise, and never below its own; None if it is too noisy to gate."""
    constant: bool
    """A size or count that never varied, and so could be declared exact."""


class _Device:
    """What one device's time goes to."""

    def __init__(self, results: Iterable[Result], alpha: float, part: Results) -> None:
        self.results, self.alpha = list(results), alpha
        self.seconds = (part.budget or math.inf) + (part.confirm or 0.0)
        # The ranks of a case are launched together, so their time counts once.
        self.screening = 2 * sum({r.key[:2]: _whole_launch(r) for r in self.results}.values())

    def shortest_proof(self, result: Result) -> float:
        return fewest_launches(self.alpha) * _chasing_launch(result)

    def smallest(self, result: Result, deviation: float) -> float | None:
        """The change that can be proved if nothing else changed; None if none can."""
        launches = min((self.seconds - self.screening) / _chasing_launch(result), 2 * MOST_PAIRS)
        loss = smallest_provable(math.floor(launches), deviation, self.alpha)
        return None if loss is None else fraction(loss)


def calibrate(part: Results) -> list[Sensitivity]:
    """The sensitivity of each gating metric that needs statistics and has enough pairs."""
    devices, found = _devices(part), []
    for result in part.results:
        if result.base is None or result.failure or result.base.failure:
            continue
        for base, head in tested(result, result.base):
            pairs = list(pair_values(base, head))
            if len(pairs) >= FEWEST_PAIRS:
                found.append(_sensitivity(result, head, pairs, devices[result.device.id]))
    return found


def budget_outlook(part: Results) -> Iterator[Reason]:
    """For each device: whether a pull request's time can prove a slowdown, or what would."""
    for device in _devices(part).values():
        gating = [
            (result, metric)
            for result in device.results
            for metric in result.reported
            if metric.gates and not is_exact(metric)
        ]
        if not gating:
            continue
        name, seconds = gating[0][0].device.label, device.seconds
        proof = max(device.shortest_proof(result) for result, _ in gating)
        if device.screening + proof > seconds:
            confirm = device.screening + _HEADROOM * proof - (part.budget or 0.0)
            yield Code.BUDGET_TOO_SHORT(
                device=name,
                seconds=seconds,
                screening=device.screening,
                proof=proof,
                confirm=confirm,
            )
            continue
        changes = [
            max(device.smallest(result, _deviation_of(values)) or 0.0, metric.policy.threshold)
            for result, metric in gating
            if len(values := launch_values(metric)) >= FEWEST_PAIRS and min(values) > 0
        ]
        change, needed = median(changes) if changes else None, device.screening + proof
        yield Code.BUDGET_SUFFICES(device=name, seconds=seconds, needed=needed, change=change)


def _devices(part: Results) -> dict[str, _Device]:
    results: dict[str, list[Result]] = defaultdict(list)
    for result in part.results:
        results[result.device.id] += [result] if result.launches and not result.failure else []
    alphas = device_alphas(part, result_alphas(part))
    return {name: _Device(results[name], alpha, part) for name, alpha in alphas.items()}


def _whole_launch(result: Result) -> float:
    """Its seconds, with its share of the waiting."""
    timed = [launch.seconds or 0.0 for launch in result.launches]
    whole = [s for s, launch in zip(timed, result.launches, strict=True) if not launch.filtered]
    if not sum(whole):
        return max((result.seconds or 0.0) / max(len(timed), launch_count(result), 1), 1e-6)
    return median(whole) * max((result.seconds or 0.0) / sum(timed), 1)


def _chasing_launch(result: Result) -> float:
    entries = len({metric.entry for metric in result.metrics} - {None})
    return _whole_launch(result) * min(_ENTRIES_CHASED / max(entries, 1), 1)


def _deviation_of(launches: list[float]) -> float:
    """That of a pair, from launches of one build."""
    error = trimmed_mean(sorted(map(math.log, launches))).standard_error
    return error * math.sqrt(2 * len(launches))


def _deviation(pairs: list[tuple[float, float]]) -> float:
    bases, heads = zip(*pairs, strict=True)
    ratios = sorted(log_ratio(base, head) for base, head in pairs)
    return trimmed_mean(ratios, resolution=resolution_of(bases, heads)).standard_error * math.sqrt(
        len(pairs)
    )


def _sensitivity(
    result: Result, metric: Metric, pairs: list[tuple[float, float]], device: _Device
) -> Sensitivity:
    deviation, policy = _deviation(pairs), metric.policy
    smallest = device.smallest(result, deviation)
    needed = launches_to_prove(math.log1p(policy.threshold), deviation, device.alpha)
    # A threshold suits the noise if its margin can be both proved and cleared.
    suited = max(fraction(_CLEARED_DEVIATIONS * deviation), (smallest or 0.0) / MARGIN)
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
        smallest=smallest,
        seconds=needed * _chasing_launch(result),
        provable=needed <= 2 * MOST_PAIRS,
        budget=device.screening + _HEADROOM * device.shortest_proof(result),
        threshold=threshold,
        constant=not is_timed(metric) and len({value for pair in pairs for value in pair}) == 1,
    )
