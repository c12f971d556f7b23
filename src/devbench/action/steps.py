"""The short steps: `measure`, `restore` and `gate`. None is given the token.

Each imports what it needs when it runs, since most runs have nothing to restore.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from devbench.action.job import Job, Plan, context_of, explain
from devbench.github import workflow
from devbench.jobs.request import Base, Request
from devbench.report import plain, sentence
from devbench.results.bundle import open_bundle
from devbench.results.reasons import Reason

if TYPE_CHECKING:
    from devbench.jobs.run import Observer


def measure(observer: "Observer") -> None:
    """Measure the suite as `prepare` planned. `run_suite` keeps the log meanwhile."""
    from devbench.jobs.run import run_suite

    job, event = Job.from_environment(), workflow.read_event()
    with workflow.commands_stopped(), workflow.debug_logging(_print), job.recording_failure():
        plan = job.plan()
        request = _request(plan)
        if _may_use_phones(request):
            job.phones_in_use.touch()
        context = context_of(event, job.outcome())
        results = run_suite(request, _base(job, plan), job.results, observer, context)
        if not results.cancelled:
            job.phones_in_use.unlink(missing_ok=True)
            job.end(plan.search_error)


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


def _request(plan: Plan) -> Request:
    request = plan.inputs.request(plan.commit)
    provenance = replace(
        request.provenance,
        reasons=tuple(plan.reasons),
        history=plan.history,
        recent=tuple(plan.recent),
        # The step from a pinned release is not this commit's own.
        record_history=plan.stores and not plan.inputs.baseline,
    )
    return replace(request, provenance=provenance)


def _base(job: Job, plan: Plan) -> Base | Reason | None:
    if plan.baseline is None:
        return plan.search_error or plan.no_baseline
    if plan.inputs.base_dir:
        return Base(plan.baseline, checkout=Path(plan.inputs.base_dir))
    return Base(plan.baseline, bundle=open_bundle(job.baseline))


def _may_use_phones(request: Request) -> bool:
    config, devices = request.suite.config, request.selection.devices
    chosen = (devices or one.devices or config.devices for one in config.benchmarks.values())
    return any(list(selectors) != ["host"] for selectors in chosen)
