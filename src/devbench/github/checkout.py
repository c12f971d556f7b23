"""What a job has checked out, on an event that does not say: a comment, a dispatch, a schedule.

Such a job has the repository's secrets and a token that can write, whoever wrote the code.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from devbench.github.api import Api, Pull, RefusedError
from devbench.github.commits import CheckedOutCommit, checkouts_at
from devbench.github.workflow import Subject
from devbench.system.errors import DevbenchError

_T = TypeVar("_T")


def find_subject(api: Api, near: Path) -> tuple[Subject, CheckedOutCommit] | None:
    """The checkout that was chosen in place of the event's commit. Raises if it is a fork's."""
    checkouts = [one for one in checkouts_at(near) if one.commit != api.event.sha]
    for checkout in checkouts:
        ours = CheckedOutCommit.at(Path()) == checkout
        pulls = [] if _is_merged(api, checkout) else _pulls_of(api, checkout, ours=ours)
        for pull in pulls:
            if pull.head_repository != api.event.repository:
                raise DevbenchError(
                    f"The checkout {checkout.commit[:7]} is code from a fork (pull request "
                    f"{pull.number}). devbench does not build or run that on {api.event.name}, "
                    "where it would get your secrets and a token that can write. Measure it on "
                    "pull_request; a command can re-run that job."
                )
        tips = [pull for pull in pulls if pull.head_sha in _tips(checkout)]
        if pulls or ours:  # Any other is a submodule.
            described = tips[0].described() if len(tips) == 1 else None
            return Subject(commit=checkout.commit, pull_request=described), checkout
    return None


def _tips(checkout: CheckedOutCommit) -> list[str]:
    """The commit, and those that it merges."""
    return [checkout.commit, *(checkout.parents if checkout.parents[1:] else [])]


def _is_merged(api: Api, checkout: CheckedOutCommit) -> bool:
    """Whether the event's own commit holds it."""
    fork_point = _unless_unknown(lambda: api.fork_point(api.event.sha, checkout.commit))
    return fork_point == checkout.commit


def _pulls_of(api: Api, checkout: CheckedOutCommit, *, ours: bool) -> list[Pull]:
    """The pull requests whose unmerged code it may be."""
    issue, tips = api.event.payload.issue, _tips(checkout)
    if issue and issue.pull_request is not None:
        pull = api.pull(issue.number)
        # The job may have rebased it, or the author pushed again since.
        if pull.head_sha in tips or (ours and pull.head_repository != api.event.repository):
            return [pull]
    if pulls := [pull for pull in api.open_pulls() if pull.head_sha in tips]:
        return pulls
    holding = _unless_unknown(lambda: api.pulls_with(checkout.commit)) or []
    return [pull for pull in holding if not pull.merged]


def _unless_unknown(ask: Callable[[], _T]) -> _T | None:
    """None where GitHub has no such commit, as when the job made it."""
    try:
        return ask()
    except RefusedError as refusal:
        if refusal.status not in (404, 422):
            raise
    return None
