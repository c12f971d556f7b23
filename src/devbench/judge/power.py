"""What a number of pairs can prove, given their scatter. Approximate, and used only for advice.

With no noise, each pair nearly doubles the bet. Noise slows that by the square of its ratio to
the loss. *Scatter* is the standard deviation of one pair's loss.
"""

import math

_PAIRS_PER_DOUBLING = 2.3
"""For noise as large as the loss, if four changes in five are to be proved. Found by simulation."""


def fewest_pairs(share: float) -> int:
    return math.ceil(_doublings(share) + 1)


def pairs_to_prove(loss: float, scatter: float, share: float) -> int:
    ratio = min(scatter / max(loss, 1e-9), 1e6)
    return fewest_pairs(share) + round(_PAIRS_PER_DOUBLING * _doublings(share) * ratio**2)


def smallest_provable(pairs: int, scatter: float, share: float) -> float | None:
    """The loss that this many pairs can prove; None if they are too few to prove any."""
    spare = pairs - fewest_pairs(share)
    if spare < 0:
        return None
    return scatter * math.sqrt(_PAIRS_PER_DOUBLING * _doublings(share) / (spare + 0.5))


def _doublings(share: float) -> float:
    return -math.log2(share)
