"""The one comment that a suite has on a pull request.

<!-- devbench KEY run ID commit SHA -->     who wrote it last
<!-- {...} -->                              what it has shown, and what was accepted
a banner, while there is no verdict on the latest commit
<!-- verdict -->
the latest verdict
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

from github.IssueComment import IssueComment
from pydantic import BaseModel, Field, ValidationError

from devbench.github.api import PULLS, Api, attempt

LIMIT = 65_536
_MARKER = re.compile(r"<!-- devbench (\S+) run (\d{1,20}) commit (\w+) -->")
_RECORD = re.compile(r"\s*<!-- (\{.*\}) -->")
_DIVIDER = "<!-- verdict -->"

Sizes = dict[str, float | None]
"""How much worse each metric is, by a hash of its name; None is any amount."""
OTHERS = "*"
"""The key in `Sizes` for every metric that has none of its own."""


class Alarm(IntEnum):
    """How bad a verdict is. GitHub tells nobody of an edit, so a worse one is posted anew."""

    NONE = 0
    SUSPECTED = 1
    PROVED = 2


class LastVerdict(BaseModel):
    """What a comment remembers of its last verdict. It outlasts the runs that have none."""

    alarm: Alarm = Alarm.NONE
    shown: Sizes = Field(default_factory=dict)
    accepted: Sizes | None = None
    """What it showed when the label was added; None while there is no label."""
    labelling: int | None = None
    """The id of the event that added the label."""
    relayed: bool = False
    """A second workflow wrote it, on `workflow_run`."""
    merged: bool = False
    """It is of the target branch, after the pull request was merged."""

    def outranks(self, earlier: Self) -> bool:
        """Whether this verdict is to be heard by those who have heard the earlier one."""
        return self.alarm > earlier.alarm or self.merged > earlier.merged


@dataclass(frozen=True)
class Comment:
    key: str
    run_id: int
    commit: str
    banner: str = ""
    verdict: str = ""
    record: LastVerdict = field(default_factory=LastVerdict)

    @property
    def body(self) -> str:
        """An earlier verdict that leaves no room for the banner is dropped."""
        marker = f"<!-- devbench {self.key} run {self.run_id} commit {self.commit} -->"
        record = f"<!-- {self.record.model_dump_json(exclude_defaults=True)} -->"
        top = "\n\n".join(filter(None, [marker, record, self.banner.strip(), _DIVIDER]))
        whole = f"{top}\n\n{self.verdict.strip()}"
        return whole if len(whole) <= LIMIT else top


def parse(body: str) -> Comment | None:
    marker = _MARKER.match(body)
    if not marker:
        return None
    written = _RECORD.match(body, marker.end())
    banner, _, verdict = body[(written or marker).end() :].partition(_DIVIDER)
    record = _record(written[1] if written else "", verdict)
    return Comment(marker[1], int(marker[2]), marker[3], banner.strip(), verdict.strip(), record)


def _record(written: str, verdict: str) -> LastVerdict:
    """The first release kept none, so only its title tells what it showed."""
    with suppress(ValidationError):
        return LastVerdict.model_validate_json(written)
    return LastVerdict(
        alarm=Alarm.PROVED if re.search("(?m)^## ❌", verdict) else Alarm.NONE,
        shown={OTHERS: None} if re.search("(?m)^## [❌⚠].*Regression", verdict) else {},
    )


class Thread:
    """The comments of one pull request."""

    def __init__(self, api: Api, number: int) -> None:
        self._api, self._number = api, number

    def keys(self) -> set[str]:
        """Of the comments that this token has written."""
        own = attempt("read the comments", PULLS, self._own)
        return {comment.key for _, comment in own}

    def read(self, key: str) -> Comment | None:
        own = attempt("read the comments", PULLS, self._own)
        return next((comment for _, comment in reversed(own) if comment.key == key), None)

    def revise(self, key: str, change: Callable[[Comment | None], Comment | None]) -> str | None:
        """Write what `change` makes of the comment, unless that is None. Returns its address."""

        def read_and_write() -> str | None:
            # Each attempt reads first: a comment may have been stored although its reply was lost.
            found = [(posted, comment) for posted, comment in self._own() if comment.key == key]
            posted, old = found[-1] if found else (None, None)
            new = change(old)
            if new is None:
                return posted.html_url if posted else None
            if posted and old and not new.record.outranks(old.record):
                posted.edit(new.body)
            else:
                posted = self._api.repository.get_issue(self._number).create_comment(new.body)
            for other, _ in found:
                if other is not posted:
                    other.delete()
            return posted.html_url

        return attempt("comment on the pull request", PULLS, read_and_write)

    def _own(self) -> list[tuple[IssueComment, Comment]]:
        """Anyone can copy the marker, so the author must match too."""
        return [
            (posted, comment)
            for posted in self._api.repository.get_issue(self._number).get_comments()
            if (comment := parse(posted.body or ""))
            and posted.user
            and posted.user.login in (self._api.login, f"{self._api.login}[bot]")
        ]
