"""GitHub's API: the requests, what is tried again, and how a failure is explained."""

import logging
import re
import ssl
from collections.abc import Callable, Mapping
from datetime import datetime
from itertools import islice
from time import sleep, time
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from github import Auth, Github, GithubException
from github.Artifact import Artifact as ListedArtifact
from github.NamedUser import NamedUser
from github.Organization import Organization
from github.PullRequest import PullRequest
from github.Requester import (
    HTTPRequestsConnectionClass,
    HTTPSRequestsConnectionClass,
    Requester,
    RequestsResponse,
)
from github.WorkflowRun import WorkflowRun
from pydantic.dataclasses import dataclass

from devbench.github import workflow
from devbench.github.workflow import Event
from devbench.system import log
from devbench.system.errors import DevbenchError

ACTIONS = "actions: read"
CONTENTS = "contents: read"
PULLS = "pull-requests: write"
STATUSES = "statuses: write"
ISSUES = "issues: write"
DEFAULT_LOGIN = "github-actions[bot]"
PAUSES = (1.0, 3.0, 9.0)
"""Seconds before each further attempt."""
LONGEST_WAIT = 60.0
"""For a rate limit to lift. The runner, and so the phones, are held meanwhile."""
TIMEOUT = 20
MOST_RUNS = 500
"""Of one event, that a search reads."""

_T = TypeVar("_T")
# What PyGithub, or the models that take its values, raise on an empty or garbled reply.
_GARBLED = (AssertionError, AttributeError, KeyError, TypeError, ValueError)
_UNTRUSTED = (
    "the server's certificate is not one that this runner trusts. Put its authority's PEM file in "
    "the runner's `.env` as NODE_EXTRA_CA_CERTS, and restart the runner."
)
_log = logging.getLogger(__name__)


class ApiError(DevbenchError):
    """GitHub did not do what was asked."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class RefusedError(ApiError):
    """GitHub answered, and asking again would change nothing."""

    def __init__(self, refusal: str, remedy: str, status: int) -> None:
        super().__init__(f"{refusal} {remedy}".strip(), status)
        self.refusal = refusal
        """The message without its remedy, for a caller that knows a better one."""


@dataclass(frozen=True)
class Artifact:
    id: int
    name: str
    url: str
    expired: bool
    digest: str | None
    run_id: int | None
    from_fork: bool


@dataclass(frozen=True)
class Run:
    id: int
    event: str
    head_sha: str
    head_repository: str | None
    workflow: str
    created: datetime


@dataclass(frozen=True)
class Pull:
    number: int
    head_sha: str
    head_repository: str | None
    labels: tuple[str, ...]
    base_ref: str
    base_sha: str
    merged: bool
    head_ref: str

    def described(self) -> workflow.PullRequest:
        """As an event describes it."""
        return workflow.PullRequest(
            number=self.number,
            head_sha=self.head_sha,
            head_repository=self.head_repository,
            base_sha=self.base_sha,
            base_ref=self.base_ref,
            labels=[workflow.Label(name=name) for name in self.labels],
        )


@dataclass(frozen=True)
class Labelling:
    """The event that put a label on a pull request."""

    id: int
    time: datetime


class _LoggedHttp(HTTPRequestsConnectionClass):
    def getresponse(self) -> RequestsResponse:
        return _logged(self.host, f"{self.verb} {self.url}", super().getresponse)


class _LoggedHttps(HTTPSRequestsConnectionClass):
    def getresponse(self) -> RequestsResponse:
        return _logged(self.host, f"{self.verb} {self.url}", super().getresponse)


def _logged(host: str, request: str, send: Callable[[], RequestsResponse]) -> RequestsResponse:
    # Left as a query, an artifact's name would be masked like a signature.
    with log.call(_log, host, request.replace("?", " ").replace("&", " ")) as call:
        reply = send()
        call.status = reply.status
        return reply


class Api:
    """The questions that devbench puts to GitHub. Every answer is checked, and is plain data."""

    def __init__(self, event: Event, token: str, login: str | None = None) -> None:
        if not token:
            raise DevbenchError("token: it is empty. Leave the input out to use the job's own.")
        self.event = event
        self.token = token
        self.known_login = login
        """An earlier step of the job may have asked already."""
        Requester.injectConnectionClasses(_LoggedHttp, _LoggedHttps)
        # PyGithub's own retries would repeat a POST, and sleep for as long as GitHub says.
        self._client = Github(
            auth=Auth.Token(token),
            base_url=event.api_url,
            timeout=TIMEOUT,
            retry=None,
            per_page=100,
            lazy=True,
            seconds_between_requests=0,
            seconds_between_writes=0,
        )
        # The client has taken its class. While that stays injected, no connection is kept alive.
        Requester.resetConnectionClasses()
        self.repository = self._client.get_repo(event.repository)

    @property
    def login(self) -> str:
        """Whose token this is. REST will not tell an app, but GraphQL does."""

        def ask() -> str:
            _, reply = self._client.requester.graphql_query("query { viewer { login } }", {})
            return str(reply["data"]["viewer"]["login"])

        if self.known_login is None:
            try:
                self.known_login = attempt("ask whose the token is", PULLS, ask)
            except RefusedError:
                self.known_login = DEFAULT_LOGIN
        return self.known_login

    def is_own(self, author: NamedUser | Organization | None) -> bool:
        """Whether this token wrote it. Anyone can copy a marker."""
        return author is not None and author.login in (self.login, f"{self.login}[bot]")

    def artifacts_named(self, name: str) -> list[Artifact]:
        """The artifacts of this name, newest first. Anyone with a fork can add to these."""
        return attempt(
            "look for the baseline's artifacts",
            ACTIONS,
            lambda: _newest_first(list(self.repository.get_artifacts(name))),
        )

    def artifacts_of(self, run_id: int) -> list[Artifact]:
        """The artifacts of a run, newest first."""
        return attempt(
            f"list the artifacts of run {run_id}",
            ACTIONS,
            lambda: _newest_first(list(self.repository.get_workflow_run(run_id).get_artifacts())),
        )

    def run(self, run_id: int) -> Run:
        return attempt(
            f"read run {run_id}", ACTIONS, lambda: _run(self.repository.get_workflow_run(run_id))
        )

    def runs(self, event: str, **filters: Any) -> list[Run]:
        """The latest runs that `event` started. `filters` are `head_sha` or `branch`."""

        def ask() -> list[Run]:
            listed = self.repository.get_workflow_runs(event=event, **filters)
            return list(map(_run, islice(listed, MOST_RUNS)))

        return attempt(f"list the {event} runs", ACTIONS, ask)

    def parents_from(self, commit: str) -> dict[str, list[str]]:
        """The parents of `commit`, and of up to 99 of its latest ancestors."""

        def ask() -> dict[str, list[str]]:
            page = self.repository.get_commits(commit).get_page(0)
            parents = {one.sha: [parent.sha for parent in one.parents] for one in page}
            return {commit: parents[commit]} | parents

        return attempt(f"list the commits before {commit[:7]}", CONTENTS, ask)

    def resolve(self, ref: str) -> str:
        def ask() -> str:
            return _text(self.repository.get_commit(ref).raw_data["sha"])

        return attempt(f"find the tag or commit {ref!r}", CONTENTS, ask)

    def fork_point(self, base: str, head: str) -> str:
        def ask() -> str:
            compared = self.repository.compare(base, head, comparison_commits_per_page=1)
            return _text(compared.merge_base_commit.sha)

        return attempt(f"find where {head[:7]} left {base}", CONTENTS, ask)

    def pull(self, number: int) -> Pull:
        return attempt(
            f"read pull request {number}", PULLS, lambda: _pull(self.repository.get_pull(number))
        )

    def open_pulls_from(self, repository: str, branch: str) -> list[Pull]:
        head = f"{repository.partition('/')[0]}:{branch}"
        pulls = attempt(
            "find the pull request",
            PULLS,
            lambda: list(map(_pull, self.repository.get_pulls(state="open", head=head))),
        )
        return [pull for pull in pulls if pull.head_repository == repository]

    def open_pulls(self) -> list[Pull]:
        return attempt(
            "list the open pull requests",
            PULLS,
            lambda: list(map(_pull, self.repository.get_pulls(state="open"))),
        )

    def last_labelling(self, number: int, label: str) -> Labelling | None:
        def ask() -> Labelling | None:
            events = self.repository.get_issue(number).get_events()
            added = (one for one in events if one.event == "labeled" and one.label)
            own = (Labelling(one.id, one.created_at) for one in added if one.label.name == label)
            return max(own, key=lambda one: one.id, default=None)

        return attempt(f"read the events of pull request {number}", PULLS, ask)

    def pulls_with(self, commit: str) -> list[Pull]:
        """The merged pull request that brought `commit`, or the open ones that hold it."""
        return attempt(
            f"find the pull request of {commit[:7]}",
            PULLS,
            lambda: list(map(_pull, self.repository.get_commit(commit).get_pulls())),
        )


def _newest_first(listed: list[ListedArtifact]) -> list[Artifact]:
    return [_artifact(one) for one in sorted(listed, key=lambda one: (one.created_at, one.id))][
        ::-1
    ]


def _artifact(listed: ListedArtifact) -> Artifact:
    # PyGithub has no attributes for the ids of the two repositories.
    run = listed.raw_data.get("workflow_run") or {}
    return Artifact(
        id=listed.id,
        name=listed.name,
        url=listed.archive_download_url,
        expired=listed.expired,
        digest=listed.digest,
        run_id=run.get("id"),
        from_fork=run.get("head_repository_id") != run.get("repository_id"),
    )


def _run(run: WorkflowRun) -> Run:
    source = run.head_repository.full_name if run.head_repository else None
    return Run(run.id, run.event, run.head_sha, source, run.path.partition("@")[0], run.created_at)


def _pull(pull: PullRequest) -> Pull:
    source = pull.head.repo.full_name if pull.head.repo else None
    labels = tuple(label.name for label in pull.labels)
    head, base, merged = pull.head, pull.base, pull.merged_at is not None
    return Pull(pull.number, head.sha, source, labels, base.ref, base.sha, merged, head.ref)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def attempt(doing: str, permission: str, request: Callable[[], _T]) -> _T:
    """Call `request`, which must be safe to repeat, until it works or cannot be expected to.

    `doing` follows "Could not"; `permission` is the line of `permissions:` that it takes.
    """
    pauses = iter(PAUSES)
    while True:
        wait = 0.0
        try:
            return request()
        except GithubException as error:
            limited = _rate_limit(error)
            if limited is None and 400 <= error.status < 500 and error.status != 408:
                raise _refusal(doing, permission, error) from None
            wait = limited or 0.0
            cause = f"GitHub answered {error.status}"
            if limited is not None:
                cause = f"the token's rate limit is used up for another {wait:.0f} s"
        except requests.RequestException as error:
            if _is_untrusted(error):
                raise ApiError(f"Could not {doing}: {_UNTRUSTED}") from None
            # Its text may hold a signed address.
            host = urlsplit(error.request.url or "").hostname if error.request else None
            cause = f"the connection to {host or 'GitHub'} failed ({type(error).__name__})"
        except _GARBLED:
            cause = "GitHub's reply was empty, cut short or garbled"
        pause = next(pauses, None)
        if pause is None or wait > LONGEST_WAIT:
            raise ApiError(f"Could not {doing}: {cause}. Re-run the job later.")
        _log.warning("Could not %s: %s. Trying again.", doing, cause)
        sleep(max(pause, wait))


def _is_untrusted(error: BaseException | None) -> bool:
    """Whether a certificate was refused, which no later attempt would change."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _rate_limit(error: GithubException) -> float | None:
    """Seconds to wait, by GitHub's own rules; None if this is no rate limit."""
    if error.status not in (403, 429):
        return None
    headers = {name.lower(): str(value) for name, value in (error.headers or {}).items()}
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time(), 0.0)
    return 60.0 if error.status == 429 or "rate limit" in _message(error).lower() else None


def _refusal(doing: str, permission: str, error: GithubException) -> RefusedError:
    answer = " ".join(filter(None, [str(error.status), _message(error)]))
    add = f"`{permission}` to the job's `permissions:`."
    # Other causes of a 403, such as a locked conversation, name themselves.
    lacks_permission = re.search("not accessible|forbidden|^403$", answer, re.IGNORECASE)
    remedies = {
        401: "Give the action a valid `token`, or leave that input out.",
        403: f"Add {add}" if lacks_permission else "",
        404: f"If it exists, add {add}",
    }
    refusal = f"Could not {doing}: GitHub answered {answer.rstrip('.')}."
    return RefusedError(refusal, remedies.get(error.status, ""), error.status)


def _message(error: GithubException) -> str:
    return str(error.data.get("message", ""))[:200] if isinstance(error.data, Mapping) else ""
