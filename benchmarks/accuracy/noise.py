"""Measurements, split into the level of each sitting and the noise of its launches.

A CSV has the columns suite, benchmark, session, launch and value: one row a sample, in run
order. A session is one sitting, such as a CI job. Everything here is a natural logarithm.
"""

import csv
import gzip
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import signal

COLUMNS = ("suite", "benchmark", "session", "launch", "value")
LONG_ENOUGH_TO_REPLAY = 20
_SYNTHETIC_SEED = 1
_SYNTHETIC_SHAPE = 40, 12, 400
"""Benchmarks, sittings, and launches in each."""
_AUTOCORRELATION = 0.3


@dataclass(frozen=True)
class Noise:
    levels: np.ndarray
    """[benchmark, sitting]"""
    samples: np.ndarray
    """[benchmark, launch, sample], less their sitting's level; the sittings end to end."""
    starts: np.ndarray
    """[sitting]: its first launch."""
    alike: list[tuple[int, int]]
    """Ordered pairs of sittings between which the code did not change."""
    in_order: bool
    """Whether the sittings are long enough to replay. If not, launches are drawn at random."""

    @cached_property
    def medians(self):
        """[benchmark, launch]"""
        return np.median(self.samples, axis=2)

    def positions(self, rng, sittings, count):
        """Indexes of `count` launches for each of `sittings`. Short series wrap round."""
        total = self.samples.shape[1]
        if not self.in_order:
            return rng.integers(total, size=(*sittings.shape, count))
        leeway = LONG_ENOUGH_TO_REPLAY // 2 if self.alike else total
        first = self.starts[sittings] + rng.integers(leeway, size=sittings.shape)
        return (first[..., None] + np.arange(count)) % total


def read(path: Path):
    """{suite: {benchmark: {session: array[launch, sample]}}}"""
    launches = defaultdict(lambda: defaultdict(list))
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        rows = csv.DictReader(file)
        if not set(COLUMNS) <= set(rows.fieldnames or ()):
            raise ValueError(f"it needs the columns {', '.join(COLUMNS)}")
        for row in rows:
            if not 0 < float(row["value"] or 0) < np.inf:
                raise ValueError(f"the value on line {rows.line_num} is not a positive number")
            series = launches[row["suite"], row["benchmark"], row["session"]]
            series[row["launch"]].append(float(row["value"]))
    suites = defaultdict(lambda: defaultdict(dict))
    for (suite, benchmark, session), series in launches.items():
        width = min(map(len, series.values()))
        suites[suite][benchmark][session] = np.log([each[:width] for each in series.values()])
    return suites


def synthetic(deviation, strays, drift) -> Noise:
    """Seeded noise that stands for no real device. All its sittings ran the same code.

    Its benchmarks' standard deviations are log-normal about `deviation`. Each launch is correlated
    with the last, a share `strays` of them is slower by 20% on average, and a level moves between
    sittings by a heavy-tailed `drift`.
    """
    rng = np.random.default_rng(_SYNTHETIC_SEED)
    benchmarks, sittings, _ = shape = _SYNTHETIC_SHAPE
    kept = _AUTOCORRELATION
    launches = signal.lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=shape))
    launches *= deviation * rng.lognormal(0, 0.5, (benchmarks, 1, 1))
    launches += (rng.random(shape) < strays) * rng.exponential(0.2, shape)
    launches += drift * rng.standard_t(3, (benchmarks, sittings, 1))
    return _noise(launches[..., None], [list(range(sittings))])


def separate_series(suite) -> Noise:
    """Where no two sittings are known to share their code, each is a benchmark of its own."""
    series = [each for sessions in suite.values() for each in sessions.values() if len(each) > 1]
    if not series:
        raise ValueError("no session has two launches")
    length = min(len(each) for each in series)
    return _noise([[each[:length]] for each in series], [])


def related_sittings(suite, same_code, other_code) -> Noise:
    """`same_code` lists groups of sessions, by how their names end. The others are only history."""
    endings = tuple(" ".join([*same_code, other_code]).split())
    any_one = next(iter(suite.values()))
    names = [name for name in any_one if name.endswith(endings) and len(any_one[name]) > 1]
    groups = [
        [index for index, name in enumerate(names) if name.endswith(tuple(group.split()))]
        for group in same_code
    ]
    return _noise([[sessions[name] for name in names] for sessions in suite.values()], groups)


def _noise(table, groups) -> Noise:
    counts = np.array([len(sitting) for sitting in table[0]])
    width = min(sitting.shape[1] for row in table for sitting in row)
    levels = np.array([[np.median(sitting, axis=1).mean() for sitting in row] for row in table])
    samples = np.array([np.concatenate([sitting[:, :width] for sitting in row]) for row in table])
    samples -= levels.repeat(counts, axis=1)[..., None]
    in_order = counts.min() >= LONG_ENOUGH_TO_REPLAY
    if not in_order:
        # A mean of a few launches takes up some of their variance. Give it back to them.
        samples *= np.sqrt(counts / (counts - 1)).repeat(counts)[:, None]
        if groups:
            _shrink(levels, groups, np.median(samples, axis=2).var(axis=1) * np.mean(1 / counts))
    alike = [(base, head) for group in groups for base in group for head in group if base != head]
    return Noise(levels, samples, counts.cumsum() - counts, alike, bool(in_order))


def _shrink(levels, groups, explained):
    """Take out of the levels the variance that their launches explain."""
    variance = np.mean([levels[:, group].var(axis=1, ddof=1) for group in groups], axis=0)
    kept = np.sqrt(np.maximum(1 - explained / variance, 0))[:, None]
    for group in groups:
        mean = levels[:, group].mean(axis=1, keepdims=True)
        levels[:, group] = mean + kept * (levels[:, group] - mean)
