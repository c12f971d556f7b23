"""`role: accept`: the label has come or gone, so the head's stored results are judged again.

It speaks in the name of the run that measured, and so yields to a newer one as that would.
"""

from contextlib import suppress
from dataclasses import replace

from devbench.action import accepting
from devbench.action.commenting import Commenter
from devbench.action.findings import Handover, failure_of
from devbench.action.gathering import Part, fetch_part, gather, uploaded_results
from devbench.action.job import Job, Plan
from devbench.action.publishing import publish
from devbench.github import workflow
from devbench.github.api import Api, Pull, RefusedError
from devbench.github.comment import Comment, Thread, VerdictTerms
from devbench.github.owner import Owner
from devbench.github.statuses import Statuses
from devbench.github.workflow import EventPayload, FinishedRun
from devbench.system.errors import DevbenchError


def rejudge(job: Job, plan: Plan) -> None:
    """Turn the comment and the status of each suite that has given its verdict on the head."""
    api = job.api(plan)
    pull = Commenter(api, plan.inputs, plan.owner).pull
    if pull is None:
        raise DevbenchError("role: accept found no pull request. Run it when one is labelled.")
    api.event = replace(api.event, payload=EventPayload(pull_request=pull.described()))
    comments = [
        comment
        for comment in Thread(api, pull.number).all()
        if comment.commit == pull.head_sha and comment.verdict and not comment.banner
    ]
    statuses = {}
    with suppress(RefusedError):
        current = Statuses(api).current().items()
        statuses = {context: one.run_id for context, one in current if not one.is_pending}
    runs = sorted({*(comment.run_id for comment in comments), *statuses.values()})
    if not runs:
        print(f"{pull.head_sha[:7]} has no verdict yet. The run that gives it reads the label.")
    gone = [
        run for run in runs if not _rejudge_run(job, plan, _as(api, pull, run), comments, statuses)
    ]
    if gone:
        raise DevbenchError(
            f"The results of run {gone[0]} have expired or cannot be read. Re-run its job."
        )


def _as(api: Api, pull: Pull, run_id: int) -> Api:
    """A client whose event is that run's; or its relay's, if a fork wrote the results."""
    run = api.run(run_id)
    event = replace(api.event, run_id=run_id, workflow=run.workflow)
    if pull.head_repository != event.repository:
        finished = FinishedRun(
            id=run_id,
            event="pull_request",
            path=run.workflow,
            head_sha=pull.head_sha,
            head_branch=pull.head_ref,
            head_repository=pull.head_repository or "",
        )
        event = replace(event, payload=EventPayload(workflow_run=finished))
    return Api(event, api.token, api.known_login)


def _rejudge_run(
    job: Job, plan: Plan, api: Api, comments: list[Comment], statuses: dict[str, int]
) -> bool:
    """False if any of the run's results could not be had."""
    run_id = api.event.measuring_run
    uploaded = uploaded_results(api, run_id)
    parts = [fetch_part(api, job, artifact) for artifact in uploaded.values()]
    if not parts or not all(part.origin for part in parts):
        return False
    origins = {part.origin.owner: (part, part.origin) for part in parts if part.origin}
    said = {one.record.owner: one.record.terms for one in comments if one.run_id == run_id}
    for owner in dict.fromkeys([*origins, *(owner.whole for owner in origins)]):
        if owner not in said and statuses.get(Statuses(api).context(owner)) != run_id:
            continue
        part, origin = origins.get(owner, (None, None))
        fail_on = origin.fail_on if origin and origin.fail_on else plan.inputs.fail_on
        terms = said.get(owner, VerdictTerms(fail_on=fail_on))
        update = {"fail_on": terms.fail_on, "parts": terms.parts}
        update["comment"] = "always" if owner in said else "never"
        commenter = Commenter(api, plan.inputs.model_copy(update=update), owner)
        if part and origin and origin.fail_on:
            _turn(commenter, owner, [part], terms)
        else:
            own = {slot: one for slot, one in uploaded.items() if slot.suite == owner.suite}
            _turn(commenter, owner, gather(api, job, commenter.inputs, own), terms)
    return True


def _turn(commenter: Commenter, owner: Owner, parts: list[Part], terms: VerdictTerms) -> None:
    findings = Handover(owner=owner, parts=parts, failure=failure_of(parts))
    if findings.has_verdict and accepting.shown_by(findings.judgement):
        publish(findings, commenter, terms.page)
    else:
        workflow.annotate("notice", f"{owner.title} has nothing that the label could accept.")
