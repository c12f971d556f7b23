"""The questions put to each data set. Each study yields the rows of one table.

An unchanged pull request has 20 benchmarks. In a slowed one a single benchmark is slower, and
only that one is run, with the same share of α.
"""

import math
from functools import partial

import numpy as np

from benchmarks.accuracy import peers, product
from benchmarks.accuracy.baselines import Pushes
from benchmarks.accuracy.tally import Tally
from devbench.judge import MOST_PAIRS
from devbench.judge.paired import verdict_of
from devbench.judge.unpaired import STORED_LAUNCHES
from devbench.results.verdict import Verdict

_AUDITED = 5
"""Pull requests of each batch."""


def _slowed(base, head, slowdown):
    return base[:1], head[:1] + math.log1p(slowdown)


def _tally_unchanged(draws, tally):
    for index, (base, head, coins) in enumerate(zip(*draws.pairs(MOST_PAIRS), strict=True)):
        if index < _AUDITED:
            product.audit(base, head, coins)
        tests = product.finished_tests(base, head)
        tally["false"].append(any(verdict_of(test) is Verdict.REGRESSED for test in tests))
        tally["launches"].append(sum(2 * test.pairs for test in tests))
        tally["inconclusive"] += [verdict_of(test) is Verdict.INCONCLUSIVE for test in tests]


def _tally_slowed(draws, tally):
    for index, (base, head, coins) in enumerate(zip(*draws.pairs(MOST_PAIRS), strict=True)):
        for slowdown in (0.05, 0.1, 0.3):
            if index < _AUDITED:
                product.audit(*_slowed(base, head, slowdown), coins)
            (test,) = product.finished_tests(*_slowed(base, head, slowdown))
            tally["found", slowdown].append(verdict_of(test) is Verdict.REGRESSED)
            tally["cleared", slowdown].append(verdict_of(test) is Verdict.UNCHANGED)
            tally["pairs", slowdown].append(test.pairs)


def pairs(name, batches):
    """Pairs, with no time budget"""
    tally = Tally()
    for draws in batches:
        _tally_unchanged(draws, tally)
        _tally_slowed(draws.in_turn(), tally)
    yield {
        "data": name,
        "false `regressed`": tally.percent("false", 2),
        "5% found": tally.percent(("found", 0.05)),
        "10% found": tally.percent(("found", 0.1)),
        "5% `unchanged`": tally.percent(("cleared", 0.05)),
        "10% `unchanged`": tally.percent(("cleared", 0.1)),
        "launches": tally.mean("launches"),
        "`inconclusive` rows": tally.percent("inconclusive"),
        "mean pairs for 5%": tally.mean(("pairs", 0.05)),
        "median pairs for 30%": tally.median(("pairs", 0.3)),
    }


def cut_short(name, batches):
    """Out of time: false `suspect` / 30% slowdown `suspect`"""
    tally, limits = Tally(), (3, 6, 10)
    for draws in batches:
        for index, (base, head, coins) in enumerate(zip(*draws.pairs(max(limits)), strict=True)):
            for limit in limits:
                if index < _AUDITED:
                    product.audit(base, head, coins, limit)
                verdicts = [verdict_of(test) for test in product.finished_tests(base, head, limit)]
                tally["false", limit].append(Verdict.SUSPECT in verdicts)
                (test,) = product.finished_tests(*_slowed(base, head, 0.3), limit)
                tally["found", limit].append(verdict_of(test) is Verdict.SUSPECT)
    yield {"data": name} | {
        f"{limit} pairs": " / ".join(tally.percent((what, limit)) for what in ("false", "found"))
        for limit in limits
    }


def stored(name, batches):
    """Stored numbers: false alarms / 5% found / 10% found"""
    rules = peers.RULES | {
        "devbench `suspect`, no history": partial(_suspects, learn=False),
        "devbench `suspect`, with history": partial(_suspects, learn=True),
    }
    tally = Tally()
    for draws in batches:
        if not draws.noise.alike:
            return
        sittings = [draws.sitting(each, STORED_LAUNCHES) for each in draws.earlier()]
        levels = np.stack([np.median(each, axis=(2, 3)) for each in sittings], axis=2)
        base, head = sittings[-1], draws.sitting(draws.head, STORED_LAUNCHES)
        for rule, alarms in rules.items():
            tally[rule, 0] += alarms(base, head, levels).any(axis=1).tolist()
            for slowdown in (0.05, 0.1):
                slower = head[:, :1] + math.log1p(slowdown)
                tally[rule, slowdown] += alarms(base[:, :1], slower, levels[:, :1])[:, 0].tolist()
    yield {"data": name} | {
        rule: " / ".join(tally.percent((rule, slowdown), 0) for slowdown in (0, 0.05, 0.1))
        for rule in rules
    }


def _suspects(bases, heads, all_levels, *, learn):
    alarms = []
    for base, head, levels in zip(bases, heads, np.exp(all_levels).tolist(), strict=True):
        nothing = [[]] * len(levels)
        history = product.history_of(levels, nothing, nothing) if learn else None
        rows = product.stored(base, head, history=history)
        alarms.append([row.verdict is Verdict.SUSPECT for row in rows])
    return np.array(alarms)


def build_noise(name, batches):
    """Every difference between sittings blamed on the binary"""
    yield from _with_history(name, batches, rebuilt=True)


def history_cost(name, batches):
    """With history, where the builds are not to blame"""
    yield from _with_history(name, batches, rebuilt=False)


def _with_history(name, batches, *, rebuilt):
    tally, pushes = Tally(), Pushes(rebuilt=rebuilt)
    for draws in batches:
        if not draws.noise.alike:
            return
        bases, heads, tosses = draws.pairs(MOST_PAIRS)
        heads += rebuilt * (draws.level(draws.head) - draws.level(draws.base))[..., None]
        requests = zip(bases, heads, tosses, pushes.histories(draws), strict=True)
        for base, head, coins, history in requests:
            # History can only soften a regression, so that only those need judging.
            verdicts = [verdict_of(test) for test in product.finished_tests(base, head)]
            proved = [place for place, it in enumerate(verdicts) if it is Verdict.REGRESSED]
            rows = product.judged(base, head, coins, history=history, places=proved)
            tally["before"].append(bool(proved))
            tally["false"].append(any(row.verdict is Verdict.REGRESSED for row in rows))
            for slowdown in (0.05, 0.1):
                (row,) = product.judged(*_slowed(base, head, slowdown), coins, history=history)
                tally[slowdown].append(row.verdict is Verdict.REGRESSED)
    yield {
        "data": name,
        "unwanted `regressed`, no history": tally.percent("before"),
        "with history": tally.percent("false"),
        "5% `regressed`": tally.percent(0.05),
        "10% `regressed`": tally.percent(0.1),
    }
