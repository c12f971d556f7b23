"""The exact test behind `regressed` and `improved`: a test martingale that bets on the coin.

Each metric has an e-value for "worse" and one for "better". It starts at 1, and each trial
multiplies it by 1 + a payoff in (-1, 1). The payoff may depend on all earlier trials and on the
values just measured, but swapping the two sides must negate it.

Call a metric *null* if the device gives the same values whichever build the coin picks. Its bets
are then fair under any drift, its e-value is a martingale, and by Ville's inequality that ever
reaches 1/a with a chance of at most a, however often one looks and whenever one stops. The stakes
and the schedule only have to rest on the past: chosen badly, they cost time and never validity.

A launch that gives no value may hide any value, as when base crashes only in its slow launches.
So a missing value of base loses the whole stake of the bet on "worse", and one of head wins
nothing. That is a supermartingale as long as head fails no more than base does.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

WORSE, BETTER = 0, 1
"""The first index of each array that is by direction."""
_LARGEST_STAKE = 0.98


class EProcesses:
    """Those of many metrics. Arrays are [direction, metric], and e-values are logarithms."""

    def __init__(self) -> None:
        self.value: Floats = np.zeros((2, 0))
        self.peak: Floats = np.zeros((2, 0))
        self._forfeits: Floats = np.zeros((2, 0))
        self._trials: Floats = np.zeros(0)

    def extend(self, count: int) -> None:
        self.value, self.peak, self._forfeits = (
            np.hstack([old, np.zeros((2, count))])
            for old in (self.value, self.peak, self._forfeits)
        )
        self._trials = np.r_[self._trials, np.zeros(count)]

    def bet(self, rows: Rows, edges: Floats, forfeits: NDArray[np.bool_] | bool = False) -> None:
        """Settle one trial of each of these metrics.

        An edge is the share of the stake that is won: see `edge`. Where the side that the bet needs
        to be the faster gave no value, the stake is forfeited. Stakes shrink as that gets common.
        """
        forfeited = self._forfeits[:, rows]
        stakes = _LARGEST_STAKE * np.maximum(1 - 2 * forfeited / (self._trials[rows] + 2), 0)
        value = self.value[:, rows] + np.log1p(stakes * np.where(forfeits, -1, edges))
        self.value[:, rows], self.peak[:, rows] = value, np.maximum(value, self.peak[:, rows])
        self._forfeits[:, rows] = forfeited + forfeits
        self._trials[rows] += 1


def edge(loss: Floats, size: Floats, scale: Floats) -> Floats:
    """Kelly's bet that a difference is `size`, and not minus that. It is odd in `loss`.

    The noise is taken to be Student's t with 4 degrees of freedom, so a stray wins or loses little.
    """
    spread = 4 * scale**2
    odds: Floats = ((spread + (loss + size) ** 2) / (spread + (loss - size) ** 2)) ** 2.5
    return (odds - 1) / (odds + 1)
