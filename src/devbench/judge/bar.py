"""A pull request does not set its own bar: each setting is the stricter of base's and head's.

Results store each side's own policy, since head's is the next baseline's.
"""

from collections import defaultdict
from collections.abc import Iterator

from devbench.judge.judgement import Remark
from devbench.judge.margins import least_margin, quiet_margin
from devbench.judge.values import by_identity, identity, worse_sign
from devbench.results.model import CaseKey, Metric, Result, Results
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor
from devbench.stats.estimate import ROUNDING


class Bar:
    """What base asks of the results of one part."""

    def __init__(self, part: Results) -> None:
        # A pinned base is not the last commit. Its settings could never be changed.
        self.holds = not (part.baseline and part.baseline.pinned)
        self._stored: defaultdict[tuple[CaseKey, str], list[Result]] = defaultdict(list)
        for result in part.baseline.results if part.baseline else ():
            self._stored[result.key, result.device.model].append(result)

    def metrics(self, result: Result) -> list[Metric]:
        """Head's, as they are judged. One that head loosened is a copy."""
        bases = self._bases(result)
        return [_held(bases.get(identity(head)), head)[0] for head in result.metrics]

    def loosened(self, result: Result) -> Iterator[Remark]:
        bases = self._bases(result)
        for head in result.metrics:
            for reason in _held(bases.pop(identity(head), None), head)[1]:
                yield Remark(result, head.name, reason)
        for base in bases.values():
            if base.gates and self._is_left_out(base, result):
                yield Remark(result, base.name, Code.GATING_METRIC_REMOVED())

    def _bases(self, result: Result) -> dict[str | None, Metric]:
        """Stored results win, as they also know the inputs of base's workflow."""
        sides = result.base_as_it_was, result.base, *self._own_stored(result)
        found = (by_identity(side) for side in sides if side and self.holds)
        return {name: metric for metrics in found for name, metric in metrics.items()}

    def _own_stored(self, result: Result) -> list[Result]:
        stored = self._stored.get((result.key, result.device.model), [])
        return sorted(stored, key=result.shares_phones_with)[-1:]

    def _is_left_out(self, base: Metric, result: Result) -> bool:
        """Whether head's config has neither side report it, so that no pair shows it missing."""
        if not (result.pairs and result.base and all(base.launches)) or result.has_failures:
            return False
        if identity(base) in by_identity(result.base) or base.name in result.errors:
            return False
        edited = (one.definition != result.definition for one in self._own_stored(result))
        return bool(base.statistic or result.base_as_it_was or any(edited))


def _held(base: Metric | None, head: Metric) -> tuple[Metric, list[Reason]]:
    """Head with base's settings where its own are looser, and how they were."""
    if not (base and base.gates) or _settings(base) == _settings(head):
        return head, []
    held = head.model_copy(update={"policy": head.policy.model_copy()})
    reasons = list(_hold_gate(base, held))
    if scale := factor(base.unit, head.unit):
        reasons += [*_hold_shares(base, held), *_hold_amounts(base, held, scale)]
    return (held if reasons else head), reasons


def _settings(metric: Metric) -> tuple[object, ...]:
    return metric.policy, metric.unit, metric.better, metric.headline


def _hold_gate(base: Metric, held: Metric) -> Iterator[Reason]:
    old, new = base.policy, held.policy
    is_turned = held.better != base.better and factor(base.unit, held.unit)
    if not held.gates:
        yield Code.GATE_DROPPED()
    elif is_turned:
        yield Code.DIRECTION_CHANGED(base=base.better or "neither", head=held.better or "neither")
    else:
        return
    held.better, held.headline = base.better, base.headline
    new.gate, new.fixed, new.exact = old.gate, old.fixed, new.exact or old.fixed


def _hold_shares(base: Metric, held: Metric) -> Iterator[Reason]:
    old, new = base.policy, held.policy
    if _exceeds(new.threshold, old.threshold):
        yield Code.THRESHOLD_RAISED(base=old.threshold, head=new.threshold)
        new.threshold, new.threshold_is_set = old.threshold, old.threshold_is_set
    if new.margin and _exceeds(new.margin, before := quiet_margin(old)):
        yield Code.MARGIN_RAISED(base=before, head=new.margin)
        new.margin = old.margin
    elif old.margin and not new.margin and not _exceeds(old.margin, least_margin(new)):
        yield Code.SETTING_REMOVED(setting="margin")
        new.margin = old.margin


def _hold_amounts(base: Metric, held: Metric, scale: float) -> Iterator[Reason]:
    old, new = base.policy, held.policy
    if _exceeds(new.at_least, max(old.at_least * scale, held.floor)):
        yield Code.FLOOR_RAISED(
            base=old.at_least, base_unit=base.unit, head=new.at_least, unit=held.unit
        )
        new.at_least = old.at_least * scale
    if old.limit is None:
        return
    limit, sign = old.limit * scale, worse_sign(base)
    if new.limit is None:
        yield Code.SETTING_REMOVED(setting="limit")
    elif _exceeds(sign * new.limit, sign * limit):
        yield Code.LIMIT_LOOSENED(base=limit, head=new.limit, unit=held.unit)
    else:
        return
    new.limit = limit


def _exceeds(value: float, bound: float) -> bool:
    return value > bound + ROUNDING * abs(bound)
