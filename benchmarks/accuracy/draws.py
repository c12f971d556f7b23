"""Pull requests that change nothing, drawn from a `Noise`. Arrays begin [request, benchmark]."""

import copy

import numpy as np

from benchmarks.accuracy.noise import Noise

BENCHMARKS = 20
EARLIER_BASELINES = 9
_ORDER_EFFECT = 0.01


class Draws:
    def __init__(self, noise: Noise, requests: int, seed, *, hot: bool = False) -> None:
        self.noise, self.hot = noise, hot
        self.rng = rng = np.random.default_rng(seed)
        known = len(noise.levels)
        deck = np.arange(max(known, BENCHMARKS)) % known
        self.benchmarks = rng.permuted(np.tile(deck, (requests, 1)), axis=1)[:, :BENCHMARKS]
        self.base, self.head = rng.choice(noise.alike or [(0, 0)], requests).T
        self._medians = np.median(noise.samples, axis=2)

    def in_turn(self) -> "Draws":
        """One benchmark a request, each as often as the next.

        Whether a slowdown is found depends mostly on its benchmark, so that this steadies a rate.
        """
        other = copy.copy(self)
        (other.rng,) = self.rng.spawn(1)
        turns = other.rng.permutation(len(self.noise.levels))
        other.benchmarks = np.resize(turns, (len(self.benchmarks), 1))
        return other

    def pairs(self, count):
        """Base's launches, head's, and whether base went first: a coin labels adjacent launches."""
        launches = self._medians[self.benchmarks[..., None], self._positions(self.head, 2 * count)]
        launches += self._heat(launches.shape)
        first, second = launches[..., 0::2], launches[..., 1::2] + self.hot * _ORDER_EFFECT
        coins = self.rng.random(first.shape) < 0.5
        return np.where(coins, first, second), np.where(coins, second, first), coins

    def sitting(self, sittings, count):
        """[request, benchmark, launch, sample] of one sitting for each request."""
        samples = self.noise.samples[self.benchmarks[..., None], self._positions(sittings, count)]
        level = self.level(sittings)
        if self.hot:
            level += self.rng.normal(0, 0.02, (len(level), 1))
            level += self.rng.normal(0, 0.01, level.shape)
        return samples + (level[..., None] + self._heat(samples.shape[:3]))[..., None]

    def level(self, sittings):
        return self.noise.levels[self.benchmarks, sittings[:, None]]

    def earlier(self):
        """[baseline, request]: the sittings that lead up to base's and end in it. Never head's."""
        known = len(self.noise.starts)
        rows = [
            [
                sitting
                for sitting in np.arange(base + 1, base + known + 1) % known
                if sitting != head
            ]
            for base, head in zip(self.base, self.head, strict=True)
        ]
        return np.array(rows).T[-EARLIER_BASELINES - 1 :]

    def _positions(self, sittings, count):
        each = np.broadcast_to(sittings[:, None], self.benchmarks.shape)
        return self.noise.positions(self.rng, each, count)

    def _heat(self, shape):
        """Warming by up to 10% over some ten launches, and spells of throttling by 15%."""
        heat = np.zeros(shape)
        if self.hot:
            warmest, throttled = self.rng.uniform(0, 0.1, shape[:2]), np.zeros(shape[:2], bool)
            for launch in range(shape[2]):
                throttled = self.rng.random(shape[:2]) < np.where(throttled, 0.8, 0.02)
                heat[..., launch] = warmest * (1 - np.exp(-launch / 10)) + 0.15 * throttled
        return heat
