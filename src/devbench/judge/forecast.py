"""How many pairs an answer takes, by playing the rule on a metric's own noise."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from devbench.judge.standing import LEAD, LIMITS, MOST_PAIRS, Risk
from devbench.stats.differences import FEWEST_PAIRS
from devbench.stats.e_process import WORSE, EProcesses, Floats, edge
from devbench.stats.posterior import UNIT, Posterior, hypothesis_at, scale_weights

_RUNS = 100
_LUCKY_RUNS = 80
"""A forecast holds for so many of them."""
_ROWS = np.arange(_RUNS)


class Forecast:
    """Each answer is None if a case is never given that many pairs."""

    def __init__(self, losses: Sequence[float], threshold: float, metrics: int) -> None:
        """`losses` are those of equal builds. The metric is one of so many that gate."""
        self._stretch, self._metrics = UNIT / math.log1p(threshold), metrics
        # Between equal builds, each loss was as likely to have the other sign.
        either = np.array([*losses, *(-loss for loss in losses)], float)
        self._noise: Floats = np.random.default_rng(0).choice(either, (MOST_PAIRS, _RUNS))

    def pairs_to_pass(self, margin: float) -> int | None:
        """Until a slowdown of `margin` is ruled out, where there is none."""
        hypotheses = np.full(_RUNS, hypothesis_at(np.array(math.log1p(margin) * self._stretch)))
        passed = np.zeros(_RUNS, bool)
        for pairs, posterior, _ in self._play(0.0):
            is_lead = posterior.odds(self._metrics)[WORSE] >= LEAD / (1 - LEAD)
            risk = posterior.bayes_factors(hypotheses, self._metrics)
            passed |= (risk <= LIMITS[Risk.MARGIN]) & ~is_lead & (pairs >= FEWEST_PAIRS)
            if passed.sum() >= _LUCKY_RUNS:
                return pairs
        return None

    def pairs_to_prove(self, change: float, alpha: float) -> int | None:
        for pairs, _, e_processes in self._play(math.log1p(change)):
            if (e_processes.peak[WORSE] >= -math.log(alpha)).sum() >= _LUCKY_RUNS:
                return pairs
        return None

    def _play(self, loss: float) -> Iterator[tuple[int, Posterior, EProcesses]]:
        posterior, e_processes = Posterior(), EProcesses()
        posterior.extend([scale_weights([])] * _RUNS)
        e_processes.extend(_RUNS)
        for pairs, losses in enumerate((self._noise + loss) * self._stretch, start=1):
            edges = edge(np.array([losses, -losses]), posterior.size, posterior.scale)
            e_processes.bet(_ROWS, edges)
            posterior.add(_ROWS, losses)
            yield pairs, posterior, e_processes
