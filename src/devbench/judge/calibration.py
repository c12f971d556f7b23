"""What a budget can prove, from the noise and the pace of launches that had nothing to find."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from devbench.judge.evidence import Track, TrialEvidence
from devbench.judge.forecast import Forecast
from devbench.judge.margins import quiet_margin
from devbench.judge.shares import SLOWDOWN_SHARE, alpha_of
from devbench.judge.standing import MOST_PAIRS, Terms
from devbench.judge.values import is_exact, is_timed, launch_values, typical
from devbench.results.model import DeviceInfo, Metric, Result, Results
from devbench.results.reasons import Code, Reason
from devbench.stats.differences import FEWEST_PAIRS
from devbench.stats.estimate import fraction, median, trimmed_mean
from devbench.stats.power import fewest_launches, smallest_provable

SMALL_CHANGE = 0.05
"""The slowdown by whose proof ways of measuring are compared."""
_HEADROOM = 3
"""The time that is suggested holds this many of the shortest proofs, as noise lengthens them."""
_ENTRIES_CHASED = 5
"""About how many a filtered launch has."""
_CLEARLY = 2.0
"""Standard errors between two scatters."""


@dataclass(frozen=True)
class Way:
    """One way of measuring: the keys that the config would need for it, and what it gave."""

    name: str
    suite_keys: Mapping[str, object]
    benchmark_keys: Mapping[str, Mapping[str, object]]
    results: Results


@dataclass(frozen=True)
class Sensitivity:
    """How noisy one metric is, and what that lets a pull request's time show."""

    result: Result
    metric: Metric
    level: float | None
    losses: Sequence[float]
    """Of its pairs; only of the interleaved ones, if it has enough of those."""
    smallest: float | None
    """The change that can be proved; None if the time is too short to prove any."""
    margin: float | None
    """The slowdown that a pass would rule out; None if it is too noisy to check."""
    constant: bool
    """A size or count that never varied, and so could be declared exact."""

    @property
    def scatter(self) -> float:
        return _scatter(self.losses)


@dataclass(frozen=True)
class TimeToAnswer:
    """How soon one way of measuring gives an answer on one device, for its median metric."""

    device: DeviceInfo
    pairs: int
    scatter: float
    seconds_to_pass: float
    seconds_to_prove: float
    """A `SMALL_CHANGE`. Either is infinite if a case never gets that many pairs."""

    def is_clearly_quieter_than(self, other: "TimeToAnswer") -> bool:
        error = math.sqrt(1 / (2 * self.pairs) + 1 / (2 * other.pairs))
        return self.scatter * math.exp(_CLEARLY * error) < other.scatter


class _Device:
    """What the time of one device, or of one pool, goes to."""

    def __init__(self, results: Iterable[Result], metrics: int, part: Results) -> None:
        self.results, self.metrics = list(results), metrics
        self.alpha = SLOWDOWN_SHARE * alpha_of(part) / metrics
        self.seconds = (part.budget or math.inf) + (part.confirm or 0.0)
        # The ranks of a case are launched together, so their time counts once.
        self.screening = 2 * sum({r.key[:2]: _whole_launch(r) for r in self.results}.values())
        self.chasing = {result.key: _chasing_launch(result) for result in self.results}
        """The seconds of one launch of a lead."""

    def smallest(self, result: Result, deviation: float) -> float | None:
        """The change that can be proved if nothing else changed; None if none can."""
        launches = min((self.seconds - self.screening) / self.chasing[result.key], 2 * MOST_PAIRS)
        loss = smallest_provable(math.floor(launches), deviation, self.alpha)
        return None if loss is None else fraction(loss)


def calibrate(part: Results) -> list[Sensitivity]:
    """The sensitivity of each gating metric that needs statistics and has enough pairs."""
    devices, evidence = _devices(part), TrialEvidence(part.model_copy(update={"launches": None}))
    sound = [one for one in part.results if one.base and not (one.failure or one.base.failure)]
    evidence.update(sound)
    for track in evidence.tracks:
        # Between equal builds, a pair's loss is what a gap in main's runs stands for.
        track.differences.gaps = _losses(track)
        track.weigh_gaps()
    terms = Terms(evidence)
    return [
        _sensitivity(track, devices[result.device.id], terms)
        for result in sound
        for track in evidence.tracks_of(result).values()
        if track.head.gates and len(track.differences.pairs) >= FEWEST_PAIRS
    ]


def times_to_answer(part: Results) -> dict[str, TimeToAnswer]:
    """By the id of the device, or of a pool's first phone."""
    devices = _devices(part)
    rows: defaultdict[str, list[Sensitivity]] = defaultdict(list)
    for row in calibrate(part):
        rows[row.result.device.id] += [] if row.constant else [row]
    return {name: _time_to_answer(own, devices[name]) for name, own in rows.items() if own}


def clear_winner(ways: Sequence[dict[str, TimeToAnswer]]) -> int:
    """The place of the quickest way among those that clearly beat the first; or else 0."""

    def wins(way: dict[str, TimeToAnswer]) -> bool:
        both = [(way[name], first) for name, first in ways[0].items() if name in way]
        return (
            len(both) == len(ways[0])
            and any(new.is_clearly_quieter_than(old) for new, old in both)
            and not any(old.is_clearly_quieter_than(new) for new, old in both)
            and cost(way) < cost(ways[0])
        )

    def cost(way: dict[str, TimeToAnswer]) -> tuple[float, ...]:
        figures = ((it.seconds_to_prove, it.seconds_to_pass, it.scatter) for it in way.values())
        return tuple(map(sum, zip(*figures, strict=True)))

    winners = (place for place, way in enumerate(ways) if wins(way))
    return min(winners, key=lambda place: cost(ways[place]), default=0)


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
        proof = fewest_launches(device.alpha) * max(device.chasing[one.key] for one, _ in gating)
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
    metrics = max(sum(not is_exact(one) for one in gating), 1)
    return {name: _Device(own, metrics, part) for name, own in results.items()}


def _whole_launch(result: Result) -> float:
    """The seconds that it takes of its pool's budget, with its share of the waiting."""
    timed = [launch.seconds or 0.0 for launch in result.launches]
    trials = (trial for trial in result.measurements if not trial.entries)
    whole = [launch.seconds or 0.0 for trial in trials for launch in trial.launches]
    if sum(whole):
        seconds = median(whole) * max((result.seconds or 0.0) / sum(timed), 1)
    else:
        seconds = (result.seconds or 0.0) / max(len(timed), 1)
    return max(seconds, 1e-6) / len(result.devices)


def _chasing_launch(result: Result) -> float:
    entries = len({metric.entry for metric in result.metrics} - {None})
    return _whole_launch(result) * min(_ENTRIES_CHASED / max(entries, 1), 1)


def _deviation_of(launches: list[float]) -> float:
    """That of a pair, from launches of one build."""
    error = trimmed_mean(sorted(map(math.log, launches))).standard_error
    return error * math.sqrt(2 * len(launches))


def _losses(track: Track) -> list[float]:
    pairs = track.differences.pairs
    in_turns = [pair.loss for pair in pairs if pair.stream.interleaved]
    return in_turns if len(in_turns) >= FEWEST_PAIRS else [pair.loss for pair in pairs]


def _scatter(losses: Sequence[float]) -> float:
    """The standard deviation of one pair's loss, with little weight on strays."""
    return trimmed_mean(sorted(losses)).standard_error * math.sqrt(len(losses))


def _sensitivity(track: Track, device: _Device, terms: Terms) -> Sensitivity:
    result, metric, pairs, losses = (
        track.result,
        track.head,
        track.differences.pairs,
        _losses(track),
    )
    smallest = device.smallest(result, _scatter(losses))
    return Sensitivity(
        result,
        metric,
        typical(metric),
        losses,
        smallest=None if smallest is None else max(smallest, track.differences.threshold),
        margin=terms.margin_of(track.row),
        constant=not is_timed(metric)
        and len({it for one in pairs for it in (one.base, one.head)}) == 1,
    )


def _time_to_answer(rows: Sequence[Sensitivity], device: _Device) -> TimeToAnswer:
    row = sorted(rows, key=lambda row: row.scatter)[len(rows) // 2]
    policy = row.metric.policy
    forecast = Forecast(row.losses, policy.threshold, device.metrics)
    to_pass = forecast.pairs_to_pass(quiet_margin(policy)) or math.inf
    to_prove = forecast.pairs_to_prove(SMALL_CHANGE, device.alpha) or math.inf
    chasing = 2 * fmean(device.chasing.values())
    return TimeToAnswer(
        row.result.device,
        len(row.losses),
        row.scatter,
        seconds_to_pass=to_pass * device.screening,
        seconds_to_prove=device.screening + to_prove * chasing,
    )
