"""The first step: check the inputs, store the build, put up the banner, fetch the baseline."""

import os
import shlex
import tempfile
from pathlib import Path

from devbench.action.commenting import Commenter
from devbench.action.inputs import Inputs
from devbench.action.job import Job, Outcome, Plan, context_of
from devbench.errors import DevbenchError
from devbench.github import workflow
from devbench.github.api import Api, ApiError, RefusedError
from devbench.github.baselines import FURTHEST, Baselines, Builds
from devbench.github.commits import Ancestry, Checkout, find_checkout
from devbench.github.workflow import TRUSTED_EVENTS, Event, read_event, variable
from devbench.jobs.request import Request
from devbench.jobs.run import store_build
from devbench.report import render_pending
from devbench.results.model import Baseline
from devbench.results.reasons import Code, Reason


def prepare() -> None:
    event, inputs = read_event(), Inputs.from_environment()
    job = Job(Path(tempfile.mkdtemp(prefix="devbench-", dir=variable("RUNNER_TEMP"))))
    plan = Plan(inputs=inputs)
    job.save(plan)
    job.save(Outcome.unfinished())
    workflow.set_outputs({"folder": job.folder})
    with workflow.debug_logging(), job.recording_failure(), job.logging():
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
    request = inputs.request(commit)
    job.amend_outcome(config=inputs.config or None, inline=_as_arguments(inputs, request))
    plan.stores = uploads and _is_baseline(event, commit)
    if plan.stores:
        store_build(request, job.build)
        workflow.set_outputs({"build-artifact": inputs.slot.name("build", commit)})
    api = Api(event, os.environ.get("DEVBENCH_TOKEN", ""))
    Commenter(api, inputs, warns=False).show_pending(render_pending(context_of(event)))
    _search(api, job, plan, commit, checkout)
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
    """Refuse a second use that would erase the first one's verdict. A retry has its inputs."""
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


def _as_arguments(inputs: Inputs, request: Request) -> list[str]:
    """An inline benchmark, as `devbench run` takes it."""
    if not inputs.binary:
        return []
    (benchmark,) = request.suite.config.benchmarks.values()
    options = [("--resource", line) for line in inputs.resources.splitlines()]
    options += [("--library", line) for line in inputs.libraries.splitlines()]
    options += [("--device", device) for device in request.selection.devices]
    words = [word for flag, value in options if value.strip() for word in (flag, value.strip())]
    return [*words, "--", inputs.binary, *benchmark.args]


def _search(api: Api, job: Job, plan: Plan, commit: str, checkout: Checkout | None) -> None:
    """Fetch the baseline of `commit` into the job's folder, and record it in `plan`."""
    ancestry = Ancestry(api, checkout)
    baselines = Baselines(api, ancestry, plan.inputs.slot, job.baseline)
    if plan.inputs.base_dir:
        plan.baseline = Baseline(commit=_commit_in(Path(plan.inputs.base_dir), commit))
    else:
        try:
            _find(api, job, plan, baselines, ancestry.base_of(commit))
        except ApiError as error:
            plan.search_error = Code.SEARCH_FAILED(error=str(error))
    if plan.search_error or api.event.on_enterprise_server:
        return
    try:
        if plan.stores and plan.baseline and plan.baseline.commit:
            plan.baseline.parent = plan.baseline.commit == ancestry.first_parent(commit)
        if start := _history_start(api, plan, ancestry, commit):
            plan.history, plan.recent = baselines.history(start, thorough=plan.stores)
    except ApiError as error:
        plan.reasons.append(Code.HISTORY_LEFT_OUT(error=str(error)))
    plan.reasons += baselines.refused


def _history_start(api: Api, plan: Plan, ancestry: Ancestry, commit: str) -> str | None:
    if plan.stores and api.event.name != "push":
        # It is being measured again, and may hold the only history that has not expired.
        return commit
    if plan.stores or plan.inputs.base_dir:
        return ancestry.base_of(commit)
    return plan.baseline.commit if plan.baseline else None


def _find(api: Api, job: Job, plan: Plan, baselines: Baselines, base: str | None) -> None:
    pinned = plan.inputs.baseline
    wanted = _resolve(api, pinned) if pinned else base
    if wanted and (found := baselines.fetch(wanted, 0 if pinned else FURTHEST)):
        plan.baseline, builds = found
        plan.baseline.merge_base = None if pinned else base
        plan.baseline.pinned = pinned or None
        _note_source(api, job, plan, builds)
    elif baselines.refused:
        plan.search_error = baselines.refused[0]
    else:
        plan.no_baseline = _absence(api, plan, wanted, expired=baselines.saw_expired)


def _resolve(api: Api, ref: str) -> str:
    try:
        return api.resolve(ref)
    except RefusedError as refusal:
        if refusal.status not in (404, 422):
            raise
    raise DevbenchError(f"baseline: {api.event.repository} has no tag or commit {ref!r}.")


def _commit_in(base_dir: Path, head: str) -> str | None:
    """The commit of `base_dir`, if it is a checkout of its own; otherwise git finds head's."""
    checkout = Checkout.at(base_dir)
    return checkout.commit if checkout and checkout.commit != head else None


def _note_source(api: Api, job: Job, plan: Plan, builds: Builds) -> None:
    slots = list(builds)
    if slots[0].part != plan.inputs.slot.part:
        plan.reasons.append(Code.OTHER_PARTS_BUILD())
    if len(slots) == 1:
        artifact = builds[slots[0]]
        words = ["gh", "run", "download", str(artifact.run_id), "--repo", api.event.repository]
        command = shlex.join([*words, "--name", artifact.name, "--dir", "baseline"])
        job.amend_outcome(download=command)


def _absence(api: Api, plan: Plan, base: str | None, *, expired: bool) -> Reason:
    if base is None:
        return Code.FIRST_COMMIT()
    if pinned := plan.inputs.baseline:
        return Code.NO_PINNED_BASELINE(ref=pinned, expired=expired)
    pull = api.event.payload.pull_request
    return Code.NO_BASELINE(
        commit=base,
        searched=FURTHEST,
        suite=plan.inputs.suite_name,
        expired=expired,
        branch=pull.base_ref if pull else None,
        stores=plan.stores,
    )
