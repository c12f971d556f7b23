"""The commit status of a suite, which a team can require.

Its link names the run that measured. That is how an older run knows to leave it alone.
"""

import re
from dataclasses import dataclass
from typing import Literal

from github.CommitStatus import CommitStatus as ListedStatus
from github.PaginatedList import PaginatedList

from devbench.github.api import STATUSES, Api, attempt
from devbench.github.owner import Owner
from devbench.system.masking import masked

State = Literal["pending", "success", "failure", "error"]

_PREFIX = "devbench: "
_RELAYED = "#relayed"
_LINK = re.compile(rf".*/actions/runs/(\d{{1,20}})({_RELAYED})?")
_LONGEST_CONTEXT, _LONGEST_DESCRIPTION = 255, 140


@dataclass(frozen=True)
class CommitStatus:
    run_id: int
    is_pending: bool
    relayed: bool


class Statuses:
    """devbench's statuses on the commit that a run is known by."""

    def __init__(self, api: Api) -> None:
        self._api, self._event = api, api.event
        self._commit = api.repository.get_commit(api.event.head)

    def context(self, owner: Owner) -> str:
        """A push to a pull request's own branch has another base, and must not answer for it."""
        title = owner.title if self._event.proposes else f"{owner.title} on the branch"
        return _accepted_text(_PREFIX + title, _LONGEST_CONTEXT)

    def current(self) -> dict[str, CommitStatus]:
        """The latest of each context."""

        def ask() -> dict[str, CommitStatus]:
            # PyGithub's own call takes a route that GitHub no longer documents.
            url, found = f"{self._commit.url}/statuses", {}
            listed = PaginatedList(ListedStatus, self._commit.requester, url, None)
            for one in sorted(listed, key=lambda one: one.id):
                if one.context.startswith(_PREFIX) and (
                    link := _LINK.fullmatch(one.target_url or "")
                ):
                    status = CommitStatus(int(link[1]), one.state == "pending", bool(link[2]))
                    found[one.context] = status
            return found

        return attempt("read the commit's statuses", STATUSES, ask)

    def set(self, owner: Owner, state: State, description: str) -> None:
        """Unless a newer run has set it, or this is a relay of a run that could set it itself."""
        event, context = self._event, self.context(owner)
        if old := self.current().get(context):
            by_that_run = old.run_id == event.measuring_run and not (old.relayed or old.is_pending)
            if old.run_id > event.measuring_run or (event.relays and by_that_run):
                return
        link = event.run_url + (_RELAYED if event.relays else "")
        text = _accepted_text(description, _LONGEST_DESCRIPTION)
        attempt(
            "set the commit's status",
            STATUSES,
            lambda: self._commit.create_status(state, link, text, context),
        )


def _accepted_text(text: str, longest: int) -> str:
    """GitHub refuses a status with too long a text, or with a character of four bytes."""
    text = re.sub(r"[^ -\ud7ff\ue000-\uffff]", "?", " ".join(masked(text).split()))
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
