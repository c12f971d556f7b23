"""The exact test behind `regressed`: an e-process that bets on each pair's coin.

Stake part of a wealth of 1 on head losing the next pair. If the builds behave alike, the coin
alone decides which of them gets the worse launch, so the bet is fair whatever the device does.
By Ville's inequality, fair bets ever multiply the wealth by 1/α with a chance of at most α,
however often one looks and whenever one stops.

That holds for any stake below 1 that depends only on earlier pairs and on the *size* of this
pair's loss. The choice of stake affects nothing but how soon a real change is proved.
"""

import math

from devbench.stats.estimate import ROUNDING, Estimate

_LARGEST_STAKE = 0.99
_DEGREES_OF_FREEDOM = 2
"""Of the t-distribution that the stakes expect. Its heavy tails bet little on a stray launch."""
_PRIOR_DEVIATION = 0.5
"""The standard deviation assumed before any is seen, in expected losses. It weighs one pair."""
_SMALLEST_EFFECT = 0.5
"""The smallest loss that is bet on, in standard deviations."""


class EProcess:
    """The evidence so far against the hypothesis that each loss is symmetric about zero."""

    def __init__(self, alpha: float, expected: float) -> None:
        """`expected` is the loss to bet on until the pairs suggest a larger one."""
        self._log_goal = -math.log(alpha)
        self._expected = max(expected, ROUNDING)
        self._log_wealth = 0.0

    @property
    def rejects(self) -> bool:
        """Whether the wealth stands at 1/α or more."""
        return self._log_wealth >= self._log_goal

    def add(self, loss: float, earlier: Estimate, earlier_pairs: int) -> None:
        self._log_wealth += math.log1p(self.payoff(loss, earlier, earlier_pairs))

    def payoff(self, loss: float, earlier: Estimate, earlier_pairs: int) -> float:
        """The share of the wealth won, by Kelly's stake. Negating `loss` negates it."""
        mean = max(earlier.mean, self._expected)
        weight = max(earlier_pairs - 1, 0)
        seen = earlier.standard_error**2 * earlier_pairs
        variance = (seen * weight + (_PRIOR_DEVIATION * mean) ** 2) / (weight + 1)
        mean = max(mean, _SMALLEST_EFFECT * math.sqrt(variance))
        # The reciprocals of the t-density about `mean`, at this loss and at its mirror image.
        exponent = (_DEGREES_OF_FREEDOM + 1) / 2
        near: float = (_DEGREES_OF_FREEDOM * variance + (loss - mean) ** 2) ** exponent
        far: float = (_DEGREES_OF_FREEDOM * variance + (loss + mean) ** 2) ** exponent
        return _LARGEST_STAKE * (far - near) / (far + near)
