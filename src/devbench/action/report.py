"""The steps that say what was found: first the pages, and after their upload the comment."""

import os
from dataclasses import replace

from devbench.action import serials
from devbench.action.decision import JobDecision
from devbench.action.findings import Handover, commenter_for, find, ruling_for
from devbench.action.job import Job, Plan, Ruling, explain, failed_uploads
from devbench.action.publishing import dispensable, publish, publish_failure
from devbench.action.rejudging import rejudge
from devbench.action.search import carry_history
from devbench.github import workflow
from devbench.report import render, render_light_page
from devbench.results import stored
from devbench.results.bundle import PAGE

_FINDINGS = "findings.json"
_PAGE_DAYS = 10


def judge() -> None:
    """Settle the findings, and write the pages. Whatever fails here, `report` does without."""
    job = Job.from_environment()
    with workflow.debug_logging(), job.logging(), dispensable("The page"):
        plan = job.plan()
        if plan.inputs.role == "accept":
            return
        with dispensable("The history"):
            carry_history(job, plan)
        if job.event(plan).is_public:
            serials.conceal(job.results, plan.serials)
        findings = find(job, plan)
        stored.save(findings, job.folder / _FINDINGS)
        if findings.has_verdict:
            _write_pages(job, plan, findings)


def _write_pages(job: Job, plan: Plan, findings: Handover) -> None:
    inputs, event = plan.inputs, workflow.read_event().about(findings.subject)
    decision = JobDecision(findings, inputs, event)
    judgement, context = decision.judgement, decision.context
    if inputs.role != "report":
        stored.write_text(render_light_page(judgement, context), job.results / PAGE)
    if inputs.role != "measure" and decision.is_news and not event.on_enterprise_server:
        name = replace(inputs.slot, suite=findings.owner.suite).page(event.head)
        stored.write_text(render(judgement, "html", context), job.folder / name)
        days = min(_PAGE_DAYS, int(inputs.retention_days or 0) or _PAGE_DAYS)
        workflow.set_outputs({"page": name, "retention-days": days})


def report() -> None:
    """Write the comment, the summary and the outputs, and tell `gate` what to do."""
    job = Job.from_environment()
    with workflow.debug_logging(), job.logging():
        plan, path = job.plan(), job.folder / _FINDINGS
        if plan.inputs.role == "accept":
            job.save(_accept(job, plan))
            return
        findings = stored.load(Handover, path) if path.exists() else find(job, plan)
        paths = (str(part.path) for part in findings.parts if part.path)
        with dispensable("The output `results`"):
            workflow.set_outputs({"results": "\n".join(paths)})
        measures = plan.inputs.role == "measure"
        job.save(_hand_over(findings) if measures else _report(job, plan, findings))


def _hand_over(findings: Handover) -> Ruling:
    """A job that only measures leaves the verdict to the reporter, but fails if it could not."""
    lost = next((ruling_for(reason) for reason in failed_uploads("results")), None)
    return findings.failure or lost or Ruling()


def _report(job: Job, plan: Plan, findings: Handover) -> Ruling:
    commenter, failure = None, findings.failure
    try:
        commenter = commenter_for(job, plan, findings)
        if findings.has_verdict or failure is None:
            page = os.environ.get("DEVBENCH_PAGE_URL") or None
            return publish(findings, commenter, page, failed_uploads("results", "page"))
    except Exception as error:
        failure = ruling_for(explain(error))
    publish_failure(workflow.read_event().about(findings.subject), commenter, failure)
    return failure


def _accept(job: Job, plan: Plan) -> Ruling:
    """The verdicts are the statuses' to give: this job fails only if it could not turn them."""
    if failure := job.outcome().error:
        return ruling_for(failure)
    try:
        rejudge(job, plan)
    except Exception as error:
        return ruling_for(explain(error))
    return Ruling()
