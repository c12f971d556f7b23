"""The first step: check the inputs and the checkout, and say that a verdict is pending."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from devbench.action import attempts, ownership
from devbench.action.commenting import Commenter
from devbench.action.inputs import DEFAULT_CONFIG, Inputs
from devbench.action.job import Job, JobOutcome, Plan, context_of
from devbench.github import workflow
from devbench.github.api import ApiError
from devbench.github.checkout import find_subject
from devbench.github.commits import find_checkout
from devbench.github.owner import ORIGIN, JobOrigin
from devbench.github.workflow import TRUSTED_EVENTS, Event, read_event, variable
from devbench.github.workflow_files import WorkflowText
from devbench.report import render_pending
from devbench.results import stored
from devbench.results.reasons import Code
from devbench.system import git
from devbench.system.errors import DevbenchError


def prepare() -> None:
    event, inputs = read_event(), Inputs.from_environment()
    job = Job(Path(tempfile.mkdtemp(prefix="devbench-", dir=variable("RUNNER_TEMP"))))
    top = git.top_folder(inputs.beside) or git.top_folder(Path()) or Path()
    text = WorkflowText.read(top, event.workflow)
    part = ownership.implied_part(inputs, event, text, top)
    inputs.part = inputs.part or part
    owner = ownership.owner_of(inputs, event)
    job.save(
        Plan(inputs=inputs, owner=owner, stands_apart=bool(part), workflow=text, commit=event.sha)
    )
    job.save(JobOutcome.unfinished())
    job.trust_runner()
    authorities = os.environ.get("NODE_EXTRA_CA_CERTS", "")
    workflow.set_outputs({"folder": job.folder, "authorities": authorities})
    with job.step() as plan:
        if inputs.measures:
            _prepare(event, job, plan)
        else:
            _check(event, inputs)
            job.end()


def _prepare(event: Event, job: Job, plan: Plan) -> None:
    inputs = plan.inputs
    _claim_name(event, plan)
    fail_on = inputs.fail_on if inputs.role == "all" else None
    stored.save(JobOrigin(owner=plan.owner, job=event.job, fail_on=fail_on), job.results / ORIGIN)
    try:
        _check(event, inputs)
        workflow.set_outputs({"retention-days": inputs.retention_days})
        _identify(event, job, plan)
    finally:
        # A reporter is to hear of bad input; but a misspelt one must not overwrite the results.
        if not event.on_enterprise_server and inputs.role in ("all", "measure"):
            workflow.set_outputs({"results-artifact": inputs.slot.name("results", plan.commit)})
    # A mistake is not to wait for the build, unless the build writes the config.
    if not inputs.build or inputs.binary or Path(inputs.config or DEFAULT_CONFIG).exists():
        inputs.request(plan.commit)
    api = job.api(plan)
    plan.stores = api.event.measures_branch and not event.on_enterprise_server
    commenter = Commenter(api, inputs, plan.owner, warns=False)
    if commenter.is_overtaken:
        job.end(Code.OVERTAKEN())
        return
    commenter.show_status("pending", "Measuring")
    _recall(commenter, plan)
    plan.afresh = bool(attempts.earlier(api.event, inputs)) and attempts.LABEL in commenter.labels
    plan.login = api.known_login
    workflow.set_outputs({"build" if inputs.build else "ready": "true"})


def _recall(commenter: Commenter, plan: Plan) -> None:
    """Take what regressed at the last push from its comment, and put a banner on that."""
    event, comment = commenter.api.event, None
    with suppress(ApiError):
        comment = commenter.read(commenter.pull.number) if commenter.pull else None
    if comment:
        # The comment knows a commit as the pull request's head, and results as its merge commit.
        plan.earlier_regressions = [
            one.model_copy(update={"commit": plan.commit}) if one.commit == event.head else one
            for one in comment.record.regressions
        ]
        commenter.show_pending(render_pending(context_of(event)))


def _identify(event: Event, job: Job, plan: Plan) -> None:
    """Settle which commit is measured. Most events tie the checkout to their own."""
    checkout = find_checkout(event, plan.inputs.beside)
    chosen_freely = not event.proposes and event.name != "push"
    if chosen_freely and (found := find_subject(job.api(plan), plan.inputs.beside)):
        plan.subject, checkout = found
        job.amend_outcome(subject=plan.subject)
        if event.name in TRUSTED_EVENTS:
            workflow.annotate(
                "warning",
                f"The checkout is {checkout.commit[:7]}, not this run's commit {event.sha[:7]}, "
                "so no baseline is stored. For one, start the workflow on that branch or tag.",
            )
    if checkout:
        plan.commit = checkout.commit
        plan.checkout = git.top_folder(checkout.folder) or Path.cwd()


def _check(event: Event, inputs: Inputs) -> None:
    inputs.check()
    if event.name in ("pull_request_target", "workflow_run") and inputs.measures:
        raise DevbenchError(
            f"devbench does not measure on {event.name}, where a fork's code would run with your "
            "secrets. Measure on pull_request, and comment from workflow_run with `role: report`."
        )
    own_machine = os.environ.get("RUNNER_ENVIRONMENT") == "self-hosted"
    refuses_forks = event.is_public and own_machine and inputs.forks != "true"
    if event.runs_fork and refuses_forks and inputs.measures:
        raise DevbenchError(
            "This pull request is from a fork, so it was not built or measured: its code would run "
            "on the repository's own runner and phones. A maintainer can push it to a branch here; "
            "or require approval for all outside contributors, and then set `forks: true`."
        )
    if event.on_enterprise_server and (
        inputs.role != "all" or not (inputs.build or inputs.base_dir)
    ):
        raise DevbenchError(
            "GitHub Enterprise Server lacks the artifacts that baselines and reporters need. "
            "Set `build`, or give a built base as base-dir; and leave role out."
        )
    for name in inputs.misplaced:
        other = "report" if inputs.role == "measure" else "measure"
        workflow.annotate("warning", f"{name} does nothing here: set it where the role is {other}.")


def _claim_name(event: Event, plan: Plan) -> None:
    """Refuse a second use that would erase the first one's verdict. A retry has its inputs."""
    name = plan.inputs.slot.name("results", event.sha)
    claim = Path(variable("RUNNER_TEMP"), f"{name}.{event.run_id}")
    ours = hashlib.sha256(ascii(plan.inputs).encode()).hexdigest()
    if claim.exists() and claim.read_text() != ours:
        plan.clashes = True
        raise DevbenchError(
            f"An earlier step of this job measured a suite that is named {plan.inputs.suite_name} "
            "too. Give each use of the action its own `name`."
        )
    claim.write_text(ours)
