"""Sittings for comparing stored numbers, from a `Noise`. Arrays begin [request, benchmark]."""

import numpy as np

from benchmarks.accuracy.noise import Noise

BENCHMARKS = 20
EARLIER_BASELINES = 9


def earlier_sittings(noise, base, head):
    """The sittings that lead up to base's and end in it. Never head's."""
    known = len(noise.starts)
    sittings = [one for one in np.arange(base + 1, base + known + 1) % known if one != head]
    return sittings[-EARLIER_BASELINES - 1 :]


class Draws:
    def __init__(self, noise: Noise, requests: int, seed, *, hot: bool = False) -> None:
        self.noise, self.hot = noise, hot
        self.rng = rng = np.random.default_rng(seed)
        known = len(noise.levels)
        deck = np.arange(max(known, BENCHMARKS)) % known
        self.benchmarks = rng.permuted(np.tile(deck, (requests, 1)), axis=1)[:, :BENCHMARKS]
        self.base, self.head = rng.choice(noise.alike or [(0, 0)], requests).T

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
        """[baseline, request]"""
        sides = zip(self.base, self.head, strict=True)
        return np.array([earlier_sittings(self.noise, *each) for each in sides]).T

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
