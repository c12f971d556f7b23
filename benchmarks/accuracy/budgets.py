"""Studies of the rule: what it answers in the time that there is, and what it promises.

Each plays pull requests through the product's own scheduler, judge and title.
"""

import math
from functools import partial

from benchmarks.accuracy import requests
from benchmarks.accuracy.lab import AMPLE, BUDGET, SUITES, Lab, Shape, gating, play
from devbench.judge.margins import MARGINS
from devbench.report import headline
from devbench.results.verdict import Status, Verdict
from devbench.stats.bisection import Bisection, Change, Span

TWENTY = Shape(20, 1, 1)
"""Twenty benchmarks with one metric each."""
_CONFIRM = 2400.0
_NOISIEST = 0.1
_THREE = Lab(3)
_STRESSES = {
    "heat": {"stresses": [requests.heat]},
    "the second of a pair 5% slower": {"stresses": [requests.order(0.05)]},
    "5% slower after a switch of builds": {"stresses": [requests.switching(0.05)]},
    "beside a real 30%": {"slowdown": 0.3},
    "three resumed attempts": {"attempts": 3},
    "base crashes in its slow launches": {"stresses": [requests.crash_when_slow]},
    "the same, in one benchmark of a second": {
        "stresses": [requests.crash_when_slow],
        "shape": Shape(1, 1, 1),
    },
    "three twins, 10% apart in speed and twofold in noise": {"lab": Lab(3, unlike=True)},
    "three twins, one lost midway": {"lab": Lab(3, lost_after=BUDGET / 2)},
    "three twins, launches as long as their value": {"lab": Lab(3, timed=True)},
    "the same, beside a real 30%": {"lab": Lab(3, timed=True), "slowdown": 0.3},
}


def facts(draw, shape, *, attempts=1, budget=BUDGET, confirm=None, **changes):
    """Play one pull request, and say what came of it."""
    request, judgement = draw(shape, **changes), None
    for _ in range(attempts):
        judgement, minutes = play(request, budget=budget, confirm=confirm, earlier=judgement)
    rows = gating(judgement)
    guilty = rows.pop(str(request.guilty), []) if changes.get("slowdown") else []
    innocent = [row.verdict for each in rows.values() for row in each]
    green = headline(judgement).startswith("✅")
    found = {
        "false": Verdict.REGRESSED in innocent,
        "suspect": judgement.status is Status.SUSPECT,
        "found": any(row.verdict is Verdict.REGRESSED for row in guilty),
        "green": green,
        "minutes": max(minutes),
        "beyond": max(max(minutes) - BUDGET / 60, 0),
        "launches": request.launches,
    }
    if not guilty:
        margins = [row.margin for each in rows.values() for row in each]
        found |= {"close": margins.count(MARGINS[0]) / len(margins)}
        found |= {"too noisy": margins.count(None) / len(margins)}
    if guilty and guilty[0].margin:
        found["green if checked"] = green
    if guilty and guilty[0].margin == MARGINS[0]:
        found |= {"green if close": green, "by noise": (request.noise_of_guilty, green)}
    return found


def lab(runs):
    """Within 20 minutes: suites A / B / C"""
    for each in runs.labs:
        yield from (
            {"data": runs.name, "lab": str(each), "": name, "A / B / C": cell}
            for name, cell in _answers(runs, each)
        )


def _answers(runs, phones):
    def each(**options):
        return [runs.of(partial(facts, shape=it, lab=phones, **options)) for it in SUITES.values()]

    def cell(tallies, name, digits=0):
        return " / ".join(tally.percent(name, digits) for tally in tallies)

    unchanged = each()
    yield "✅ when unchanged", cell(unchanged, "green")
    yield "minutes when unchanged", " / ".join(tally.mean("minutes", 1) for tally in unchanged)
    yield "false ❌", cell(unchanged, "false", 2)
    yield "false ⚠️ suspect", cell(unchanged, "suspect", 1)
    yield "metrics checked to 10%", cell(unchanged, "close")
    yield "metrics too noisy to check", cell(unchanged, "too noisy")
    where = ""
    if phones.models > 1:
        yield "10% on all models proved", cell(each(slowdown=0.1), "found")
        where = " on one model"
    for size in (0.05, 0.1, 0.3)[phones.models > 1 :]:
        slowed = each(slowdown=size, slowed_models=1)
        yield f"{size:.0%}{where} proved", cell(slowed, "found")
        yield f"✅ on {size:.0%}{where}", cell(slowed, "green", 1)
        if size == MARGINS[0]:
            yield "… where that is the margin", cell(slowed, "green if close", 1)
            yield "… in the noisiest tenth of those", " / ".join(map(_among_noisiest, slowed))
        elif size == MARGINS[-1]:
            yield "… of a metric not named as too noisy", cell(slowed, "green if checked", 1)


def _among_noisiest(tally):
    ranked = sorted(tally["by noise"], key=lambda seen: -seen[0])
    noisiest = [green for _, green in ranked[: math.ceil(_NOISIEST * len(ranked))]]
    return f"{100 * sum(noisiest) / len(noisiest):.0f}" if noisiest else "none"


def without_history(runs):
    """Three like phones, 20 minutes, suite A, by what is known of main"""
    for knows in ("history", "baseline", "nothing"):
        unchanged, slowed = (
            runs.of(partial(facts, shape=SUITES["A"], lab=_THREE, knows=knows, slowdown=size))
            for size in (0, 0.1)
        )
        yield {
            "data": runs.name,
            "known": knows,
            "✅ when unchanged": unchanged.percent("green", 0),
            "10% `regressed`": slowed.percent("found", 0),
            "✅ on 10%, where that is the margin": slowed.percent("green if close"),
        }


def confirming(runs):
    """One phone, suite A, with `confirm: 40m`"""
    unchanged, small, large = (
        runs.of(partial(facts, shape=SUITES["A"], confirm=_CONFIRM, slowdown=size))
        for size in (0, 0.1, 0.3)
    )
    yield {
        "data": runs.name,
        "10% proved": small.percent("found", 0),
        "30% proved": large.percent("found", 0),
        "minutes of it used when unchanged": unchanged.mean("beyond", 1),
    }


def promise(runs):
    """False ❌ on one phone within 20 minutes, with its 99% interval"""
    for name, shape in SUITES.items():
        yield _false_alarms(runs, f"suite {name}", shape=shape)


def promise_of_a(runs):
    """False ❌ in suite A on one phone within 20 minutes, with its 99% interval"""
    yield _false_alarms(runs, "suite A", shape=SUITES["A"])


def stresses(runs):
    """False ❌ in suite A under stress, with its 99% interval"""
    for name, options in _STRESSES.items():
        yield _false_alarms(runs, name, **{"shape": SUITES["A"], **options})


def _false_alarms(runs, name, **options):
    tally = runs.of(partial(facts, **options))
    return {"data": runs.name, "": name, "false ❌": tally.with_interval("false")}


def ample(runs):
    """Twenty benchmarks on one phone, with ample time"""
    unchanged, small, large = (
        runs.of(partial(facts, shape=TWENTY, budget=AMPLE, slowdown=size))
        for size in (0, 0.05, 0.1)
    )
    yield {
        "data": runs.name,
        "false ❌": unchanged.percent("false"),
        "✅ when unchanged": unchanged.percent("green", 0),
        "launches": unchanged.mean("launches"),
        "5% proved": small.percent("found", 0),
        "10% proved": large.percent("found", 0),
        "✅ on 10%": large.percent("green"),
    }


def _bisected(draw, *, slowdown, seconds):
    """Search 64 commits, of which one made the one metric slower, with 20 minutes for each step."""
    request = draw(Shape(1, 1, seconds))
    culprit, minutes = int(request.rng.integers(1, 65)), []

    def compare(good, bad, keys, _confirming):
        request.losses[0, 0] = math.log1p(slowdown) * (good < culprit <= bad)
        judgement, took = play(request, only=keys or ())
        (row,) = gating(judgement)["0"]
        minutes.extend(took)
        return {"0": Change(row.is_proved_slower, row.verdict.cleared, row.loss)}

    ends = compare(0, 64, None, False)["0"]
    spans = Bisection(compare).search(Span(0, 64, {"0": ends.loss})) if ends.proved else []
    named = {span.bad for span in spans if span.why == "confirmed"}
    return {
        "wrong": bool(named - {culprit}),
        "right": culprit in named,
        "range": bool(spans) and not named,
        "minutes": sum(minutes),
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
