"""The samples of one launch: their statistics, and fewer that stand for many."""

import math
import re
from collections.abc import Sequence

from devbench.stats.estimate import ROUNDING, median


def share_below(statistic: str) -> float | None:
    """Where it lies among the samples, from 0 to 1; None for the mean, which all of them move."""
    named = {"min": 0.0, "median": 0.5, "max": 1.0}
    if re.fullmatch(r"p\d+(\.\d+)?", statistic):
        return float(statistic[1:]) / 100
    return named.get(statistic)


def samples_needed(statistic: str) -> int:
    """A percentile needs one sample beyond it: 100 for `p99` and for `p1`."""
    if not statistic.startswith("p"):
        return 1
    share = float(statistic[1:]) / 100
    return math.ceil(1 / min(share, 1 - share) * (1 - ROUNDING))


def statistic_of(samples: Sequence[float], statistic: str) -> float | None:
    """The `median`, `mean`, `min`, `max` or a percentile, as `p99`; None with too few samples."""
    if len(samples) < samples_needed(statistic):
        return None
    if statistic == "median":
        return median(samples)
    if statistic == "mean":
        return math.fsum(sample / len(samples) for sample in samples)
    if statistic == "min":
        return min(samples)
    if statistic == "max":
        return max(samples)
    # The sample at which the tail begins, so that a tail of just that share moves it.
    ordered, share = sorted(samples), float(statistic[1:]) / 100
    in_tail = int(min(share, 1 - share) * len(ordered) * (1 + ROUNDING))
    return ordered[-in_tail] if share > 0.5 else ordered[in_tail - 1]


def thinned(samples: list[float], most: int) -> list[float]:
    """At most `most` evenly spaced quantiles, if there are more. The median and the ends stay."""
    if len(samples) <= most:
        return samples
    ordered, half = sorted(samples), max((most - 1) // 2, 1)
    kept = [ordered[round(step * (len(ordered) - 1) / (2 * half))] for step in range(2 * half + 1)]
    kept[half] = median(ordered)
    return kept
