"""The exact test behind `regressed`: a bet on each pair's coin.

Stake part of a fortune of 1 on head losing the next pair. If the builds behave alike, the coin
alone decides which of them gets the worse launch, so the bet is fair whatever the device does.
By Ville's inequality, fair bets ever reach 1/α with a chance of at most α, however often one
looks and whenever one stops.

That holds for any stake below 1 that depends only on earlier pairs and on the *size* of this
pair's loss. The choice of stake affects nothing but how soon a real change is proved.
"""

import math

from devbench.judge.estimate import Estimate

_LARGEST_STAKE = 0.99
_FREEDOM = 2
"""Of the t-distribution that the stakes expect. Its heavy tails bet little on a stray launch."""


class Proof:
    def __init__(self, share: float, expected: float) -> None:
        """`expected` is the loss to bet on until the pairs suggest a larger one."""
        self._goal = -math.log(share)
        self._expected = max(expected, 1e-9)
        self._log_fortune = 0.0

    @property
    def holds(self) -> bool:
        return self._log_fortune >= self._goal

    def add(self, loss: float, earlier: Estimate, earlier_pairs: int) -> None:
        self._log_fortune += math.log1p(self.winnings(loss, earlier, earlier_pairs))

    def winnings(self, loss: float, earlier: Estimate, earlier_pairs: int) -> float:
        """The share of the fortune won, by Kelly's stake. Negating `loss` negates it."""
        centre = max(earlier.centre, self._expected)
        # The scatter so far, with a guess that counts as one pair.
        seen = max(earlier_pairs - 1, 0)
        variance = (earlier.error**2 * earlier_pairs * seen + centre**2 / 4) / (seen + 1)
        centre = max(centre, math.sqrt(variance) / 2)
        power = (_FREEDOM + 1) / 2
        near: float = (_FREEDOM * variance + (loss - centre) ** 2) ** power
        far: float = (_FREEDOM * variance + (loss + centre) ** 2) ** power
        return _LARGEST_STAKE * (far - near) / (far + near)
