"""A result's pairs, as each of its metrics sees them."""

from collections.abc import Iterator

from devbench.judge.values import launch_value
from devbench.results.model import PAYLOAD_SIZE, Measured, Metric, Result
from devbench.results.units import factor

_SMALLEST_SHARE = 1e-300


def is_exact(metric: Metric) -> bool:
    return metric.policy.exact or metric.name == PAYLOAD_SIZE


def reported(side: Measured) -> list[Metric]:
    """The metrics that came from the program, not from devbench."""
    return [metric for metric in side.metrics if metric.name != PAYLOAD_SIZE]


def launch_count(side: Measured) -> int:
    return max((len(metric.launches) for metric in reported(side)), default=0)


def is_paired(result: Result) -> bool:
    """Whether base was launched. Its payload's size can be known without that."""
    if (base := result.base) is None:
        return False
    return bool(result.order or result.failure or base.failure or base.errors or reported(base))


def tested(head: Measured, base: Measured) -> Iterator[tuple[Metric, Metric]]:
    """Base's and head's half of each gating metric that needs statistics."""
    bases = {metric.name: metric for metric in base.metrics}
    for metric in head.metrics:
        if metric.gates and not is_exact(metric) and metric.name in bases:
            yield bases[metric.name], metric


def pair_values(base: Metric, head: Metric, start: int = 0) -> Iterator[tuple[float, float]]:
    """Both sides in head's unit, for each pair from `start` on in which both reported."""
    scale = factor(base.unit, head.unit)
    if scale is None:
        return
    for old, new in zip(base.launches[start:], head.launches[start:], strict=False):
        before, after = launch_value(old, base.unit, scale), launch_value(new, head.unit)
        if before is not None and after is not None:
            yield before, after


def in_first_pair(base: Metric, head: Metric) -> bool:
    """Only these metrics have a share of α: it must be split before the pairs are seen."""
    return bool(base.launches and base.launches[0] and head.launches and head.launches[0])


def metric_share(result: Result, alpha: float) -> float:
    """Each gating metric's part of a paired result's α."""
    halves = tested(result, result.base or Measured())
    return split(alpha, sum(in_first_pair(base, head) for base, head in halves))


def split(alpha: float, among: int) -> float:
    return max(alpha / max(among, 1), _SMALLEST_SHARE)
