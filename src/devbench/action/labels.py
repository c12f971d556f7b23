"""Reading what the label accepts, as it follows a change from pull request to queue to branch.

Whatever cannot be read accepts nothing.
"""

from collections.abc import Callable
from itertools import islice, takewhile

from devbench.action import accepting
from devbench.action.accepting import LABEL, Consent
from devbench.action.commenting import Commenter
from devbench.action.gathering import fetch_part, uploaded_results
from devbench.action.job import Job
from devbench.github.api import Api, ApiError, Pull, Run
from devbench.github.comment import LastVerdict, Sizes
from devbench.github.commits import Ancestry
from devbench.github.owner import Owner
from devbench.judge import Judgement, judge

_MOST_LANDED_COMMITS = 100
"""Each takes a request to find its pull request."""


def own_consent(commenter: Commenter, judgement: Judgement) -> Consent:
    """That of the run's own pull request."""
    pull = commenter.pull
    if pull is None:
        return Consent(unread=True)
    if LABEL not in pull.labels:
        return Consent()

    def without_comment(runs: list[Run]) -> Sizes:
        return accepting.shown_by(judgement)

    try:
        comment = commenter.read(pull.number)
        if comment or commenter.can_comment:
            return _by_record(commenter.api, pull, comment.record if comment else LastVerdict())
        return _by_commit(commenter.api, pull, without_comment)
    except ApiError:
        return Consent(unread=True)


def brought_by(commenter: Commenter, job: Job, pull: Pull) -> tuple[Consent, Sizes]:
    """For a pull request that is queued or merged: its consent, and what its comment showed."""
    api = commenter.api
    try:
        comment = commenter.read(pull.number)
        shown = comment.record.shown if comment else {}
        if LABEL not in pull.labels:
            return Consent(), shown
        if comment:
            return _by_record(api, pull, comment.record), shown
        return _by_commit(api, pull, lambda runs: _measured(api, job, commenter.owner, runs)), shown
    except ApiError:
        return Consent(unread=True), {}


def pulls_behind(api: Api, judgement: Judgement) -> list[Pull]:
    """Those whose changes lie between base and head, for a run that is no pull request's."""
    group, head = api.event.payload.merge_group, api.event.head
    if api.event.proposes:
        return [api.pull(group.number)] if group and group.number else []
    baselines = [part.baseline for part in judgement.parts if part.baseline]
    bases = {baseline.commit for baseline in baselines if not baseline.pinned}
    line = list(islice(Ancestry(api, None).line_from(head), _MOST_LANDED_COMMITS))
    landed = takewhile(lambda commit: commit not in bases, line) if bases & {*line} else [head]
    # GitHub also lists those that are open, or were merged into another branch.
    pulls = (pull for commit in landed for pull in api.pulls_with(commit))
    merged = (pull for pull in pulls if pull.merged and pull.base_ref == api.event.branch)
    return list({pull.number: pull for pull in merged}.values())


def _by_record(api: Api, pull: Pull, record: LastVerdict) -> Consent:
    """The label covers what the comment showed when it was last added."""
    added = api.last_labelling(pull.number, LABEL)
    labelling = added.id if added else None
    added_again = record.labelling not in (None, labelling)
    fresh = record.accepted is None or added_again
    return Consent(accepted=record.shown if fresh else record.accepted, labelling=labelling)


def _by_commit(api: Api, pull: Pull, found_by: Callable[[list[Run]], Sizes]) -> Consent:
    """With no comment, it covers what was found at the head, if it was added on that commit."""
    added = api.last_labelling(pull.number, LABEL)
    runs = [
        run
        for run in api.runs("pull_request", branch=pull.head_ref)
        if added and run.head_repository == pull.head_repository and run.created < added.time
    ]
    runs.sort(key=lambda run: -run.id)
    on_head = list(takewhile(lambda run: run.head_sha == pull.head_sha, runs))
    return Consent(accepted=found_by(on_head) if on_head else {})


def _measured(api: Api, job: Job, owner: Owner, runs: list[Run]) -> Sizes:
    """What this suite found in the first of these runs that measured it."""
    for run in (run for run in runs if owner.workflow in ("", run.workflow)):
        uploaded = uploaded_results(api, run.id).items()
        parts = [fetch_part(api, job, one) for slot, one in uploaded if slot.suite == owner.suite]
        own = [part for part in parts if part.origin and part.origin.owner.part == owner.part]
        if judged := [part.judged for part in (own if owner.part else parts)]:
            return accepting.shown_by(judge(*judged))
    return {}
