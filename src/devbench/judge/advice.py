"""For pairs that settled nothing: what they could have found, and what would help."""

import math
from collections.abc import Iterator

from devbench.judge.matchup import Matchup
from devbench.judge.power import fewest_pairs, pairs_to_prove
from devbench.judge.trial import FEWEST_PAIRS, MOST_PAIRS, SUSPECT_SHARES, Trial
from devbench.judge.values import fraction
from devbench.judge.wording import counted, findable, minutes, percent
from devbench.results.verdict import Verdict

_STEADY_IT = "Steady the benchmark, or raise its threshold: `devbench calibrate` suggests one."
_BUDGET_SLACK = 1.1


def advice(matchup: Matchup, trial: Trial, verdict: Verdict) -> Iterator[str]:
    policy, loss, pairs = matchup.head.policy, trial.loss, trial.pairs
    scatter = loss.error * math.sqrt(pairs)
    if verdict is Verdict.UNCHANGED and trial.looks_better:
        yield f"It looks better, but {pairs} pairs do not prove that."
    elif verdict is Verdict.SUSPECT:
        yield f"It looks worse, but {pairs} pairs do not prove that."
        yield _remedy(matchup, trial, "A proof", pairs_to_prove(loss.centre, scatter, trial.share))
    elif verdict is Verdict.INCONCLUSIVE and pairs < FEWEST_PAIRS:
        yield f"{counted(pairs, 'pair')} cannot tell a change from noise."
        yield _remedy(matchup, trial, "A proof", fewest_pairs(trial.share))
    elif verdict is Verdict.INCONCLUSIVE:
        reach = loss.reach(1 - SUSPECT_SHARES * trial.share)
        smallest = max(fraction(reach) + policy.threshold / 2, policy.threshold)
        yield (
            f"Pairs scatter by {percent(fraction(scatter))}, "
            f"so these {pairs} could have found {findable(smallest)}."
        )
        sought = max(math.log1p(policy.margin), loss.centre)
        needed = pairs_to_prove(sought, scatter, trial.share)
        yield _remedy(matchup, trial, f"Proving {percent(fraction(sought))}", needed)


def _remedy(matchup: Matchup, trial: Trial, goal: str, needed: int) -> str:
    stopped, clock = matchup.result.stopped, matchup.clock
    needed = max(needed, trial.pairs + 2)
    wish = f"{goal} needs about {needed} pairs"
    if needed > MOST_PAIRS:
        return _STEADY_IT
    if stopped == "launches":
        return f"{wish}: raise `--launches`."
    if not matchup.head.gates:
        return f"{wish}, and only a metric that gates keeps its case running."
    if trial.verdict is not None or stopped == "decided":
        return _STEADY_IT
    if stopped == "budget" and clock.round:
        budget = clock.spent + (needed - trial.pairs) * clock.round
        return f"{wish}: raise `budget` to {minutes(_BUDGET_SLACK * budget)}."
    return f"{wish}."
