"""One pull request's launches, drawn from a `Noise`, with whatever is laid on top of them."""

import math

import numpy as np

from benchmarks.accuracy.phone import Phone, play
from devbench.judge.unpaired import STORED_LAUNCHES

_MOST_LAUNCHES = 1200
"""Of one metric. After that its series begins again."""


class Request:
    """Head is base, but for the log ratios in `losses`. All values are logarithms until launched.

    Metric `guilty` takes each of the noise's benchmarks in turn, as `number` counts up: whether a
    slowdown is found depends mostly on its benchmark, so that this steadies a rate.
    """

    def __init__(self, noise, shape, seed, number, *, slowdown=0.0, stresses=(), take=()):
        self.noise, self.shape, self.number = noise, shape, number
        self.rng = rng = np.random.default_rng([*seed, number])
        known = len(noise.levels)
        self.benchmarks = rng.permutation(np.arange(max(known, len(shape))) % known)[: len(shape)]
        self.guilty = int(rng.integers(len(shape)))
        self.benchmarks[self.guilty] = number % known
        self.base, self.head = rng.choice(noise.alike or [(0, 0)])
        # Another `take` has the same benchmarks, and other launches.
        self.rng = rng = np.random.default_rng([*seed, number, 1, *take]) if take else rng
        self.losses = np.zeros(len(shape))
        self.losses[self.guilty] = math.log1p(slowdown)
        self.stored = np.exp(self._series(self.base, STORED_LAUNCHES)).tolist()
        self._launches = self._series(self.head, _MOST_LAUNCHES)
        self._taken = np.zeros(len(shape), int)
        self._stresses = [stress(rng) for stress in stresses]
        self.phone = Phone(shape, self.launch)

    def launch(self, side, metrics):
        metrics = list(metrics)
        values = self._launches[metrics, self._taken[metrics] % _MOST_LAUNCHES]
        self._taken[metrics] += 1
        values += (side == "head") * self.losses[metrics]
        values += sum(stress(side, metrics[0] // self.shape.metrics) for stress in self._stresses)
        return np.exp(values).tolist()

    def play(self, **options):
        return play(self.phone, int(self.rng.integers(2**48)), stored=self.stored, **options)

    def _series(self, sitting, count):
        positions = self.noise.positions(self.rng, np.full(len(self.shape), sitting), count)
        return self.noise.medians[self.benchmarks[:, None], positions]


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


HOT = heat, order(0.01)
"""What is laid on a data set that is called hot."""
