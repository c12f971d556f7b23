"""What a report rests on: the parts' results, and what the pull requests' labels accept."""

from contextlib import suppress
from itertools import islice, takewhile

from pydantic import Field

from devbench.action import accepting
from devbench.action.accepting import Consent
from devbench.action.commenting import Commenter
from devbench.action.gathering import Part, gather, own_part, root_of, uploaded_results
from devbench.action.job import Job, Plan, Ruling, explain
from devbench.github.api import Api, ApiError, Pull
from devbench.github.comment import Sizes
from devbench.github.commits import Ancestry
from devbench.github.names import slug
from devbench.github.workflow import Subject
from devbench.jobs.run import require_a_measurement
from devbench.judge import Judgement, judge
from devbench.results.model import Results
from devbench.results.reasons import Code, Reason
from devbench.results.stored import FORMAT, Stored
from devbench.system.errors import BugError, DevbenchError, NoDeviceError

_MOST_LANDED_COMMITS = 100
"""Each takes a request to find its pull request."""


class Handover(Stored):
    """What `judge` hands to `report`, so that the pages and the comment agree."""

    format: int = FORMAT
    suite: str
    """As the comment's key has it."""
    subject: Subject | None = None
    parts: list[Part] = Field(default_factory=list)
    failure: Ruling | None = None
    """What fails the job whatever `fail-on` says."""
    consents: dict[int, Consent] = Field(default_factory=dict)
    """For each pull request whose change is measured, by its number."""
    merged: dict[int, Sizes] = Field(default_factory=dict)
    """For each that the branch has taken in since the baseline, what its comment showed."""

    @property
    def has_verdict(self) -> bool:
        return any(part.usable for part in self.parts)

    def judgement(self) -> Judgement:
        return judge(*(part.judged for part in self.parts))


def find(job: Job, plan: Plan) -> Handover:
    """Any failure is in the findings."""
    findings = Handover(suite=slug(plan.inputs.suite_name), subject=plan.subject)
    try:
        if plan.inputs.role == "report":
            _gather(job, plan, findings)
        else:
            findings.parts = [own_part(job)]
        findings.failure = findings.failure or _failure(findings.parts)
        if findings.has_verdict and plan.inputs.role != "measure":
            _read_labels(commenter_for(job, plan, findings, warns=False), findings)
    except Exception as error:
        findings.parts, findings.failure = [], ruling_for(explain(error))
    return findings


def commenter_for(job: Job, plan: Plan, findings: Handover, *, warns: bool = True) -> Commenter:
    inputs = plan.inputs.model_copy(update={"comment": "never"}) if plan.clashes else plan.inputs
    api = job.api(plan.model_copy(update={"subject": findings.subject}))
    commenter = Commenter(api, inputs, warns=warns)
    commenter.suite = findings.suite
    return commenter


def ruling_for(reason: Reason) -> Ruling:
    kind = BugError if root_of(reason).code is Code.BUG else DevbenchError
    return Ruling(exit_status=kind.exit_status, reason=reason)


def _gather(job: Job, plan: Plan, findings: Handover) -> None:
    """Fetch the parts of a reporter's suite. One that names no suite takes the only one."""
    if error := job.outcome().error:
        findings.failure = ruling_for(error)
        return
    inputs, commenter = plan.inputs, commenter_for(job, plan, findings, warns=False)
    suites: set[str] = set()
    try:
        uploaded = uploaded_results(commenter.api)
        suites = {slot.suite for slot in uploaded}
    finally:
        if not inputs.names_a_suite:
            sole = min(suites) if len(suites) == 1 else None if suites else commenter.sole_suite()
            findings.suite = sole or findings.suite
    own = {slot: artifact for slot, artifact in uploaded.items() if slot.suite == findings.suite}
    if suites and not own:
        raise DevbenchError(
            f"The run has no results for the suite {inputs.suite_name}, only for "
            f"{', '.join(sorted(suites))}. Give the reporter the measuring jobs' `name`."
        )
    findings.parts = gather(commenter.api, job, inputs, own)
    event = commenter.api.event
    if not event.relays and not event.proposes:
        findings.subject = next(filter(None, (p.outcome.subject for p in findings.parts)), None)


def _failure(parts: list[Part]) -> Ruling | None:
    """One lost part, like one lost phone, does not fail the job."""
    if all(part.lost for part in parts):
        names = f" ({', '.join(part.name for part in parts)})" if len(parts) > 1 else ""
        said = f"No measuring job sent results{names}. See why they failed or were skipped."
        reason = Code.JOB_ERROR(error=said)
        return Ruling(exit_status=NoDeviceError.exit_status, reason=reason)
    for part in parts:
        if not part.usable and not part.lost:
            named = Code.PART_FAILED(part=part.name, failure=part.reason)
            return ruling_for(named if part.name else part.reason)
    try:
        results = [result for part in parts for result in part.judged.results]
        require_a_measurement(Results.model_construct(results=results))
    except (NoDeviceError, BugError) as error:
        return Ruling(exit_status=error.exit_status, reason=explain(error))
    return None


def _read_labels(commenter: Commenter, findings: Handover) -> None:
    """The label follows its change from the pull request to the queue and to the branch."""
    api, described = commenter.api, commenter.api.event.payload.pull_request
    if own := commenter.pull or described:
        findings.consents[own.number] = Consent()
        if accepting.LABEL in commenter.labels:
            record = commenter.record(own.number)
            findings.consents[own.number] = accepting.consent_of(api, own.number, record)
    elif accepting.worse(judgement := findings.judgement()):
        with suppress(ApiError):
            for pull in _pulls_behind(api, judgement):
                record, consent = commenter.record(pull.number), Consent()
                if accepting.LABEL in pull.labels:
                    consent = accepting.consent_of(api, pull.number, record)
                findings.consents[pull.number] = consent
                if pull.merged and api.event.measures_branch:
                    findings.merged[pull.number] = record.shown if record else {}


def _pulls_behind(api: Api, judgement: Judgement) -> list[Pull]:
    """Those whose changes lie between base and head, for a run that is no pull request's."""
    group, head = api.event.payload.merge_group, api.event.head
    if api.event.proposes:
        return [api.pull(group.number)] if group and group.number else []
    baselines = [part.baseline for part in judgement.parts if part.baseline]
    bases = {baseline.commit for baseline in baselines if not baseline.pinned}
    line = list(islice(Ancestry(api, None).line_from(head), _MOST_LANDED_COMMITS))
    landed = takewhile(lambda commit: commit not in bases, line) if bases & {*line} else [head]
    pulls = (pull for commit in landed for pull in api.pulls_with(commit))
    return list({pull.number: pull for pull in pulls}.values())
