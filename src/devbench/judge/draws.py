"""A result's launches, grouped by the toss of the coin that decided them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from devbench.judge.judgement import Comparison
from devbench.judge.values import launch_value
from devbench.results.model import Launch, Metric, Result, Side
from devbench.results.reasons import Code
from devbench.results.units import factor
from devbench.results.verdict import Evidence
from devbench.stats.tosses import Toss


class Slot(NamedTuple):
    """Where one launch's samples are in each metric of its side."""

    launch: Launch
    key: int
    """Into `Metric.filtered` if the launch was filtered, and else into `Metric.launches`."""

    def value(self, metric: Metric, scale: float = 1.0) -> float | None:
        if self.launch.filtered:
            samples = metric.filtered.get(self.key)
        else:
            samples = metric.launches[self.key] if self.key < len(metric.launches) else None
        return launch_value(samples, metric.unit, scale) if samples else None


Draw = tuple[Slot, ...]
"""The pair, or the single launch, of one toss."""


class Draws:
    """Follows a result's launches as they are added."""

    def __init__(self) -> None:
        self._seen = 0
        self._whole = {"base": 0, "head": 0}
        self._first: Slot | None = None

    def new(self, result: Result) -> Iterator[Draw]:
        """Those that were not given before. A launch that no coin decided is in none."""
        for place, launch in enumerate(result.launches[self._seen :], start=self._seen):
            slot = Slot(launch, place if launch.filtered else self._whole[launch.side])
            self._seen += 1
            self._whole[launch.side] += not launch.filtered
            first, self._first = self._first, slot if launch.turn == "first" else None
            if launch.turn == "single":
                yield (slot,)
            elif launch.turn == "second" and first and first.launch.side != launch.side:
                yield first, slot


def toss_of(draw: Draw, base: Metric, head: Metric, scale: float) -> Toss | None:
    """What one metric saw of a draw, in head's unit; None unless each launch reported it."""
    values: dict[Side, float] = {}
    for slot in draw:
        side = slot.launch.side
        value = slot.value(head) if side == "head" else slot.value(base, scale)
        if value is None:
            return None
        values[side] = value
    last = draw[-1].launch
    return Toss(values.get("base"), values.get("head"), last.side == "head", last.filtered)


def tosses_of(draws: Iterable[Draw], base: Metric, head: Metric, scale: float) -> Iterator[Toss]:
    return filter(None, (toss_of(draw, base, head, scale) for draw in draws))


class Observation(NamedTuple):
    """One launch's value of one metric, in head's unit."""

    side: Side
    value: float
    launch: Launch | None = None
    """None where the file does not say, as for base's stored numbers."""
    pair: int | None = None
    """Shared by the two launches of a pair."""


def observations(row: Comparison) -> list[Observation]:
    """The launches that a comparison rests on, in run order."""
    base, head = row.base_metric, row.metric
    scale = (factor(base.unit, head.unit) if base and head else None) or 1.0
    draws = list(Draws().new(row.result)) if row.evidence is Evidence.PAIRED else []
    if not (draws and base and head):
        own = head if head is not base else None
        return [*_unpaired("base", base, scale, None), *_unpaired("head", own, 1.0, row.result)]
    only_whole = Code.ONLY_IN_WHOLE_LAUNCHES() in row.notes
    found = []
    for number, draw in enumerate(draws):
        toss = toss_of(draw, base, head, scale)
        if toss and not (only_whole and toss.filtered):
            for launch, _ in draw:
                value = toss.head if launch.side == "head" else toss.base
                pair = number if len(draw) > 1 else None
                found.append(Observation(launch.side, value or 0.0, launch, pair))
    return found[: row.launches]


def _unpaired(
    side: Side, metric: Metric | None, scale: float, result: Result | None
) -> Iterator[Observation]:
    whole = (one for one in result.launches if not one.filtered) if result else ()
    launches = (one for one in whole if one.side == side)
    for samples in metric.launches if metric else ():
        launch = next(launches, None)
        if metric and (value := launch_value(samples, metric.unit, scale)) is not None:
            yield Observation(side, value, launch)
