"""Measuring a device that the benchmark itself has made hot.

Pairs taken back to back would share their heat, and hide a build that makes more of it. So each
side starts from a cooled device, heats it with its own launches, and is measured by the next one.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from devbench.devices.protocol import Exit
from devbench.judge import readings
from devbench.measure.case import Case, Clock
from devbench.measure.cooling import Cooler
from devbench.measure.launching import Launcher
from devbench.measure.outcome import Outcome
from devbench.measure.recording import new_metric
from devbench.readers import Series
from devbench.results.model import Moment, Result, Side
from devbench.results.reasons import Code, Reason
from devbench.stats.estimate import median
from devbench.stats.power import fewest_launches
from devbench.stats.samples import statistic_of
from devbench.suite import Variant
from devbench.suite.policies import statistics_of

_MOST_MOMENTS = 60
_PLOTTED_METRICS = 8


class Soak:
    """The launches of one side, up to the one that counts."""

    def __init__(self, variant: Variant, launcher: Launcher, cooler: Cooler, clock: Clock) -> None:
        self._variant, self._launcher, self._cooler, self._clock = variant, launcher, cooler, clock
        self.moments: list[Moment] = []

    def run(self, side: Side, *, own: bool, paired: bool) -> list[Exit]:
        """Return the first launch that began after the soak's time, or one that failed."""
        benchmark = self._variant.benchmark
        began, due, done = self._clock.now(), 0.0, 0
        while True:
            counts = self._clock.now() - began >= benchmark.soak
            # A trace of the rails leaves the phone idle before and after, and so lets it cool.
            counters = benchmark.counters if counts else benchmark.counters - {"energy"}
            exits = self._launcher.launch(side, own=own, counters=counters)
            done += 1
            if any(process.failure for process in exits):
                return [_in_a_soak(process, done) for process in exits]
            elapsed = self._clock.now() - began
            if counts or elapsed >= due:
                outcome = self._launcher.read({side: exits}, paired=paired)[side]
                self.moments.append(self._moment(elapsed, outcome, exits[0]))
                due = elapsed + benchmark.soak / _MOST_MOMENTS
            if counts:
                return exits

    def _moment(self, elapsed: float, outcome: Outcome, process: Exit) -> Moment:
        series = [one for reading in outcome.readings.values() for one in reading.series]
        plotted = [one for one in series if one.headline][:_PLOTTED_METRICS]
        return Moment(
            seconds=elapsed,
            values=dict(value for one in plotted for value in self._values(one)),
            temperature=self._cooler.condition().temperature,
            clocks=dict(process.clocks),
        )

    def _values(self, series: Series) -> Iterator[tuple[str, float]]:
        """Its median and each statistic that is asked for, by the names of their rows."""
        samples = readings([one for each in series.processes for one in each], series.unit)
        for statistic in ("median", *statistics_of(self._variant, new_metric(series))):
            value = statistic_of(samples, statistic)
            if value is not None and math.isfinite(value):
                yield series.name if statistic == "median" else f"{series.name} {statistic}", value


def _in_a_soak(process: Exit, number: int) -> Exit:
    """Whoever tries it once on a cool device must know that it took more."""
    if not process.failure or number == 1:
        return process
    return replace(process, failure=f"{process.failure}, in launch {number:,} of a soak")


def too_long(cases: Sequence[Case], alpha: float, seconds: float) -> list[Reason]:
    """Say, before anything is launched, where a pool's soaks leave no room for a proof."""
    pools: dict[str, list[Case]] = {}
    for case in cases:
        pools.setdefault(case.device.id, []).append(case)
    return [reason for own in pools.values() for reason in _too_long(own, alpha, seconds)]


def _too_long(cases: Sequence[Case], alpha: float, seconds: float) -> list[Reason]:
    soaked = [case for case in cases if case.base and case.variant.benchmark.soak]
    first_pairs = sum(2 * (1 + case.variant.benchmark.warmup) * _cost(case) for case in soaked)
    needed = first_pairs + fewest_launches(alpha) * max(map(_cost, soaked), default=0.0)
    phones, spent = len(cases[0].targets), sum(sum(_times(it, it.earlier)) for it in soaked)
    if needed - spent <= seconds * phones:
        return []
    with_cooling = 2 * needed / phones  # A wait may last as long as a soak.
    return [Code.SOAK_TOO_LONG(device=cases[0].device.label, seconds=seconds, needed=with_cooling)]


def _cost(case: Case) -> float:
    """Of one soak and the launch that counts. Only earlier runs know how long a launch is."""
    return median(_times(case, case.earlier or case.stored) or [case.variant.benchmark.soak])


def _times(case: Case, ranks: Sequence[Result]) -> list[float]:
    launches = ranks[0].launches if ranks and case.defines(ranks[0]) else []
    return [launch.seconds for launch in launches if launch.seconds]
