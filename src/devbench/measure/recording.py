"""Writing launches into results: item n of a side's metrics is that side's nth whole launch."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from devbench.judge import readings
from devbench.measure.blame import Blame
from devbench.measure.case import Case, Settings
from devbench.measure.outcome import Outcome, Rank
from devbench.measure.review import FINDINGS
from devbench.readers import Reading, Series
from devbench.results.model import Failure, Launch, Measured, Metric, Result, Side, State
from devbench.results.payload import Payload
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor
from devbench.stats.samples import samples_needed, statistic_of, thinned
from devbench.suite.policies import apply_policy, statistics_beside

PAYLOAD_SIZE = "payload size"
MOST_SAMPLES = 1001
"""Kept of one metric in one launch. Of more, so many quantiles are kept."""
MOST_SAMPLES_OF_A_RUN = 1_000_000


class Recorder:
    """Holds one case's results, one for each rank."""

    def __init__(self, case: Case, settings: Settings) -> None:
        self._case = case
        self._settings = settings
        self._results = {one.rank: self._taken_over(one) for one in case.earlier}
        self._base_failure: Failure | None = None
        self._by_name: dict[int, dict[str, Metric]] = {}
        self._statistics: dict[str, Sequence[str]] = {}
        self._whole: Counter[tuple[Rank, Side]] = Counter(
            (result.rank, launch.side)
            for result in case.earlier
            for launch in result.launches
            if not launch.filtered
        )
        self.own_launches = max((_count(one.base_as_it_was) for one in case.earlier), default=0)
        self.warmups = 0

    @property
    def results(self) -> list[Result]:
        return [self._results[rank] for rank in sorted(self._results, key=_rank_order)]

    @property
    def launches(self) -> int:
        """How many whole launches of head there are."""
        return max((self._whole[rank, "head"] for rank in self._results), default=0)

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

    def add(self, launches: Sequence[tuple[Launch, Outcome]]) -> None:
        """Take the launches of one toss of the coin, in run order."""
        for rank in dict.fromkeys(rank for _, outcome in launches for rank in outcome.readings):
            self.result(rank)
        for result in self.results:
            result.alpha = self._case.alpha / len(self._results)
            for launch, outcome in launches:
                side = result if launch.side == "head" else self.base_of(result)
                reading = outcome.readings.get(result.rank)
                for metric, samples in self._samples(result, side, reading):
                    if launch.filtered:
                        metric.filtered[len(result.launches)] = samples
                    else:
                        _put(metric.launches, self._whole[result.rank, launch.side], samples)
                if not launch.filtered:
                    self._whole[result.rank, launch.side] += 1
                    for metric in side.reported:
                        _pad(metric.launches, self._whole[result.rank, launch.side])
                result.launches.append(outcome.described(launch, result.rank))
                if side is result and self._whole[result.rank, "head"] == 1:
                    note(result, *outcome.reasons)

    def add_warm_up(self, outcomes: Mapping[Side, Outcome]) -> None:
        for name, outcome in outcomes.items():
            for rank, reading in outcome.readings.items():
                result = self.result(rank)
                side = result if name == "head" else self.base_of(result)
                for metric, samples in self._samples(result, side, reading):
                    metric.warmups.append(samples)
        self.warmups += 1

    def add_own(self, outcome: Outcome) -> None:
        """Take a launch of base with the args and env that it had."""
        for rank, reading in outcome.readings.items():
            result = self.result(rank)
            side = result.base_as_it_was = result.base_as_it_was or Measured()
            for metric, samples in self._samples(result, side, reading):
                _put(metric.launches, self.own_launches, samples)
        self.own_launches += 1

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

    def excuse_flaky_entries(self, blame: Blame) -> None:
        """An entry that failed in some launches and passed in others is flaky, not an error."""
        for result in self.results:
            sides: dict[Side, Measured] = {"base": result.base or Measured(), "head": result}
            for name, side in sides.items():
                for entry in list(side.errors):
                    if reason := blame.excuse_of_entry(result.rank, name, entry):
                        message = side.errors.pop(entry)
                        # Under a filter, an entry that was left out may be missed, at no fault.
                        if reason.facts["failures"]:
                            result.flaky.append(Failure(reason=reason, log_tail=message, side=name))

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
                note(
                    result,
                    *apply_policy(
                        case.variant, size, self._settings.threshold, self._settings.margin
                    ),
                )
                measured.metrics.append(size)

    def _taken_over(self, earlier: Result) -> Result:
        result = earlier.model_copy(deep=True)
        result.state, result.attempts = State(), earlier.attempts + 1
        result.alpha = self._case.alpha / len(self._case.earlier)
        result.reasons = [one for one in result.reasons if one.code not in FINDINGS]
        # The resume key leaves margins out, so this attempt's may be others.
        for metric in [*result.metrics, *(result.base.metrics if result.base else [])]:
            apply_policy(
                self._case.variant, metric, self._settings.threshold, self._settings.margin
            )
        return result

    def _samples(
        self, result: Result, side: Measured, reading: Reading | None
    ) -> Iterator[tuple[Metric, list[float]]]:
        """Each metric that a reading gives to one side, new ones too, with the samples to keep."""
        if reading is None:
            return
        side.reader = reading.reader
        side.errors.update(reading.errors)
        if reading.definition:
            side.definition = self._case.definition(reading.definition)
        if side is result:
            note(result, *(Code.READER_NOTE(text=text) for text in reading.notes))
        printed = {series.name: series for series in reading.series}
        for series in reading.series:
            metric = self._metric(result, side, series)
            processes = in_unit_of(metric, series)
            if processes is None:
                note(result, Code.UNIT_VARIED(metric=metric.name))
                continue
            # One start by us had one toss of the coin, however many processes it ran.
            samples = [sample for process in processes for sample in process]
            yield metric, _kept(samples, metric.unit, MOST_SAMPLES)
            for statistic in self._statistics_beside(metric):
                name, valid = f"{metric.name} {statistic}", readings(samples, metric.unit)
                if name in printed:
                    # The tool's own figure stands for it, and gates as it would have.
                    of_it = replace(printed[name], headline=series.headline)
                    self._metric(result, side, of_it, (statistic, metric))
                elif (value := statistic_of(valid, statistic)) is not None:
                    of_it = replace(series, name=name, unit=metric.unit)
                    yield self._metric(result, side, of_it, (statistic, metric)), [value]
                elif not any(one.code is Code.TOO_FEW_SAMPLES for one in result.reasons):
                    note(result, _too_few(metric, statistic, len(valid)))

    def _statistics_beside(self, metric: Metric) -> Sequence[str]:
        if metric.name not in self._statistics:
            self._statistics[metric.name] = statistics_beside(self._case.variant, metric)
        return self._statistics[metric.name]

    def _metric(
        self, result: Result, side: Measured, series: Series, of: tuple[str, Metric] | None = None
    ) -> Metric:
        """Find or make it. `of` has the statistic that it is, and the metric that it is of."""
        if id(side) not in self._by_name:
            self._by_name[id(side)] = {metric.name: metric for metric in side.metrics}
        metrics = self._by_name[id(side)]
        if is_new := series.name not in metrics:
            metrics[series.name] = new_metric(series)
            side.metrics.append(metrics[series.name])
        metric = metrics[series.name]
        if is_new or (of and not metric.statistic):
            if of:
                metric.statistic, metric.aliases = of[0], [of[1].name]
                metric.headline = series.headline
            note(
                result,
                *apply_policy(
                    self._case.variant, metric, self._settings.threshold, self._settings.margin
                ),
            )
        return metric


def note(result: Result, *reasons: Reason) -> None:
    result.reasons += [one for one in dict.fromkeys(reasons) if one not in result.reasons]


def new_metric(series: Series) -> Metric:
    return Metric(
        name=series.name,
        unit=series.unit,
        better=series.better,
        launches=[],
        headline=series.headline,
        entry=series.entry,
        operator_of=series.operator_of,
    )


def in_unit_of(metric: Metric, series: Series) -> list[list[float]] | None:
    """Each process's samples; None if they are in another kind of unit than earlier launches."""
    scale = factor(series.unit, metric.unit)
    if scale is None:
        return None
    scaled = ((sample * scale for sample in process) for process in series.processes)
    return [list(filter(math.isfinite, process)) for process in scaled]


def bound_samples(results: Sequence[Result]) -> None:
    """Thin the largest launches until a run's samples are few enough to be read again."""
    sides = [side for one in results for side in (one, one.base, one.base_as_it_was) if side]
    launches = [
        (samples, metric.unit)
        for side in sides
        for metric in side.metrics
        for samples in (*metric.launches, *metric.warmups, *metric.filtered.values())
    ]
    most = MOST_SAMPLES
    while most > 3 and sum(min(len(one), most) for one, _ in launches) > MOST_SAMPLES_OF_A_RUN:
        most //= 2
    for samples, unit in launches:
        samples[:] = _kept(samples, unit, most)


def _too_few(metric: Metric, statistic: str, samples: int) -> Reason:
    needed = samples_needed(statistic)
    return Code.TOO_FEW_SAMPLES(
        metric=metric.name, statistic=statistic, samples=samples, needed=needed
    )


def _kept(samples: list[float], unit: str, most: int) -> list[float]:
    if len(samples) <= most:
        return samples
    return thinned(list(readings(samples, unit)) or samples, most)


def _put(launches: list[list[float]], place: int, samples: list[float]) -> None:
    _pad(launches, place)
    launches.append(samples)


def _pad(launches: list[list[float]], count: int) -> None:
    launches += ([] for _ in range(count - len(launches)))


def _count(side: Measured | None) -> int:
    return max((len(metric.launches) for metric in side.metrics), default=0) if side else 0


def _rank_order(rank: Rank) -> int:
    return -1 if rank is None else rank
