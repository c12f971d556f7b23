"""Telling of a branch's regression where there is no pull request to tell."""

from collections.abc import Iterable

from github.CommitComment import CommitComment
from github.Issue import Issue
from github.IssueComment import IssueComment

from devbench.github.api import ISSUES, Api, RefusedError, attempt
from devbench.github.names import slug
from devbench.github.owner import Owner
from devbench.system.masking import masked


def alert(api: Api, owner: Owner, text: str) -> str:
    """Comment on the run's commit; or, if the token may not, on the suite's one open issue.

    Returns the address. A commit is told of once, however often it is measured.
    """
    suite = f"<!-- devbench alert {slug(owner.title)} "
    marker = f"{suite}{api.event.head} -->"
    body = f"{marker}\n\n{text}"

    def ours(
        posts: Iterable[CommitComment | Issue | IssueComment], start: str
    ) -> CommitComment | Issue | IssueComment | None:
        marked = (post for post in posts if (post.body or "").startswith(start))
        return next((post for post in marked if api.is_own(post.user)), None)

    def on_the_commit() -> str:
        commit = api.repository.get_commit(api.event.head)
        return (ours(commit.get_comments(), marker) or commit.create_comment(body)).html_url

    def in_the_issue() -> str:
        issue = ours(api.repository.get_issues(state="open"), suite)
        if not isinstance(issue, Issue):
            title = masked(f"Benchmark regression: {owner.title}")[:256]
            return api.repository.create_issue(title, body).html_url
        told = ours([issue, *issue.get_comments()], marker)
        return (told or issue.create_comment(body)).html_url

    try:
        return attempt("comment on the commit", "contents: write", on_the_commit)
    except RefusedError:
        return attempt("report the regression in an issue", ISSUES, in_the_issue)
