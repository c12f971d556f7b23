"""The exact test behind `regressed` and `improved`: Wilcoxon's signed ranks, at planned looks."""

import math
from bisect import bisect_left, bisect_right, insort
from functools import lru_cache

MOST_PAIRS = 200
_LATER_LOOKS = (20, 40, 80, 120, MOST_PAIRS)


def fewest_pairs(share: float) -> int:
    """How many pairs a proof takes when head loses every one."""
    return math.ceil(1 - math.log2(share) - 1e-9)


class Proof:
    def __init__(self, share: float) -> None:
        self._first = fewest_pairs(share)
        later = [look for look in _LATER_LOOKS if look > self._first]
        self._levels = {look: (share - 0.5**self._first) / len(later) for look in later}
        self.ordered: list[float] = []
        self._worse = self._better = 0

    def add(self, loss: float) -> None:
        ordered = self.ordered
        low, high = bisect_left(ordered, -loss), bisect_right(ordered, -loss)
        self._worse += len(ordered) - low + 1 if loss > 0 else len(ordered) - high
        self._better += high + 1 if loss < 0 else low
        insort(ordered, loss)

    @property
    def worse(self) -> bool:
        return self._proves(self._worse)

    @property
    def better(self) -> bool:
        return self._proves(self._better)

    @property
    def z(self) -> float:
        n = len(self.ordered)
        return (self._worse - self._better) / 2 / math.sqrt(n * (n + 1) * (2 * n + 1) / 24)

    def _proves(self, rank_sum: int) -> bool:
        n = len(self.ordered)
        if n == self._first:
            return rank_sum == n * (n + 1) // 2
        return n in self._levels and rank_sum >= _critical_sum(n, self._levels[n])


@lru_cache(maxsize=256)
def _critical_sum(pairs: int, level: float) -> int:
    import numpy as np

    chances = np.zeros(pairs * (pairs + 1) // 2 + 1)
    chances[0] = 1
    for rank in range(1, pairs + 1):
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return len(chances) - int(np.searchsorted(chances.cumsum(), level, side="right"))
