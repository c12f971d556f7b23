"""The steps that say what was found: first the pages, and after their upload the comment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from devbench.action import accepting, serials
from devbench.action.accepting import EVERYTHING, Consent
from devbench.action.commenting import Commenter
from devbench.action.decision import JobDecision, with_reasons
from devbench.action.findings import Handover, commenter_for, find, ruling_for
from devbench.action.gathering import root_of
from devbench.action.job import Job, Plan, Ruling, context_of, explain, failed_uploads
from devbench.action.search import carry_history
from devbench.github import workflow
from devbench.github.workflow import Event
from devbench.report import (
    Context,
    plain,
    render,
    render_comment,
    render_light_page,
    render_no_verdict,
    sentence,
)
from devbench.results import stored
from devbench.results.bundle import PAGE
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Verdict

_FINDINGS = "findings.json"
_PAGE_DAYS = 10
_MOST_ACCUSED = 5
"""With more pull requests in one run, a comment on each would mostly trouble the innocent."""


def judge() -> None:
    """Settle the findings, and write the pages. Whatever fails here, `report` does without."""
    job = Job.from_environment()
    with workflow.debug_logging(), job.logging(), _dispensable("The page"):
        plan = job.plan()
        with _dispensable("The history"):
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
        name = replace(inputs.slot, suite=findings.suite).page(event.head)
        stored.write_text(render(judgement, "html", context), job.folder / name)
        days = min(_PAGE_DAYS, int(inputs.retention_days or 0) or _PAGE_DAYS)
        workflow.set_outputs({"page": name, "retention-days": days})


def report() -> None:
    """Write the comment, the summary and the outputs, and tell `gate` what to do."""
    job = Job.from_environment()
    with workflow.debug_logging(), job.logging():
        plan, path = job.plan(), job.folder / _FINDINGS
        findings = stored.load(Handover, path) if path.exists() else find(job, plan)
        paths = (str(part.path) for part in findings.parts if part.path)
        with _dispensable("The output `results`"):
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
            return _publish(plan, findings, commenter)
    except Exception as error:
        failure = ruling_for(explain(error))
    _publish_failure(workflow.read_event().about(findings.subject), commenter, failure)
    return failure


def _publish(plan: Plan, findings: Handover, commenter: Commenter) -> Ruling:
    event, lost = commenter.api.event, failed_uploads("results", "page")
    decision = JobDecision(findings, plan.inputs, event, lost)
    url = _comment(decision, findings, commenter)
    labelled = [number for number, one in findings.consents.items() if one.accepted is not None]
    if labelled and commenter.pull and not url and commenter.nothing_records:
        # No comment can record what was shown, so the label cannot be held to that.
        findings.consents[commenter.pull.number] = Consent(accepted=EVERYTHING)
        decision = JobDecision(findings, plan.inputs, event, lost)
    judgement, ruling = decision.judgement, decision.ruling
    print(decision.title)
    with _dispensable("The summary"):
        workflow.write_summary(render(judgement, "markdown", _linked(decision.context)))
    outputs = {
        "conclusion": judgement.conclusion,
        "regressions": judgement.count([Verdict.REGRESSED]),
        "comment-url": url or "",
    }
    with _dispensable("The outputs"):
        workflow.set_outputs(outputs)
    return ruling


def _comment(decision: JobDecision, findings: Handover, commenter: Commenter) -> str | None:
    if findings.merged:
        return _announce(decision, findings, commenter)
    if not commenter.pull:
        return None
    context = _linked(decision.context)
    return commenter.show_verdict(
        render_comment(decision.judgement, context),
        decision.record(findings.consents.get(commenter.pull.number, Consent())),
        render_no_verdict(Code.OVERTAKEN(), context),
        news=decision.is_news,
    )


def _announce(decision: JobDecision, findings: Handover, commenter: Commenter) -> str | None:
    """Report a regression on the branch to the pull requests that brought it, if none had."""
    pulls = sorted(findings.merged)
    heard = all(accepting.covers(findings.merged.values(), row) for row in decision.regressions)
    if heard or len(pulls) > _MOST_ACCUSED:
        return None
    judgement = with_reasons(decision.judgement, [Code.MERGED_UNANNOUNCED(pulls=pulls)])
    context = replace(_linked(decision.context), fails=None, fail_on=None, label_helps=False)
    text = render_comment(judgement, context)
    records = {number: decision.record(findings.consents[number]) for number in pulls}
    return [commenter.show_after_merging(n, text, record) for n, record in records.items()][-1]


def _publish_failure(event: Event, commenter: Commenter | None, failure: Ruling) -> None:
    """Say why there is no verdict. A run that was called off only takes an old one down."""
    cause: Reason = failure.reason or Code.REPORT_UNFINISHED()
    text = render_no_verdict(cause, context_of(event))
    finished = event.payload.workflow_run
    called_off = finished and finished.conclusion in ("cancelled", "skipped", "action_required")
    news = root_of(cause).code is not Code.JOB_UNFINISHED and not called_off
    url = commenter.show_no_verdict(text, news=news) if commenter else None
    with _dispensable("The summary"):
        workflow.write_summary(text)
    workflow.set_outputs({"conclusion": "error", "comment-url": url or ""})


def _linked(context: Context) -> Context:
    return replace(context, page_url=os.environ.get("DEVBENCH_PAGE_URL") or None)


@contextmanager
def _dispensable(what: str) -> Iterator[None]:
    """A failure in this block, such as a full disk, must not cost the verdict."""
    try:
        yield
    except Exception as error:
        workflow.annotate("warning", plain(f"{what} was not written. {sentence(explain(error))}"))
