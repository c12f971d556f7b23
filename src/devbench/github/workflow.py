"""The runner's side of a step: the event that it describes, and the outputs, summary and log."""

import os
import re
import secrets
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from pydantic import AliasPath, BaseModel, ConfigDict, Field, ValidationError

from devbench.system import log
from devbench.system.errors import DevbenchError

TRUSTED_EVENTS = ("push", "schedule", "workflow_dispatch")
"""Those whose runs build the repository's own code, and so may store a baseline."""
_ANNOTATION_LIMIT = 4000


class Label(BaseModel):
    name: str


class PullRequest(BaseModel):
    model_config = ConfigDict(populate_by_name=True)

    number: int
    head_sha: str = Field(validation_alias=AliasPath("head", "sha"))
    head_repository: str | None = Field(
        default=None, validation_alias=AliasPath("head", "repo", "full_name")
    )
    """None for a fork that was deleted."""
    base_sha: str = Field(validation_alias=AliasPath("base", "sha"))
    """It can lag the target branch by hours."""
    base_ref: str = Field(validation_alias=AliasPath("base", "ref"))
    labels: list[Label] = Field(default_factory=list)


class MergeGroup(BaseModel):
    base_sha: str
    head_ref: str = ""

    @property
    def number(self) -> int | None:
        """Of the pull request that this entry of the queue adds."""
        found = re.search(r"/pr-(\d+)-[0-9a-f]+$", self.head_ref)
        return int(found[1]) if found else None


class FinishedRun(BaseModel):
    """The run that set off a `workflow_run`."""

    model_config = ConfigDict(populate_by_name=True)

    id: int
    event: str
    path: str = ""
    """Of its workflow's file."""
    conclusion: str | None = None
    head_sha: str
    head_branch: str | None = None
    head_repository: str = Field("", validation_alias=AliasPath("head_repository", "full_name"))


class Issue(BaseModel):
    number: int
    pull_request: dict[str, object] | None = None
    """It is there if the issue is a pull request."""


class Subject(BaseModel):
    """What a job checked out, where that is not its event's own commit."""

    commit: str
    pull_request: PullRequest | None = None
    """The one whose head or merge commit it is."""


class EventPayload(BaseModel):
    issue: Issue | None = None
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    workflow_run: FinishedRun | None = None
    before: str | None = None
    forced: bool = False
    private: bool = Field(default=False, validation_alias=AliasPath("repository", "private"))


@dataclass(frozen=True)
class Event:
    """The workflow run that this step belongs to."""

    name: str
    repository: str
    sha: str
    run_id: int
    workflow: str
    """The path of the workflow's file."""
    server_url: str
    api_url: str
    payload: EventPayload
    branch: str | None = None
    """The one that the workflow runs on; None for a tag or a pull request."""
    job: str = ""
    """Its id in the workflow's file."""
    subject: Subject | None = None
    is_public: bool = True
    """Whether anyone can download the repository's artifacts, and open a pull request on it."""

    def about(self, subject: Subject | None) -> Self:
        """This event, as if it had been for the commit that is really measured."""
        if subject is None:
            return self
        payload = EventPayload(pull_request=subject.pull_request)
        return replace(self, sha=subject.commit, payload=payload, subject=subject)

    @property
    def measures_branch(self) -> bool:
        """Whether the measured commit is the one that a trusted event was for."""
        return self.name in TRUSTED_EVENTS and self.subject is None

    @property
    def repository_url(self) -> str:
        return f"{self.server_url}/{self.repository}"

    @property
    def on_enterprise_server(self) -> bool:
        return self.api_url.endswith("/api/v3")

    @property
    def measuring_run(self) -> int:
        """The id of the run whose jobs measure."""
        return self.payload.workflow_run.id if self.payload.workflow_run else self.run_id

    @property
    def measuring_workflow(self) -> str:
        finished = self.payload.workflow_run
        return finished.path.partition("@")[0] if finished else self.workflow

    @property
    def run_url(self) -> str:
        return f"{self.repository_url}/actions/runs/{self.measuring_run}"

    @property
    def head(self) -> str:
        """The commit that people know this run by: never the merge commit of a pull request."""
        described = self.payload.workflow_run or self.payload.pull_request
        return described.head_sha if described else self.sha

    @property
    def proposes(self) -> bool:
        """Whether the measured code is yet to be merged."""
        name = self.payload.workflow_run.event if self.payload.workflow_run else self.name
        by_name = name.startswith("pull_request") or name == "merge_group"
        return by_name or self.payload.pull_request is not None

    @property
    def runs_fork(self) -> bool:
        pull = self.payload.pull_request
        return pull is not None and pull.head_repository != self.repository

    @property
    def relays(self) -> bool:
        """Whether this run only reports on another, whose result it cannot change."""
        return self.payload.workflow_run is not None

    @property
    def relays_fork(self) -> bool:
        finished = self.payload.workflow_run
        return finished is not None and finished.head_repository != self.repository


def read_event() -> Event:
    repository, path = variable("GITHUB_REPOSITORY"), variable("GITHUB_EVENT_PATH")
    try:
        payload = EventPayload.model_validate_json(Path(path).read_bytes())
    except (OSError, ValidationError) as error:
        raise DevbenchError(f"Cannot read the workflow's event from {path}: {error}") from None
    workflow = os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0]
    ref = os.environ.get("GITHUB_REF", "")
    return Event(
        name=variable("GITHUB_EVENT_NAME"),
        repository=repository,
        sha=variable("GITHUB_SHA"),
        run_id=int(variable("GITHUB_RUN_ID")),
        workflow=workflow.removeprefix(f"{repository}/"),
        server_url=variable("GITHUB_SERVER_URL").rstrip("/"),
        api_url=variable("GITHUB_API_URL").rstrip("/"),
        payload=payload,
        branch=ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None,
        job=os.environ.get("GITHUB_JOB", ""),
        is_public=not payload.private,
    )


def variable(name: str) -> str:
    """The value of an environment variable that the runner, or the action, always sets."""
    if value := os.environ.get(name):
        return value
    raise DevbenchError(
        f"{name} is not set: `devbench ci` runs only as a step of the action. "
        "Anywhere else, use `devbench run`."
    )


def set_outputs(outputs: Mapping[str, object]) -> None:
    """Set the step's outputs. No value can guess the delimiter, and so set another."""
    end = secrets.token_hex(16)
    lines = (f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
    _append("GITHUB_OUTPUT", "".join(lines))


def write_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def annotate(level: Literal["notice", "warning", "error"], message: str) -> None:
    _command(f"{level} title=devbench", message[:_ANNOTATION_LIMIT])


def mask(value: str) -> None:
    """Have the runner keep this out of the job's log."""
    _command("add-mask", value)


def _debug(message: str) -> None:
    _command("debug", message)


def debug_logging(say: Callable[[str], None] = _debug) -> AbstractContextManager[None]:
    """Print devbench's log in this block, if the run has GitHub's debug logging on."""
    return log.printing(say) if os.environ.get("RUNNER_DEBUG") == "1" else nullcontext()


@contextmanager
def commands_stopped() -> Iterator[None]:
    """Whatever is printed in here is only text to the runner.

    The runner reads stdout and stderr apart, in no fixed order, so both go to stdout.
    """
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    try:
        with redirect_stderr(sys.stdout):
            yield
    finally:
        print(f"\n::{resume}::", flush=True)


def _command(name: str, message: str) -> None:
    """Issue a workflow command. Its message stays on one line, so it cannot issue another."""
    text = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{name}::{text}", flush=True)


def _append(name: str, text: str) -> None:
    with Path(variable(name)).open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)
