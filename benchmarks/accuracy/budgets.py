"""Studies of the rule `chase`: what it proves in the time that there is, and what it promises.

Each plays pull requests through the product's own scheduler, judge and title.
"""

import math
from functools import partial

from benchmarks.accuracy import requests
from benchmarks.accuracy.phone import AMPLE, SUITES, Shape, gating
from benchmarks.accuracy.tally import Tally
from devbench.report.title import passes
from devbench.results.verdict import Verdict
from devbench.stats.bisection import Bisection, Change, Span

TWENTY = Shape(20, 1, 1)
"""Twenty benchmarks with one metric each."""
_CONFIRM = 2400.0
_STRESSES = {
    "heat": {"stresses": [requests.heat]},
    "the second of a pair 5% slower": {"stresses": [requests.order(0.05)]},
    "5% slower after a switch of builds": {"stresses": [requests.switching(0.05)]},
    "another metric 30% slower": {"slowdown": 0.3},
    "three resumed attempts": {"attempts": 3},
}


def facts(draw, shape, *, attempts=1, budget=None, confirm=None, **changes):
    """Play one pull request, and say what came of it."""
    request, judgement = draw(shape, **changes), None
    for _ in range(attempts):
        judgement = request.play(budget=budget, confirm=confirm, earlier=judgement)
    rows = gating(judgement)
    guilty = rows.pop(str(request.guilty)) if changes.get("slowdown") else None
    innocent = [row.verdict for row in rows.values()]
    return {
        "false": Verdict.REGRESSED in innocent,
        "false suspect": Verdict.SUSPECT in innocent,
        "unclear": innocent.count(Verdict.INCONCLUSIVE) / len(innocent),
        "found": guilty and guilty.verdict is Verdict.REGRESSED,
        "cleared": guilty and guilty.verdict is Verdict.UNCHANGED,
        "green": passes(judgement),
        "minutes": request.phone.time / 60,
        "beyond": max(request.phone.time / 60 - 20, 0),
        "launches": request.phone.launches,
    }


def budget(runs):
    """Within 20 minutes: suites A / B / C"""

    def each(**options):
        return [runs.of(partial(facts, shape=shape, **options)) for shape in SUITES.values()]

    def row(name, tallies, cell):
        return {"data": runs.name, "": name, "A / B / C": " / ".join(map(cell, tallies))}

    slowed = {size: each(slowdown=size) for size in (0.3, 0.1, 0.05)}
    for size, tallies in slowed.items():
        yield row(f"{size:.0%} slower is `regressed`", tallies, lambda t: t.percent("found", 0))
    yield row("✅ on a 30% slowdown", slowed[0.3], lambda t: t.percent("green"))
    unchanged = each()
    yield row("false `suspect`", unchanged, lambda t: t.percent("false suspect"))
    yield row("false `regressed`", unchanged, lambda t: t.percent("false"))
    yield row("✅ when unchanged", unchanged, lambda t: t.percent("green", 0))
    ample = [runs.of(partial(facts, shape=s, budget=AMPLE), share=0.25) for s in SUITES.values()]
    yield row("minutes to finish, with no budget", ample, lambda t: t.mean("minutes"))
    confirming = partial(facts, shape=SUITES["A"], confirm=_CONFIRM)
    found = [runs.of(partial(confirming, slowdown=size)) for size in (0.1, 0.3)]
    yield row("A with `confirm: 40m`: 10% / 30% found", found, lambda t: t.percent("found", 0))
    used = [runs.of(confirming)]
    yield row("minutes of it that an unchanged A uses", used, lambda t: t.mean("beyond", 1))


def promise(runs):
    """False `regressed` within 20 minutes, with its 99% interval"""
    for name, shape in SUITES.items():
        yield _false_alarms(runs, f"suite {name}", shape=shape)


def promise_of_a(runs):
    """False `regressed` in suite A within 20 minutes, with its 99% interval"""
    yield _false_alarms(runs, "suite A", shape=SUITES["A"])


def stresses(runs):
    """False `regressed` in suite A under stress, with its 99% interval"""
    for name, options in _STRESSES.items():
        yield _false_alarms(runs, name, shape=SUITES["A"], **options)


def _false_alarms(runs, name, **options):
    tally: Tally = runs.of(partial(facts, **options))
    return {"data": runs.name, "": name, "false `regressed`": tally.with_interval("false")}


def ample(runs):
    """Twenty benchmarks, with no time budget"""
    unchanged, small, large = (
        runs.of(partial(facts, shape=TWENTY, budget=AMPLE, slowdown=size))
        for size in (0, 0.05, 0.1)
    )
    yield {
        "data": runs.name,
        "false `regressed`": unchanged.percent("false"),
        "5% found": small.percent("found"),
        "10% found": large.percent("found"),
        "5% `unchanged`": small.percent("cleared"),
        "10% `unchanged`": large.percent("cleared"),
        "launches": unchanged.mean("launches"),
        "`inconclusive` rows": unchanged.percent("unclear"),
        "✅ when unchanged": unchanged.percent("green", 0),
    }


def _bisected(draw, *, slowdown, seconds):
    """Search 64 commits, of which one made the one metric slower, with 20 minutes for each step."""
    request = draw(Shape(1, 1, seconds))
    culprit = int(request.rng.integers(1, 65))

    def compare(good, bad, keys, _confirming):
        request.losses[0] = math.log1p(slowdown) * (good < culprit <= bad)
        row = gating(request.play(metrics=frozenset(keys or ())))["0"]
        return {"0": Change(row.verdict is Verdict.REGRESSED, row.verdict.cleared, row.loss)}

    ends = compare(0, 64, None, False)["0"]
    spans = Bisection(compare).search(Span(0, 64, {"0": ends.loss})) if ends.proved else []
    named = {span.bad for span in spans if span.why == "confirmed"}
    return {
        "wrong": bool(named - {culprit}),
        "right": culprit in named,
        "range": bool(spans) and not named,
        "minutes": request.phone.time / 60,
    }


def bisection(runs):
    """`bisect` over 64 commits, with launches of 10 s"""
    for size in (0.1, 0.3):
        tally = runs.of(partial(_bisected, slowdown=size, seconds=10))
        yield {
            "data": runs.name,
            "slowdown": f"{size:.0%}",
            "a wrong commit": tally.percent("wrong", 2),
            "the right one": tally.percent("right"),
            "only a range": tally.percent("range"),
            "phone minutes": tally.mean("minutes"),
        }
