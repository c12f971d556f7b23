"""Short ways to make results for a test.

judge(results(paired(noisy(100), noisy(130, seed=1))))
judge(results(tried([trial(base=100, head=130), trial(head=131)])))
judge(results(result(metric([13, 14, 13])), stored=[result(metric([10, 11, 10]))]))
"""

import math
import random
from itertools import zip_longest

from devbench.judge import judge
from devbench.results.model import (
    Baseline,
    DeviceInfo,
    Failure,
    Launch,
    Measured,
    Metric,
    Policy,
    Result,
    Results,
    Trial,
)
from devbench.results.reasons import Code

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
    """`order` is the side that went first in each pair; `conditions`, the device's before each.

    Launches beyond `order` were of head alone.
    """
    base = fields.get("base")
    sides = {"head": metrics, "base": base.metrics if base else ()}
    fields.setdefault("trials", list(_trials(sides, order, conditions, device)))
    # A result fills its metrics' `launches` from its trials, so it needs metrics of its own.
    fields["base"] = base and base.model_copy(deep=True)
    metrics = [each.model_copy() for each in metrics]
    return Result(benchmark=benchmark, device=device, metrics=metrics, **fields)


def _trials(sides, order, conditions, device):
    def launch(side, place, condition=None):
        given = (one for one in sides[side] if not one.is_payload_size)
        samples = {one.name: it for one in given for it in one.launches[place : place + 1] if it}
        return Launch(side=side, samples=samples, condition=condition)

    most = max((len(one.launches) for one in sides["head"] if not one.is_payload_size), default=0)
    for place, (first, condition, _) in enumerate(zip_longest(order, conditions, range(most))):
        launches = [launch(first or "head", place, condition)]
        launches += [launch("head" if first == "base" else "base", place)] if first else []
        yield Trial(design="pair" if first else "alone", device=device.id, launches=launches)


def paired(base, head, **fields):
    """A result with pairs. Each side is a metric, a list of metrics, or one metric's launches."""
    bases, heads = _metrics(base), _metrics(head)
    pairs = max(len(each.launches) for each in heads)
    order = random.Random(0).choices(["base", "head"], k=pairs)
    return result(*heads, **{"base": Measured(metrics=bases), "order": order, **fields})


def trial(*, device=PHONE, attempt=1, entries=(), seconds=None, **sides):
    """A pair or a single launch, in the order given: `trial(head=130, base=100)`.

    A side is `decode`'s value, each metric's by its name, or None if it crashed.
    """

    def launch(side, values):
        if values is None:
            crash = Failure(reason=Code.CRASHED(how="exited with status 1"), side=side)
            return Launch(side=side, failure=crash, seconds=seconds)
        named = values if isinstance(values, dict) else {"decode": values}
        return Launch(side=side, samples={name: [named[name]] for name in named}, seconds=seconds)

    return Trial(
        design="pair" if len(sides) == 2 else "single",
        device=device.id,
        attempt=attempt,
        entries=list(entries),
        launches=[launch(*each) for each in sides.items()],
    )


def tried(trials, *metrics, **fields):
    """A result of these trials. `metrics` say what both sides report, if not just `decode`."""
    metrics = metrics or [metric([])]
    return result(*metrics, base=Measured(metrics=list(metrics)), trials=list(trials), **fields)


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
