"""The launches that a comparison rests on, for those who draw them."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from devbench.judge.judgement import Comparison
from devbench.judge.values import launch_value, survives_turns
from devbench.results.model import Launch, Metric, Side
from devbench.results.reasons import Code
from devbench.results.units import factor
from devbench.results.verdict import Evidence
from devbench.stats.differences import rescaled


class Observation(NamedTuple):
    """One launch's value of one metric, in head's unit."""

    side: Side
    value: float
    launch: Launch | None = None
    """None where the file does not say, as for base's stored numbers."""


def observations(row: Comparison) -> list[list[Observation]]:
    """In run order, each launch alone or with the other of its pair."""
    base, head = row.base_metric, row.metric
    scale = (factor(base.unit, head.unit) if base and head else None) or 1.0
    if not (row.evidence is Evidence.PAIRED and base and head):
        own = head if head is not base else None
        heads = _unpaired("head", own, 1.0, row.result.whole_launches("head"))
        return [[one] for one in (*_unpaired("base", base, scale, []), *heads)]
    only_whole = Code.ONLY_IN_WHOLE_LAUNCHES() in row.notes
    units = {"base": (base.unit, scale), "head": (head.unit, 1.0)}
    in_turns = survives_turns(head) and not any(one.is_distorted for one in row.result.trials)
    found, plain = [], []
    for trial in row.result.trials:
        seen = [
            Observation(one.side, value, one)
            for one in trial.launches
            if (value := launch_value(one.samples.get(head.name, ()), *units[one.side])) is not None
        ]
        is_whole = len(seen) == len(trial.launches)
        if not (trial.is_tossed and is_whole) or (only_whole and trial.entries):
            continue
        if trial.design != "interleaved":
            plain += [one.value for one in seen if trial.gives_levels]
            found.append(seen)
        elif in_turns:
            values = rescaled(seen[0].value, seen[1].value, plain)
            found.append([one._replace(value=it) for one, it in zip(seen, values, strict=True)])
    return found


def _unpaired(
    side: Side, metric: Metric | None, scale: float, launches: Sequence[Launch]
) -> Iterator[Observation]:
    for samples, launch in zip_longest(metric.launches if metric else (), launches):
        if metric and samples and (value := launch_value(samples, metric.unit, scale)) is not None:
            yield Observation(side, value, launch)
