"""The main job: measure a suite, paired with its base if there is one, and write the bundle."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

from devbench.errors import suggestion
from devbench.jobs import output
from devbench.jobs.assignment import assign, without_optional_faults
from devbench.jobs.baseline import base_source, describe_baseline, missing_phones
from devbench.jobs.options import Base, RunOptions
from devbench.jobs.trend import with_own_entry
from devbench.measure.case import Settings
from devbench.measure.collecting import Checkout, Collector
from devbench.measure.lab import measure
from devbench.measure.observer import Observer
from devbench.measure.outcome import WALL_TIME
from devbench.measure.planning import Planner
from devbench.measure.storing import write_build
from devbench.readers import reader_names
from devbench.results.build import Build
from devbench.results.bundle import BUILD, LOGS
from devbench.results.model import ALPHA, Problem, Result, Results
from devbench.results.payload import LocalPayload
from devbench.suite import Suite, Variant, expand
from devbench.suite.policies import unused_settings

__all__ = ["Base", "Observer", "RunOptions", "run_and_store", "run_suite", "store_build"]


def store_build(suite: Suite, options: RunOptions, folder: Path) -> Build:
    """Check the suite against the checkout, and write its build. No device is touched."""
    return write_build(_payloads(suite, options), folder, options.workspace, options.commit)


def run_suite(
    suite: Suite, options: RunOptions, base: Base | Problem | None, out: Path, observer: Observer
) -> Results:
    """Measure, and write `results.json`, the logs and the page into `out`.

    A `Problem` for `base` says why there is none. Only bad input raises. A device's faults and a
    cancel are in the results (see `Results.no_device` and `Results.cancelled`).
    """
    return _Run(suite, options, base).carry_out(out, observer)


def run_and_store(
    suite: Suite, options: RunOptions, base: Base | None, out: Path, observer: Observer
) -> Results:
    """As `run_suite`, but `out` gets the build too: first, as it is a baseline by itself."""
    if base and base.path:
        output.require_apart(out, base.path)
    output.require_no_strangers(out)
    run = _Run(suite, options, base)
    output.require_outside(out, (local for _, local in run.payloads))
    write_build(run.payloads, out / BUILD, options.workspace, options.commit)
    return run.carry_out(out, observer)


class _Run:
    """Making one checks the input and plans the cases. It writes nothing."""

    def __init__(self, suite: Suite, options: RunOptions, base: Base | Problem | None) -> None:
        self._suite, self._options = suite, options
        self._base = base if isinstance(base, Base) else None
        self._no_baseline = base if isinstance(base, Problem) else None
        self._earlier = self._base.results if self._base else None
        self._source = base_source(self._base, suite)
        self.payloads = _payloads(suite, options)
        self._assignments, self._left_out = assign(suite, options, self.payloads)
        count = sum(len(assignment.devices) for assignment in self._assignments)
        stored = self._earlier.results if self._earlier else []
        planner = Planner(self._source, stored, ALPHA / options.parts / max(1, count))
        self._cases = [
            case
            for assignment in self._assignments
            for case in planner.cases(assignment.variant, assignment.payload, assignment.devices)
        ]

    def carry_out(self, out: Path, observer: Observer) -> Results:
        options, config = self._options, self._suite.config
        settings = Settings(
            budget=options.budget or config.budget,
            seed=secrets.randbits(48) if options.seed is None else options.seed,
            threshold=options.threshold,
            launches=1 if options.debug else options.launches,
            within_budget=options.within_budget or not options.launches,
            debug=options.debug,
        )
        created = datetime.now(UTC)
        measured, notes = measure(self._cases, config, settings, out / LOGS, observer)
        results = self._results(measured, notes, settings, created)
        output.write_results(results, out)
        if options.record_history:
            results.history = with_own_entry(results, options.recent)
            output.write_results(results, out)
        output.write_page(results, out, options.context)
        return results

    def _results(
        self, measured: list[Result], notes: list[str], settings: Settings, created: datetime
    ) -> Results:
        options = self._options
        baseline = None
        if self._base:
            baseline = describe_baseline(self._base, self._source, self._suite, options, measured)
            notes = notes if options.devices else [*notes, *missing_phones(baseline, measured)]
        measured, optional = without_optional_faults(measured, self._assignments)
        unused = [
            note
            for name, variant in {a.variant.name: a.variant for a in self._assignments}.items()
            for note in unused_settings(variant, [r for r in measured if r.benchmark == name])
        ]
        return Results(
            suite=options.suite,
            part=options.part,
            parts=options.parts,
            commit=options.commit,
            created=created,
            seed=settings.seed,
            budget=settings.budget,
            results=measured,
            baseline=baseline,
            no_baseline=self._no_baseline,
            history=options.history or (self._earlier.history if self._earlier else None),
            notes=list(
                dict.fromkeys([*options.notes, *self._left_out, *notes, *optional, *unused])
            ),
        )


def _payloads(suite: Suite, options: RunOptions) -> list[tuple[Variant, LocalPayload]]:
    readers = [*reader_names(), WALL_TIME]
    for name, benchmark in suite.config.benchmarks.items():
        if benchmark.reader and benchmark.reader not in readers:
            hint = suggestion(benchmark.reader, readers, "readers")
            problem = f"there is no reader named {benchmark.reader!r}. {hint}"
            raise suite.error(("benchmarks", name, "reader"), problem)
    collector = Collector(Checkout(suite.root))
    return [(v, collector.collect(v)) for v in expand(suite, options.only, options.shard)]
