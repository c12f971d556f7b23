"""Saying what a run found: in the comment, the commit's status, the summary and the outputs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from devbench.action import accepting, labels
from devbench.action.accepting import Consent
from devbench.action.commenting import Commenter
from devbench.action.decision import JobDecision, with_reasons
from devbench.action.findings import Handover
from devbench.action.gathering import root_of
from devbench.action.job import Ruling, context_of, explain
from devbench.github import workflow
from devbench.github.workflow import Event
from devbench.report import plain, render, render_comment, render_no_verdict, sentence
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Status, Verdict

_MOST_ACCUSED = 5
"""With more pull requests in one run, a comment on each would mostly trouble the innocent."""


def publish(
    findings: Handover, commenter: Commenter, page: str | None, reasons: Sequence[Reason] = ()
) -> Ruling:
    """`page` is the full page's address, and `reasons` are said beside the results' own."""
    pull, event = commenter.pull, commenter.api.event

    def decide() -> JobDecision:
        # The label is read at the last moment: one that is added later is the accepting job's.
        if pull:
            findings.consents[pull.number] = labels.own_consent(commenter, findings.judgement)
        return JobDecision(findings, commenter.inputs, event, reasons, page)

    could_comment, decision = commenter.can_comment, decide()
    url = _comment(decision, findings, commenter) if pull else None
    if could_comment and not commenter.can_comment:
        decision = decide()
    if event.measures_branch and decision.regressions:
        url = _announce(decision, findings, commenter)
    judgement, ruling = decision.judgement, decision.ruling
    commenter.show_status(decision.state, decision.title)
    print(decision.title)
    regressions = judgement.count([Verdict.REGRESSED])
    if regressions and not (pull and url) and not ruling.exit_status:
        workflow.annotate("warning", f"{decision.title}. The report is in the job's summary.")
    with dispensable("The summary"):
        workflow.write_summary(render(judgement, "markdown", decision.context))
    outputs = {
        "status": judgement.status,
        "conclusion": judgement.conclusion,
        "regressions": regressions,
        "comment-url": url or "",
    }
    with dispensable("The outputs"):
        workflow.set_outputs(outputs)
    return ruling


def publish_failure(event: Event, commenter: Commenter | None, failure: Ruling) -> None:
    """Say why there is no verdict. A run that was called off only takes an old one down."""
    cause: Reason = failure.reason or Code.REPORT_UNFINISHED()
    text = render_no_verdict(cause, context_of(event))
    finished = event.payload.workflow_run
    called_off = finished and finished.conclusion in ("cancelled", "skipped", "action_required")
    news = root_of(cause).code is not Code.JOB_UNFINISHED and not called_off
    url = commenter.show_no_verdict(text, news=news) if commenter else None
    if commenter and not called_off:
        commenter.show_status("error", plain(f"⚠️ Not Checked: {sentence(cause)}"))
    with dispensable("The summary"):
        workflow.write_summary(text)
    outputs = {"status": Status.NOT_CHECKED, "conclusion": "error", "comment-url": url or ""}
    workflow.set_outputs(outputs)


def _comment(decision: JobDecision, findings: Handover, commenter: Commenter) -> str | None:
    assert commenter.pull
    return commenter.show_verdict(
        render_comment(decision.judgement, decision.context),
        decision.record(),
        findings.consents[commenter.pull.number],
        render_no_verdict(Code.OVERTAKEN(), decision.context),
        news=decision.is_news,
    )


def _announce(decision: JobDecision, findings: Handover, commenter: Commenter) -> str | None:
    """Tell of a branch's regression that no comment showed: if possible, those who brought it."""
    if all(accepting.covers(findings.merged.values(), row) for row in decision.regressions):
        return None
    context = replace(decision.context, fails=None, label_helps=False)
    pulls, urls = sorted(findings.merged), []
    if 0 < len(pulls) <= _MOST_ACCUSED:
        judgement = with_reasons(decision.judgement, [Code.MERGED_UNANNOUNCED(pulls=pulls)])
        text, record = render_comment(judgement, context), decision.record()
        for number in pulls:
            consent = findings.consents.get(number, Consent())
            urls.append(commenter.show_after_merging(number, text, record, consent))
    told = next(filter(None, urls), None)
    return told or commenter.alert(render_comment(decision.judgement, context))


@contextmanager
def dispensable(what: str) -> Iterator[None]:
    """A failure in this block, such as a full disk, must not cost the verdict."""
    try:
        yield
    except Exception as error:
        workflow.annotate("warning", plain(f"{what} was not written. {sentence(explain(error))}"))
