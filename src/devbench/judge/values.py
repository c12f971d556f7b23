"""The numbers that the tests take from a result: a value for each launch, and pairs."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from devbench.judge.judgement import Comparison
from devbench.results.model import Measured, Metric, Result
from devbench.results.reasons import Reason
from devbench.results.units import direction, parse_unit
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.estimate import median

NO_READING = -1.0
"""What tools print for a cost or a rate that they could not measure."""
_OF_A_TAIL = re.compile(r"\b(p\d[\d.]*|min|max|std\w*)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Contrast:
    """Base's and head's launches of one metric, before there is a verdict on them."""

    result: Result
    base: Metric
    head: Metric
    scale: float
    """Turns base's values into head's unit."""
    alpha: float
    """This metric's share of α, against stored numbers."""

    def row(
        self,
        verdict: Verdict,
        evidence: Evidence | None,
        *notes: Reason,
        levels: tuple[float | None, float | None],
        change: float | None = None,
        interval: tuple[float, float] | None = None,
        margin: float | None = None,
    ) -> Comparison:
        low, high = interval or (None, None)
        return Comparison(
            self.result,
            self.head,
            verdict,
            evidence,
            gates=self.head.gates,
            base_metric=self.base,
            margin=margin,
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
    if NO_READING in samples:
        samples = readings(samples, unit)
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


def is_secondary_time(metric: Metric) -> bool:
    """Whether it is a time or a rate that is kept from gating by our default, not by the user."""
    by_default = not metric.gates and metric.policy.gate is None
    return by_default and metric.better is not None and is_timed(metric)


def survives_turns(metric: Metric) -> bool:
    """Whether interleaved pairs can judge it. They spoil a tail, and give no level for a limit."""
    return metric.policy.limit is None and not (metric.statistic or _OF_A_TAIL.search(metric.name))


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


def is_paired(result: Result) -> bool:
    """Whether base was launched. Its payload's size can be known without that."""
    if (base := result.base) is None:
        return False
    return bool(base.reported or base.failure or base.errors or result.failure or result.pairs)


def tested(head: Measured, base: Measured) -> Iterator[tuple[Metric, Metric]]:
    """Base's and head's half of each gating metric that needs statistics."""
    bases = {metric.name: metric for metric in base.reported}
    for metric in head.metrics:
        if metric.gates and not is_exact(metric) and metric.name in bases:
            yield bases[metric.name], metric
