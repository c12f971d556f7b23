"""The step that measures. It is given no token."""

from dataclasses import replace
from pathlib import Path

from devbench.github import workflow
from devbench.github.event import read_event
from devbench.jobs.ci.context import context_of
from devbench.jobs.ci.job import Job, Plan
from devbench.jobs.options import Base, RunOptions
from devbench.jobs.run import Observer, run_suite
from devbench.results.bundle import open_bundle
from devbench.results.model import Problem
from devbench.suite import Suite


def measure(observer: Observer) -> None:
    job, event = Job.from_environment(), read_event()
    workflow.forget_private_variables()
    with job.recording_failure(), workflow.commands_stopped():
        plan = job.plan()
        suite = plan.inputs.load_suite()
        options = replace(
            plan.inputs.run_options(plan.commit),
            context=context_of(event, job.outcome()),
            notes=tuple(plan.notes),
            history=plan.history,
            recent=tuple(plan.recent),
            # The step from a pinned release is not this commit's own.
            record_history=plan.stores and not plan.inputs.baseline,
        )
        if _may_use_phones(suite, options):
            job.phones_in_use.touch()
        results = run_suite(suite, options, _base(job, plan), job.results, observer)
        if not results.cancelled:
            job.phones_in_use.unlink(missing_ok=True)
            job.end(plan.search_error or "")


def _base(job: Job, plan: Plan) -> Base | Problem | None:
    if plan.baseline is None:
        return Problem(cause=plan.search_error) if plan.search_error else plan.no_baseline
    base = Base(
        commit=plan.baseline.commit,
        distance=plan.baseline.distance,
        merge_base=plan.baseline.merge_base,
        parent=plan.baseline.parent,
        pinned=plan.baseline.pinned,
    )
    if plan.inputs.base_dir:
        return replace(base, checkout=Path(plan.inputs.base_dir))
    return replace(base, bundle=open_bundle(job.baseline))


def _may_use_phones(suite: Suite, options: RunOptions) -> bool:
    config = suite.config
    chosen = (
        options.devices or one.devices or config.devices for one in config.benchmarks.values()
    )
    return any(list(selectors) != ["host"] for selectors in chosen)
