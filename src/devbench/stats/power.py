"""How many pairs and launches a proof needs. Approximate, and used only for advice.

With no noise, each pair nearly doubles the e-process. Noise slows that by the square of its ratio
to the loss. `deviation` is the standard deviation of one pair's loss.
"""

import math

from devbench.stats.estimate import ROUNDING

_PAIRS_PER_DOUBLING = 2.3
"""For noise as large as the loss, and a power of 80%. Found by simulation."""
_LARGEST_NOISE_RATIO = 1e6


def fewest_pairs(alpha: float) -> int:
    """How many pairs a proof takes where there is no noise."""
    return math.ceil(_doublings(alpha) + 1)


def pairs_to_prove(loss: float, deviation: float, alpha: float) -> int:
    ratio = min(deviation / max(loss, ROUNDING), _LARGEST_NOISE_RATIO)
    return fewest_pairs(alpha) + round(_PAIRS_PER_DOUBLING * _doublings(alpha) * ratio**2)


def fewest_launches(alpha: float) -> int:
    """How many single launches prove a plain slowdown, once a pair has shown it."""
    return fewest_pairs(alpha) + 1


def launches_to_prove(loss: float, deviation: float, alpha: float) -> int:
    """With a coin for each launch. That halves the doublings' cost, but not that of the noise."""
    noise = pairs_to_prove(loss, deviation, alpha) - fewest_pairs(alpha)
    return fewest_launches(alpha) + 2 * noise


def smallest_provable(launches: int, deviation: float, alpha: float) -> float | None:
    """The loss that this many launches can prove; None if they are too few to prove any."""
    spare = (launches - fewest_launches(alpha)) / 2
    if spare < 0:
        return None
    return deviation * math.sqrt(_PAIRS_PER_DOUBLING * _doublings(alpha) / (spare + 0.5))


def _doublings(alpha: float) -> float:
    return -math.log2(alpha)
