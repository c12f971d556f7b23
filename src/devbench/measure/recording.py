"""Writing trials into results, one result for each rank."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from devbench.judge import readings
from devbench.measure.blame import Blame
from devbench.measure.case import Case, Settings
from devbench.measure.outcome import Outcome, Rank
from devbench.readers import Reading, Series
from devbench.results.model import Failure, Measured, Metric, Policy, Result, Side, State, Trial
from devbench.results.payload import Payload
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor
from devbench.stats.samples import samples_needed, statistic_of, thinned
from devbench.suite.only import is_wanted
from devbench.suite.policies import apply_policy, statistics_beside

PAYLOAD_SIZE = "payload size"
MOST_SAMPLES = 1001
"""Kept of one metric in one launch. Of more, so many quantiles are kept."""
MOST_SAMPLES_OF_A_RUN = 1_000_000
_OF_FAILURES = Code.HEAD_FAILS_MORE, Code.HEAD_HANGS, Code.FAILS_ON_TWIN, Code.COPIES_FAILED
"""Reasons that an attempt which tries a failure again finds anew, or not."""


class Recorder:
    """Holds one case's results, one for each rank."""

    def __init__(self, case: Case, settings: Settings) -> None:
        self._case = case
        self._settings = settings
        self._results = {one.rank: self._taken_over(one) for one in case.earlier}
        self._base_failure: Failure | None = None
        self._by_name: dict[int, dict[str, Metric]] = {}
        self._statistics: dict[str, Sequence[str]] = {}
        self.trials: list[Trial] = []
        """This attempt's, without their samples."""

    @property
    def results(self) -> list[Result]:
        return [self._results[rank] for rank in sorted(self._results, key=_rank_order)]

    def at_least_one(self) -> list[Result]:
        """Leave out the ranks that are known only from launches in which another failed."""
        told = {rank: one for rank, one in self._results.items() if _tells_anything(one)}
        self._results = told or self._results
        return self.results or [self.result(None)]

    def result(self, rank: Rank) -> Result:
        if rank not in self._results:
            self._results[rank] = self._case.new_result(rank)
            self._results[rank].trials += self.trials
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

    def add(self, trial: Trial, outcomes: Mapping[Side, Outcome]) -> None:
        """Append a trial to each rank's result, with that rank's samples."""
        for rank in dict.fromkeys(
            rank for outcome in outcomes.values() for rank in outcome.readings
        ):
            self.result(rank)
        for result in self.results:
            launches = []
            for launch in trial.launches:
                outcome, side = outcomes[launch.side], self._side(result, trial, launch.side)
                found = self._samples(result, side, outcome.readings.get(result.rank))
                samples = {metric.name: samples for metric, samples in found if samples}
                launches.append(outcome.described(launch, result.rank, samples))
                if side is result and not any(metric.launches for metric in result.metrics[:1]):
                    note(result, *outcome.reasons)
            result.add(trial.model_copy(update={"launches": launches}))
        self.trials.append(trial)

    def _side(self, result: Result, trial: Trial, side: Side) -> Measured:
        if trial.design == "own-args":
            result.base_as_it_was = result.base_as_it_was or Measured()
            return result.base_as_it_was
        return result if side == "head" else self.base_of(result)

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

    def excuse_flaky_entries(self, blames: Sequence[Blame]) -> None:
        """An entry that failed in some launches and passed in others is flaky, not an error."""
        for result in self.results:
            sides: dict[Side, Measured] = {"base": result.base or Measured(), "head": result}
            for name, side in sides.items():
                for entry in list(side.errors):
                    records = [one.record_of_entry(result.rank, name, entry) for one in blames]
                    guilty = name == "head" and any(
                        it.convicts_entry(result.rank, entry) for it in blames
                    )
                    if guilty or not any(record.passes for record in records):
                        continue
                    message = side.errors.pop(entry)
                    # Under a filter, an entry that was left out may be missed, at no fault.
                    if failures := sum(record.failures for record in records):
                        launches = sum(record.launches for record in records)
                        reason = Code.ENTRY_FLAKED(
                            entry=entry, failures=failures, launches=launches
                        )
                        result.flaky_entries.append(
                            Failure(reason=reason, log_tail=message, side=name)
                        )

    def add_sizes(self) -> None:
        """Once for the case, on its first result. A command has no payload of its own."""
        case, result = self._case, self.results[0]
        sides: list[tuple[Measured, Payload]] = [(result, case.head.payload)]
        if result.base and case.base:
            sides.append((result.base, case.base.local.payload))
        for measured, payload in sides:
            taken = any(metric.name == PAYLOAD_SIZE for metric in measured.metrics)
            if measured.metrics and payload.kind != "command" and not taken:
                measured.size = payload.size
                size = Metric(
                    name=PAYLOAD_SIZE,
                    unit="B",
                    better="lower",
                    launches=[[payload.size]],
                    headline=False,
                    is_payload_size=True,
                )
                self._apply_policy(result, measured, size)
                measured.metrics.append(size)

    def _taken_over(self, earlier: Result) -> Result:
        result = earlier.model_copy(deep=True)
        fresh = self._case.new_result()
        result.device, result.twins, result.question = fresh.device, fresh.twins, fresh.question
        if any(one.has_failures for one in self._case.earlier):
            result.reasons = [one for one in result.reasons if one.code not in _OF_FAILURES]
        for side in filter(None, (result, result.base)):
            side.state = State()
            side.errors = {} if earlier.has_failures else side.errors
            # The resume key leaves margins out, so this attempt's may be others.
            for metric in side.metrics:
                self._apply_policy(result, side, metric)
        return result

    def _apply_policy(self, result: Result, side: Measured, metric: Metric) -> None:
        """Each side's metrics have their own config's, so that the judge knows both."""
        case, settings = self._case, self._settings
        variant = case.variant if side is result else case.bases_config or case.variant
        notes = apply_policy(variant, metric, result.device, settings.threshold, settings.margin)
        note(result, *(notes if side is result else ()))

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
        wanted = self._case.metrics
        for series in (it for it in reading.series if is_wanted(wanted, it.name, it.operator_of)):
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
                    of_it = replace(series, name=name, unit=metric.unit, identity=None)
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
            self._apply_policy(result, side, metric)
        return metric


def note(result: Result, *reasons: Reason) -> None:
    result.reasons += [one for one in dict.fromkeys(reasons) if one not in result.reasons]


def new_metric(series: Series) -> Metric:
    return Metric(
        name=series.name,
        unit=series.unit,
        better=series.better,
        headline=series.headline,
        entry=series.entry,
        operator_of=series.operator_of,
        follows=list(series.follows),
        floor=series.floor,
        identity=series.identity,
        aliases=list(series.aliases),
        policy=Policy(at_least=series.floor),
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
    launches = []
    for result in results:
        sides = filter(None, (result.base_as_it_was, result.base, result))
        units = {metric.name: metric.unit for side in sides for metric in side.metrics}
        given = (launch.samples for trial in result.trials for launch in trial.launches)
        launches += [(it, units.get(name, "")) for each in given for name, it in each.items()]
    most = MOST_SAMPLES
    while most > 3 and sum(min(len(one), most) for one, _ in launches) > MOST_SAMPLES_OF_A_RUN:
        most //= 2
    for samples, unit in launches:
        samples[:] = _kept(samples, unit, most)


def _tells_anything(result: Result) -> bool:
    lost_its_metrics = result.pairs and result.base and result.base.metrics
    return bool(result.failure or result.metrics or result.errors or lost_its_metrics)


def _too_few(metric: Metric, statistic: str, samples: int) -> Reason:
    needed = samples_needed(statistic)
    return Code.TOO_FEW_SAMPLES(
        metric=metric.name, statistic=statistic, samples=samples, needed=needed
    )


def _kept(samples: list[float], unit: str, most: int) -> list[float]:
    if len(samples) <= most:
        return samples
    return thinned(list(readings(samples, unit)) or samples, most)


def _rank_order(rank: Rank) -> int:
    return -1 if rank is None else rank
