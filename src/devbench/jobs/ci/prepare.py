"""The first step: check the inputs, store the build, put up the banner, fetch the baseline."""

import os
import tempfile
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.github import workflow
from devbench.github.api import Api
from devbench.github.commits import find_checkout
from devbench.github.event import TRUSTED_EVENTS, Event, read_event, variable
from devbench.jobs.ci.commenting import Commenter
from devbench.jobs.ci.context import context_of
from devbench.jobs.ci.inputs import Inputs
from devbench.jobs.ci.job import Job, Outcome, Plan
from devbench.jobs.ci.search import search
from devbench.jobs.run import store_build
from devbench.report import render_pending
from devbench.suite import Suite


def prepare() -> None:
    event, inputs = read_event(), Inputs.from_environment()
    job = Job(Path(tempfile.mkdtemp(prefix="devbench-", dir=variable("RUNNER_TEMP"))))
    plan = Plan(inputs=inputs)
    job.save(plan)
    job.save(Outcome())
    workflow.set_outputs({"folder": job.folder})
    with job.recording_failure():
        try:
            _prepare(event, job, plan)
        finally:
            job.save(plan)


def _prepare(event: Event, job: Job, plan: Plan) -> None:
    inputs = plan.inputs
    if inputs.role == "report":
        _check(event, inputs)
        job.end()
        return
    checkout = find_checkout(event, Path(inputs.binary or inputs.config).parent)
    plan.commit = commit = checkout.commit if checkout else event.sha
    _claim_name(event, plan)
    uploads = not event.on_enterprise_server
    # Set before the checks, so that a reporter hears of bad input; but a misspelt reporter must
    # not overwrite what was measured.
    if uploads and inputs.role in ("all", "measure"):
        workflow.set_outputs({"results-artifact": inputs.slot.name("results", commit)})
    _check(event, inputs)
    workflow.set_outputs({"retention-days": inputs.retention_days})
    suite, options = inputs.load_suite(), inputs.run_options(commit)
    job.save(Outcome(config=inputs.config or None, inline=_as_arguments(inputs, suite)))
    plan.stores = uploads and _is_baseline(event, commit)
    if plan.stores:
        store_build(suite, options, job.build)
        workflow.set_outputs({"build-artifact": inputs.slot.name("build", commit)})
    api = Api(event, os.environ.get("DEVBENCH_TOKEN", ""))
    Commenter(api, inputs, warns=False).show_pending(render_pending(context_of(event)))
    search(api, job, plan, commit, checkout)
    job.save(plan)
    workflow.set_outputs({"measure": "true"})


def _check(event: Event, inputs: Inputs) -> None:
    inputs.check()
    if event.name == "pull_request_target" or (
        event.name == "workflow_run" and inputs.role != "report"
    ):
        raise DevbenchError(
            f"devbench does not measure on {event.name}, where a fork's code would run with your "
            "secrets. Measure on pull_request, and comment from workflow_run with `role: report`."
        )
    if event.on_enterprise_server and (inputs.role != "all" or not inputs.base_dir):
        raise DevbenchError(
            "GitHub Enterprise Server lacks the artifacts that baselines and reporters need. "
            "Check out and build base in the job, give it as base-dir, and leave role out."
        )
    for name in inputs.misplaced:
        other = "report" if inputs.role == "measure" else "measure"
        workflow.annotate("warning", f"{name} does nothing here: set it where the role is {other}.")
    in_matrix = os.environ.get("DEVBENCH_MATRIX_SIZE", "") not in ("", "0", "1")
    if in_matrix and inputs.role != "report" and not (inputs.job_name or inputs.name):
        workflow.annotate(
            "warning",
            "This job is one of a matrix, but has no part, shard or name. If the others measure "
            "the same suite, they overwrite its results: give each job its own `part`.",
        )


def _claim_name(event: Event, plan: Plan) -> None:
    """The same inputs again are a retry. Other inputs would erase the first use's verdict."""
    name = plan.inputs.slot.name("results", event.sha)
    claim, ours = Path(variable("RUNNER_TEMP"), f"{name}.{event.run_id}"), repr(plan.inputs)
    if claim.exists() and claim.read_text(errors="replace") != ours:
        plan.clashes = True
        raise DevbenchError(
            f"An earlier step of this job measured a suite that is named {plan.inputs.suite_name} "
            "too. Give each use of the action its own `name`."
        )
    claim.write_text(ours, errors="replace")


def _is_baseline(event: Event, commit: str) -> bool:
    if event.name in TRUSTED_EVENTS and commit != event.sha:
        workflow.annotate(
            "warning",
            f"The checkout is {commit[:7]}, not this run's commit {event.sha[:7]}, so no baseline "
            "is stored. Start the workflow on the branch or tag that it is to measure.",
        )
    return event.name in TRUSTED_EVENTS and commit == event.sha


def _as_arguments(inputs: Inputs, suite: Suite) -> list[str]:
    """An inline benchmark, as `devbench run` takes it."""
    if not inputs.binary:
        return []
    (benchmark,) = suite.config.benchmarks.values()
    options = [("--resource", line) for line in inputs.resources.splitlines()]
    options += [("--library", line) for line in inputs.libraries.splitlines()]
    options += [("--device", device) for device in inputs.run_options(None).devices]
    words = [word for flag, value in options if value.strip() for word in (flag, value.strip())]
    return [*words, "--", inputs.binary, *benchmark.args]
