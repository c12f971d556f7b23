"""A Bayesian model of each metric's change and noise.

It sets the stakes, steers the run and says what is ruled out. It proves no slowdown.

A pair's loss follows Student's t-distribution with 3 degrees of freedom, about an unknown change
and with an unknown scale. Both are held on one grid, which suits a threshold of 3%: the losses of a
metric with another threshold are stretched to match.
"""

import math
from collections.abc import Sequence

import numpy as np

from devbench.stats.e_process import Floats, Rows

UNIT = math.log(1.03)
"""The threshold, on the grid."""
_SIZES = np.log([1.022, 1.038, 1.05, 1.07, 1.1, 1.15, 1.2, 1.3, 1.5, 2, 4, 20, 1000])
_CHANGES = np.r_[0, _SIZES, -_SIZES]
_SCALES = 0.004 * 2.1 ** np.arange(9.0)
_LOG_SCALES = np.log(_SCALES)
_PRIOR = 0.09
"""The prior weight of each change, shared by all of a run's metrics; that of no change is 1."""
_WIDTH_OF_A_CHANGE = 0.1
"""The grid is coarse, so each change adds this share of itself to the scale."""
STRAY_SIZE = math.log(1.5)
_STRAY_SHARE = 0.25
"""A head that is slow now and then is slower by `STRAY_SIZE` or more in this share of launches."""
_LEAST_LIKELIHOOD = 1e-20

# The hypotheses are the changes, and then strays of head alone and strays of both sides.
NONE, STRAYS_OF_HEAD, STRAYS_OF_BOTH = 0, len(_CHANGES), len(_CHANGES) + 1
_HYPOTHESES = len(_CHANGES) + 2
_LARGE = np.pad([_CHANGES > UNIT, _CHANGES < -UNIT], [(0, 0), (0, 2)])
"""[direction, hypothesis]"""
_NOT_SLOWER = ~_LARGE[0] & ~np.isin(np.arange(_HYPOTHESES), [NONE, STRAYS_OF_HEAD])
_SQUARED_WIDTHS = _SCALES[:, None] ** 2 + (_WIDTH_OF_A_CHANGE * _CHANGES) ** 2
_SPREADS, _HEIGHTS = 3 * _SQUARED_WIDTHS, _SQUARED_WIDTHS**1.5
_MOMENTS = np.vstack([_LARGE, _LARGE * np.log(np.r_[1, _SIZES, _SIZES, 1, 1])]).T
"""[hypothesis, moment]: the mass of each direction, and then its logarithm of the size."""
_CHUNK = 128
"""So many metrics' grids fit in a processor's cache."""


def _stray_weights() -> Floats:
    """[change, 2]: the two hypotheses of strays, as mixtures of changes."""
    none, up = _CHANGES == 0, _CHANGES >= STRAY_SIZE
    either = np.abs(_CHANGES) >= STRAY_SIZE
    mixtures = [(1 - _STRAY_SHARE) * none + _STRAY_SHARE * it / it.sum() for it in (up, either)]
    return np.column_stack(mixtures)


_STRAYS = _stray_weights()


def scale_weights(gaps: Sequence[float]) -> Floats:
    """The probability of each scale, from the gaps between successive launches of one build."""
    if not gaps:
        return np.full(len(_SCALES), 1 / len(_SCALES))
    squares = np.minimum(np.abs(gaps), _SIZES[-1]) ** 2
    tails = np.log1p(squares[:, None] / (3 * _SCALES**2)).sum(axis=0)
    logs = -_LOG_SCALES - 2 / len(gaps) * tails
    # Successive gaps share a launch, so that two of them count as one pair.
    weights: Floats = np.exp(len(gaps) / 2 * (logs - logs.max()))
    weights /= weights.sum()
    return weights


def typical_scale(weights: Floats) -> float:
    return math.exp(weights @ _LOG_SCALES)


def hypothesis_at(size: Floats) -> Rows:
    """The largest slowdown on the grid that does not pass `size`."""
    return np.searchsorted(_SIZES, size * (1 + 1e-6), side="right")


class Posterior:
    """That of many metrics. Arrays are by metric, after any direction."""

    def __init__(self) -> None:
        self._grid: Floats = np.zeros((0, len(_SCALES), _HYPOTHESES))
        self._priors: Floats = np.zeros((0, len(_SCALES)))
        self._tick: Floats = np.zeros(0)
        """The least loss that was not zero: a coarse timer's step, if there was a tie too."""
        self._tied = np.zeros(0, bool)
        self._likelihood: Floats = np.zeros((0, _HYPOTHESES))
        self.size: Floats = np.zeros((2, 0))
        """The change, if it is large in that direction."""
        self.scale: Floats = np.zeros((2, 0))
        """That of one pair's loss, likewise."""

    def extend(self, priors: Sequence[Floats]) -> None:
        """Add metrics, each with its `scale_weights`."""
        known, count = len(self._grid), len(priors)
        self._priors = np.concatenate([self._priors, priors])
        self._grid = np.concatenate([self._grid, np.zeros((count, len(_SCALES), _HYPOTHESES))])
        self._tick, self._tied = np.r_[self._tick, np.zeros(count)], np.pad(self._tied, (0, count))
        self._likelihood = np.vstack([self._likelihood, np.zeros((count, _HYPOTHESES))])
        self.size, self.scale = (
            np.hstack([old, np.zeros((2, count))]) for old in (self.size, self.scale)
        )
        self.forget(np.arange(known, known + count))

    def forget(self, rows: Rows, prior: Floats | None = None) -> None:
        """Return these metrics to their prior, or to these other `scale_weights`."""
        if prior is not None:
            self._priors[rows] = prior
        self._tick[rows], self._tied[rows] = np.inf, False
        self._keep(rows, self._priors[rows, :, None].repeat(_HYPOTHESES, axis=2))

    def add(self, rows: Rows, losses: Floats) -> None:
        """Take one pair's loss of each of these metrics."""
        self._tied[rows] |= losses == 0
        self._tick[rows] = np.minimum(self._tick[rows], np.where(losses, np.abs(losses), np.inf))
        losses = losses.clip(-_SIZES[-1], _SIZES[-1])
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            density = _SPREADS + ((losses[part, None] - _CHANGES) ** 2)[:, None]
            density *= density
            np.divide(_HEIGHTS, density, out=density)
            grid = self._grid[rows[part]]
            grid[..., :STRAYS_OF_HEAD] *= density
            grid[..., STRAYS_OF_HEAD:] *= density @ _STRAYS
            self._keep(rows[part], grid)

    def odds(self, metrics: int) -> Floats:
        """[direction, metric]: that it changed by its threshold or more, as one of so many."""
        weight = _PRIOR / metrics
        large = _LARGE @ self._likelihood.T
        rest = ~_LARGE[:, 1:STRAYS_OF_HEAD] @ self._likelihood[:, 1:STRAYS_OF_HEAD].T
        odds: Floats = weight * large / (self._likelihood[:, NONE] + weight * rest)
        return odds

    @staticmethod
    def prior_odds(metrics: int) -> float:
        return _PRIOR * int(_LARGE[0].sum()) / metrics

    def bayes_factors(self, hypotheses: Rows, metrics: int) -> Floats:
        """For each metric's own hypothesis, against its being no slower. Takes [..., metric]."""
        likelihood = self._likelihood
        null = likelihood[:, NONE] + _PRIOR / metrics * (likelihood @ _NOT_SLOWER)
        factors: Floats = likelihood[np.arange(len(likelihood)), hypotheses] / null
        return factors

    def _keep(self, rows: Rows, grid: Floats) -> None:
        grid *= 1 / grid.reshape(len(rows), -1).max(axis=1)[:, None, None]
        self._grid[rows] = grid = np.maximum(grid, _LEAST_LIKELIHOOD, out=grid)
        if (coarse := self._tied[rows] & (self._tick[rows] < np.inf)).any():
            # Rounding both launches to a step adds a variance of step² / 6.
            least = np.minimum(np.where(coarse, self._tick[rows], 0) / math.sqrt(6), _SCALES[-1])
            grid = grid * (least[:, None] <= _SCALES)[..., None]
        self._likelihood[rows] = np.ones(len(_SCALES)) @ grid
        moments = grid @ _MOMENTS
        masses = moments.sum(axis=1).T
        self.size[:, rows] = np.exp(masses[2:] / masses[:2])
        self.scale[:, rows] = np.exp((_LOG_SCALES @ moments[..., :2]).T / masses[:2])
