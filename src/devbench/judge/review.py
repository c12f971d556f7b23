"""What a result's launches show beside their medians: other work, a moved tail, capped clocks."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from devbench.judge.values import readings, worse_sign
from devbench.results.model import FALLBACK, Measured, Metric, Result, Side
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor
from devbench.stats.differences import FEWEST_PAIRS
from devbench.stats.estimate import fraction, log_ratio, trimmed_mean
from devbench.stats.samples import samples_needed, share_below, statistic_of

_TAILS = {"lower": ("p99", "p90", "mean"), "higher": ("p1", "p10", "mean")}
_WORST = {"lower": "max", "higher": "min"}
"""The tail of samples that are too few for a percentile."""
_PLAIN_TAIL = math.log(1.5)
"""How much more than the median a tail must have moved."""
_GROSS_TAIL = math.log(4)
"""So much in every launch, or twice that in a lone one, takes no test: a run may have few."""
_TAIL_ALPHA = 0.01
_MOST_TAILS = 3
_MOST_VALUES = 3
_WIDE_GAP = 2


def review(result: Result, stored: Result | None) -> list[Reason]:
    """`stored` is the baseline's result of the case, for where base was not launched."""
    if result.identical:
        return []
    found, launches = (
        [*_compare_work(result, stored), *_compare_tails(result, stored)],
        result.launches,
    )
    capped = sum(bool(launch.capped) for launch in launches)
    if capped and not any(launch.soak for launch in launches):
        found.append(Code.CLOCKS_CAPPED(launches=capped, of=len(launches)))
    return found


def _compare_work(result: Result, stored: Result | None) -> Iterator[Reason]:
    """Hold head's work against that of the base that was launched, or else of the stored one."""
    launches = {"base": result.whole_launches("base"), "head": result.whole_launches("head")}
    if not launches["base"] and stored and stored.version == result.version:
        launches["base"] = stored.whole_launches("head")

    def seen(side: Side, fact: str) -> list[str | float]:
        unsaid = "none" if fact == FALLBACK else None
        values = (one.work.get(fact, unsaid) for one in launches[side])
        return [value for value in dict.fromkeys(values) if value is not None]

    steady = len(launches["base"]) >= FEWEST_PAIRS
    for fact in dict.fromkeys(
        fact for side in launches.values() for one in side for fact in one.work
    ):
        base, head = seen("base", fact), seen("head", fact)
        if base and head and _are_apart(base, head, steady=steady):
            yield Code.WORK_DIFFERS(what=fact, base=_listed(base), head=_listed(head))
        elif fact == FALLBACK and (fell := [str(one) for one in head if one != "none"]):
            yield Code.BOTH_FELL_BACK(accelerator=fell[0])


def _are_apart(base: list[str | float], head: list[str | float], *, steady: bool) -> bool:
    """Given each side's different values. `steady` is whether base had launches enough to vary."""
    if len(base) == 1 and not isinstance(base[0], float):
        return head != base if steady else base[0] not in head
    # Base's own work varies, as the length of a sampled answer does. Only a wide gap tells then.
    old, new = ([one for one in side if not isinstance(one, str)] for side in (base, head))
    if len(old) + len(new) < len(base) + len(head):
        return set(base).isdisjoint(head)
    return _WIDE_GAP * max(new) < min(old) or _WIDE_GAP * max(old) < min(new)


def _listed(values: list[str | float]) -> str:
    texts = [value if isinstance(value, str) else f"{value:.12g}" for value in values]
    return " or ".join(texts[:_MOST_VALUES])


def _compare_tails(result: Result, stored: Result | None) -> list[Reason]:
    """Hold head's tails against the launched base's, or else those stored on the same phones."""
    base = result.base or Measured()
    is_alike = (
        stored and stored.definition == result.definition and result.shares_phones_with(stored)
    )
    if stored and is_alike and not base.reported:
        base = stored
    bases = {metric.name: metric for metric in base.reported}
    tested = {name for one in result.reported if _tests_a_tail(one) for name in one.aliases}
    tested |= {one.name.removesuffix(" p99") for one in result.reported if _is_a_gating_p99(one)}
    tails = (
        _moved_tail(bases[head.name], head)
        for head in result.reported
        if head.gates and head.name in bases and head.name not in tested
    )
    return sorted(filter(None, tails), key=lambda one: -one.facts["change"])[:_MOST_TAILS]


def _is_a_gating_p99(metric: Metric) -> bool:
    return metric.gates and metric.name.endswith(" p99")


def _tests_a_tail(metric: Metric) -> bool:
    """A rate's `p99` is of its best samples, and so is a time's `min`."""
    share = share_below(metric.statistic or "median")
    return share is None or worse_sign(metric) * (share - 0.5) > 0


def _moved_tail(base: Metric, head: Metric) -> Reason | None:
    """The tail must be worse, and not by the median's doing: a faster median leaves it behind."""
    sign, most = worse_sign(head), max(map(len, head.launches), default=0)
    if not head.better or most < 3:
        return None
    are_few = most < samples_needed("p90")
    for statistic in [_WORST[head.better]] if are_few else _TAILS[head.better]:
        if most < samples_needed(statistic):
            continue
        moves = [
            (sign * log_ratio(old.tail, new.tail), sign * log_ratio(old.median, new.median))
            for old, new in zip(
                *(_shapes(one, statistic, head.unit) for one in (base, head)), strict=False
            )
        ]
        if not moves:
            continue
        own = trimmed_mean(sorted(tail for tail, _ in moves))
        excess = sorted(tail - middle for tail, middle in moves)
        beyond = trimmed_mean(excess)
        is_plain = len(moves) >= FEWEST_PAIRS and beyond.exceeds(0, _TAIL_ALPHA)
        is_gross = excess[0] > _GROSS_TAIL * (2 if len(moves) == 1 else 1)
        if min(own.mean, beyond.mean) > _PLAIN_TAIL and (is_plain or is_gross):
            change = abs(fraction(sign * own.mean))
            return Code.TAIL_MOVED(metric=head.name, statistic=statistic, change=change)
    return None


class _Shape(NamedTuple):
    median: float
    tail: float


def _shapes(metric: Metric, statistic: str, unit: str) -> Iterator[_Shape]:
    """Of each launch in which both are above zero."""
    scale = factor(metric.unit, unit) or 0.0
    for launch in metric.launches:
        samples = [scale * sample for sample in readings(launch, metric.unit)]
        shape = _Shape(*(statistic_of(samples, one) or 0.0 for one in ("median", statistic)))
        if min(shape) > 0:
            yield shape
