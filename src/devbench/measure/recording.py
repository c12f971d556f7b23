"""Writing launches into results, so that launch i of every metric of both sides is pair i."""

import math
from collections import Counter
from collections.abc import Mapping

from devbench.measure.blame import entry_has_failed
from devbench.measure.case import Case, Settings
from devbench.measure.outcome import Outcome, Rank
from devbench.readers import Reading, Series
from devbench.results.model import (
    Condition,
    Failure,
    Launch,
    Measured,
    Metric,
    Result,
    Side,
    State,
    Turn,
)
from devbench.results.payload import Payload
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor
from devbench.suite.policies import apply_policy

PAYLOAD_SIZE = "payload size"


class Recorder:
    """Holds one case's results, one for each rank."""

    def __init__(self, case: Case, settings: Settings) -> None:
        self._case = case
        self._settings = settings
        self._results: dict[Rank, Result] = {}
        self._base_failure: Failure | None = None
        self._launches_of: Counter[tuple[Rank, Side]] = Counter()
        self._errors: Counter[tuple[Rank, Side, str]] = Counter()
        self.launches = 0
        self.warmups = 0

    @property
    def results(self) -> list[Result]:
        return [self._results[rank] for rank in sorted(self._results, key=_rank_order)]

    def at_least_one(self) -> list[Result]:
        """For a case that ended before any rank reported."""
        return self.results or [self.result(None)]

    def result(self, rank: Rank) -> Result:
        if rank not in self._results:
            self._results[rank] = self._case.new_result(rank)
            if self._base_failure:
                self.base_of(self._results[rank]).state = State.failed(self._base_failure)
        return self._results[rank]

    def base_of(self, result: Result) -> Measured:
        if result.base is None:
            assert self._case.base is not None
            result.base = Measured(
                payload=self._case.base.local.payload.digest,
                definition=self._case.variant.definition,
                version=self._case.base.version,
            )
        return result.base

    def add(self, pair: Mapping[Side, Outcome], condition: Condition, *, warmup: bool) -> None:
        """`pair` is in run order; it has only head where there is no base to launch."""
        for side, outcome in pair.items():
            for rank, reading in outcome.readings.items():
                result = self.result(rank)
                measured = result if side == "head" else self.base_of(result)
                self._add_reading(result, measured, reading, warmup=warmup)
                self._launches_of[rank, side] += 1
                self._errors.update((rank, side, name) for name in reading.errors)
        self.warmups += warmup
        self.launches += not warmup
        for result in self.results:
            sides = [result, self.base_of(result)] if "base" in pair else [result]
            for metric in (metric for side in sides for metric in side.metrics):
                _pad(metric.warmups, self.warmups)
                _pad(metric.launches, self.launches)
            if not warmup:
                turns: list[Turn] = ["first", "second"] if "base" in pair else ["alone"]
                for side, turn, before in zip(pair, turns, (condition, None), strict=False):
                    result.launches.append(Launch(side=side, turn=turn, condition=before))
        if self.launches <= 1:
            for result in self.results:
                result.alpha = self._case.alpha / len(self._results)

    def fail(self, sides: Mapping[Side, Outcome], *, paired: bool) -> None:
        """Head's failure goes to the rank that failed; base's to every rank, as it ends pairing."""
        if head := sides.get("head"):
            failed = self.result(head.failed_rank)
            failed.state = State.failed(head.failure)
            if paired:
                self.base_of(failed)
        if base := sides.get("base"):
            self._base_failure = base.failure
            for result in self.results:
                self.base_of(result).state = State.failed(base.failure)

    def excuse_flaky_entries(self) -> None:
        """An entry that failed in some launches and passed in others is flaky, not an error."""
        for (rank, side, name), failures in self._errors.items():
            result, launches = self._results[rank], self._launches_of[rank, side]
            of_base = self._errors[rank, "base", name] if side == "head" and result.base else None
            if not entry_has_failed(failures, launches, of_base):
                message = (result if side == "head" else self.base_of(result)).errors.pop(name)
                reason = Code.ENTRY_FLAKED(entry=name, failures=failures, launches=launches)
                result.flaky.append(Failure(reason=reason, log_tail=message, side=side))

    def add_sizes(self) -> None:
        """Once for the case, on its first result. A command has no payload of its own."""
        case, result = self._case, self.results[0]
        sides: list[tuple[Measured, Payload]] = [(result, case.head.payload)]
        if result.base and case.base:
            sides.append((result.base, case.base.local.payload))
        for measured, payload in sides:
            taken = any(metric.name == PAYLOAD_SIZE for metric in measured.metrics)
            if measured.metrics and payload.kind != "command" and not taken:
                size = Metric(
                    name=PAYLOAD_SIZE,
                    unit="B",
                    better="lower",
                    launches=[[payload.size]],
                    headline=False,
                    is_payload_size=True,
                )
                self._adopt(result, measured, size)

    def _add_reading(
        self, result: Result, measured: Measured, reading: Reading, *, warmup: bool
    ) -> None:
        measured.reader = reading.reader
        measured.errors.update(reading.errors)
        if reading.definition:
            measured.definition = f"{self._case.variant.definition} {reading.definition}"
        if measured is result:
            note(result, *(Code.READER_NOTE(text=text) for text in reading.notes))
        metrics = {metric.name: metric for metric in measured.metrics}
        for series in reading.series:
            metric = metrics.get(series.name)
            if metric is None:
                metric = new_metric(series)
                self._adopt(result, measured, metric)
            processes = in_unit_of(metric, series)
            if processes is None:
                note(result, Code.UNIT_VARIED(metric=metric.name))
                continue
            launches = metric.warmups if warmup else metric.launches
            _pad(launches, self.warmups if warmup else self.launches)
            # One start by us had one toss of the coin, however many processes it ran.
            launches.append([sample for process in processes for sample in process])

    def _adopt(self, result: Result, measured: Measured, metric: Metric) -> None:
        note(result, *apply_policy(self._case.variant, metric, self._settings.threshold))
        measured.metrics.append(metric)


def note(result: Result, *reasons: Reason) -> None:
    result.reasons += [one for one in dict.fromkeys(reasons) if one not in result.reasons]


def _pad(launches: list[list[float]], count: int) -> None:
    launches += ([] for _ in range(count - len(launches)))


def _rank_order(rank: Rank) -> int:
    return -1 if rank is None else rank


def new_metric(series: Series) -> Metric:
    return Metric(
        name=series.name,
        unit=series.unit,
        better=series.better,
        launches=[],
        headline=series.headline,
    )


def in_unit_of(metric: Metric, series: Series) -> list[list[float]] | None:
    """Each process's samples; None if they are in another kind of unit than earlier launches."""
    scale = factor(series.unit, metric.unit)
    if scale is None:
        return None
    scaled = ((sample * scale for sample in process) for process in series.processes)
    return [list(filter(math.isfinite, process)) for process in scaled]
