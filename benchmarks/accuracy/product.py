"""Simulated launches through devbench's own stopping and judging code."""

from itertools import islice

import numpy as np

from benchmarks.accuracy.draws import BENCHMARKS
from devbench.judge import Referee, judge
from devbench.judge.trial import Trial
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
_TIME = Metric(name="time", unit="ms", better="lower", launches=[])


def trials(base, head, most_pairs=None):
    """The trial of each benchmark, run to its end. Arguments are [benchmark, pair].

    This is the object that both `Referee` and `judge` run. Going through them as well takes
    five times as long, so `audit` does that for a sample.
    """
    finished = []
    for bases, heads in zip(np.exp(base).tolist(), np.exp(head).tolist(), strict=True):
        trial = Trial(_TIME, ALPHA / BENCHMARKS)
        for pair in islice(zip(bases, heads, strict=True), most_pairs):
            trial.add(*pair)
            if trial.verdict is not None:
                break
        finished.append(trial)
    return finished


def judged(base, head, coins, *, most_pairs=None, history=None, places=None):
    """The comparisons of these benchmarks, measured under a `Referee` and given to `judge`."""
    results = [
        _measure(str(place), np.exp(base[place]), np.exp(head[place]), coins[place], most_pairs)
        for place in (range(len(base)) if places is None else places)
    ]
    return judge(Results(results=results, history=history)).comparisons


def audit(base, head, coins, most_pairs=None):
    """Stop the benchmark if `trials` and `judged` differ in a verdict or in a number of pairs."""
    short = [(trial.conclude(), trial.pairs) for trial in trials(base, head, most_pairs)]
    rows = judged(base, head, coins, most_pairs=most_pairs)
    if short != [(row.verdict, len(row.result.order)) for row in rows]:
        raise AssertionError("the trials, the referee and the judge disagree")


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
