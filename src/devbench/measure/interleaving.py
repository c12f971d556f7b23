"""Whether a case's pairs may run in turns, and why not.

Stopping a program doubles the time of its work, and leaves alone the time that it waits. So the
ratio of the two sides holds only while both do nothing but work, over many turns. Each test here
treats the sides alike. None takes back a bet: see `Trial.is_distorted`.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from devbench.devices.turns import TURN_SECONDS
from devbench.judge.values import is_exact, is_timed, survives_turns
from devbench.measure.outcome import Outcome
from devbench.results.model import Metric, Result, Side, Trial
from devbench.stats.estimate import log_ratio, median
from devbench.suite.config import Benchmark

FEWEST_TURNS = 10
"""For each timed sample, on average over the launch."""
_MOST_WAITS = 0.02
"""As a share of a side's turns, where both sides wait alike."""
_ENOUGH_SAMPLES = 9
_TORN = math.log(1.25)
"""Samples of about a turn's length differ by more than this from one to the next."""


def unfit_config(benchmark: Benchmark) -> str | None:
    """A clause that says why its pairs cannot run in turns, if its config shows that."""
    shared = {
        "`ranks`": benchmark.ranks,
        "`soak`": benchmark.soak,
        "`results: logcat`": "logcat" in benchmark.results,
        **{f"`counters: {name}`": name != "memory" for name in sorted(benchmark.counters)},
    }
    key = next((key for key, is_set in shared.items() if is_set), None)
    return key and f"{key} needs the device for one side at a time"


def unfit_metrics(results: Sequence[Result]) -> str | None:
    """Likewise, if its first plain pairs show that."""
    gating = [one for result in results for one in result.reported if one.gates]
    for metric in gating:
        if not (survives_turns(metric) or is_exact(metric)):
            return f"it gates on {metric.name}, and turns spoil a percentile or a limit"
    return None if any(map(is_timed, gating)) else "it gates on no time or rate"


class TurnWatch:
    """Follows one case's interleaved pairs, for signs that their ratios do not hold."""

    def __init__(self) -> None:
        self._turns: Counter[Side] = Counter()
        self._waits: Counter[Side] = Counter()

    def distortion(
        self, trial: Trial, outcomes: Mapping[Side, Outcome], results: Sequence[Result]
    ) -> str | None:
        """Take a pair that has ended, before it is recorded. Return a clause, if it is one."""
        if not trial.is_sound:
            return "a launch failed beside the other side's"
        for side, outcome in sorted(outcomes.items()):
            if turns := outcome.processes[None].turns:
                self._turns[side] += turns.count
                self._waits[side] += turns.waits
        found = (self._faults(side, outcomes[side], results) for side in sorted(outcomes))
        return self._waiting() or next((one for each in found for one in each), None)

    def _waiting(self) -> str | None:
        """A wait that only one side has could be the slowdown itself, however short it is."""
        (side, most), (_, least) = self._waits.most_common() or [("head", 0), ("base", 0)]
        by_chance = 1 + 2 * math.sqrt(2 * least)
        if most - least > by_chance or most > max(_MOST_WAITS * self._turns[side], 1):
            return f"{side} sleeps or reads, and a wait goes on while its process is stopped"
        return None

    def _faults(self, side: Side, outcome: Outcome, results: Sequence[Result]) -> Iterator[str]:
        turns, parts = outcome.processes[None].turns, 0
        for result in results:
            measured, reading = result.base if side == "base" else result, outcome.readings
            if not measured or result.rank not in reading:
                continue
            if reading[result.rank].errors.keys() - measured.errors.keys():
                yield "an entry failed beside the other side's"
            timed = {one.name: one for one in measured.reported if one.gates and is_timed(one)}
            # Several figures of one entry, such as its time and its rate, come from one timing.
            counts: dict[str, int] = {}
            for series in reading[result.rank].series:
                if metric := timed.get(series.name):
                    samples = [sample for process in series.processes for sample in process]
                    counts[series.entry or ""] = max(
                        counts.get(series.entry or "", 0), len(samples)
                    )
                    if _is_torn(samples, metric):
                        yield _too_short(metric.name)
            parts = max(parts, sum(counts.values()))
        if not turns or turns.count < FEWEST_TURNS * max(parts, 1):
            yield _too_short("what it times")


def _too_short(what: str) -> str:
    least = FEWEST_TURNS * TURN_SECONDS * 1000
    return f"{what} spans too few turns: each sample should take {least:.0f} ms or more"


def _is_torn(samples: Sequence[float], metric: Metric) -> bool:
    """Whether stops fall in some samples and not in others. Their median then jumps."""
    plain = next((one for one in metric.launches if one), [])
    if min(len(samples), len(plain)) < _ENOUGH_SAMPLES:
        return False
    return _usual_step(samples) > max(_TORN, 2 * _usual_step(plain))


def _usual_step(samples: Sequence[float]) -> float:
    return median(abs(log_ratio(*both)) for both in pairwise(samples))
