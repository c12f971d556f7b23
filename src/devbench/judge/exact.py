"""A verdict on a metric that was declared exact: no statistics, just the threshold."""

import math

from devbench.judge.judgement import Comparison
from devbench.judge.matchup import Matchup
from devbench.judge.values import ROUNDING, change, launch_values, median, rise, worse_sign
from devbench.results.model import Policy
from devbench.results.verdict import Evidence, Verdict

_NOT_EXACT = (
    "It is declared `exact`, but its launches differ by enough to change the verdict. "
    "Remove `exact` to have it tested."
)


def compare_exactly(matchup: Matchup) -> Comparison:
    bases, heads = launch_values(matchup.base, matchup.scale), launch_values(matchup.head)
    policy, sign = matchup.head.policy, worse_sign(matchup.head)
    levels = median(bases), median(heads)
    verdict = _verdict(*levels, policy, sign)
    # Counts such as instructions are only nearly exact. The extremes must agree with the medians.
    extremes = {
        _verdict(min(bases), max(heads), policy, sign),
        _verdict(max(bases), min(heads), policy, sign),
    }
    notes = []
    if extremes != {verdict}:
        verdict = Verdict.SUSPECT if verdict is Verdict.REGRESSED else Verdict.INCONCLUSIVE
        notes.append(_NOT_EXACT)
    return matchup.row(verdict, Evidence.EXACT, *notes, levels=levels, change=change(*levels))


def _verdict(base: float, head: float, policy: Policy, sign: int) -> Verdict:
    loss = sign * rise(base, head)
    small = abs(loss) < math.log1p(policy.threshold) * (1 - ROUNDING)
    if small or abs(head - base) < policy.at_least * (1 - ROUNDING):
        return Verdict.UNCHANGED
    return Verdict.REGRESSED if loss > 0 else Verdict.IMPROVED
