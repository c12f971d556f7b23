"""How often a 10% slowdown is proven on a phone with a Pixel 8's heat, by each way to wait.

    python -m benchmarks.heat [RUNS]                      # on a simulated clock
    scripts/isolated python -m benchmarks.heat --phone [RUNS]   # on a test phone, 40 times as fast

Both run all of `measure` and `judge`, on the heat of `tests/rig/phones/heat.py`. A launch times
three kernels, each with 2.5% of noise, and head's first is slower. The budget is 20 minutes. Runs
begin at 28 to 36.5 °C. On the simulated clock the phones vary too, and every other one weighs
the power drawn. Exits with 1 if the default proves less often than waiting for the status does.
"""

import argparse
import math
import random
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import fmean
from unittest import mock

from benchmarks.accuracy import phone as simulated
from benchmarks.accuracy.tally import print_table
from devbench.jobs.request import Base, Request, Settings
from devbench.jobs.run import run_and_store
from devbench.judge import judge
from devbench.measure import cooling, worker
from devbench.measure.case import Clock, Observer
from devbench.results.model import Condition
from devbench.stats import differences
from devbench.suite import suite_from
from tests.rig.needs import ROOT
from tests.rig.phones import Lab
from tests.rig.phones.heat import ROOM, Heat
from tests.rig.phones.silicon import Silicon

BUDGET, SLOWDOWN, NOISE, KERNELS = 1200, 1.1, 0.025, 3
WARMEST_START, IDLE_WATTS = 36.5, 0.3
SPEED_UP = 40


class ForTheStatus(cooling.Cooler):
    """Waits once a pair, for thermal status 0 and 42 °C, within half of the budget."""

    _is_due = False

    def rest(self):
        self._is_due = True

    def wait(self, _launch, needed):
        is_due, self._is_due = self._is_due, False
        return self._wait(self.condition(), bool, 0, needed) if is_due else Condition()


class ForTheStart(cooling.Cooler):
    """Waits before each launch for 2 °C above the run's starting temperature, and for no cap."""

    def wait(self, _launch, needed):
        return self.wait_to_soak(needed)


WAYS = {
    "for the status": [
        (worker, "Cooler", ForTheStatus),
        (cooling, "BUDGET_SHARE", 0.5),
        (differences, "FEWEST_OF_EACH_ORDER", math.inf),
    ],
    "for the start": [(worker, "Cooler", ForTheStart)],
    "default": [],
}


class _Shape:
    """One case, whose launches keep their own time."""

    cases, statistic, seconds = 1, (), 0

    @staticmethod
    def metrics_of(_case):
        return range(KERNELS)


class SimulatedPhone(simulated.Phone):
    def __init__(self, seconds, watts, celsius, seed):
        super().__init__(_Shape, self._launch)
        self._seconds, self._watts, self._random = seconds, watts, random.Random(seed)
        build = self._random.uniform(3.5, 4.5), self._random.uniform(180, 300)
        self._heat = Heat(*build, celsius, by_power=seed % 2)

    def sleep(self, seconds, _interrupt=None):
        self.time += seconds
        self._heat.advance(seconds, IDLE_WATTS)

    def cancel(self):
        pass

    def condition(self):
        self.sleep(0.1)
        heat = self._heat
        return Condition(
            temperature=round(heat.celsius, 1), thermal_status=heat.status, capped=heat.step > 0
        )

    def _launch(self, side, kernels):
        self.sleep(0.3)
        slower = {0: SLOWDOWN} if side == "head" else {}
        return [1000 * self._work(self._seconds / KERNELS * slower.get(at, 1)) for at in kernels]

    def _work(self, seconds):
        began, left = self.time, seconds * self._random.lognormvariate(0, NOISE)
        while left > 1e-9:
            clock = self._heat.clock
            span = min(left / clock, self._heat.until_poll)
            self._heat.advance(span, IDLE_WATTS + self._watts * clock**2)
            self.time, left = self.time + span, left - span * clock
        return self.time - began


def on_a_simulated_clock(seconds, watts, celsius, seed):
    phone = SimulatedPhone(seconds, watts, celsius, seed)
    return simulated.play(phone, seed, BUDGET), phone.time


class _FastClock(Clock):
    def now(self):
        return time.monotonic() * SPEED_UP

    def sleep(self, seconds, interrupt):
        interrupt.wait(seconds / SPEED_UP)


def _script(seconds, watts, slowdown):
    """Three dice give the noise. `work` prints how long it took by the phone's own clock rate."""
    ms = 1000 * seconds / KERNELS / SPEED_UP
    noisy = f"(1000 + (RANDOM % 51 + RANDOM % 51 + RANDOM % 51 - 75) * {round(NOISE * 1000)} / 25)"
    took = [
        f"$(work $(({round(ms * (1 if at else slowdown))} * {noisy} / 1000)) {round(watts * 1000)})"
        for at in range(KERNELS)
    ]
    line = 'echo "{{\\"metric\\": \\"{}\\", \\"value\\": {}, \\"unit\\": \\"ms\\"}}"'
    return "\n".join(["#!/system/bin/sh", *(line.format(*one) for one in enumerate(took)), ""])


def on_a_test_phone(seconds, watts, celsius, seed):
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, clock = Path(name), _FastClock()
        for side, slowdown in (("base", 1), ("head", SLOWDOWN)):
            (folder / side).mkdir()
            (folder / side / "bench").write_text(_script(seconds, watts, slowdown))
        (folder / "lab").mkdir()
        lab = stack.enter_context(Lab(ROOT / ".rig/phones", folder / "lab"))
        stack.enter_context(mock.patch.dict("os.environ", lab.env, XDG_CACHE_HOME=name))
        Silicon(lab.phone(), heat=Heat(time_constant=240 / SPEED_UP, celsius=celsius))
        config = {"threshold": "3%", "benchmarks": {"bench": {"binary": "bench"}}}
        settings = Settings(seed=seed, clock=clock, profiles=False, budget=BUDGET)
        request = Request(suite_from(config, folder / "head"), settings=settings)
        results = run_and_store(request, Base(checkout=folder / "base"), folder / "out", Observer())
        return judge(results), results.results[0].seconds


def proofs(play, changes, runs):
    """Return whether each run proved it, and the minutes that it took."""
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(mock.patch.object(*change))
        starts = (ROOM + (WARMEST_START - ROOM) * (seed + 0.5) / runs for seed in range(runs))
        played = [play(celsius, seed) for seed, celsius in enumerate(starts)]
    return [(judgement.conclusion == "regressed", seconds / 60) for judgement, seconds in played]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("runs", nargs="?", type=int, default=16, help="for each cell")
    parser.add_argument("--phone", action="store_true", help="use a test phone")
    options = parser.parse_args()
    play = on_a_test_phone if options.phone else on_a_simulated_clock
    ways = [way for way in WAYS if not options.phone or way != "for the start"]
    loads = [(30, 3)] if options.phone else [(s, w) for s in (5, 25, 45) for w in (3, 4, 5.5)]
    totals = {way: [] for way in ways}

    def cell(outcomes):
        proven, minutes = zip(*outcomes, strict=True)
        return f"{fmean(proven):.0%} in {fmean(minutes):.1f} min"

    def rows():
        for seconds, watts in loads:
            own = {w: proofs(partial(play, seconds, watts), WAYS[w], options.runs) for w in ways}
            for way in ways:
                totals[way] += own[way]
            yield {"launch": f"{seconds} s at {watts} W"} | {way: cell(own[way]) for way in ways}
        yield {"launch": "all"} | {way: cell(totals[way]) for way in ways}
        sums = {way: [sum(one) for one in zip(*totals[way], strict=True)] for way in ways}
        yield {"launch": "proofs an hour"} | {w: f"{60 * p / m:.1f}" for w, (p, m) in sums.items()}

    print_table("Proofs of a 10% slowdown, and the mean time of a run", rows())
    proven = {way: sum(one for one, _ in outcomes) for way, outcomes in totals.items()}
    return proven["default"] < proven["for the status"]


if __name__ == "__main__":
    sys.exit(main())
