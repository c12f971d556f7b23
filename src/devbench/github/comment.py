"""The one comment that a suite has on a pull request.

<!-- devbench KEY run ID commit SHA -->     who wrote it last
a banner, while there is no verdict on the latest commit
<!-- verdict -->
the latest verdict
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from github.IssueComment import IssueComment

from devbench.github.api import PULLS, Api, attempt

LIMIT = 65_536
_MARKER = re.compile(r"<!-- devbench (\S+) run (\d{1,20}) commit (\w+) -->")
_DIVIDER = "<!-- verdict -->"


@dataclass(frozen=True)
class Comment:
    key: str
    run_id: int
    commit: str
    banner: str = ""
    verdict: str = ""

    @property
    def body(self) -> str:
        """An earlier verdict that leaves no room for the banner is dropped."""
        marker = f"<!-- devbench {self.key} run {self.run_id} commit {self.commit} -->"
        top = "\n\n".join(filter(None, [marker, self.banner.strip(), _DIVIDER]))
        whole = f"{top}\n\n{self.verdict.strip()}"
        return whole if len(whole) <= LIMIT else top


def parse(body: str) -> Comment | None:
    marker = _MARKER.match(body)
    if not marker:
        return None
    banner, _, verdict = body[marker.end() :].partition(_DIVIDER)
    return Comment(marker[1], int(marker[2]), marker[3], banner.strip(), verdict.strip())


class Thread:
    """The comments of one pull request."""

    def __init__(self, api: Api, number: int) -> None:
        self._api, self._number = api, number

    def keys(self) -> set[str]:
        """Of the comments that this token has written."""
        own = attempt("read the comments", PULLS, self._own)
        return {comment.key for _, comment in own}

    def revise(self, key: str, change: Callable[[Comment | None], Comment | None]) -> str | None:
        """Write what `change` makes of the comment, unless that is None. Returns its address."""

        def read_and_write() -> str | None:
            # Each attempt reads first: a comment may have been stored although its reply was lost.
            found = [(posted, comment) for posted, comment in self._own() if comment.key == key]
            posted, old = found[0] if found else (None, None)
            new = change(old)
            if new is None:
                return posted.html_url if posted else None
            if posted:
                posted.edit(new.body)
            else:
                posted = self._api.repository.get_issue(self._number).create_comment(new.body)
            for twin, _ in found[1:]:
                twin.delete()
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
