"""From a metric's samples to one number a launch, and from two numbers to a change."""

import math
from collections.abc import Iterable, Sequence

from devbench.results.model import Metric
from devbench.results.units import direction, parse_unit

NO_READING = -1.0
"""What tools print for a cost or a rate that they could not measure."""
ROUNDING = 1e-9
"""Relative differences below this come from arithmetic, such as converting a unit."""
_NO_RATIO = math.log(1000)
_LARGEST_LOG = math.log(1e100)


def median(values: Iterable[float]) -> float:
    """Unlike the standard library's, it cannot overflow."""
    ordered = sorted(values)
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return low if low == high else low / 2 + high / 2


def launch_value(samples: Sequence[float], unit: str, scale: float = 1.0) -> float | None:
    """A launch's median, times `scale`; None if it has no usable sample."""
    if NO_READING in samples and direction(unit):
        samples = [sample for sample in samples if sample != NO_READING]
    if not samples:
        return None
    value = scale * (samples[0] if len(samples) == 1 else median(samples))
    return value if math.isfinite(value) else None


def launch_values(metric: Metric, scale: float = 1.0) -> list[float]:
    values = (launch_value(samples, metric.unit, scale) for samples in metric.launches)
    return [value for value in values if value is not None]


def typical(metric: Metric, scale: float = 1.0) -> float | None:
    values = launch_values(metric, scale)
    return median(values) if values else None


def is_timed(metric: Metric) -> bool:
    """Whether it is a time or a rate, which no device repeats exactly."""
    return "time" in parse_unit(metric.unit).kind.split("/")


def worse_sign(metric: Metric) -> int:
    """What turns a rise in this metric into a number that is positive when it got worse."""
    return -1 if metric.better == "higher" else 1


def rise(base: float, head: float) -> float:
    """ln(head / base), extended to zeros and negative values.

    Swapping the sides changes the sign and nothing else. The 1% promise needs that.
    """
    if base == head:
        return 0.0
    if base > 0 and head > 0:
        return round(math.log(head) - math.log(base), 12)
    if base < 0 and head < 0:
        return rise(-head, -base)
    return _NO_RATIO if head > base else -_NO_RATIO


def fraction(log_ratio: float) -> float:
    """A logarithm as head over base, minus one."""
    return math.expm1(min(log_ratio, _LARGEST_LOG)) + 0.0


def relative(difference: float, size: float) -> float:
    """`difference` over a size that is not zero, kept small enough to square."""
    return max(-1e100, min(difference / abs(size), 1e100))


def change(base: float, head: float) -> float | None:
    """Head over base, minus one, and positive for a rise even from a negative base."""
    return relative(head - base, base) if base else None
