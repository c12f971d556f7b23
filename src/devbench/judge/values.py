"""The numbers that the tests take from a result: a value for each launch, pairs, shares of α."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from devbench.judge.judgement import Comparison
from devbench.results.model import ALPHA, Measured, Metric, Result, Results
from devbench.results.reasons import Reason
from devbench.results.units import direction, factor, parse_unit
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.estimate import ROUNDING, median
from devbench.stats.losses import Tolerance

NO_READING = -1.0
"""What tools print for a cost or a rate that they could not measure."""
_SMALLEST_ALPHA = 1e-300


@dataclass(frozen=True, slots=True)
class Contrast:
    """Base's and head's launches of one metric, before there is a verdict on them."""

    result: Result
    base: Metric
    head: Metric
    scale: float
    """Turns base's values into head's unit."""
    alpha: float
    """This metric's share of α."""

    def row(
        self,
        verdict: Verdict,
        evidence: Evidence | None,
        *notes: Reason,
        levels: tuple[float | None, float | None],
        change: float | None = None,
        interval: tuple[float, float] | None = None,
        pairs: int = 0,
        launches: int = 0,
    ) -> Comparison:
        low, high = interval or (None, None)
        return Comparison(
            self.result,
            self.head,
            verdict,
            evidence,
            gates=self.head.gates,
            base_metric=self.base,
            pairs=pairs,
            launches=launches or 2 * pairs,
            base=levels[0],
            head=levels[1],
            change=change,
            low=low,
            high=high,
            notes=notes,
        )


def readings(samples: Sequence[float], unit: str) -> Sequence[float]:
    """The samples that are measurements."""
    if NO_READING in samples and direction(unit):
        return [sample for sample in samples if sample != NO_READING]
    return samples


def launch_value(samples: Sequence[float], unit: str, scale: float = 1.0) -> float | None:
    """A launch's median, times `scale`; None if it has no usable sample."""
    if not (samples := readings(samples, unit)):
        return None
    value = scale * (samples[0] if len(samples) == 1 else median(samples))
    return value if math.isfinite(value) else None


def launch_values(metric: Metric, scale: float = 1.0) -> list[float]:
    values = (launch_value(samples, metric.unit, scale) for samples in metric.launches)
    return [value for value in values if value is not None]


def stored_values(metric: Metric | None) -> list[float]:
    """Base's stored launches of a metric on this device, which tell of its noise."""
    return launch_values(metric) if metric else []


def tolerance_of(metric: Metric) -> Tolerance:
    policy = metric.policy
    return Tolerance(worse_sign(metric), policy.threshold, policy.old_margin, policy.at_least)


def typical(metric: Metric, scale: float = 1.0) -> float | None:
    values = launch_values(metric, scale)
    return median(values) if values else None


def is_timed(metric: Metric) -> bool:
    """Whether it is a time or a rate, which no device repeats exactly."""
    return "time" in parse_unit(metric.unit).kind.split("/")


def worse_sign(metric: Metric) -> int:
    """1 if an increase in this metric is worse, and -1 if it is better."""
    return -1 if metric.better == "higher" else 1


def is_exact(metric: Metric) -> bool:
    return metric.policy.exact or metric.is_payload_size


def identity(metric: Metric) -> str | None:
    """What matches a metric with the other side's. A program may use the payload size's name."""
    return None if metric.is_payload_size else metric.name


def by_identity(side: Measured) -> dict[str | None, Metric]:
    return {identity(metric): metric for metric in side.metrics}


def launch_count(side: Measured) -> int:
    return max((len(metric.launches) for metric in side.reported), default=0)


def is_paired(result: Result) -> bool:
    """Whether base was launched. Its payload's size can be known without that."""
    if (base := result.base) is None:
        return False
    return bool(base.reported or base.failure or base.errors or result.failure or result.order)


def tested(head: Measured, base: Measured) -> Iterator[tuple[Metric, Metric]]:
    """Base's and head's half of each gating metric that needs statistics."""
    bases = {metric.name: metric for metric in base.reported}
    for metric in head.metrics:
        if metric.gates and not is_exact(metric) and metric.name in bases:
            yield bases[metric.name], metric


def pair_values(base: Metric, head: Metric) -> Iterator[tuple[float, float]]:
    """Both sides in head's unit, for each pair that has both. All launches must be whole pairs."""
    scale = factor(base.unit, head.unit)
    if scale is None:
        return
    for old, new in zip(base.launches, head.launches, strict=False):
        before, after = launch_value(old, base.unit, scale), launch_value(new, head.unit)
        if before is not None and after is not None:
            yield before, after


def in_first_pair(base: Metric, head: Metric) -> bool:
    """Whether the first pair reports it. Only such metrics share α, which is split beforehand."""
    return bool(base.launches and base.launches[0] and head.launches and head.launches[0])


def result_alphas(part: Results, parts: int = 1) -> list[float]:
    """Each result's share of α: what its file claims, cut down to what this part may spend."""
    allowed = ALPHA / max(parts, part.parts)
    claimed = [result.alpha or allowed / len(part.results) for result in part.results]
    total = sum(claimed)
    if total <= allowed * (1 + ROUNDING):
        return claimed
    return [share * allowed / total for share in claimed]


def device_alphas(part: Results, alphas: Sequence[float]) -> dict[str, float]:
    """The sum of these shares for each device, whose results pool theirs under the rule `chase`."""
    pooled: dict[str, float] = {}
    for result, alpha in zip(part.results, alphas, strict=True):
        pooled[result.device.id] = pooled.get(result.device.id, 0.0) + alpha
    return pooled


def metric_alpha(result: Result, alpha: float) -> float:
    """Each gating metric's part of a paired result's α."""
    halves = tested(result, result.base or Measured())
    return split(alpha, sum(in_first_pair(base, head) for base, head in halves))


def split(alpha: float, among: int) -> float:
    return max(alpha / max(among, 1), _SMALLEST_ALPHA)
