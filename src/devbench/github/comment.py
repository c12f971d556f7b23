"""The one comment that a suite has on a pull request.

<!-- devbench KEY run ID commit SHA -->     who wrote it last
<!-- {...} -->                              whose it is, what it has shown, and what was accepted
a banner, while there is no verdict on the latest commit
<!-- verdict -->
the latest verdict
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import product
from typing import Self

from github.IssueComment import IssueComment
from pydantic import BaseModel, Field, ValidationError

from devbench.github.api import PULLS, Api, attempt
from devbench.github.owner import Owner
from devbench.results.model import EarlierRegression
from devbench.system.masking import masked_json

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


class VerdictTerms(BaseModel):
    """What a verdict rested on besides the results, for the job that gives it again."""

    fail_on: str = "failed"
    parts: str = ""
    page: str | None = None


class LastVerdict(BaseModel):
    """What a comment remembers of its last verdict. It outlasts the runs that have none."""

    owner: Owner | None = None
    """None in a comment of an earlier release, which the first suite of its key takes over."""
    terms: VerdictTerms = Field(default_factory=VerdictTerms)
    regressions: list[EarlierRegression] = Field(default_factory=list)
    """What the next push is to measure first, gravest first."""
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
        """What does not fit is dropped: the least of the regressions, then an earlier verdict."""
        marker = f"<!-- devbench {self.key} run {self.run_id} commit {self.commit} -->"
        regressions = self.record.regressions
        for verdict, kept in product((self.verdict, ""), range(len(regressions), -1, -1)):
            record = _written(self.record.model_copy(update={"regressions": regressions[:kept]}))
            pieces = [marker, record, self.banner.strip(), _DIVIDER, verdict.strip()]
            if len(body := "\n\n".join(filter(None, pieces))) <= LIMIT:
                break
        return body

    def is_of(self, owner: Owner) -> bool:
        written_for = self.record.owner or owner
        return self.key == owner.key and written_for.workflow == owner.workflow


def _written(record: LastVerdict) -> str:
    """It holds benchmarks' names, which must not end the HTML comment or mention anyone."""
    text = masked_json(record.model_dump_json(exclude_defaults=True))
    safe = re.sub("[<>@\x85\u2028\u2029]", lambda sign: f"\\u{ord(sign[0]):04x}", text)
    return f"<!-- {safe} -->"


def parse(body: str) -> Comment | None:
    """A record that is missing or garbled has shown nothing, so a label accepts nothing by it."""
    marker = _MARKER.match(body)
    if not marker:
        return None
    written, record = _RECORD.match(body, marker.end()), LastVerdict()
    with suppress(ValidationError):
        record = LastVerdict.model_validate_json(written[1] if written else "")
    banner, _, verdict = body[(written or marker).end() :].partition(_DIVIDER)
    return Comment(marker[1], int(marker[2]), marker[3], banner.strip(), verdict.strip(), record)


class Thread:
    """The comments that this token has written on one pull request."""

    def __init__(self, api: Api, number: int) -> None:
        self._api, self._number = api, number

    def all(self) -> list[Comment]:
        return [comment for _, comment in attempt("read the comments", PULLS, self._own)]

    def read(self, owner: Owner) -> Comment | None:
        return next((comment for comment in reversed(self.all()) if comment.is_of(owner)), None)

    def revise(
        self, owner: Owner, change: Callable[[Comment | None], Comment | None]
    ) -> str | None:
        """Write what `change` makes of the comment, unless that is None. Returns its address."""

        def read_and_write() -> str | None:
            # Each attempt reads first: a comment may have been stored although its reply was lost.
            found = [(posted, comment) for posted, comment in self._own() if comment.is_of(owner)]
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
        return [
            (posted, comment)
            for posted in self._api.repository.get_issue(self._number).get_comments()
            if (comment := parse(posted.body or "")) and self._api.is_own(posted.user)
        ]
