"""The step that says what was found: the summary, the comment, the outputs, and a ruling."""

import os
from contextlib import suppress
from pathlib import Path

from devbench.errors import DevbenchError, NoDeviceError
from devbench.github import workflow
from devbench.github.api import Api
from devbench.github.event import Event, read_event
from devbench.github.retries import ApiError
from devbench.jobs.ci.commenting import Commenter
from devbench.jobs.ci.context import context_of
from devbench.jobs.ci.gathering import Part, gather, own_part, uploaded_results
from devbench.jobs.ci.inputs import Inputs
from devbench.jobs.ci.job import UNFINISHED, Job, Ruling, explain
from devbench.jobs.gate import exit_status, require_a_device
from devbench.judge import Judgement, judge
from devbench.report import has_news, headline, render, render_comment, render_no_verdict
from devbench.results.model import Results
from devbench.results.verdict import Verdict, parse_fail_on

ACCEPT_LABEL = "devbench-accept"
_ACCEPTABLE = frozenset({Verdict.REGRESSED, Verdict.SUSPECT})
_OVERTAKEN = "A later commit was pushed before this one's verdict was in."


class _NoVerdictError(DevbenchError):
    def __init__(self, message: str, exit_status: int) -> None:
        super().__init__(message)
        self.exit_status = exit_status


def report() -> None:
    job, event = Job.from_environment(), read_event()
    plan = job.plan()
    inputs = plan.inputs.model_copy(update={"comment": "never"}) if plan.clashes else plan.inputs
    if inputs.role == "measure":
        job.save(_hand_over(job))
        return
    commenter = None
    try:
        api = Api(event, os.environ.get("DEVBENCH_TOKEN", ""))
        commenter = Commenter(api, inputs)
        parts = _gather(api, job, inputs, commenter) if inputs.role == "report" else [own_part(job)]
        _output_paths([part.path for part in parts])
        job.save(_publish(api, inputs, parts, commenter))
    except Exception as error:
        job.save(_publish_failure(event, commenter, *explain(error)))


def _hand_over(job: Job) -> Ruling:
    """A job that only measures leaves the verdict to the reporter, but fails if it could not."""
    part = own_part(job)
    _output_paths([part.path])
    return _failure([part]) or Ruling()


def _gather(api: Api, job: Job, inputs: Inputs, commenter: Commenter) -> list[Part]:
    """A reporter that names no suite takes the only one there is."""
    if (outcome := job.outcome()).error:
        raise _NoVerdictError(outcome.error, outcome.exit_status)
    suites: set[str] = set()
    try:
        uploaded = uploaded_results(api)
        suites = {slot.suite for slot in uploaded}
    finally:
        if not inputs.names_a_suite:
            sole = min(suites) if len(suites) == 1 else None if suites else commenter.sole_suite()
            commenter.suite = sole or commenter.suite
    own = {slot: artifact for slot, artifact in uploaded.items() if slot.suite == commenter.suite}
    if suites and not own:
        raise DevbenchError(
            f"The run has no results for the suite {inputs.suite_name}, only for "
            f"{', '.join(sorted(suites))}. Give the reporter the measuring jobs' `name`."
        )
    return gather(api, job, inputs, own)


def _publish(api: Api, inputs: Inputs, parts: list[Part], commenter: Commenter) -> Ruling:
    failure = _failure(parts)
    if failure and not any(part.usable for part in parts):
        raise _NoVerdictError(failure.reason, failure.exit_status)
    judgement = judge(*(part.judged for part in parts))
    accepted = bool(judgement.count(_ACCEPTABLE)) and _accepted(api, commenter)
    context = context_of(api.event, _gravest(judgement, parts).outcome, accepted=accepted)
    comment, title = render_comment(judgement, context), headline(judgement, context)
    workflow.write_summary(render(judgement, "markdown", context))
    print(title)
    overtaken = render_no_verdict(_OVERTAKEN, context)
    url = commenter.show_verdict(comment, overtaken, news=has_news(judgement) or bool(failure))
    regressions = judgement.count([Verdict.REGRESSED])
    workflow.set_outputs(
        {"conclusion": judgement.conclusion, "regressions": regressions, "comment-url": url or ""}
    )
    fail_on = parse_fail_on(inputs.fail_on) - (_ACCEPTABLE if accepted else set())
    reason = f"{title}. The report is in the job's summary."
    return failure or Ruling(exit_status=exit_status(judgement, fail_on), reason=reason)


def _publish_failure(event: Event, commenter: Commenter | None, cause: str, status: int) -> Ruling:
    """A run that was called off needs no comment of its own, but takes an old verdict down."""
    text = render_no_verdict(cause, context_of(event))
    workflow.write_summary(text)
    finished = event.payload.workflow_run
    called_off = finished and finished.conclusion in ("cancelled", "skipped", "action_required")
    news = not cause.endswith(UNFINISHED) and not called_off
    url = commenter.show_no_verdict(text, news=news) if commenter else None
    workflow.set_outputs({"conclusion": "error", "comment-url": url or ""})
    return Ruling(exit_status=status, reason=cause)


def _failure(parts: list[Part]) -> Ruling | None:
    """What fails the job whatever `fail-on` says. One lost part, like one lost phone, does not."""
    if all(part.lost for part in parts):
        names = f" ({', '.join(part.name for part in parts)})" if len(parts) > 1 else ""
        reason = f"No measuring job sent results{names}. See why they failed or were skipped."
        return Ruling(exit_status=NoDeviceError.exit_status, reason=reason)
    for part in parts:
        if not part.usable and not part.lost:
            reason = f"In part {part.name}: {part.cause}" if part.name else part.cause
            return Ruling(exit_status=DevbenchError.exit_status, reason=reason)
    try:
        results = [result for part in parts for result in part.judged.results]
        require_a_device(Results.model_construct(results=results))
    except NoDeviceError as error:
        return Ruling(exit_status=error.exit_status, reason=str(error))
    return None


def _gravest(judgement: Judgement, parts: list[Part]) -> Part:
    """The part whose baseline a reader is likeliest to want."""
    worst = {id(row.result) for row in judgement.comparisons if row.verdict is judgement.conclusion}
    return max(parts, key=lambda part: any(id(one) in worst for one in part.judged.results))


def _accepted(api: Api, commenter: Commenter) -> bool:
    """The label is read afresh, so that a re-run sees it; and it follows the change to main."""
    payload = api.event.payload
    if commenter.pull:
        return ACCEPT_LABEL in commenter.pull.labels
    if payload.pull_request:
        return any(label.name == ACCEPT_LABEL for label in payload.pull_request.labels)
    with suppress(ApiError):
        if payload.merge_group and payload.merge_group.number:
            return ACCEPT_LABEL in api.pull(payload.merge_group.number).labels
        if not api.event.proposes:
            return any(ACCEPT_LABEL in pull.labels for pull in api.pulls_with(api.event.head))
    return False


def _output_paths(paths: list[Path | None]) -> None:
    workflow.set_outputs({"results": "\n".join(str(path) for path in paths if path)})
