"""The short steps: `measure`, `restore` and `gate`. None is given the token.

Each imports what it needs when it runs, since most runs have nothing to restore.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from devbench.action import attempts
from devbench.action.job import Job, Plan, explain, failed_uploads
from devbench.github import workflow
from devbench.github.workflow import Event
from devbench.jobs.request import Base, Request, Resumption
from devbench.report import plain, sentence
from devbench.results import stored
from devbench.results.bundle import RESULTS, open_bundle
from devbench.results.history import History, merge
from devbench.results.reasons import Code, Reason

if TYPE_CHECKING:
    from devbench.jobs.run import Observer


def measure(observer: "Observer") -> None:
    """Measure the suite as the steps before planned. `run_suite` keeps the log meanwhile."""
    from devbench.jobs.bundles import NotStoredError, write_results
    from devbench.jobs.run import run_suite

    job, lost = Job.from_environment(), failed_uploads("build")
    with job.recording_failure():
        _meet_phones(job)
    with workflow.commands_stopped(), workflow.debug_logging(_print), job.recording_failure():
        if (error := job.outcome().error) and error.code is not Code.JOB_UNFINISHED:
            return
        plan = job.plan()
        plan.reasons += lost
        event = job.event(plan)
        request = _request(plan, event)
        job.trust_runner()
        if _may_use_phones(request):
            job.phones_in_use.touch()
        with _base(job, plan, request) as base:
            try:
                results = run_suite(request, base, job.results, observer, None)
            except NotStoredError as error:
                results = error.results
                for spent in (job.baseline, job.build):
                    shutil.rmtree(spent, ignore_errors=True)
                write_results(results, job.results)
        attempts.keep(event, plan.inputs, results)
        if not results.cancelled:
            job.phones_in_use.unlink(missing_ok=True)
            job.end(plan.search_error)


def _meet_phones(job: Job) -> None:
    """Note the serials that are to be concealed, and put them back in what was stored."""
    from devbench.action import serials

    plan, numbers = job.plan(), job.baseline / RESULTS
    request, is_public = plan.inputs.request(plan.commit), job.event(plan).is_public
    baseline = numbers.read_text(encoding="utf-8") if numbers.exists() else ""
    history = plan.history.model_dump_json() if plan.history else ""
    if not (_may_use_phones(request) and (is_public or serials.has_pseudonyms(baseline + history))):
        return
    plan.serials = serials.attached(request.suite.config.ios_tool)
    for serial in plan.serials if is_public else ():
        workflow.mask(serial)
    if baseline:
        stored.write_text(serials.revealed(baseline, plan.serials), numbers)
    if history:  # It may have a phone under both names, whose lines `merge` joins.
        plan.history = merge([History.model_validate_json(serials.revealed(history, plan.serials))])
    job.save(plan)


def restore() -> None:
    """Put back the phones, if the step that measured did not end by itself."""
    job = Job.from_environment()
    if not job.phones_in_use.exists():
        return
    from devbench.jobs.devices import restore_devices

    try:
        with workflow.commands_stopped(), workflow.debug_logging(_print), job.logging():
            restore_devices()
    except Exception as error:
        with job.logging():
            cause = sentence(explain(error))
        workflow.annotate("warning", f"The next run will put the phones back. {cause}")


def gate() -> int:
    """The job's exit status. This is the last step, and the only one that fails the job."""
    ruling = Job.from_environment().ruling()
    if ruling.exit_status:
        verdict = f"{ruling.title}. The report is in the job's summary."
        workflow.annotate("error", plain(sentence(ruling.reason) if ruling.reason else verdict))
    return ruling.exit_status


def _print(line: str) -> None:
    """Only while workflow commands are stopped."""
    print(line, flush=True)


def _request(plan: Plan, event: Event) -> Request:
    request = plan.inputs.request(plan.commit)
    # Why base was not built is still to be said where an older baseline stands in.
    passed_over = [plan.no_baseline] if plan.baseline and plan.no_baseline else []
    provenance = replace(
        request.provenance,
        repository=event.repository_url,
        reasons=(*passed_over, *plan.reasons),
        history=plan.history,
        recent=tuple(plan.recent),
        earlier_regressions=tuple(plan.earlier_regressions),
        # The step from a pinned release is not this commit's own.
        record_history=plan.stores and not plan.inputs.baseline,
    )
    earlier = attempts.earlier(event, plan.inputs)
    resumption = Resumption(earlier, asked=False, afresh=plan.afresh) if earlier else None
    return replace(request, provenance=provenance, resumption=resumption)


@contextmanager
def _base(job: Job, plan: Plan, request: Request) -> Iterator[Base | Reason | None]:
    from devbench.action.building import built_base

    if plan.baseline is None:
        yield plan.search_error or plan.no_baseline
    elif plan.inputs.base_dir:
        yield Base(plan.baseline, checkout=Path(plan.inputs.base_dir))
    elif plan.base_recipe:
        numbers = job.baseline / RESULTS
        bundle = open_bundle(numbers) if numbers.exists() else None
        with built_base(job, plan, request) as folder:
            yield Base(plan.baseline, bundle=bundle, checkout=folder)
    else:
        yield Base(plan.baseline, bundle=open_bundle(job.baseline))


def _may_use_phones(request: Request) -> bool:
    config, devices = request.suite.config, request.selection.devices
    chosen = (devices or one.devices or config.devices for one in config.benchmarks.values())
    return any(list(selectors) != ["host"] for selectors in chosen)
