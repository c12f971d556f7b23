"""One pull request's launches, drawn from a `Noise`, with whatever is laid on top of them."""

import math
import random

import numpy as np

from benchmarks.accuracy.lab import Lab
from devbench.judge.branch import FEWEST_STEPS
from devbench.results.history import Entry, History, Line
from devbench.results.model import Baseline, Metric, Result
from devbench.schedule import STORED_LAUNCHES

_MOST_LAUNCHES = 401
"""Of one metric on one phone. After that its series begins again."""
_PAST_LAUNCHES = 18
_ONE_PHONE = Lab()


class Request:
    """Head is base, but for the log ratios in `losses`. All values are logarithms until launched.

    Metric `guilty` takes each of the noise's benchmarks in turn, as `number` counts up: whether a
    slowdown is found depends mostly on its benchmark, so that this steadies a rate. Each model
    draws its own benchmarks. Arrays begin with the model or the phone, and then the metric.
    """

    def __init__(
        self,
        noise,
        shape,
        seed,
        number,
        *,
        lab=_ONE_PHONE,
        slowdown=0.0,
        slowed_models=None,
        knows="history",
        stresses=(),
        take=(),
    ):
        """What it `knows` of main is its `history`, only its `baseline`, or `nothing`."""
        self.noise, self.shape, self.lab, self.number = noise, shape, lab, number
        self.rng = rng = np.random.default_rng([*seed, number])
        known = len(noise.levels)
        deck = np.tile(np.arange(max(known, len(shape))) % known, (lab.models, 1))
        self.benchmarks = rng.permuted(deck, axis=1)[:, : len(shape)]
        self.guilty = int(rng.integers(len(shape)))
        self.benchmarks[0, self.guilty] = number % known
        self.base, self.head = rng.choice(noise.alike or [(0, 0)])
        # Another `take` has the same benchmarks, and other launches.
        self.rng = rng = np.random.default_rng([*seed, number, 1, *take]) if take else rng
        self.coin = random.Random(int(rng.integers(2**48)))
        self.losses = np.zeros((lab.models, len(shape)))
        self.losses[:slowed_models, self.guilty] = math.log1p(slowdown)
        self.launches, self._knows = 0, knows
        self._turns = rng.integers(noise.samples.shape[1], size=(*self.benchmarks.shape, 1))
        self._past = [self._past_of(model) for model in range(lab.models)]
        self._series = [self._series_of(phone) for phone in range(lab.phones)]
        self._taken = np.zeros((lab.phones, len(shape)), int)
        self._stresses = [[stress(rng) for stress in stresses] for _ in range(lab.phones)]

    def launch(self, phone, side, metrics):
        """The values of these metrics; None for a crash."""
        metrics, taken = np.array(metrics), self._taken[phone]
        values = self._series[phone][metrics, taken[metrics] % _MOST_LAUNCHES]
        taken[metrics] += 1
        self.launches += 1
        if side == "head":
            values += self.losses[self.lab.model_of(phone), metrics]
        effects = [it(side, metrics[0] // self.shape.metrics) for it in self._stresses[phone]]
        return None if None in effects else np.exp(values + sum(effects)).tolist()

    @property
    def noise_of_guilty(self):
        """The standard deviation of that metric's launches, on the first model."""
        return float(self.noise.medians[self.benchmarks[0, self.guilty]].std())

    def past(self):
        """The keys of a results file that tell of main."""
        if self._knows == "history":
            return {"history": self._steady_history()}
        stored = [
            Result(
                benchmark=str(case),
                device=self.lab.pool(model)[0],
                metrics=self._stored(model, case),
            )
            for case in range(self.shape.cases)
            for model in range(self.lab.models)
        ]
        return {"baseline": Baseline(results=stored if self._knows == "baseline" else [])}

    def _stored(self, model, case):
        launches = np.exp(self._past[model][:, :STORED_LAUNCHES, None]).tolist()
        return [
            Metric(name=str(it), unit="ms", better="lower", launches=launches[it])
            for it in self.shape.metrics_of(case)
        ]

    def _steady_history(self):
        """Enough pushes to show that the builds have no luck."""
        pushes = FEWEST_STEPS
        steps = {"levels": [None] * pushes, "changes": [0.0] * pushes, "widths": [0.02] * pushes}
        lines = [
            Line(
                benchmark=str(metric // self.shape.metrics),
                device=device.id,
                pool=device.pool,
                metric=str(metric),
                unit="ms",
                gaps={"0": gaps},
                **steps,
            )
            for model, past in enumerate(self._past)
            for device in self.lab.pool(model)[:1]
            for metric, gaps in enumerate(np.diff(past).tolist())
        ]
        return History(entries=[Entry(commit=str(push)) for push in range(pushes)], lines=lines)

    def _past_of(self, model):
        """Where launches are drawn at random, main has one half of them and this run the other."""
        half = self.noise.samples.shape[1] // 2
        if self.noise.in_order:
            return self._replayed(model, self.base, _PAST_LAUNCHES)
        return self._drawn(model, np.arange(min(half, _PAST_LAUNCHES)))

    def _series_of(self, phone):
        model, total = self.lab.model_of(phone), self.noise.samples.shape[1]
        if self.noise.in_order:
            series = self._replayed(model, self.head, _MOST_LAUNCHES)
        else:
            # No launch repeats the one before it.
            fresh = total - total // 2
            steps = self.rng.integers(1, max(fresh, 2), (len(self.shape), _MOST_LAUNCHES))
            series = self._drawn(model, total // 2 + steps.cumsum(axis=1) % fresh)
        rank = phone / max(self.lab.phones - 1, 1) if self.lab.unlike else 0
        return series * (1 + rank) + rank * math.log(1.1)

    def _drawn(self, model, places):
        places = (self._turns[model] + places) % self.noise.samples.shape[1]
        return self.noise.medians[self.benchmarks[model, :, None], places]

    def _replayed(self, model, sitting, count):
        positions = self.noise.positions(self.rng, np.full(len(self.shape), sitting), count)
        return self.noise.medians[self.benchmarks[model, :, None], positions]


def heat(rng):
    """Warming by up to 10% over some ten launches, and spells of throttling by 15%."""
    warmest, launches, throttled = rng.uniform(0, 0.1), 0, False

    def effect(_side, _case):
        nonlocal launches, throttled
        launches, throttled = launches + 1, rng.random() < (0.8 if throttled else 0.02)
        return warmest * (1 - math.exp(-launches / 10)) + 0.15 * throttled

    return effect


def order(size):
    """Every second launch is slower, and so the second of each pair is."""

    def stress(_rng):
        launches = 0

        def effect(_side, _case):
            nonlocal launches
            launches += 1
            return size * (launches % 2 == 0)

        return effect

    return stress


def switching(size):
    """A launch is slower if the one before it was of another program, as with cold caches."""

    def stress(_rng):
        last = None

        def effect(side, case):
            nonlocal last
            switched, last = last != (side, case), (side, case)
            return size * switched

        return effect

    return stress


def crash_when_slow(rng):
    """A third of launches are 15% slow. Base crashes in those, which head has mended."""

    def effect(side, _case):
        is_slow = rng.random() < 0.35
        return None if is_slow and side == "base" else 0.14 * is_slow

    return effect


HOT = heat, order(0.01)
"""What is laid on a data set that is called hot."""
