"""What it costs an innocent run that a time which does not gate can withhold a pass."""

import math
from dataclasses import replace
from functools import partial

from benchmarks.accuracy import lab
from devbench.results.verdict import Status

_LOUDER = 4
"""A load time or a maximum is far noisier than what its tool is built to measure."""


def _played(draw, shape, *, louder=1, slowdown=0.0, are_watched=True):
    """Each case has as many secondary times as gating ones. Unwatched, they are not reported."""
    doubled = replace(shape, metrics=2 * shape.metrics, secondary=shape.metrics)
    request = draw(doubled)
    request.losses[:, doubled.metrics - 1] = math.log1p(slowdown)
    plain = request.launch

    def launch(phone, side, metrics):
        values = plain(phone, side, metrics)
        if not are_watched:
            return values[: shape.metrics]
        return [value ** (louder if n >= shape.metrics else 1) for n, value in enumerate(values)]

    request.launch = launch
    judgement, minutes = lab.play(request)
    return {"✅": judgement.status is Status.PASSED, "minutes": max(minutes)}


def secondary_times(runs):
    """✅ (and minutes) in suite A on one phone, with as many secondary times as gating ones"""
    cells = {
        "innocent, without them": {"are_watched": False},
        "with them": {},
        f"with {_LOUDER} times their noise": {"louder": _LOUDER},
        "one is 50% slower": {"slowdown": 0.5},
        "one takes 3 times as long": {"slowdown": 2.0},
    }
    row = {"data": runs.name}
    for name, changes in cells.items():
        tally = runs.of(partial(_played, shape=lab.SUITES["A"], **changes))
        row[name] = f"{tally.percent('✅')} ({tally.mean('minutes', 1)})"
    yield row
