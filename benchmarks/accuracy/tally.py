"""Playing many pull requests, counting what happened, and printing it as Markdown."""

import multiprocessing
import os
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from scipy import stats

from benchmarks.accuracy.lab import Lab
from benchmarks.accuracy.noise import Noise
from benchmarks.accuracy.requests import HOT, Request
from devbench.results.model import ALPHA

_WORTH_SHARING = 50
"""Fewer pull requests than this are played in one process."""
_job = None
"""What the forked workers do. They inherit it, so that the noise is never pickled."""


class Tally(defaultdict):
    """Lists of observations, by name."""

    def __init__(self):
        super().__init__(list)

    def percent(self, name, digits=1):
        return f"{100 * fmean(self[name]):.{digits}f}" if self[name] else "none"

    def mean(self, name, digits=0):
        return f"{fmean(self[name]):.{digits}f}"

    def with_interval(self, name):
        """A rate that is promised to be at most α. It fails if its 99% interval lies above that."""
        count, total = sum(self[name]), len(self[name])
        low, high = stats.binomtest(count, total).proportion_ci(0.99)
        mark = " **fails**" if low > ALPHA else ""
        return f"{self.percent(name, 2)} ({100 * low:.2f} to {100 * high:.2f}){mark}"


@dataclass(frozen=True)
class Runs:
    """The pull requests of one data set."""

    name: str
    noise: Noise
    count: int
    seed: int
    hot: bool = False
    labs: tuple[Lab, ...] = ()

    def of(self, play, share=1.0):
        """Tally the facts that `play(draw)` returns, where `draw(shape)` gives a `Request`."""
        global _job
        _job = lambda number: play(partial(self._draw, number))  # noqa: E731
        numbers = range(max(round(share * self.count), 1))
        if len(numbers) < _WORTH_SHARING:
            played = map(_do, numbers)
        else:
            with multiprocessing.get_context("fork").Pool(os.cpu_count()) as pool:
                played = pool.map(_do, numbers, chunksize=10)
        tally = Tally()
        for facts in played:
            for name, fact in facts.items():
                tally[name].append(fact)
        return tally

    def _draw(self, number, shape, *, stresses=(), **changes):
        stresses = [*stresses, *(HOT if self.hot else ())]
        return Request(self.noise, shape, [self.seed], number, stresses=stresses, **changes)


def _do(number):
    return _job(number)


def print_table(title, rows):
    """`rows` are dictionaries with the same keys. Each is printed as soon as it is ready."""
    for index, row in enumerate(rows):
        if index == 0:
            print(f"\n## {title}\n\n| {' | '.join(row)} |\n| --- |{' --: |' * (len(row) - 1)}")
        print(f"| {' | '.join(row.values())} |", flush=True)
