"""The verdict on a metric whose launches a coin decided, and what would settle it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from devbench.judge.evidence import Track
from devbench.judge.judgement import Comparison
from devbench.judge.limits import Crossing
from devbench.judge.standing import LIMITS, MOST_PAIRS, Risk, Standing
from devbench.judge.values import Contrast
from devbench.results.model import ALPHA
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.differences import FEWEST_PAIRS, Pair, estimate_of
from devbench.stats.e_process import BETTER, WORSE
from devbench.stats.estimate import (
    ROUNDING,
    TRIM,
    combined,
    fraction,
    log_ratio,
    median,
    relative,
    trimmed_mean,
)
from devbench.stats.power import launches_to_prove, pairs_to_prove

_Shown = tuple[tuple[float, float], float | None, tuple[float, float] | None]


def compare_trials(
    contrast: Contrast, track: Track, standing: Standing, confirm: float
) -> Comparison:
    """`confirm` is the seconds that the run had beyond its budget."""
    differences, terms, row = track.differences, standing.terms, track.row
    verdict = _verdict(track, standing)
    notes = [Code.ONLY_IN_WHOLE_LAUNCHES()] if differences.vanishes_under_filter else []
    if verdict.moved and standing.together[:, row].any():
        notes.append(Code.PROVED_TOGETHER())
    if verdict in (Verdict.SUSPECT, Verdict.INCONCLUSIVE):
        notes += [
            _why_unsettled(track, standing, verdict),
            *_remedy(track, standing, verdict, confirm),
        ]
    elif verdict is Verdict.UNCHANGED and differences.is_large(-1):
        looks_better = differences.estimate.upper_bound() < 0
        notes += [Code.LOOKS_BETTER(pairs=len(differences.pairs))] * looks_better
    notes += _odd_phone(track, len(standing.tracks))
    if track.missed:
        whole = len(differences.whole)
        notes.append(Code.SELDOM_REPORTED(pairs=whole, of=whole + track.missed))
    levels, change, interval = _shown(track)
    made = contrast.row(
        verdict, Evidence.PAIRED, *notes, levels=levels, change=change, interval=interval
    )
    return replace(
        made,
        pairs=len(differences.pairs),
        launches=differences.launches,
        margin=terms.margin_of(row),
        looks_slower=verdict is Verdict.INCONCLUSIVE and bool(standing.lead[row]),
        crossing=track.crossing,
        is_in_question=bool(standing.risks[Risk.OWN, row] > LIMITS[Risk.OWN]),
    )


def _verdict(track: Track, standing: Standing) -> Verdict:
    row, large = track.row, track.is_large()
    if standing.proved[WORSE, row]:
        return Verdict.REGRESSED
    if standing.proved[BETTER, row]:
        return Verdict.IMPROVED
    if large:
        return Verdict.SUSPECT if standing.suspect[row] else Verdict.INCONCLUSIVE
    risks = Risk.MARGIN, Risk.STRAYS, Risk.OWN
    hidden = any(standing.risks[risk, row] > LIMITS[risk] for risk in risks)
    unsettled = hidden or standing.lead[row] or standing.terms.too_noisy[row]
    return Verdict.INCONCLUSIVE if unsettled else Verdict.UNCHANGED


def _why_unsettled(track: Track, standing: Standing, verdict: Verdict) -> Reason:
    differences, row, pairs = track.differences, track.row, len(track.differences.pairs)
    if verdict is Verdict.SUSPECT or (standing.lead[row] and track.is_large()):
        return Code.LOOKS_WORSE(pairs=pairs)
    if track.crossing is Crossing.NEAR:
        return Code.NEAR_LIMIT(limit=track.head.policy.limit, unit=track.head.unit)
    if standing.terms.too_noisy[row]:
        return Code.TOO_NOISY_TO_CHECK(margin=float(standing.terms.margin[row]))
    if pairs < FEWEST_PAIRS:
        return Code.TOO_FEW_PAIRS(pairs=pairs)
    if standing.risks[Risk.STRAYS, row] > LIMITS[Risk.STRAYS]:
        mean = math.fsum(pair.loss for pair in differences.pairs) / pairs
        return Code.SLOW_NOW_AND_THEN(change=fraction(max(mean, 0)))
    findable = max(fraction(differences.estimate.upper_bound()), differences.threshold)
    return Code.TOO_NOISY(pairs=pairs, deviation=fraction(differences.deviation), findable=findable)


def _remedy(track: Track, standing: Standing, verdict: Verdict, confirm: float) -> Iterator[Reason]:
    differences, row = track.differences, track.row
    loss, pairs, deviation = differences.estimate, len(differences.pairs), differences.deviation
    sought = max(math.log1p(differences.threshold), loss.mean)
    alpha, ending = math.exp(-standing.terms.proof[row]), track.result.state.ending
    if ending == "launches":
        needed = max(pairs_to_prove(sought, deviation, alpha), pairs + 1)
        enough = Code.NEEDS_LAUNCHES(change=fraction(sought), pairs=needed)
        yield enough if needed <= MOST_PAIRS else Code.NEEDS_STEADYING()
    elif ending != "budget" or not track.head.gates:
        return
    elif verdict is Verdict.SUSPECT and (seconds := track.result.trials[-1].launches[-1].seconds):
        more = launches_to_prove(sought, deviation, alpha) * seconds
        yield Code.NEEDS_CONFIRM(seconds=confirm + more)
    elif not standing.terms.too_noisy[row]:
        yield Code.OUT_OF_TIME()


def _odd_phone(track: Track, metrics: int) -> Iterator[Reason]:
    """Name the phone of a pool whose change is furthest from its twins', if chance is no reason."""
    if not track.result.twins or len(track.differences.pairs) < 2 * FEWEST_PAIRS:
        return
    phones: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in track.differences.pairs:
        phones[pair.stream.device].append(pair)
    found = []
    for phone, own in phones.items():
        rest = [pair for pair in track.differences.pairs if pair.stream.device != phone]
        if min(len(own), len(rest)) >= FEWEST_PAIRS:
            ours, theirs = estimate_of(own), estimate_of(rest)
            gap = combined(abs(ours.mean - theirs.mean), ours, theirs)
            least = math.log1p(track.differences.threshold)
            if gap.mean > least and gap.exceeds(0, ALPHA / (2 * metrics * len(phones))):
                found.append((gap.mean, ours.mean, phone, theirs.mean))
    if found:
        _, change, phone, others = max(found)
        change, others = (fraction(track.differences.sign * it) for it in (change, others))
        yield Code.PHONE_DISAGREES(id=phone, change=change, others=others)


def _shown(track: Track) -> _Shown:
    """Both levels, the change and its interval."""
    differences, pairs = track.differences, track.differences.pairs
    if any(pair.base <= 0 or pair.head <= 0 for pair in pairs):
        return _shown_by_difference(pairs)
    if track.head.policy.at_least:
        pairs = [pair._replace(loss=differences.sign * log_ratio(*pair[1:3])) for pair in pairs]
    change = estimate_of(pairs) if track.head.policy.at_least else differences.estimate
    change = change if differences.sign > 0 else change.negated()
    # Averaged over the pairs that the estimate keeps, the levels differ by just that change.
    cut = int(TRIM * len(pairs))
    _, bases, heads, *_ = zip(*sorted(pairs)[cut : len(pairs) - cut], strict=True)
    low, high = map(fraction, change.interval())
    levels = _geometric_mean(bases), _geometric_mean(heads)
    if abs(by_order := log_ratio(*levels) - change.mean) > ROUNDING:
        levels = levels[0] * math.exp(by_order / 2), levels[1] * math.exp(-by_order / 2)
    return levels, fraction(change.mean), (low, high) if change.degrees_of_freedom else None


def _shown_by_difference(pairs: Sequence[Pair]) -> _Shown:
    levels = median(pair.base for pair in pairs), median(pair.head for pair in pairs)
    if levels[0] == 0:
        return levels, None, None
    change = trimmed_mean(sorted(relative(pair.head - pair.base, levels[0]) for pair in pairs))
    return levels, change.mean, change.interval() if change.degrees_of_freedom else None


def _geometric_mean(values: Sequence[float]) -> float:
    top = max(values)
    return top * math.exp(math.fsum(map(math.log, values)) / len(values) - math.log(top))
