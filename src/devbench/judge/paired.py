"""The paired rule: when a case has had enough pairs, their verdict, and what would settle it.

Each metric has a sequential test at its own share of α. `Referee` runs the tests as the pairs
arrive, and `compare_pairs` replays them from the results file.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from devbench.judge.judgement import Comparison
from devbench.judge.values import (
    Contrast,
    in_first_pair,
    launch_count,
    metric_alpha,
    pair_values,
    tested,
    typical,
    worse_sign,
)
from devbench.results.model import ALPHA, Metric, Result
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.estimate import TRIM, fraction, log_ratio, median, relative, trimmed_mean
from devbench.stats.power import fewest_pairs, pairs_to_prove
from devbench.stats.sequential import (
    FEWEST_PAIRS,
    MOST_PAIRS,
    SUSPECT_ALPHAS,
    SUSPECT_BOUND,
    Decision,
    SequentialTest,
    Tolerance,
)

_VERDICTS = {
    Decision.WORSE: Verdict.REGRESSED,
    Decision.LIKELY_WORSE: Verdict.SUSPECT,
    Decision.UNCLEAR: Verdict.INCONCLUSIVE,
    Decision.BETTER: Verdict.IMPROVED,
    Decision.NO_WORSE: Verdict.UNCHANGED,
}
_USUALLY_REPORTED = 0.5
"""A metric in a smaller share of the pairs cannot keep its case running: that might never end."""
_FEWEST_MORE_PAIRS = 2
"""Advice never asks for fewer further pairs than this."""
_BUDGET_SLACK = 1.1

_Pairs = Sequence[tuple[float, float]]
_Shown = tuple[tuple[float, float], float | None, tuple[float, float] | None]


def sequential_test(metric: Metric, alpha: float, *, only_proofs: bool = False) -> SequentialTest:
    """The test that a metric's policy asks for."""
    policy = metric.policy
    tolerance = Tolerance(worse_sign(metric), policy.threshold, policy.margin, policy.at_least)
    return SequentialTest(tolerance, alpha, only_proofs=only_proofs)


def verdict_of(test: SequentialTest) -> Verdict:
    """The verdict of a test that will get no more pairs."""
    return _VERDICTS[test.conclude()]


class Referee:
    """The stopping rule for one result, which follows its pairs as they arrive."""

    def __init__(self) -> None:
        self._tests: dict[str, SequentialTest] = {}
        self._seen: dict[str, int] = {}

    def needs_more(self, result: Result) -> bool:
        """Whether another pair is worth its time. Ask between pairs, as often as you like."""
        if result.failure or result.unavailable or (result.base and result.base.failure):
            return False
        pairs = max(len(result.launches) // 2, launch_count(result))
        if pairs < FEWEST_PAIRS:
            return True
        if result.base is None or pairs >= MOST_PAIRS:
            return False
        alpha, undecided = 0.0, False
        for base, head in tested(result, result.base):
            if head.name not in self._tests:
                alpha = alpha or metric_alpha(result, result.alpha or ALPHA)
                self._tests[head.name] = sequential_test(head, alpha)
            test = self._tests[head.name]
            for values in pair_values(base, head, self._seen.get(head.name, 0)):
                test.add(*values)
            self._seen[head.name] = min(len(base.launches), len(head.launches))
            undecided |= test.decision is None and test.pairs >= _USUALLY_REPORTED * pairs
        return undecided


@dataclass(frozen=True, slots=True)
class DeviceTime:
    """How one device's time went, in seconds."""

    spent: float = 0.0
    next_round: float = 0.0
    """What one more pair of every case that ran out of budget would take."""


def compare_pairs(contrast: Contrast, launches: int, time: DeviceTime) -> Comparison:
    """The verdict on a metric whose case had `launches` pairs, whether or not they reported it."""
    pairs = list(pair_values(contrast.base, contrast.head))
    if not pairs:
        levels = typical(contrast.base, contrast.scale), typical(contrast.head)
        return contrast.row(Verdict.INCOMPARABLE, None, Code.NEVER_IN_ONE_PAIR(), levels=levels)
    test = _replay(contrast, pairs)
    verdict = verdict_of(test)
    notes = list(_advice(contrast, test, verdict, time))
    if len(pairs) < launches:
        notes.append(Code.SELDOM_REPORTED(pairs=len(pairs), of=launches))
    late = verdict is Verdict.REGRESSED and not in_first_pair(contrast.base, contrast.head)
    if contrast.result.state.ending != "launches" or not test.proved or late:
        pairs = pairs[: test.pairs]
    levels, change, interval = _shown(pairs, test.resolution.size)
    row = contrast.row(
        verdict,
        Evidence.PAIRED,
        *notes,
        levels=levels,
        change=change,
        interval=interval,
        pairs=len(pairs),
    )
    return row.amended(Verdict.SUSPECT, Code.NOT_IN_FIRST_PAIR()) if late else row


def _replay(contrast: Contrast, pairs: _Pairs) -> SequentialTest:
    """The test as the referee ran it, or as it would have gone on with the later pairs.

    Those were paid for. They get their say where the test gave up and its case ran on, or where
    the user asked for that many. A proof may be looked for at any time, so this costs none of α.
    """
    first = _run(sequential_test(contrast.head, contrast.alpha), pairs)
    cleared = first.decision is Decision.NO_WORSE
    if first.pairs == len(pairs) or first.proved:
        return first
    if cleared and contrast.result.state.ending != "launches":
        return first
    whole = _run(sequential_test(contrast.head, contrast.alpha, only_proofs=True), pairs)
    return first if cleared and whole.conclude() is Decision.UNCLEAR else whole


def _run(test: SequentialTest, pairs: _Pairs) -> SequentialTest:
    for base, head in pairs:
        test.add(base, head)
        if test.decision is not None:
            break
    return test


def _shown(pairs: _Pairs, resolution: float) -> _Shown:
    """Both levels, the change and its interval."""
    if min(map(min, pairs)) <= 0:
        return _shown_by_difference(pairs)
    ranked = sorted((log_ratio(*pair), pair) for pair in pairs)
    change = trimmed_mean([ratio for ratio, _ in ranked], resolution=resolution)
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


def _advice(
    contrast: Contrast, test: SequentialTest, verdict: Verdict, time: DeviceTime
) -> Iterator[Reason]:
    """What pairs that settled nothing could have found, and what would help."""
    policy, loss, pairs = contrast.head.policy, test.loss, test.pairs
    deviation = loss.standard_error * math.sqrt(pairs)
    if verdict is Verdict.UNCHANGED and test.looks_better:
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
        sought = max(math.log1p(policy.margin), loss.mean)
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
    needed = max(needed, test.pairs + _FEWEST_MORE_PAIRS)
    if needed > MOST_PAIRS:
        return Code.NEEDS_STEADYING()
    if ending == "launches":
        return Code.NEEDS_LAUNCHES(change=change, pairs=needed)
    if not contrast.head.gates:
        return Code.NEEDS_GATE(change=change, pairs=needed)
    if test.decision is not None or ending == "decided":
        return Code.NEEDS_STEADYING()
    if ending == "budget" and time.next_round:
        budget = time.spent + (needed - test.pairs) * time.next_round
        return Code.NEEDS_BUDGET(change=change, pairs=needed, seconds=_BUDGET_SLACK * budget)
    return Code.NEEDS_PAIRS(change=change, pairs=needed)
