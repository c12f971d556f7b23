"""What a report rests on: the parts' results, and what the pull requests' labels accept."""

from contextlib import suppress
from functools import cached_property

from pydantic import Field

from devbench.action import accepting, labels
from devbench.action.accepting import Consent
from devbench.action.commenting import Commenter
from devbench.action.gathering import Part, gather, own_part, root_of, uploaded_results
from devbench.action.job import Job, Plan, Ruling, explain
from devbench.github.api import ApiError
from devbench.github.comment import Sizes
from devbench.github.names import slug
from devbench.github.owner import Owner
from devbench.github.workflow import Event, Subject
from devbench.jobs.run import require_a_measurement
from devbench.judge import Judgement, judge
from devbench.results.model import Results
from devbench.results.reasons import Code, Reason
from devbench.results.stored import FORMAT, Stored
from devbench.system.errors import BugError, DevbenchError, NoDeviceError


class Handover(Stored):
    """What `judge` hands to `report`, so that the pages and the comment agree."""

    format: int = FORMAT
    owner: Owner
    subject: Subject | None = None
    parts: list[Part] = Field(default_factory=list)
    failure: Ruling | None = None
    """What fails the job whatever `fail-on` says."""
    consents: dict[int, Consent] = Field(default_factory=dict)
    """For each pull request whose change is measured, by its number."""
    merged: dict[int, Sizes] = Field(default_factory=dict)
    """For each that the branch has taken in since the baseline, what its comment showed."""
    label_needs_a_run: bool = False

    @property
    def has_verdict(self) -> bool:
        return any(part.usable for part in self.parts)

    @cached_property
    def judgement(self) -> Judgement:
        return judge(*(part.judged for part in self.parts))


def find(job: Job, plan: Plan) -> Handover:
    """Any failure is in the findings."""
    findings = Handover(owner=plan.owner, subject=plan.subject)
    findings.label_needs_a_run = plan.workflow.lacks("role", "accept")
    try:
        if plan.inputs.role == "report":
            _gather(job, plan, findings)
        else:
            findings.parts = [own_part(job)]
        findings.failure = findings.failure or failure_of(findings.parts)
        if findings.has_verdict and plan.inputs.role != "measure":
            _read_labels(commenter_for(job, plan, findings, warns=False), job, findings)
    except Exception as error:
        findings.parts, findings.failure = [], ruling_for(explain(error))
    return findings


def commenter_for(job: Job, plan: Plan, findings: Handover, *, warns: bool = True) -> Commenter:
    """A use that took an earlier one's name says nothing in that name, as if it only measured."""
    inputs = plan.inputs.model_copy(update={"role": "measure"}) if plan.clashes else plan.inputs
    api = job.api(plan.model_copy(update={"subject": findings.subject}))
    return Commenter(api, inputs, findings.owner, warns=warns)


def ruling_for(reason: Reason) -> Ruling:
    kind = BugError if root_of(reason).code is Code.BUG else DevbenchError
    return Ruling(exit_status=kind.exit_status, reason=reason)


def _gather(job: Job, plan: Plan, findings: Handover) -> None:
    """Fetch the parts of a reporter's suite. One that names no suite takes the only one."""
    if error := job.outcome().error:
        findings.failure = ruling_for(error)
        return
    inputs, commenter = plan.inputs, commenter_for(job, plan, findings, warns=False)
    event = commenter.api.event
    suites: set[str] = set()
    try:
        uploaded = uploaded_results(commenter.api, event.measuring_run)
        suites = {slot.suite for slot in uploaded}
    finally:
        if not (inputs.names_a_suite or suites):
            findings.owner = commenter.sole_owner() or findings.owner
    is_sole = len(suites) == 1 and not inputs.names_a_suite
    suite = min(suites) if is_sole else findings.owner.suite
    own = {slot: artifact for slot, artifact in uploaded.items() if slot.suite == suite}
    if suites and not own:
        raise DevbenchError(
            f"The run has no results for the suite {inputs.suite_name}, only for "
            f"{', '.join(sorted(suites))}. Give the reporter the measuring jobs' `name`."
        )
    findings.parts = gather(commenter.api, job, inputs, own)
    if own:
        findings.owner = _owner(suite, findings.parts, event)
    if not event.relays and not event.proposes:
        findings.subject = next(filter(None, (p.outcome.subject for p in findings.parts)), None)


def _owner(suite: str, parts: list[Part], event: Event) -> Owner:
    """The one that the measuring jobs name, held to what GitHub says of their artifacts and run."""
    origins = (part.origin for part in parts if part.origin)
    origin = next((one for one in origins if slug(one.owner.name) == suite), None)
    if origin is None:
        return Owner(suite=suite, name=suite, workflow=event.measuring_workflow)
    # A relay speaks in the place of a job that would have spoken for itself.
    owner = origin.owner if origin.fail_on and len(parts) == 1 else origin.owner.whole
    workflow = owner.workflow and event.measuring_workflow
    return owner.model_copy(update={"suite": suite, "workflow": workflow})


def failure_of(parts: list[Part]) -> Ruling | None:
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


def _read_labels(commenter: Commenter, job: Job, findings: Handover) -> None:
    api, judgement = commenter.api, findings.judgement
    if not accepting.shown_by(judgement):
        return
    if own := commenter.pull or api.event.payload.pull_request:
        findings.consents[own.number] = labels.own_consent(commenter, judgement)
        return
    with suppress(ApiError):
        for pull in labels.pulls_behind(api, judgement):
            findings.consents[pull.number], shown = labels.brought_by(commenter, job, pull)
            if api.event.measures_branch:
                findings.merged[pull.number] = shown
