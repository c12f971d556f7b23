"""What a number of pairs can prove, given their scatter. Approximate, and used only for advice."""

import math
from statistics import NormalDist

from devbench.judge.proof import fewest_pairs

_FOUND = 0.8
"""How often a change must be proved for us to say that it can be."""


def pairs_to_prove(loss: float, scatter: float, share: float) -> int:
    """`scatter` is the standard deviation of one pair's loss."""
    ratio = min(scatter / loss, 1e6)
    return fewest_pairs(share) + math.ceil((_distance(share) * ratio) ** 2 - 0.5)


def smallest_provable(pairs: int, scatter: float, share: float) -> float | None:
    """The loss that this many pairs can prove; None if they are too few to prove any."""
    spare = pairs - fewest_pairs(share)
    return _distance(share) * scatter / math.sqrt(spare + 0.5) if spare >= 0 else None


def _distance(share: float) -> float:
    """In standard errors, from no change to one that is found."""
    normal = NormalDist()
    return normal.inv_cdf(_FOUND) - normal.inv_cdf(share / 10)
