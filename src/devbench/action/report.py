"""The step that says what was found: the summary, the comment, the outputs, and a ruling."""

import os
from contextlib import suppress
from pathlib import Path

from devbench.action.commenting import Commenter
from devbench.action.gathering import Part, gather, own_part, uploaded_results
from devbench.action.inputs import Inputs
from devbench.action.job import Job, Ruling, context_of, explain
from devbench.errors import BugError, DevbenchError, NoDeviceError
from devbench.github import workflow
from devbench.github.api import Api, ApiError
from devbench.github.workflow import Event
from devbench.jobs.run import exit_status, require_a_measurement
from devbench.judge import Judgement, judge
from devbench.report import has_news, headline, render, render_comment, render_no_verdict
from devbench.results.model import Results
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Finding, Verdict, parse_fail_on

ACCEPT_LABEL = "devbench-accept"
_ACCEPTABLE = frozenset(verdict for verdict in Verdict if verdict.finding is Finding.WORSE)


class _NoVerdictError(Exception):
    def __init__(self, reason: Reason, exit_status: int) -> None:
        self.reason, self.exit_status = reason, exit_status


def report() -> None:
    job = Job.from_environment()
    with workflow.debug_logging(), job.logging():
        job.save(_report(job, workflow.read_event()))


def _report(job: Job, event: Event) -> Ruling:
    plan = job.plan()
    inputs = plan.inputs.model_copy(update={"comment": "never"}) if plan.clashes else plan.inputs
    if inputs.role == "measure":
        return _hand_over(job)
    commenter = None
    try:
        api = Api(event, os.environ.get("DEVBENCH_TOKEN", ""))
        commenter = Commenter(api, inputs)
        parts = _gather(api, job, inputs, commenter) if inputs.role == "report" else [own_part(job)]
        _output_paths([part.path for part in parts])
        return _publish(api, inputs, parts, commenter)
    except _NoVerdictError as error:
        return _publish_failure(event, commenter, error.reason, error.exit_status)
    except Exception as error:
        reason = explain(error)
        return _publish_failure(event, commenter, reason, _status(reason))


def _hand_over(job: Job) -> Ruling:
    """A job that only measures leaves the verdict to the reporter, but fails if it could not."""
    part = own_part(job)
    _output_paths([part.path])
    return _failure([part]) or Ruling()


def _gather(api: Api, job: Job, inputs: Inputs, commenter: Commenter) -> list[Part]:
    """The parts of a reporter's suite. One that names no suite takes the only one there is."""
    if error := job.outcome().error:
        raise _NoVerdictError(error, _status(error))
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
    if failure and failure.reason and not any(part.usable for part in parts):
        raise _NoVerdictError(failure.reason, failure.exit_status)
    judgement = judge(*(part.judged for part in parts))
    accepted = bool(judgement.count(_ACCEPTABLE)) and _accepted(api, commenter)
    context = context_of(api.event, _gravest(judgement, parts).outcome, accepted=accepted)
    comment, title = render_comment(judgement, context), headline(judgement, context)
    workflow.write_summary(render(judgement, "markdown", context))
    print(title)
    overtaken = render_no_verdict(Code.OVERTAKEN(), context)
    url = commenter.show_verdict(comment, overtaken, news=has_news(judgement) or bool(failure))
    regressions = judgement.count([Verdict.REGRESSED])
    workflow.set_outputs(
        {"conclusion": judgement.conclusion, "regressions": regressions, "comment-url": url or ""}
    )
    fail_on = parse_fail_on(inputs.fail_on) - (_ACCEPTABLE if accepted else set())
    return failure or Ruling(exit_status=exit_status(judgement, fail_on), title=title)


def _publish_failure(
    event: Event, commenter: Commenter | None, cause: Reason, status: int
) -> Ruling:
    """Say why there is no verdict. A run that was called off only takes an old one down."""
    text = render_no_verdict(cause, context_of(event))
    workflow.write_summary(text)
    finished = event.payload.workflow_run
    called_off = finished and finished.conclusion in ("cancelled", "skipped", "action_required")
    news = _root(cause).code is not Code.JOB_UNFINISHED and not called_off
    url = commenter.show_no_verdict(text, news=news) if commenter else None
    workflow.set_outputs({"conclusion": "error", "comment-url": url or ""})
    return Ruling(exit_status=status, reason=cause)


def _failure(parts: list[Part]) -> Ruling | None:
    """What fails the job whatever `fail-on` says. One lost part, like one lost phone, does not."""
    if all(part.lost for part in parts):
        reason = Code.NO_JOB_SENT_RESULTS(parts=[part.name for part in parts])
        return Ruling(exit_status=NoDeviceError.exit_status, reason=reason)
    for part in parts:
        if not part.usable and not part.lost:
            reason = part.reason
            if part.name:
                reason = Code.PART_FAILED(part=part.name, failure=reason)
            return Ruling(exit_status=_status(reason), reason=reason)
    try:
        results = [result for part in parts for result in part.judged.results]
        require_a_measurement(Results.model_construct(results=results))
    except (NoDeviceError, BugError) as error:
        return Ruling(exit_status=error.exit_status, reason=explain(error))
    return None


def _root(reason: Reason) -> Reason:
    """The reason itself, without the words that say which part or fork gave it."""
    while reason.code in (Code.PART_FAILED, Code.FORK_REPORTED):
        reason = reason.facts["failure"]
    return reason


def _status(reason: Reason) -> int:
    return (BugError if _root(reason).code is Code.BUG else DevbenchError).exit_status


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
