"""What the evidence so far comes to: what is proved, what looks slower, and what is ruled out.

The judge and the scheduler read the same `Standing`, so a run stops just when its verdict is in.
"""

import math
from collections import defaultdict
from enum import IntEnum
from functools import cached_property
from itertools import compress, islice

import numpy as np
from numpy.typing import NDArray

from devbench.judge.evidence import Track, TrialEvidence
from devbench.judge.limits import Crossing
from devbench.judge.margins import LEAST_MARGIN, MARGINS
from devbench.judge.shares import LATE_SHARE, SLOWDOWN_SHARE, alpha_of
from devbench.judge.values import is_secondary_time
from devbench.results.model import ALPHA
from devbench.stats.differences import FEWEST_PAIRS
from devbench.stats.e_process import BETTER, WORSE, Floats
from devbench.stats.posterior import STRAY_SIZE, STRAYS_OF_HEAD, UNIT, hypothesis_at

Mask = NDArray[np.bool_]

_REACH = 3
"""A margin is at least so many standard errors of an even share of the pool's time."""
MOST_PAIRS = 200
"""A metric gets more only while it keeps the run from a verdict."""
CHEAP = 48
"""Launches are cheap where an even share of the time has room for so many pairs."""
LEAD = 0.15
"""From this chance of being slower, a metric looks slower: it is a *lead*."""
SECONDARY_LEAD = 0.5
"""A secondary time is a lead if three pairs in four are worse by this much."""
_JOINT_SHARE = 0.05
"""Of a metric's α, where several models have it: the part for the product of their e-values."""
_JOINT_SUPPORT = math.log(10)
"""A joint proof needs this much from the models other than the strongest."""


class Risk(IntEnum):
    """A way for a slowdown to hide. Each has a Bayes factor for each metric, and a limit."""

    MARGIN = 0
    """A slowdown of the metric's margin."""
    GROSS = 1
    """One of the widest margin."""
    STRAYS = 2
    """A head that is much slower now and then."""
    OWN = 3
    """Its regression at the last push, or crossing its limit. Each metric answers for itself."""
    FINE = 4
    """One of 5/3 of the threshold. From here on, a risk keeps a run going but withholds no pass."""
    FINE_STRAYS = 5
    """As `STRAYS`; but where launches are cheap, it is to be ruled out."""
    UNEXCUSED = 6
    """As `GROSS`, but of every metric, be it too noisy to check."""


LIMITS = np.array([0.1, 0.01, 5, 0.1, 0.1, 0.05, 0.04])
"""By risk: the most that the mean of its Bayes factors may be."""
WITHHOLDS = np.array([risk < Risk.FINE for risk in Risk])
"""By risk: whether a run cannot pass while it is open."""
_FINE_SIZE = math.log(1.05)


class Terms:
    """What is fixed for each metric whatever head does: its share of α, and its margin."""

    def __init__(self, evidence: TrialEvidence) -> None:
        tracks = evidence.tracks
        self.gates = np.array([track.head.gates for track in tracks], bool)
        self.secondary = np.array([is_secondary_time(track.head) for track in tracks], bool)
        names: dict[object, int] = {}
        self.name = np.array([names.setdefault(_name(one), len(names)) for one in tracks], int)
        """Shared by the same metric on several models."""
        self.models = np.bincount(self.name)[self.name]
        first = {_name(one) for one in tracks if one.head.gates and not one.lateness}
        self.metrics = max([len(first), 1, *(one.result.earlier_metrics for one in tracks)])
        """N, among which α is split."""
        cases = len({id(track.result) for track in tracks})
        alphas = np.array([self._alpha(one, len(names), cases) for one in tracks], float)
        alphas *= alpha_of(evidence.part)
        own = np.where(self.models > 1, (1 - _JOINT_SHARE) / self.models, 1)
        self.proof, self.joint_proof = -np.log(alphas * own), -np.log(alphas * _JOINT_SHARE)
        """The logarithms of the e-values that prove a change."""
        self._stretch = np.array([track.stretch for track in tracks])
        self._chosen = np.array([track.head.policy.margin or 0.0 for track in tracks])
        self._least = LEAST_MARGIN * np.array([track.differences.threshold for track in tracks])
        self._shares = _even_shares(evidence)
        before = {one.key: one.size for one in evidence.part.earlier_regressions}
        keys = [(one.result.key, one.result.device.model, one.head.name) for one in tracks]
        self.regressed_before = np.array([key in before for key in keys], bool)
        self._before = np.array([before.get(key) or 0.0 for key in keys]) * self._stretch
        self.limited = [one for one in tracks if one.head.policy.limit is not None]
        self.wanted_pairs = np.array([FEWEST_PAIRS - track.prior_gaps for track in tracks])
        """With fewer, nothing is ruled out: its noise is not known."""
        self.set_margins(evidence)

    def margin_of(self, row: int) -> float | None:
        """None if that metric is too noisy to check."""
        return None if self.too_noisy[row] else float(self.margin[row])

    def _alpha(self, track: Track, all_metrics: int, cases: int) -> float:
        """A metric that does not gate convicts nobody, and has an α of its own."""
        if not track.head.gates:
            return SLOWDOWN_SHARE / max(all_metrics, self.metrics)
        if track.lateness:
            return LATE_SHARE / (cases * track.lateness * (track.lateness + 1))
        return SLOWDOWN_SHARE / self.metrics

    def set_margins(self, evidence: TrialEvidence) -> None:
        """They follow the noise. All else holds until there are more metrics."""
        tracks, self.revision = evidence.tracks, evidence.revision
        stretch, chosen, least = self._stretch, self._chosen, self._least
        noise, shares = np.array([track.noise for track in tracks]), self._shares.copy()
        for row in np.flatnonzero(shares == 0):
            shares[row] = len(tracks[row].differences.all)
        shares = shares.clip(1, MOST_PAIRS)
        needed = np.expm1(np.minimum(_REACH * noise / np.sqrt(shares), 50))
        step = np.searchsorted(MARGINS, needed).clip(max=len(MARGINS) - 1)
        self.margin = np.where(chosen, chosen, np.maximum(np.take(MARGINS, step), least))
        """The slowdown that a pass rules out, as a fraction."""
        self.too_noisy = (chosen == 0) & (needed > self.margin)
        checked = ~self.too_noisy
        closely = (chosen > 0) | (needed <= np.maximum(MARGINS[0], least))
        cheap, every = closely & (shares >= CHEAP), np.ones_like(checked)
        self.counted = np.array([checked, checked, closely, every, closely, cheap, every])
        """[risk, metric]: whether it is in that risk's mean."""
        margin, gross = np.log1p([self.margin, np.maximum(self.margin, MARGINS[-1])]) * stretch
        strays, fine = (np.full(len(tracks), size) for size in (STRAY_SIZE, _FINE_SIZE))
        own = np.where(self._before, self._before, margin)
        self.sizes = np.array([margin, gross, strays, own, fine, strays, gross]).clip(min=UNIT)
        """[risk, metric], on the posterior's grid."""
        self.hypotheses = hypothesis_at(self.sizes)
        self.hypotheses[[Risk.STRAYS, Risk.FINE_STRAYS]] = STRAYS_OF_HEAD


def _name(track: Track) -> tuple[object, ...]:
    return track.result.key, track.head.name


def _even_shares(evidence: TrialEvidence) -> Floats:
    """For each metric, the pairs that it would get if its pool's budget were spread evenly.

    It is 0 where no budget tells, and the pairs that it has had stand in.
    """
    part, results = evidence.part, {id(track.result): track.result for track in evidence.tracks}
    # The ranks of a case are launched together, so their time counts once.
    cases = {(result.key[:2], result.device.id): result for result in results.values()}
    seconds: defaultdict[str, float] = defaultdict(float)
    for result in cases.values():
        pool = result.device.pool or result.device.id
        seconds[pool] += 2 * (evidence.launch_seconds(result) or 0.0) / len(result.devices)

    def share(track: Track) -> float:
        a_round = seconds[track.result.device.pool or track.result.device.id]
        if part.launches or not (part.budget and a_round):
            return part.launches or 0
        return part.budget / a_round

    return np.array([*map(share, evidence.tracks)], float)


class Standing:
    """Arrays are by metric, after any direction or risk."""

    def __init__(self, evidence: TrialEvidence, terms: Terms) -> None:
        self.tracks, self.terms = evidence.tracks, terms
        self.e_value = evidence.e_processes.value
        odds = _linked(evidence.posterior.odds(terms.metrics), evidence, terms)
        self.chance = odds / (1 + odds)
        """That it changed by its threshold or more, by the posterior."""
        self.has_proof = evidence.e_processes.peak >= terms.proof
        """Whether it is shown to have changed, by however little."""
        self.together = np.zeros_like(self.has_proof)
        """Whether that took the other models' evidence too."""
        if terms.models.max(initial=1) > 1:
            self.together = self._joint_proofs() & ~self.has_proof
            self.has_proof |= self.together
        self.proved = self._where_large(self.has_proof)
        self.lead = (self.chance[WORSE] >= LEAD) & ~self.has_proof[WORSE]
        self.risks = evidence.posterior.bayes_factors(terms.hypotheses, terms.metrics)
        """The Bayes factor of each risk."""
        few = np.array([len(one.differences.pairs) for one in self.tracks]) < terms.wanted_pairs
        few &= terms.wanted_pairs > 1
        self.risks[:, few] = np.maximum(self.risks[:, few], 1)
        # The posterior would put even a huge loss down to noise that nobody has seen.
        losses = [track.differences.estimate.mean for track in compress(self.tracks, few.tolist())]
        self.lead[few] |= np.array(losses) > np.log1p(terms.margin[few])
        self.risks[Risk.OWN] *= terms.regressed_before
        for row in np.flatnonzero(terms.secondary & ~self.has_proof[WORSE]):
            self.lead[row] = _is_mostly_much_worse(self.tracks[row])
        for track in terms.limited:
            if (crossing := track.crossing).is_open:
                own = Risk.OWN, track.row
                self.risks[own] = max(self.risks[own], 1)
                if crossing is Crossing.CROSSED:
                    self.lead[track.row] = not self.has_proof[WORSE, track.row]

    @cached_property
    def suspect(self) -> Mask:
        """What would count as slower if it were the only metric, or is all but sure to be."""
        has_pairs = np.array([len(one.differences.pairs) >= FEWEST_PAIRS for one in self.tracks])
        strong = (self.e_value[WORSE] >= -math.log(ALPHA)) & (self.chance[WORSE] > 1 / 2)
        likely = strong | (has_pairs & (self.chance[WORSE] >= 1 - ALPHA))
        large: Mask = self._where_large(np.array([likely, np.zeros_like(likely)]))[WORSE]
        return large

    def open_risks(self, among: Mask) -> Mask:
        """By risk: whether its mean Bayes factor over these metrics is past its limit.

        That mean is the Neyman-Pearson test of "one of them, drawn at random, is slower".
        """
        counted = self.terms.counted & among
        past: Mask = (self.risks * counted).sum(axis=1) > LIMITS * counted.sum(axis=1)
        past[Risk.OWN] = (self.risks[Risk.OWN, among] > LIMITS[Risk.OWN]).any()
        return past

    def is_clear(self, among: Mask) -> bool:
        """Whether none of these metrics looks slower, and their margins are ruled out."""
        return not ((self.lead & among).any() or self.open_risks(among)[WITHHOLDS].any())

    def _where_large(self, mask: Mask) -> Mask:
        large = np.zeros_like(mask)
        for direction, row in zip(*mask.nonzero(), strict=True):
            sign = -1 if direction == BETTER else 1
            large[direction, row] = self.tracks[row].is_large(sign)
        return large

    def _joint_proofs(self) -> Mask:
        """The product of a metric's e-values is one too. It convicts the models that add to it."""
        terms, proofs = self.terms, []
        for values in self.e_value:
            product = np.bincount(terms.name, values)[terms.name]
            strongest = np.full(len(values), -np.inf)
            np.maximum.at(strongest, terms.name, values)
            shared = product - strongest[terms.name] >= _JOINT_SUPPORT
            proofs.append((product >= terms.joint_proof) & shared & (values > 0))
        return np.array(proofs)


def _is_mostly_much_worse(track: Track) -> bool:
    pairs = track.differences.pairs
    least = math.log1p(max(SECONDARY_LEAD, track.differences.threshold))
    lesser = (pair for pair in pairs if pair.loss < least)
    return bool(pairs) and next(islice(lesser, len(pairs) // 4, None), None) is None


def _linked(odds: Floats, evidence: TrialEvidence, terms: Terms) -> Floats:
    """A model's change is as likely common to all as its own, so a lead on one steers the rest."""
    if terms.models.max(initial=1) == 1:
        return odds
    prior = evidence.posterior.prior_odds(terms.metrics)
    logs = np.log(odds / prior)
    common = np.array([np.bincount(terms.name, each)[terms.name] for each in logs])
    linked: Floats = (odds + prior * np.exp(np.minimum(common, 100))) / 2
    return linked
