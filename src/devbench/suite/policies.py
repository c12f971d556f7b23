"""What a benchmark's `metrics:` section says of each metric."""

from fnmatch import fnmatchcase

from devbench.results.model import DeviceInfo, Metric, Policy, Result
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor
from devbench.suite.config import MetricSettings
from devbench.suite.quantities import Amount
from devbench.suite.variant import Variant


def apply_policy(
    variant: Variant,
    metric: Metric,
    device: DeviceInfo,
    threshold: float | None = None,
    margin: float | None = None,
) -> list[Reason]:
    """Set a metric's policy and direction; return notes on settings that could not be used.

    `threshold` and `margin` stand in for the suite's.
    """
    is_size = metric.is_payload_size
    benchmark, config = variant.benchmark, variant.suite.config
    threshold = benchmark.threshold or threshold or config.threshold
    policy = Policy(margin=benchmark.margin or margin or config.margin, exact=is_size)
    policy.at_least = metric.floor
    notes: list[Reason] = []
    # The size is devbench's own addition, so that "*" does not mean it.
    rules = {
        pattern: settings
        for pattern, settings in benchmark.metrics.items()
        if _matches(variant, metric, pattern) and not (is_size and pattern == "*")
    }
    for pattern, settings in rules.items():
        metric.better = settings.better or metric.better
        threshold = settings.threshold or threshold
        policy.margin = settings.margin or policy.margin
        policy.gate = policy.gate if settings.gate is None else settings.gate
        policy.exact = policy.exact if settings.exact is None else settings.exact
        unfit = _set_amounts(policy, settings, metric, device)
        notes += unfit if pattern == metric.name else []
    if policy.limit is not None and metric.better is None:
        policy.limit = None
        notes.append(Code.LIMIT_WITHOUT_DIRECTION(metric=metric.name))
    if threshold:
        policy.threshold, policy.threshold_is_set = threshold, True
    policy.fixed = policy.exact and policy.gate is True and metric.better is None
    if metric.statistic is None and "median" not in statistics_of(variant, metric):
        metric.headline, policy.gate, policy.limit = False, policy.gate and None, None
    if policy.limit is not None and policy.gate is None:
        policy.gate = True
    metric.policy = policy
    return notes


def _set_amounts(
    policy: Policy, settings: MetricSettings, metric: Metric, device: DeviceInfo
) -> list[Reason]:
    """Set the floor and the limit, in the metric's unit; return notes on those of another kind."""
    notes, name, unit = [], metric.name, metric.unit
    if floor := settings.at_least:
        if scale := factor(floor.unit or metric.unit, metric.unit):
            policy.at_least = floor.value * scale
        else:
            notes.append(Code.FLOOR_IN_OTHER_UNIT(floor_unit=floor.unit, metric=name, unit=unit))
    if limit := _limit_on(device, settings):
        if scale := factor(limit.unit or metric.unit, metric.unit):
            policy.limit = limit.value * scale
        else:
            notes.append(Code.LIMIT_IN_OTHER_UNIT(limit_unit=limit.unit, metric=name, unit=unit))
    return notes


def _limit_on(device: DeviceInfo, settings: MetricSettings) -> Amount | None:
    """The first whose pattern matches its model or its alias."""
    names = [name.casefold() for name in (device.model, device.alias) if name is not None]
    for pattern, limit in settings.limit.items():
        if any(fnmatchcase(name, pattern.casefold()) for name in names):
            return limit
    return None


def statistics_of(variant: Variant, metric: Metric) -> tuple[str, ...]:
    """What is to stand for each of its launches. Each but the median is a metric of its own."""
    asked = [
        settings.statistic
        for pattern, settings in variant.benchmark.metrics.items()
        if settings.statistic and _matches(variant, metric, pattern) and not metric.is_payload_size
    ]
    return asked[-1] if asked else ("median",)


def statistics_beside(variant: Variant, metric: Metric) -> list[str]:
    """Those that are metrics of their own. A statistic has none in turn."""
    asked = () if metric.statistic else statistics_of(variant, metric)
    return [one for one in asked if one != "median"]


def unused_settings(variant: Variant, results: list[Result]) -> list[Reason]:
    """Notes on entries that matched no metric of the benchmark: a typo gates nothing."""
    metrics = [metric for result in results for metric in result.metrics]
    names = list(dict.fromkeys(metric.name for metric in metrics))
    if not any(result.reported for result in results):
        return []
    return [
        Code.UNUSED_SETTING(benchmark=variant.name, pattern=pattern, metrics=names[:20])
        for pattern in variant.benchmark.metrics
        if not any(_matches(variant, metric, pattern) for metric in metrics)
    ]


def _matches(variant: Variant, metric: Metric, pattern: str) -> bool:
    """A name may hold brackets, as pytest's do, so that it is tried as it stands first."""
    # A regex with a group `name` gives a metric for each row, whose name ends in the pattern's.
    of_rows = variant.benchmark.metrics[pattern].regex is not None
    return any(
        name == pattern or fnmatchcase(name, pattern) or (of_rows and name.endswith(f" {pattern}"))
        for name in (metric.name, *metric.aliases)
    )
