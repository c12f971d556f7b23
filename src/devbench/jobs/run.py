"""The main job: measure a suite, paired with its base if there is one, and write the bundle."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from devbench.jobs import bundles
from devbench.jobs.assignment import assign, pools, without_optional_faults
from devbench.jobs.baseline import base_source, describe_baseline, missing_phones, stored_results
from devbench.jobs.history import with_own_entry
from devbench.jobs.narrowing import narrow_cases, narrow_stored, without_unwanted
from devbench.jobs.renaming import RenamedSource, find_renames, renamed, renamed_history
from devbench.jobs.request import Base, Request
from devbench.jobs.resuming import keep_profiles, open_earlier, resumed
from devbench.judge import Judgement, budget_outlook
from devbench.measure.case import Observer, Planner
from devbench.measure.lab import measure
from devbench.measure.matching import WALL_TIME
from devbench.measure.recording import bound_samples
from devbench.measure.resuming import with_questions
from devbench.payloads.collecting import Checkout, Collector
from devbench.payloads.differences import what_differs
from devbench.payloads.pinning import Pins, pinning
from devbench.payloads.storing import write_build
from devbench.readers import reader_names
from devbench.report import Context, sentence
from devbench.results.build import Build
from devbench.results.bundle import BUILD, LOGS
from devbench.results.model import Result, Results, Varied
from devbench.results.payload import LocalPayload
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import FailOn
from devbench.suite import Only, Variant, expand
from devbench.suite.policies import unused_settings
from devbench.system import log
from devbench.system.errors import BugError, DevbenchError, NoDeviceError, bug, suggestion

__all__ = [
    "Observer",
    "compare_values",
    "exit_status",
    "require_a_measurement",
    "run_and_store",
    "run_suite",
    "store_build",
]

_LOCAL = Context()


def store_build(request: Request, folder: Path) -> Build:
    """Check the suite against the checkout, and write its build. No device is touched."""
    origin = request.provenance
    return write_build(_payloads(request), folder, origin.workspace, origin.commit)


def run_suite(
    request: Request,
    base: Base | Reason | None,
    out: Path,
    observer: Observer,
    context: Context | None = _LOCAL,
) -> Results:
    """Measure, and write `results.json`, the logs and, given a `context`, the page into `out`.

    A `Reason` for `base` says why there is none. Only bad input raises. A device's faults and a
    cancel are in the results (see `Results.no_device` and `Results.cancelled`).
    """
    with _logged(out) as recording, pinning() as pins:
        run = _Run(request, base, pins)
        recording.write_to(out / LOGS)
        return run.carry_out(out, observer, context)


def run_and_store(request: Request, base: Base | None, out: Path, observer: Observer) -> Results:
    """As `run_suite`, but with the build too, and replacing what `out` held only at the end."""
    # A recorded run takes its baseline's place, and carries its history on.
    if base and base.path and request.provenance.history is None:
        bundles.require_apart(out, base.path)
    with bundles.replacing(out) as draft, _logged(draft) as recording, pinning() as pins:
        run, origin = _Run(request, base, pins), request.provenance
        bundles.require_outside(out, (local for _, local in run.payloads))
        write_build(run.payloads, draft / BUILD, origin.workspace, origin.commit)
        recording.write_to(draft / LOGS)
        return run.carry_out(draft, observer, _LOCAL)


def compare_values(
    request: Request, name: str, first: str, out: Path, observer: Observer
) -> Results:
    """Pair each other value of the matrix's `name` with the `first`, until each gap is known."""
    request = replace(request, settings=replace(request.settings, until_known=True, profiles=False))
    bundles.require_no_build(out)
    with bundles.replacing(out) as draft:
        return run_suite(request, Base(varied=Varied(name=name, first=first)), draft, observer)


def exit_status(judgement: Judgement, fail_on: FailOn) -> int:
    return 1 if judgement.fails(fail_on) else 0


def require_a_measurement(results: Results) -> None:
    """Raise if nothing could be measured. That fails a run, whatever `fail-on` says."""
    if not results.no_device:
        return
    faults = dict.fromkeys(result.unavailable for result in results.results if result.unavailable)
    if any(fault.code is Code.BUG for fault in faults):
        raise BugError("\n".join(map(sentence, faults)))
    raise NoDeviceError("\n".join(["No device could be used.", *map(sentence, faults)]))


@contextmanager
def _logged(out: Path) -> Iterator[log.Recording]:
    """Bad input leaves nothing in `out`. A bug of ours leaves the log, with its traceback."""
    with log.recording() as recording:
        try:
            yield recording
        except (DevbenchError, OSError):
            raise
        except Exception as error:
            what, place = bug(error)
            if not recording.target:
                recording.write_to(out / LOGS)
            raise BugError(sentence(Code.BUG(error=what, place=place))) from error


class _Run:
    """Making one checks the input and plans the cases. It writes nothing in `out`."""

    def __init__(self, request: Request, base: Base | Reason | None, pins: Pins | None) -> None:
        self._request = request
        self._base = base if isinstance(base, Base) else None
        self._no_baseline = base if isinstance(base, Reason) else None
        self._source = base_source(self._base, request.suite, pins)
        self.payloads = _payloads(request, pins)
        self._varied = varied = self._base.varied if self._base else None
        if varied:
            self.payloads = [
                it for it in self.payloads if it[0].params[varied.name] != varied.first
            ]
        devices = request.selection.devices
        stored = stored_results(self._base, request.settings)
        self._renames = find_renames(self._source, stored, self.payloads)
        self._only = Only(request.suite, request.selection.only)
        self._stored = stored = narrow_stored(renamed(stored, self._renames), self._only)
        if self._source and self._renames:
            self._source = RenamedSource(self._source, self._renames)
        earlier = open_earlier(request.resumption) if request.resumption else None
        # A phone that has gone since an earlier attempt is missed, and its trials are kept.
        goes_on = earlier and request.resumption and not request.resumption.afresh
        known = [*stored, *(earlier.results if earlier and goes_on else ())]
        self._assignments, self._left_out = assign(
            request.suite, devices, self.payloads, request.selection.only, known
        )
        planner, cases = Planner(self._source, stored), []
        for assignment in self._assignments:
            grouped, notes = pools(assignment.devices, request.suite.config, known)
            cases += planner.cases(assignment.variant, assignment.payload, grouped)
            self._left_out += notes
        cases = with_questions(narrow_cases(cases, self._only), request.settings, request.sources)
        self._cases, self._resumed = resumed(cases, earlier, request.resumption, request.settings)

    def carry_out(self, out: Path, observer: Observer, context: Context | None) -> Results:
        request, config, part = self._request, self._request.suite.config, self._empty_part()
        settings = replace(request.settings, stores_numbers=request.provenance.record_history)
        keep_profiles(self._cases, request.resumption, out)
        measured, notes = measure(self._cases, part, config, settings, out / LOGS, observer)
        results = self._results(part, measured, notes)
        bundles.write_results(results, out)
        if request.provenance.record_history:
            results.history = with_own_entry(results, request.provenance.recent)
            bundles.write_results(results, out)
        if context:
            bundles.write_page(results, out, context)
        return results

    def _empty_part(self) -> Results:
        """All that is known before the first launch."""
        settings, origin, base = self._request.settings, self._request.provenance, self._base
        history = origin.history or (base.results.history if base and base.results else None)
        stored = {"results": [one.alone() for one in self._stored]}
        budget, confirm = settings.time(self._request.suite.config)
        return Results(
            suite=origin.suite,
            part=origin.part,
            parts=origin.parts,
            repository=origin.repository,
            commit=origin.commit,
            created=datetime.now(UTC),
            seed=settings.seed,
            budget=budget,
            confirm=confirm or None,
            launches=1 if settings.debug else settings.launches,
            results=[],
            baseline=base.baseline.model_copy(update=stored) if base else None,
            varied=self._varied,
            no_baseline=self._no_baseline,
            history=renamed_history(history, self._renames),
            earlier_regressions=renamed(origin.earlier_regressions, self._renames),
        )

    def _results(self, part: Results, measured: list[Result], notes: list[Reason]) -> Results:
        request, origin = self._request, self._request.provenance
        measured, unmatched = without_unwanted(measured, self._only)
        baseline, notes = None, [*notes, *unmatched]
        if self._base:
            baseline = describe_baseline(self._base, self._source, self._stored, request, measured)
            bound_samples(baseline.results)
            notes += [] if request.selection.devices else missing_phones(baseline, measured)
        measured, optional = without_optional_faults(measured, self._assignments)
        unused = [
            note
            for name, variant in {a.variant.name: a.variant for a in self._assignments}.items()
            for note in unused_settings(variant, [r for r in measured if r.benchmark == name])
            if not any(case.metrics for case in self._cases)
        ]
        differs = what_differs(case.base.difference for case in self._cases if case.base)
        reasons = [*differs, *self._resumed, *origin.reasons, *self._left_out]
        reasons += [Code.RENAMED(base=old, head=new) for old, new in self._renames.items()]
        reasons += [*notes, *optional, *unused]
        update = {
            "results": measured,
            "baseline": baseline,
            "reasons": list(dict.fromkeys(reasons)),
        }
        results = part.model_copy(update=update)
        is_baseline = origin.record_history or not self._base or self._base.itself
        if is_baseline and not request.settings.debug:
            results.reasons += budget_outlook(results)
        return results


def _payloads(request: Request, pins: Pins | None = None) -> list[tuple[Variant, LocalPayload]]:
    suite, selection = request.suite, request.selection
    readers = [*reader_names(), WALL_TIME]
    for name, benchmark in suite.config.benchmarks.items():
        if benchmark.reader and benchmark.reader not in readers:
            hint = suggestion(benchmark.reader, readers, "readers")
            problem = f"there is no reader named {benchmark.reader!r}. {hint}"
            raise suite.error(("benchmarks", name, "reader"), problem)
    elsewhere = request.checkout and Checkout(request.checkout, head_root=suite.root)
    collector = Collector(elsewhere or Checkout(suite.root), pins)
    return [(v, collector.collect(v)) for v in expand(suite, selection.only, selection.shard)]
