"""Studies of what the target branch's history is for: the luck of a build, and stored numbers."""

import math
from functools import partial

import numpy as np

from benchmarks.accuracy import peers
from benchmarks.accuracy.budgets import TWENTY
from benchmarks.accuracy.draws import Draws, earlier_sittings
from benchmarks.accuracy.lab import AMPLE, Lab, gating, play
from benchmarks.accuracy.tally import Tally
from devbench.judge import judge
from devbench.judge.branch import BranchHistory
from devbench.results.history import Entry, History, Line
from devbench.results.model import Baseline, Metric, Result, Results
from devbench.results.verdict import Verdict
from devbench.schedule import STORED_LAUNCHES

(_DEVICE,) = Lab().pool(0)
_BATCH = 200
_TAKES = 4
"""To save time, each step of each benchmark is measured so many times, and then reused."""


def stored(runs):
    """Stored numbers: false alarms / 5% found / 10% found"""
    if not runs.noise.alike:
        return
    rules = peers.RULES | {
        "devbench `suspect`, no history": partial(_suspects, learn=False),
        "devbench `suspect`, with history": partial(_suspects, learn=True),
    }
    tally = Tally()
    for start in range(0, runs.count, _BATCH):
        draws = Draws(runs.noise, min(_BATCH, runs.count - start), [runs.seed, start], hot=runs.hot)
        sittings = [draws.sitting(each, STORED_LAUNCHES) for each in draws.earlier()]
        levels = np.stack([np.median(each, axis=(2, 3)) for each in sittings], axis=2)
        base, head = sittings[-1], draws.sitting(draws.head, STORED_LAUNCHES)
        for rule, alarms in rules.items():
            tally[rule, 0] += alarms(base, head, levels).any(axis=1).tolist()
            for slowdown in (0.05, 0.1):
                slower = head[:, :1] + math.log1p(slowdown)
                tally[rule, slowdown] += alarms(base[:, :1], slower, levels[:, :1])[:, 0].tolist()
    yield {"data": runs.name} | {
        rule: " / ".join(tally.percent((rule, slowdown), 0) for slowdown in (0, 0.05, 0.1))
        for rule in rules
    }


def _suspects(bases, heads, all_levels, *, learn):
    alarms = []
    for base, head, levels in zip(bases, heads, np.exp(all_levels).tolist(), strict=True):
        nothing = [[]] * len(levels)
        history = _history(levels, nothing, nothing) if learn else None
        old, new = (list(map(_result, enumerate(np.exp(side).tolist()))) for side in (base, head))
        part = Results(results=new, baseline=Baseline(results=old), history=history)
        alarms.append([row.verdict is Verdict.SUSPECT for row in judge(part).comparisons])
    return np.array(alarms)


def _result(numbered):
    metric = Metric(name=str(numbered[0]), unit="ms", better="lower", launches=numbered[1])
    return Result(benchmark=metric.name, device=_DEVICE, metrics=[metric])


def _history(levels, changes, widths):
    """Arguments are lists by [benchmark][baseline]."""
    lines = [
        Line(
            benchmark=str(index),
            device=_DEVICE.id,
            metric=str(index),
            unit="ms",
            **dict(zip(("levels", "changes", "widths"), columns, strict=True)),
        )
        for index, columns in enumerate(zip(levels, changes, widths, strict=True))
    ]
    entries = [Entry(commit=str(index)) for index in range(len(levels[0]))]
    return History(entries=entries, lines=lines)


def build_luck(runs):
    """With no history, and every difference between sittings blamed on the binary"""

    def unwanted(draw):
        request = draw(TWENTY, knows="baseline")
        levels = request.noise.levels[request.benchmarks[0]]
        request.losses += levels[:, request.head] - levels[:, request.base]
        conclusion = play(request, budget=AMPLE)[0].conclusion
        return {verdict: conclusion is verdict for verdict in (Verdict.REGRESSED, Verdict.SUSPECT)}

    if runs.noise.alike:
        tally = runs.of(unwanted)
        yield {"data": runs.name} | {f"unwanted `{it}`": tally.percent(it) for it in list(tally)}


def build_noise(runs):
    """Every difference between sittings blamed on the binary"""
    yield from _with_history(runs, rebuilt=True)


def history_cost(runs):
    """With history, where the builds are not to blame"""
    yield from _with_history(runs, rebuilt=False)


def _with_history(runs, *, rebuilt):
    if not runs.noise.alike:
        return
    pushed = partial(_after_pushes, steps={}, rebuilt=rebuilt)
    unchanged, small, large = (runs.of(partial(pushed, slowdown=size)) for size in (0, 0.05, 0.1))
    yield {
        "data": runs.name,
        "unwanted `regressed`, no history": unchanged.percent("before"),
        "with history": unchanged.percent("after"),
        "5% `regressed`": small.percent("found"),
        "10% `regressed`": large.percent("found"),
    }


def _after_pushes(draw, *, steps, rebuilt, slowdown):
    """A pull request on a branch each of whose pushes was paired with the one before it."""
    request = draw(TWENTY, slowdown=slowdown, knows="baseline")
    levels = request.noise.levels[request.benchmarks[0]] * rebuilt
    sittings = earlier_sittings(request.noise, request.base, request.head)
    measured = []
    for old, new in zip(sittings, sittings[1:], strict=False):  # noqa: RUF007
        keys = [(it, old, new, request.number % _TAKES) for it in request.benchmarks[0]]
        if not steps.keys() >= set(keys):
            push = draw(TWENTY, take=(old, new))
            push.losses[0] = levels[:, new] - levels[:, old]
            for key, (row,) in zip(keys, gating(play(push, budget=AMPLE)[0]).values(), strict=True):
                steps.setdefault(key, (row.change, row.high - row.low))
        measured.append([steps[key] for key in keys])
    changes, widths = np.transpose(measured).tolist()
    request.losses += levels[:, request.head] - levels[:, request.base]
    without, _ = play(request, budget=AMPLE)
    history = _history([[None] * len(row) for row in changes], changes, widths)
    part = without.parts[0].model_copy(update={"history": history})
    branch = BranchHistory(part)
    assert all(branch.line(one, one.metrics[0]) for one in part.results), "history is unused"
    after = judge(part)
    return {
        "before": without.conclusion is Verdict.REGRESSED,
        "after": after.conclusion is Verdict.REGRESSED,
        "found": gating(after)[str(request.guilty)][0].verdict is Verdict.REGRESSED,
    }
