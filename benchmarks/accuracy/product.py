"""Simulated launches through devbench's own stopping and judging code."""

from itertools import islice

import numpy as np

from benchmarks.accuracy.draws import BENCHMARKS
from devbench.judge import Referee, judge
from devbench.judge.paired import sequential_test, verdict_of
from devbench.results.history import Entry, History, Line
from devbench.results.model import (
    ALPHA,
    Baseline,
    DeviceInfo,
    Launch,
    Measured,
    Metric,
    Policy,
    Result,
    Results,
    State,
)

_DEVICE = DeviceInfo(id="phone")
_POLICY = Policy()
_TIME = Metric(name="time", unit="ms", better="lower", launches=[])


def finished_tests(base, head, most_pairs=None):
    """The sequential test of each benchmark, run to its end. Arguments are [benchmark, pair].

    This is the object that both `Referee` and `judge` run. Going through them as well takes
    five times as long, so `audit` does that for a sample.
    """
    finished = []
    for bases, heads in zip(np.exp(base).tolist(), np.exp(head).tolist(), strict=True):
        test = sequential_test(_TIME, ALPHA / BENCHMARKS)
        for pair in islice(zip(bases, heads, strict=True), most_pairs):
            test.add(*pair)
            if test.decision is not None:
                break
        finished.append(test)
    return finished


def judged(base, head, coins, *, most_pairs=None, history=None, places=None):
    """The comparisons of these benchmarks, measured under a `Referee` and given to `judge`."""
    results = [
        _measure(str(place), np.exp(base[place]), np.exp(head[place]), coins[place], most_pairs)
        for place in (range(len(base)) if places is None else places)
    ]
    return judge(Results(results=results, history=history)).comparisons


def audit(base, head, coins, most_pairs=None):
    """Stop the benchmark if `finished_tests` and `judged` differ in a verdict or in their pairs."""
    short = [(verdict_of(test), test.pairs) for test in finished_tests(base, head, most_pairs)]
    rows = judged(base, head, coins, most_pairs=most_pairs)
    if short != [(row.verdict, len(row.result.order)) for row in rows]:
        raise AssertionError("the tests, the referee and the judge disagree")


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
        first, second = ("base", "head") if coins[pair] else ("head", "base")
        result.launches += [Launch(side=first, turn="first"), Launch(side=second, turn="second")]
        if not referee.needs_more(result):
            result.state = State(ending="decided")
            return result
    result.state = State(ending="budget")
    return result


def _result(name, launches):
    metrics = [_metric(launches)]
    return Result(benchmark=name, device=_DEVICE, metrics=metrics, alpha=ALPHA / BENCHMARKS)


def _metric(launches):
    return Metric(name="time", unit="ms", better="lower", launches=launches, policy=_POLICY)
