"""A verdict from pairs: the trial that the referee ran, replayed."""

import math
from collections.abc import Sequence

from devbench.judge.advice import advice
from devbench.judge.estimate import TRIM, estimate
from devbench.judge.judgement import Comparison
from devbench.judge.matchup import Matchup
from devbench.judge.pairs import in_first_pair, pair_values
from devbench.judge.trial import Trial
from devbench.judge.values import fraction, median, relative, rise, typical
from devbench.results.verdict import Evidence, Verdict

_Pairs = Sequence[tuple[float, float]]
_Shown = tuple[tuple[float, float], float | None, tuple[float, float] | None]
_PROOFS = (Verdict.REGRESSED, Verdict.IMPROVED)


def compare_pairs(matchup: Matchup) -> Comparison:
    pairs = list(pair_values(matchup.base, matchup.head))
    if not pairs:
        levels = typical(matchup.base, matchup.scale), typical(matchup.head)
        note = "Base and head never reported it in the same pair."
        return matchup.row(Verdict.INCOMPARABLE, None, note, levels=levels)
    trial = _replay(matchup, pairs)
    verdict = trial.conclude()
    notes = list(advice(matchup, trial, verdict))
    if len(pairs) < matchup.launches:
        notes.append(f"Both sides reported it in only {len(pairs)} of {matchup.launches} pairs.")
    if verdict is Verdict.REGRESSED and not in_first_pair(matchup.base, matchup.head):
        verdict = Verdict.SUSPECT
        notes.append("Only a metric that the first pair reports can be proved to have regressed.")
    if matchup.result.stopped != "launches" or verdict not in _PROOFS:
        pairs = pairs[: trial.pairs]
    levels, change, interval = _shown(pairs, trial)
    return matchup.row(
        verdict,
        Evidence.PAIRED,
        *notes,
        levels=levels,
        change=change,
        interval=interval,
        pairs=len(pairs),
    )


def _replay(matchup: Matchup, pairs: _Pairs) -> Trial:
    """The first verdict stands, but pairs that were paid for are not thrown away.

    They get their say where the trial gave up and its case ran on, or where the user asked for
    that many. A proof may be looked for at any time, so this costs none of α.
    """
    first = _run(Trial(matchup.head, matchup.share), pairs)
    cleared = first.verdict is Verdict.UNCHANGED
    if first.pairs == len(pairs) or first.verdict in _PROOFS:
        return first
    if cleared and matchup.result.stopped != "launches":
        return first
    whole = _run(Trial(matchup.head, matchup.share, thrifty=False), pairs)
    return first if cleared and whole.conclude() is Verdict.INCONCLUSIVE else whole


def _run(trial: Trial, pairs: _Pairs) -> Trial:
    for base, head in pairs:
        trial.add(base, head)
        if trial.verdict is not None:
            break
    return trial


def _shown(pairs: _Pairs, trial: Trial) -> _Shown:
    """Both levels, the change and its interval."""
    if min(map(min, pairs)) <= 0:
        return _shown_by_difference(pairs)
    ranked = sorted((rise(*pair), pair) for pair in pairs)
    change = estimate([ratio for ratio, _ in ranked], tick=trial.tick.size)
    # Averaged over the pairs that the estimate keeps, the levels differ by just that change.
    cut = int(TRIM * len(ranked))
    bases, heads = zip(*(pair for _, pair in ranked[cut : len(ranked) - cut]), strict=True)
    levels = _geometric_mean(bases), _geometric_mean(heads)
    reach = change.reach()
    interval = fraction(change.centre - reach), fraction(change.centre + reach)
    return levels, fraction(change.centre), interval if change.freedom else None


def _shown_by_difference(pairs: _Pairs) -> _Shown:
    levels = median(base for base, _ in pairs), median(head for _, head in pairs)
    if levels[0] == 0:
        return levels, None, None
    change = estimate(sorted(relative(head - base, levels[0]) for base, head in pairs))
    interval = change.centre - change.reach(), change.centre + change.reach()
    return levels, change.centre, interval if change.freedom else None


def _geometric_mean(values: Sequence[float]) -> float:
    top = max(values)
    return top * math.exp(sum(math.log(value) - math.log(top) for value in values) / len(values))
