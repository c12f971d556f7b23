"""The main job: measure a suite, paired with its base if there is one, and write the bundle."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.jobs.assignment import assign, without_optional_faults
from devbench.jobs.baseline import base_source, describe_baseline, with_own_entry
from devbench.jobs.options import Base, RunOptions
from devbench.jobs.output import write_page, write_results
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
from devbench.results.model import ALPHA, Problem, Results
from devbench.results.payload import LocalPayload
from devbench.suite import Suite, Variant, expand
from devbench.suite.nearest import suggestion
from devbench.suite.policies import unused_settings

__all__ = ["Base", "Observer", "RunOptions", "run_and_store", "run_suite", "store_build"]


def store_build(suite: Suite, options: RunOptions, folder: Path) -> Build:
    """Check the suite against the checkout, and write its build. No device is touched."""
    payloads = _payloads(suite, options)
    return write_build(payloads, folder, options.workspace.resolve(), options.commit)


def run_and_store(
    suite: Suite, options: RunOptions, base: Base | None, out: Path, observer: Observer
) -> Results:
    """Write a whole bundle into `out`: the build first, as it is a baseline by itself."""
    build = base.bundle.build if base and base.bundle else None
    if build and build.folder.resolve() == (out / BUILD).resolve():
        raise DevbenchError(f"{out} holds the baseline. Write this run elsewhere, with --out.")
    store_build(suite, options, out / BUILD)
    return run_suite(suite, options, base, out, observer)


def run_suite(
    suite: Suite,
    options: RunOptions,
    base: Base | Problem | None,
    out: Path,
    observer: Observer | None = None,
) -> Results:
    """Measure, and write `results.json`, the logs and the page into `out`.

    A `Problem` for `base` says why there is none. Only bad input raises. A device's faults and a
    cancel are in the results (see `Results.no_device` and `Results.cancelled`).
    """
    known = base if isinstance(base, Base) else None
    payloads = _payloads(suite, options)
    source = base_source(known, suite)
    assignments, notes = assign(suite, options, payloads)
    settings = Settings(
        budget=options.budget or suite.config.budget,
        seed=secrets.randbits(48) if options.seed is None else options.seed,
        threshold=options.threshold,
        launches=1 if options.debug else options.launches,
        within_budget=options.within_budget or not options.launches,
        debug=options.debug,
    )
    created = datetime.now(UTC)
    earlier = known.bundle.results if known and known.bundle else None
    case_count = sum(len(assignment.devices) for assignment in assignments)
    planner = Planner(
        source, earlier.results if earlier else [], ALPHA / options.parts / max(1, case_count)
    )
    cases = [case for a in assignments for case in planner.cases(a.variant, a.payload, a.devices)]
    measured, device_notes = measure(
        cases, suite.config, settings, out / LOGS, observer or Observer()
    )
    measured, optional_notes = without_optional_faults(measured, assignments)
    notes += device_notes + optional_notes
    for variant in {a.variant.name: a.variant for a in assignments}.values():
        notes += unused_settings(variant, [r for r in measured if r.benchmark == variant.name])
    results = Results(
        suite=options.suite,
        part=options.part,
        parts=options.parts,
        commit=options.commit,
        created=created,
        seed=settings.seed,
        budget=settings.budget,
        results=measured,
        baseline=describe_baseline(known, source, suite, options, measured) if known else None,
        no_baseline=base if isinstance(base, Problem) else None,
        history=options.history or (earlier.history if earlier else None),
        notes=list(dict.fromkeys([*options.notes, *notes])),
    )
    write_results(results, out)
    if options.record_history:
        results.history = with_own_entry(results, options.recent)
        write_results(results, out)
    write_page(results, out, options.context)
    return results


def _payloads(suite: Suite, options: RunOptions) -> list[tuple[Variant, LocalPayload]]:
    readers = [*reader_names(), WALL_TIME]
    for name, benchmark in suite.config.benchmarks.items():
        if benchmark.reader and benchmark.reader not in readers:
            hint = suggestion(benchmark.reader, readers, "readers")
            problem = f"there is no reader named {benchmark.reader!r}. {hint}"
            raise suite.error(("benchmarks", name, "reader"), problem)
    collector = Collector(Checkout(suite.root))
    return [(v, collector.collect(v)) for v in expand(suite, options.only, options.shard)]
