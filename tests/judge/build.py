"""Short ways to make results for a test.

judge(results(paired(noisy(100), noisy(130, seed=1))))
judge(results(result(metric([13, 14, 13])), stored=[result(metric([10, 11, 10]))]))
"""

import math
import random
from itertools import zip_longest

from devbench.judge import judge
from devbench.results.model import (
    Baseline,
    DeviceInfo,
    Launch,
    Measured,
    Metric,
    Policy,
    Result,
    Results,
)

PHONE = DeviceInfo(id="R5CT1", model="SM-S911B", kind="android")


def noisy(level, count=20, *, noise=0.005, seed=0):
    """Seeded values that vary about `level` by the fraction `noise`."""
    rng = random.Random(seed)
    return [level * math.exp(rng.gauss(0, noise)) for _ in range(count)]


def metric(launches, name="decode", unit="ms", better="lower", *, headline=True, **policy):
    """Each launch is a number, a list of samples, or None where it did not report."""
    lists = [[] if it is None else it if isinstance(it, list) else [it] for it in launches]
    policy = Policy(**policy)
    return Metric(
        name=name, unit=unit, better=better, launches=lists, headline=headline, policy=policy
    )


def result(*metrics, benchmark="llama", device=PHONE, order=(), conditions=(), **fields):
    """`order` is the side that went first in each pair; `conditions`, the device's before each."""
    fields.setdefault("launches", list(_launches(order, conditions)))
    return Result(benchmark=benchmark, device=device, metrics=list(metrics), **fields)


def _launches(order, conditions):
    for first, condition in zip_longest(order, conditions):
        if first is None:
            yield Launch(side="head", condition=condition)
        else:
            yield Launch(side=first, turn="first", condition=condition)
            yield Launch(side="head" if first == "base" else "base", turn="second")


def paired(base, head, **fields):
    """A result with pairs. Each side is a metric, a list of metrics, or one metric's launches."""
    bases, heads = _metrics(base), _metrics(head)
    pairs = max(len(each.launches) for each in heads)
    order = random.Random(0).choices(["base", "head"], k=pairs)
    return result(*heads, **{"base": Measured(metrics=bases), "order": order, **fields})


def results(*measured, stored=None, **fields):
    """One part. `stored` is base's stored results."""
    if stored is not None:
        fields["baseline"] = Baseline(results=list(stored))
    return Results(results=list(measured), **fields)


def _metrics(side):
    if isinstance(side, Metric):
        return [side]
    return list(side) if isinstance(side[0], Metric) else [metric(side)]


def only(*parts):
    """The one comparison that judging these parts gives."""
    (row,) = judge(*parts).comparisons
    return row


def verdicts(*parts):
    """Each verdict by its metric's name, or by None for a whole case."""
    return {row.metric and row.metric.name: row.verdict for row in judge(*parts).comparisons}
