"""Simulated launches through devbench's own `Referee` and `judge`."""

import numpy as np

from benchmarks.accuracy.draws import BENCHMARKS
from devbench.judge import Referee, judge
from devbench.results.history import Entry, History, Line
from devbench.results.model import (
    ALPHA,
    Baseline,
    DeviceInfo,
    Measured,
    Metric,
    Policy,
    Result,
    Results,
)

_DEVICE = DeviceInfo(id="phone")
_POLICY = Policy()


def paired(base, head, coins, *, most_pairs=None, history=None):
    """One pull request's comparisons, and its launches. Arguments are [benchmark, pair]."""
    results = [
        _measure(str(index), *launches, most_pairs)
        for index, launches in enumerate(zip(np.exp(base), np.exp(head), coins, strict=True))
    ]
    rows = judge(Results(results=results, history=history)).comparisons
    return rows, sum(2 * len(result.order) for result in results)


def stored(base, head, *, history=None):
    """One pull request's comparisons with no pairs. Arguments are [benchmark, launch, sample]."""
    old, new = (
        [_result(str(index), launches) for index, launches in enumerate(np.exp(side).tolist())]
        for side in (base, head)
    )
    return judge(Results(results=new, baseline=Baseline(results=old), history=history)).comparisons


def history_of(levels, changes, widths):
    """Arguments are lists by [benchmark][baseline]."""
    lines = [
        Line(
            benchmark=str(index),
            device=_DEVICE.id,
            metric="time",
            unit="ms",
            **dict(zip(("levels", "changes", "widths"), columns, strict=True)),
        )
        for index, columns in enumerate(zip(levels, changes, widths, strict=True))
    ]
    entries = [Entry(commit=str(index)) for index in range(len(levels[0]))]
    return History(entries=entries, lines=lines)


def _measure(name, bases, heads, coins, most_pairs):
    result, referee = _result(name, []), Referee()
    result.base = Measured(metrics=[_metric([])])
    for pair in range(most_pairs or len(coins)):
        result.base.metrics[0].launches.append([float(bases[pair])])
        result.metrics[0].launches.append([float(heads[pair])])
        result.order.append("base" if coins[pair] else "head")
        if not referee.needs_more(result):
            result.stopped = "decided"
            return result
    result.stopped = "budget"
    return result


def _result(name, launches):
    metrics = [_metric(launches)]
    return Result(benchmark=name, device=_DEVICE, metrics=metrics, alpha=ALPHA / BENCHMARKS)


def _metric(launches):
    return Metric(name="time", unit="ms", better="lower", launches=launches, policy=_POLICY)
