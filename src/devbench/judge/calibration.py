"""What a budget can prove, from the noise and the pace of launches that had nothing to find."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from devbench.judge.evidence import Track, TrialEvidence
from devbench.judge.margins import LEAST_MARGIN
from devbench.judge.shares import SLOWDOWN_SHARE, alpha_of
from devbench.judge.standing import MOST_PAIRS
from devbench.judge.values import is_exact, is_timed, launch_values, typical
from devbench.results.model import Metric, Result, Results
from devbench.results.reasons import Code, Reason
from devbench.stats.differences import FEWEST_PAIRS
from devbench.stats.estimate import fraction, median, trimmed_mean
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
    """What the time of one device, or of one pool, goes to."""

    def __init__(self, results: Iterable[Result], alpha: float, part: Results) -> None:
        self.results, self.alpha = list(results), alpha
        self.seconds = (part.budget or math.inf) + (part.confirm or 0.0)
        # The ranks of a case are launched together, so their time counts once.
        self.screening = 2 * sum({r.key[:2]: _whole_launch(r) for r in self.results}.values())
        self._chasing = {id(result): _chasing_launch(result) for result in self.results}

    def chasing_launch(self, result: Result) -> float:
        """The seconds of a launch that a filter has narrowed to what looks slower."""
        return self._chasing[id(result)]

    def shortest_proof(self, result: Result) -> float:
        return fewest_launches(self.alpha) * self.chasing_launch(result)

    def smallest(self, result: Result, deviation: float) -> float | None:
        """The change that can be proved if nothing else changed; None if none can."""
        launches = min(
            (self.seconds - self.screening) / self.chasing_launch(result), 2 * MOST_PAIRS
        )
        loss = smallest_provable(math.floor(launches), deviation, self.alpha)
        return None if loss is None else fraction(loss)


def calibrate(part: Results) -> list[Sensitivity]:
    """The sensitivity of each gating metric that needs statistics and has enough pairs."""
    devices, evidence = _devices(part), TrialEvidence(part)
    sound = [one for one in part.results if one.base and not (one.failure or one.base.failure)]
    evidence.update(sound)
    return [
        _sensitivity(track, devices[result.device.id])
        for result in sound
        for track in evidence.tracks_of(result).values()
        if track.head.gates and len(track.differences.pairs) >= FEWEST_PAIRS
    ]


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
    gating = (one for result in part.results for one in result.reported if one.gates)
    alpha = SLOWDOWN_SHARE * alpha_of(part) / max(sum(not is_exact(one) for one in gating), 1)
    return {name: _Device(own, alpha, part) for name, own in results.items()}


def _whole_launch(result: Result) -> float:
    """The seconds that it takes of its pool's budget, with its share of the waiting."""
    timed = [launch.seconds or 0.0 for launch in result.launches]
    whole = [launch.seconds or 0.0 for launch in result.whole_launches("head")]
    if sum(whole):
        seconds = median(whole) * max((result.seconds or 0.0) / sum(timed), 1)
    else:
        seconds = max((result.seconds or 0.0) / max(len(timed), 1), 1e-6)
    return seconds / len(result.devices)


def _chasing_launch(result: Result) -> float:
    entries = len({metric.entry for metric in result.metrics} - {None})
    return _whole_launch(result) * min(_ENTRIES_CHASED / max(entries, 1), 1)


def _deviation_of(launches: list[float]) -> float:
    """That of a pair, from launches of one build."""
    error = trimmed_mean(sorted(map(math.log, launches))).standard_error
    return error * math.sqrt(2 * len(launches))


def _sensitivity(track: Track, device: _Device) -> Sensitivity:
    result, metric, pairs = track.result, track.head, track.differences.pairs
    deviation = track.differences.deviation
    policy = metric.policy
    smallest = device.smallest(result, deviation)
    needed = launches_to_prove(math.log1p(policy.threshold), deviation, device.alpha)
    # A threshold suits the noise if its margin can be both proved and cleared.
    suited = max(fraction(_CLEARED_DEVIATIONS * deviation), (smallest or 0.0) / LEAST_MARGIN)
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
        seconds=needed * device.chasing_launch(result),
        provable=needed <= 2 * MOST_PAIRS,
        budget=device.screening + _HEADROOM * device.shortest_proof(result),
        threshold=threshold,
        constant=not is_timed(metric)
        and len({it for one in pairs for it in (one.base, one.head)}) == 1,
    )
