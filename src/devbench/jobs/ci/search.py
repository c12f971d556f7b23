"""The search for this run's baseline, and what the report is to say of it."""

import shlex
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.github.api import Api
from devbench.github.baselines import FURTHEST, Baselines, Found
from devbench.github.commits import Ancestry, Checkout
from devbench.github.retries import ApiError, RefusedError
from devbench.jobs.ci.job import Job, Plan
from devbench.results.model import Baseline, Problem


def search(api: Api, job: Job, plan: Plan, commit: str, checkout: Checkout | None) -> None:
    """Fetch the baseline of `commit` into the job's folder, and record it in `plan`."""
    ancestry = Ancestry(api, checkout)
    baselines = Baselines(api, ancestry, plan.inputs.slot, job.baseline)
    if plan.inputs.base_dir:
        plan.baseline = Baseline(commit=_commit_in(Path(plan.inputs.base_dir), commit))
    else:
        try:
            _find(api, job, plan, baselines, ancestry.base_of(commit))
        except ApiError as error:
            plan.search_error = str(error)
    if plan.search_error or api.event.on_enterprise_server:
        return
    try:
        if plan.stores and plan.baseline and plan.baseline.commit:
            plan.baseline.parent = plan.baseline.commit == ancestry.first_parent(commit)
        if start := _history_start(api, plan, ancestry, commit):
            plan.history, plan.recent = baselines.history(start, thorough=plan.stores)
    except ApiError as error:
        plan.notes.append(f"The history was left out. {error}")
    plan.notes += baselines.refused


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
        plan.baseline = Baseline(
            commit=found.commit,
            distance=found.distance,
            merge_base=None if pinned else base,
            pinned=pinned or None,
        )
        _note_source(api, job, plan, found)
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
    """In a folder that is no checkout of its own, git finds head's."""
    checkout = Checkout.at(base_dir)
    return checkout.commit if checkout and checkout.commit != head else None


def _note_source(api: Api, job: Job, plan: Plan, found: Found) -> None:
    slots = list(found.builds)
    if slots[0].part != plan.inputs.slot.part:
        plan.notes.append("Base has no build for this part, so that of its other parts was used.")
    if len(slots) == 1:
        artifact = found.builds[slots[0]]
        words = ["gh", "run", "download", str(artifact.run_id), "--repo", api.event.repository]
        command = shlex.join([*words, "--name", artifact.name, "--dir", "baseline"])
        job.save(job.outcome().model_copy(update={"download": command}))


def _absence(api: Api, plan: Plan, base: str | None, *, expired: bool) -> Problem:
    if base is None:
        return Problem(cause="This is the first commit, so there is nothing to compare it with.")
    state = "has expired" if expired else "was never stored"
    if pinned := plan.inputs.baseline:
        return Problem(
            cause=f"The baseline of {pinned} {state}.",
            remedy="Run this workflow on that tag with workflow_dispatch, or use base-dir.",
        )
    cause = (
        f"Neither {base[:7]} nor the {FURTHEST} commits before it have a baseline for the suite "
        f"{plan.inputs.suite_name}{': it has expired' if expired else ''}."
    )
    if plan.stores:
        return Problem(cause=cause, remedy="This run stores one, for the next to be compared with.")
    pull = api.event.payload.pull_request
    branch = pull.base_ref if pull else "the target branch"
    remedy = (
        f"Run this workflow on {branch}, with workflow_dispatch or on a schedule."
        if expired
        else f"A push to {branch} stores one, if the workflow has `on: push` for that branch."
    )
    return Problem(cause=cause, remedy=remedy)
