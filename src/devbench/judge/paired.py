"""A verdict from pairs: the trial that the referee ran, replayed."""

import math
from collections.abc import Iterator, Sequence

from devbench.judge.estimate import TRIM, Estimate, estimate
from devbench.judge.judgement import Comparison
from devbench.judge.matchup import Matchup
from devbench.judge.pairs import in_first_pair, launch_count, pair_values
from devbench.judge.power import pairs_to_prove
from devbench.judge.proof import MOST_PAIRS, fewest_pairs
from devbench.judge.trial import FEWEST_PAIRS, SUSPECT_SHARES, Trial
from devbench.judge.values import fraction, median, relative, rise, typical
from devbench.judge.wording import counted, minutes, percent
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
    notes = list(_advice(matchup, trial, verdict))
    launches = launch_count(matchup.result)
    if len(pairs) < launches:
        notes.append(f"Both sides reported it in only {len(pairs)} of {launches} pairs.")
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
    """Where the user fixed the number of pairs, none is passed over to save time."""
    if matchup.result.stopped != "launches":
        return _run(Trial(matchup.head, matchup.share), pairs)
    whole = _run(Trial(matchup.head, matchup.share, patient=True), pairs)
    if whole.conclude() is not Verdict.INCONCLUSIVE:
        return whole
    first = _run(Trial(matchup.head, matchup.share), pairs)
    return first if first.verdict is Verdict.UNCHANGED else whole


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
    change = estimate([ratio for ratio, _ in ranked], tick=trial.tick)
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


def _advice(matchup: Matchup, trial: Trial, verdict: Verdict) -> Iterator[str]:
    if verdict in _PROOFS or (verdict is Verdict.UNCHANGED and trial.verdict):
        return
    loss = trial.loss()
    if verdict is Verdict.UNCHANGED:
        if trial.looks_better(loss):
            yield f"It looks better, but {trial.pairs} pairs do not prove that."
    elif trial.pairs < FEWEST_PAIRS and verdict is Verdict.INCONCLUSIVE:
        yield f"{counted(trial.pairs, 'pair')} cannot tell a change from noise."
        yield _how_to_get(matchup, trial, "A proof", fewest_pairs(trial.share))
    elif verdict is Verdict.SUSPECT:
        yield f"It looks worse, but {trial.pairs} pairs do not prove that."
        needed = pairs_to_prove(loss.centre, _scatter(loss, trial), trial.share)
        yield _how_to_get(matchup, trial, "A proof", needed)
    else:
        yield from _too_noisy(matchup, trial, loss)


def _too_noisy(matchup: Matchup, trial: Trial, loss: Estimate) -> Iterator[str]:
    policy, scatter = matchup.head.policy, _scatter(loss, trial)
    seen = max(fraction(loss.reach(1 - SUSPECT_SHARES * trial.share)), policy.threshold)
    found = f"a change of about {percent(seen)}" if seen < 10 else "only a tenfold change"
    yield (
        f"Pairs scatter by {percent(fraction(scatter))}, "
        f"so these {trial.pairs} could have found {found} or more."
    )
    needed = pairs_to_prove(math.log1p(policy.margin), scatter, trial.share)
    if trial.verdict is None and needed <= MOST_PAIRS:
        yield _how_to_get(matchup, trial, f"Finding {percent(policy.margin)}", needed)
    else:
        yield "Steady the benchmark, or raise its threshold: `devbench calibrate` suggests one."


def _scatter(loss: Estimate, trial: Trial) -> float:
    return loss.error * math.sqrt(trial.pairs)


def _how_to_get(matchup: Matchup, trial: Trial, goal: str, needed: int) -> str:
    needed = max(needed, trial.pairs + 1)
    result, clock = matchup.result, matchup.clock
    wish = f"{goal} needs about {needed} pairs"
    if needed > MOST_PAIRS or trial.verdict is not None:
        return "The pairs are too noisy for a proof: steady the benchmark, and run it again."
    if result.stopped == "launches":
        return f"{wish}: raise `--launches`, or leave it out."
    if result.stopped == "decided" and not matchup.head.gates:
        return f"{wish}, and only a metric that gates keeps its case running."
    if result.stopped == "budget" and clock.round:
        budget = clock.spent + (needed - trial.pairs) * clock.round
        return f"{wish}: raise `budget` to {minutes(1.1 * budget)}."
    return f"{wish}."
