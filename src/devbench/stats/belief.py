"""A rough Bayesian model of one metric's change and noise. It steers the run, and proves nothing.

A pair's loss is taken to follow Student's t-distribution with 3 degrees of freedom, about an
unknown change and with an unknown scale. Both are held on a grid.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from devbench.stats.estimate import log_ratio

_CHANGE_STEP = 1.3
_SMALLEST_CHANGE = _CHANGE_STEP**-4
"""In margins."""
_LARGEST_CHANGE = math.log(1000)
_SCALE_STEP = 1.9
_SMALLEST_SCALE = 0.004
_LARGEST_SCALE = 0.35
_USUAL_MARGIN = math.log(1.05)
"""A margin that is finer or coarser than this stretches the scales with it."""
_WIDTH_OF_A_CHANGE = 0.1
"""The grid is coarse, so each change adds this share of itself to the scale."""
_PRIOR = 0.09
"""The prior weight of each change on the grid, shared by all metrics; that of no change is 1."""
_PRIOR_OF_HUGE = 0.2
"""How much less likely a change beyond a factor of e is."""
_PRIOR_OF_OPPOSITE = 0.1
"""How much less weight the other direction has, when asking about one."""
_STORED_WEIGHT = 0.6
"""What a difference between two of base's stored launches counts for, in pairs."""
FEWEST_METRICS = 8
"""A suite with fewer is no likelier to have each of them changed."""
_LEAST_LOG = -60.0

_Array = NDArray[np.float64]


class Outlook(NamedTuple):
    """What the model says of one direction, before the number of metrics is allowed for."""

    large: float
    """The weight of the changes that pass the threshold in this direction."""
    small: float
    """The weight of the other changes."""
    none: float
    """The weight of no change."""
    size: float
    """The loss, if it is large."""
    scatter: float
    """The scale of one launch's noise, if it is large."""

    def chance(self, metrics: int) -> float:
        """That the change is large, where this metric is one of so many."""
        return self.large / (self.large + self.small + self.none * max(metrics, FEWEST_METRICS))

    @property
    def information(self) -> float:
        """The nats that one launch adds to a proof, if the change is large. A coin holds ln 2."""
        return min(self.size**2 / (8 * self.scatter**2), math.log(2))


class _Grid:
    """Arrays are [scale, change]. The changes are symmetric about the middle one, which is 0."""

    def __init__(self, threshold: float, margin: float) -> None:
        sizes = _steps(margin * _SMALLEST_CHANGE, max(_LARGEST_CHANGE, 2 * margin), _CHANGE_STEP)
        stretch = margin / _USUAL_MARGIN
        scales = _steps(
            _SMALLEST_SCALE * min(stretch, 1), _LARGEST_SCALE * max(stretch, 1), _SCALE_STEP
        )
        self.changes = np.r_[-sizes[::-1], 0, sizes]
        self.squared_scales = scales[:, None] ** 2
        self.log_scales = np.log(scales)
        widths = self.squared_scales + (_WIDTH_OF_A_CHANGE * self.changes) ** 2
        self.log_heights, self.inverse_widths = -np.log(widths) / 2, 1 / (3 * widths)
        prior = _PRIOR * np.where(np.abs(self.changes) > max(1, 4 * margin), _PRIOR_OF_HUGE, 1)
        large = prior * (self.changes > threshold)
        small = prior * np.where(self.changes < 0, _PRIOR_OF_OPPOSITE, self.changes > 0) - large
        log_sizes = np.log(np.maximum(self.changes, sizes[0]))
        self.weights = np.stack([large, small, self.changes == 0, large * log_sizes], axis=1)


def _steps(first: float, last: float, step: float) -> _Array:
    return first * step ** np.arange(math.ceil(math.log(last / first, step)) + 1, dtype=np.float64)


def _within_reason(threshold: float, margin: float) -> tuple[float, float]:
    margin = min(max(margin, 1e-6), _LARGEST_CHANGE)
    return min(threshold, margin), margin


_grid = lru_cache(maxsize=64)(_Grid)


class Belief:
    """The likelihood of each change and scale, given the losses so far."""

    def __init__(self, threshold: float, margin: float, stored: Sequence[float] = ()) -> None:
        """`stored` has earlier launches of base, which tell of the scale."""
        self._grid = grid = _grid(*_within_reason(threshold, margin))
        self._logs: _Array = np.zeros_like(grid.log_heights)
        if gaps := list(map(log_ratio, stored[-10::2], stored[-10:][1::2])):
            each = np.log1p(np.square(gaps) / (3 * grid.squared_scales))
            by_scale = -len(gaps) * grid.log_scales - 2 * each.sum(axis=1)
            self._logs += _STORED_WEIGHT * by_scale[:, None]

    def add(self, loss: float, weight: float = 1.0) -> None:
        grid = self._grid
        distances = np.log1p((loss - grid.changes) ** 2 * grid.inverse_widths)
        self._logs = self._logs + weight * (grid.log_heights - 2 * distances)

    def outlook(self, sign: int = 1) -> Outlook:
        """For a loss; or with a `sign` of -1, for a gain."""
        logs = self._logs[:, ::sign]
        by_scale = np.exp(np.maximum(logs - logs.max(), _LEAST_LOG)) @ self._grid.weights
        large, small, none, log_size = by_scale.sum(axis=0).tolist()
        log_scale = float(self._grid.log_scales @ by_scale[:, 0]) / large
        size, scatter = math.exp(log_size / large), math.exp(log_scale) / math.sqrt(2)
        return Outlook(large, small, none, size, scatter)
