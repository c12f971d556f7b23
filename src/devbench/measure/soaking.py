"""Measuring a device that the benchmark itself has made hot.

Pairs taken back to back would share their heat, and hide a build that makes more of it. So each
side starts from a cooled device, heats it with its own launches, and is measured by the next one.
"""

from collections.abc import Sequence

from devbench.devices.protocol import Exit
from devbench.judge import launch_value
from devbench.measure.case import Case, Clock
from devbench.measure.cooling import Cooler
from devbench.measure.launching import Launcher
from devbench.measure.outcome import Outcome
from devbench.results.model import Moment, Side
from devbench.results.reasons import Code, Reason
from devbench.stats.power import fewest_launches

_MOST_MOMENTS = 60
_PLOTTED_METRICS = 3
_HEADROOM = 1.5
"""For the measured launches themselves, for cooling, and for some noise."""


class Soak:
    """The launches of one side, up to the one that counts."""

    def __init__(self, launcher: Launcher, cooler: Cooler, clock: Clock) -> None:
        self._launcher, self._cooler, self._clock = launcher, cooler, clock
        self.moments: list[Moment] = []

    def run(self, side: Side, seconds: float, *, own: bool, paired: bool) -> list[Exit]:
        """Return the first launch that began after so many seconds, or one that failed."""
        began, due = self._clock.now(), 0.0
        while True:
            counts = self._clock.now() - began >= seconds
            exits = self._launcher.launch(side, own=own)
            if any(process.failure for process in exits):
                return exits
            elapsed = self._clock.now() - began
            if counts or elapsed >= due:
                outcome = self._launcher.read({side: exits}, paired=paired)[side]
                self.moments.append(self._moment(elapsed, outcome, exits[0]))
                due = elapsed + seconds / _MOST_MOMENTS
            if counts:
                return exits

    def _moment(self, elapsed: float, outcome: Outcome, process: Exit) -> Moment:
        series = [one for reading in outcome.readings.values() for one in reading.series]
        values = {
            one.name: value
            for one in [one for one in series if one.headline][:_PLOTTED_METRICS]
            if (value := launch_value([s for each in one.processes for s in each], one.unit))
        }
        temperature = self._cooler.condition().temperature
        return Moment(
            seconds=elapsed, values=values, temperature=temperature, clocks=dict(process.clocks)
        )


def too_long(cases: Sequence[Case], alpha: float, seconds: float) -> list[Reason]:
    """Say, before anything is launched, if one device's soaks leave no room for a proof."""
    soaks = [case.variant.benchmark.soak for case in cases if case.base]
    needed = 2 * sum(soaks) + fewest_launches(alpha) * max(soaks, default=0.0)
    if needed <= seconds:
        return []
    device = cases[0].device.label
    return [Code.SOAK_TOO_LONG(device=device, seconds=seconds, needed=_HEADROOM * needed)]
