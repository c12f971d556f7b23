"""The verdict on a metric whose launches a coin decided, and what would settle it.

Under the rule `chase` a gating metric's bets were settled as it ran, and are in the file. Any other
metric is replayed through a sequential test, at an equal share of α.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from devbench.judge.draws import Draw, tosses_of
from devbench.judge.judgement import Comparison
from devbench.judge.values import Contrast, in_first_pair, pair_values, tolerance_of, typical
from devbench.results.model import Bets
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.estimate import TRIM, fraction, log_ratio, median, relative, trimmed_mean
from devbench.stats.losses import FEWEST_PAIRS, MOST_PAIRS, Decision, Losses
from devbench.stats.power import fewest_pairs, launches_to_prove, pairs_to_prove
from devbench.stats.sequential import SUSPECT_ALPHAS, SUSPECT_BOUND, SequentialTest
from devbench.stats.tosses import Standing, Tosses, decide

_VERDICTS = {
    Decision.WORSE: Verdict.REGRESSED,
    Decision.LIKELY_WORSE: Verdict.SUSPECT,
    Decision.UNCLEAR: Verdict.INCONCLUSIVE,
    Decision.BETTER: Verdict.IMPROVED,
    Decision.NO_WORSE: Verdict.UNCHANGED,
}
_FEWEST_MORE_PAIRS = 2
"""Advice never asks for fewer further pairs than this."""
_BUDGET_SLACK = 1.1

_Pairs = Sequence[tuple[float, float]]
_Shown = tuple[tuple[float, float], float | None, tuple[float, float] | None]


@dataclass(frozen=True, slots=True)
class DeviceTime:
    """How one device's time went, in seconds."""

    spent: float = 0.0
    next_round: float = 0.0
    """What one more pair of every case that ran out of budget would take."""


@dataclass(frozen=True, slots=True)
class Chased:
    """What the rule `chase` needs to know beside a metric's own launches."""

    draws: Sequence[Draw]
    alpha: float
    """The device's."""
    discount: float
    """Scales a wealth down, where the parts together claimed more α than there is."""
    confirm: float
    """The seconds that the run had beyond its budget."""


def compare_pairs(contrast: Contrast, launches: int, time: DeviceTime) -> Comparison:
    """By `equal-shares`, on a metric whose case had `launches` pairs, reporting it or not."""
    pairs = list(pair_values(contrast.base, contrast.head))
    if not pairs:
        return _never_paired(contrast)
    row = _compare_at_a_share(contrast, pairs, time, _seldom(len(pairs), launches))
    if row.verdict is Verdict.REGRESSED and not in_first_pair(contrast.base, contrast.head):
        return row.amended(Verdict.SUSPECT, Code.NOT_IN_FIRST_PAIR())
    return row


def compare_tosses(
    contrast: Contrast, chased: Chased, stored: Sequence[float], time: DeviceTime
) -> Comparison:
    """By `chase`. `stored` has base's earlier launches of the metric on this device."""
    head = contrast.head
    tosses, whole = Tosses(tolerance_of(head), stored), 0
    for toss in tosses_of(chased.draws, contrast.base, head, contrast.scale):
        tosses.add(toss)
        whole += not toss.filtered
    losses = tosses.losses
    if not losses:
        return _never_paired(contrast)
    seldom = _seldom(whole, sum(not draw[0].launch.filtered for draw in chased.draws))
    if not head.gates:
        return _compare_at_a_share(contrast, losses.pairs, time, seldom)
    losses.renew()
    worse, better = (_standing(bets, chased) for bets in (head.bets_on_worse, head.bets_on_better))
    verdict = _VERDICTS[decide(losses, worse, better, chased.alpha)]
    notes = [*_chase_advice(contrast, losses, verdict, chased), *seldom]
    if tosses.vanishes_under_filter:
        notes.insert(0, Code.ONLY_IN_WHOLE_LAUNCHES())
    row = _row(contrast, verdict, notes, losses.pairs, losses)
    return replace(row, launches=tosses.launches)


def _standing(bets: Bets | None, chased: Chased) -> Standing:
    if bets is None:
        return Standing()
    return Standing(bets.wealth * chased.discount, bets.peak * chased.discount, bets.chance)


def _never_paired(contrast: Contrast) -> Comparison:
    levels = typical(contrast.base, contrast.scale), typical(contrast.head)
    return contrast.row(Verdict.INCOMPARABLE, None, Code.NEVER_IN_ONE_PAIR(), levels=levels)


def _seldom(reported: int, launched: int) -> list[Reason]:
    return [Code.SELDOM_REPORTED(pairs=reported, of=launched)] if reported < launched else []


def _compare_at_a_share(
    contrast: Contrast, pairs: _Pairs, time: DeviceTime, caveats: Sequence[Reason]
) -> Comparison:
    test = _replay(contrast, pairs)
    verdict = _VERDICTS[test.conclude()]
    asked_for = contrast.result.state.ending == "launches"
    if not (asked_for and test.proved and in_first_pair(contrast.base, contrast.head)):
        pairs = test.losses.pairs
    notes = [*_advice(contrast, test, verdict, time), *caveats]
    return _row(contrast, verdict, notes, pairs, test.losses)


def _row(
    contrast: Contrast, verdict: Verdict, notes: Sequence[Reason], pairs: _Pairs, losses: Losses
) -> Comparison:
    levels, change, interval = _shown(pairs, losses)
    row = contrast.row(
        verdict,
        Evidence.PAIRED,
        *notes,
        levels=levels,
        change=change,
        interval=interval,
        pairs=len(pairs),
    )
    worst = max(losses.estimate.upper_bound(), losses.hidden_by_trimming)
    return replace(row, worst=fraction(worst)) if worst < math.inf else row


def _replay(contrast: Contrast, pairs: _Pairs) -> SequentialTest:
    """The test as it ran, or as it would have gone on with the later pairs.

    Those were paid for. They get their say where the test gave up and its case ran on, or where
    the user asked for that many. A proof may be looked for at any time, so this costs none of α.
    """
    tolerance = tolerance_of(contrast.head)
    first = _run(SequentialTest(tolerance, contrast.alpha), pairs)
    cleared = first.decision is Decision.NO_WORSE
    if len(first.losses) == len(pairs) or first.proved:
        return first
    if cleared and contrast.result.state.ending != "launches":
        return first
    whole = _run(SequentialTest(tolerance, contrast.alpha, only_proofs=True), pairs)
    return first if cleared and whole.conclude() is Decision.UNCLEAR else whole


def _run(test: SequentialTest, pairs: _Pairs) -> SequentialTest:
    for base, head in pairs:
        test.add(base, head)
        if test.decision is not None:
            break
    return test


def _shown(pairs: _Pairs, losses: Losses) -> _Shown:
    """Both levels, the change and its interval."""
    if min(map(min, pairs)) <= 0:
        return _shown_by_difference(pairs)
    ranked = sorted((log_ratio(*pair), pair) for pair in pairs)
    change = trimmed_mean([ratio for ratio, _ in ranked], resolution=losses.resolution.size)
    if len(pairs) == len(losses):
        change = losses.estimate._replace(mean=change.mean)
    # Averaged over the pairs that the estimate keeps, the levels differ by just that change.
    cut = int(TRIM * len(ranked))
    bases, heads = zip(*(pair for _, pair in ranked[cut : len(ranked) - cut]), strict=True)
    levels = _geometric_mean(bases), _geometric_mean(heads)
    low, high = map(fraction, change.interval())
    return levels, fraction(change.mean), (low, high) if change.degrees_of_freedom else None


def _shown_by_difference(pairs: _Pairs) -> _Shown:
    levels = median(base for base, _ in pairs), median(head for _, head in pairs)
    if levels[0] == 0:
        return levels, None, None
    change = trimmed_mean(sorted(relative(head - base, levels[0]) for base, head in pairs))
    return levels, change.mean, change.interval() if change.degrees_of_freedom else None


def _geometric_mean(values: Sequence[float]) -> float:
    top = max(values)
    return top * math.exp(sum(math.log(value) - math.log(top) for value in values) / len(values))


def _chase_advice(
    contrast: Contrast, losses: Losses, verdict: Verdict, chased: Chased
) -> Iterator[Reason]:
    """Why a chased metric is not settled, and what would settle it."""
    loss, pairs = losses.estimate, len(losses)
    if verdict is Verdict.UNCHANGED and losses.looks_better:
        yield Code.LOOKS_BETTER(pairs=pairs)
    if verdict not in (Verdict.SUSPECT, Verdict.INCONCLUSIVE):
        return
    if verdict is Verdict.SUSPECT:
        yield Code.LOOKS_WORSE(pairs=pairs)
    elif pairs < FEWEST_PAIRS:
        yield Code.TOO_FEW_PAIRS(pairs=pairs)
    elif losses.hidden_by_trimming:
        yield Code.SLOW_NOW_AND_THEN(change=fraction(losses.hidden_by_trimming))
    else:
        findable = fraction(max(loss.half_width() + losses.threshold / 2, losses.threshold))
        yield Code.TOO_NOISY(pairs=pairs, deviation=fraction(losses.deviation), findable=findable)
    sought, ending = max(losses.margin, loss.mean), contrast.result.state.ending
    needed = max(pairs_to_prove(sought, losses.deviation, chased.alpha), pairs + _FEWEST_MORE_PAIRS)
    if ending == "decided" or (needed > MOST_PAIRS and pairs >= FEWEST_PAIRS):
        yield Code.NEEDS_STEADYING()
    elif ending == "launches":
        yield Code.NEEDS_LAUNCHES(change=fraction(sought), pairs=needed)
    elif verdict is Verdict.SUSPECT and (seconds := chased.draws[-1][-1].launch.seconds):
        more = launches_to_prove(sought, losses.deviation, chased.alpha) * seconds
        yield Code.NEEDS_CONFIRM(seconds=chased.confirm + _BUDGET_SLACK * more)
    else:
        yield Code.OUT_OF_TIME()


def _advice(
    contrast: Contrast, test: SequentialTest, verdict: Verdict, time: DeviceTime
) -> Iterator[Reason]:
    """What pairs that settled nothing could have found, and what would help."""
    policy, loss, pairs = contrast.head.policy, test.losses.estimate, len(test.losses)
    deviation = test.losses.deviation
    if verdict is Verdict.UNCHANGED and test.losses.looks_better:
        yield Code.LOOKS_BETTER(pairs=pairs)
    elif verdict is Verdict.SUSPECT:
        yield Code.LOOKS_WORSE(pairs=pairs)
        yield _remedy(contrast, test, time, pairs_to_prove(loss.mean, deviation, test.alpha))
    elif verdict is Verdict.INCONCLUSIVE and pairs < FEWEST_PAIRS:
        yield Code.TOO_FEW_PAIRS(pairs=pairs)
        yield _remedy(contrast, test, time, fewest_pairs(test.alpha))
    elif verdict is Verdict.INCONCLUSIVE:
        half_width = loss.half_width(1 - SUSPECT_ALPHAS * test.alpha)
        findable = max(fraction(half_width) + SUSPECT_BOUND * policy.threshold, policy.threshold)
        yield Code.TOO_NOISY(pairs=pairs, deviation=fraction(deviation), findable=findable)
        sought = max(math.log1p(policy.old_margin), loss.mean)
        needed = pairs_to_prove(sought, deviation, test.alpha)
        yield _remedy(contrast, test, time, needed, fraction(sought))


def _remedy(
    contrast: Contrast,
    test: SequentialTest,
    time: DeviceTime,
    needed: int,
    change: float | None = None,
) -> Reason:
    """How to get the `needed` pairs that would prove `change`, or with None any change."""
    ending = contrast.result.state.ending
    needed = max(needed, len(test.losses) + _FEWEST_MORE_PAIRS)
    if needed > MOST_PAIRS:
        return Code.NEEDS_STEADYING()
    if ending == "launches":
        return Code.NEEDS_LAUNCHES(change=change, pairs=needed)
    if not contrast.head.gates:
        return Code.NEEDS_GATE(change=change, pairs=needed)
    if test.decision is not None or ending == "decided":
        return Code.NEEDS_STEADYING()
    if ending == "budget" and time.next_round:
        budget = time.spent + (needed - len(test.losses)) * time.next_round
        return Code.NEEDS_BUDGET(change=change, pairs=needed, seconds=_BUDGET_SLACK * budget)
    return Code.NEEDS_PAIRS(change=change, pairs=needed)
