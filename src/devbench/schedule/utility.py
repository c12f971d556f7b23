"""What one more launch of each metric is worth to the run's answer, and when none is."""

import math

import numpy as np

from devbench.judge.evidence import Track, TrialEvidence
from devbench.judge.standing import LIMITS, MOST_PAIRS, WITHHOLDS, Mask, Standing
from devbench.stats.e_process import BETTER, WORSE, Floats, Rows

_MOST_TO_CLEAR = 0.1
"""Ruling a slowdown out is never worth more than this, so that a lead comes first."""
_FAR_UNDER = 0.1
_FUTILE = 1e6
"""Past `MOST_PAIRS`, more launches will not rule out a risk that has this Bayes factor."""
_LIMIT = 5000
"""Pairs of one metric, beyond which its results would be too large to store."""
_LIKELY_BETTER = 0.9
"""From this chance on, an improvement is worth a proof."""
_KNOWN_TO = 0.2
"""A large change's size is known when its interval reaches no further than this share of it."""


class Utility:
    def __init__(self, evidence: TrialEvidence, *, sizes: bool) -> None:
        """With `sizes`, a change's size is wanted too, and not only its verdict."""
        self._evidence, self._sizes = evidence, sizes
        self._pairs = np.zeros(0)
        """Of each metric, for each attempt; infinite if a launch is unlikely to report it."""

    def hear(self, rows: Rows) -> None:
        """Take note that these metrics may have had another trial."""
        tracks = self._evidence.tracks
        if new := len(tracks) - len(self._pairs):
            self._pairs = np.r_[self._pairs, np.zeros(new)]
        self._pairs[rows] = [_effort(tracks[row]) for row in rows.tolist()]

    def open(self, standing: Standing, wanted: Mask) -> Mask:
        """Those of the wanted metrics that are neither proved slower, nor futile to go on with."""
        futile = self._pairs >= MOST_PAIRS
        if futile.any():
            futile &= ~standing.lead & (standing.risks[WITHHOLDS].max(axis=0) >= _FUTILE)
        is_open: Mask = wanted & ~standing.proved[WORSE] & ~futile & (self._pairs < _LIMIT)
        return is_open

    def of(self, standing: Standing, among: Mask, wanted: Mask) -> Floats:
        """By metric. All are 0 once the answer is firm."""
        posterior, terms = self._evidence.posterior, standing.terms
        proving = standing.chance * _information(posterior.size, posterior.scale)
        proving *= ~standing.has_proof
        spare = among & (self._pairs < MOST_PAIRS)
        risks = standing.open_risks(among) & WITHHOLDS
        if not risks.any():
            # The other risks get only the time that a pass leaves over.
            risks = standing.open_risks(spare) & ~WITHHOLDS & ~standing.proved[WORSE].any()
            among = spare | (standing.lead & among)
            if not (risks.any() or (standing.lead & among).any()):
                return self._afterwards(standing, proving, spare, wanted)
        # A metric helps with an open risk until it is far under that risk's limit.
        helps = (risks[:, None] & terms.counted) & (standing.risks > _FAR_UNDER * LIMITS[:, None])
        clearing = standing.risks * _information(terms.sizes, posterior.scale[WORSE]) * helps
        to_clear = np.minimum((LIMITS[0] / LIMITS) @ clearing / terms.metrics, _MOST_TO_CLEAR)
        helps = helps.any(axis=0) | standing.lead | (terms.too_noisy & spare)
        utility: Floats = (proving[WORSE] + to_clear) * (among & helps)
        return utility

    def _afterwards(self, standing: Standing, proving: Floats, spare: Mask, wanted: Mask) -> Floats:
        """With the answer in, what is left is a likely improvement, or the size of a change."""
        utility: Floats = proving[BETTER] * (spare & (standing.chance[BETTER] >= _LIKELY_BETTER))
        for row in np.flatnonzero(wanted & (self._pairs < MOST_PAIRS)) if self._sizes else ():
            differences = standing.tracks[row].differences
            estimate, least = differences.estimate, math.log1p(differences.threshold)
            if estimate.half_width() >= max(least, _KNOWN_TO * abs(estimate.mean)):
                utility[row] += 1 / max(self._pairs[row], 1)
        return utility


def _effort(track: Track) -> float:
    pairs = len(track.differences.all)
    return math.inf if track.missed > pairs else pairs / track.result.attempts


def _information(size: Floats, scale: Floats) -> Floats:
    """The nats that one launch gives of a change of this size. A coin holds no more than ln 2."""
    return np.minimum((size / scale) ** 2 / 4, math.log(2))
