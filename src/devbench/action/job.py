"""One use of the action: its folder, and the records that its steps leave there."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

import certifi
from pydantic import Field

from devbench.action import expansions
from devbench.action.inputs import Inputs
from devbench.github import workflow
from devbench.github.certificates import joint_trust
from devbench.github.owner import Owner
from devbench.github.workflow import Event, Subject, variable
from devbench.github.workflow_files import WorkflowText
from devbench.payloads.building import Recipe
from devbench.report import Context, sentence
from devbench.results import stored
from devbench.results.bundle import LOGS
from devbench.results.history import History
from devbench.results.model import Baseline, EarlierRegression
from devbench.results.reasons import Code, Reason
from devbench.results.stored import FORMAT, Stored
from devbench.system import log, masking
from devbench.system.errors import DevbenchError, bug

if TYPE_CHECKING:
    from devbench.github.api import Api
    from devbench.github.baselines import OwnArtifacts

OUTCOME = "job.json"


class Plan(Stored):
    """What the steps before measuring have settled."""

    format: int = FORMAT
    inputs: Inputs
    owner: Owner
    stands_apart: bool = False
    """Whether its `part` is not the user's, but only keeps it from its namesakes."""
    workflow: WorkflowText = Field(default_factory=WorkflowText)
    commit: str = ""
    """The one that is measured."""
    subject: Subject | None = None
    checkout: Path | None = None
    """The top of that commit's checkout, if the job has one."""
    login: str | None = None
    """Whose the token is, once that has been asked."""
    afresh: bool = False
    """Whether the pull request asks that earlier attempts be set aside."""
    earlier_regressions: list[EarlierRegression] = Field(default_factory=list)
    stores: bool = False
    """Whether this run is that commit's baseline."""
    clashes: bool = False
    """An earlier use in this job has the same name: its comment and artifacts are not ours."""
    baseline: Baseline | None = None
    base_recipe: Recipe | None = None
    """How the baseline's files are built, if they come from no stored build."""
    no_baseline: Reason | None = None
    search_error: Reason | None = None
    """Why it is not known whether there is a baseline."""
    history: History | None = None
    recent: list[str] = Field(default_factory=list)
    """The branch's last commits, oldest first."""
    reasons: list[Reason] = Field(default_factory=list)
    serials: list[str] = Field(default_factory=list)
    """Of the attached phones, where the artifacts are not to have them."""

    @property
    def own_artifacts(self) -> "OwnArtifacts":
        from devbench.github.baselines import OwnArtifacts

        return OwnArtifacts(self.inputs.slot, self.owner.workflow, stands_apart=self.stands_apart)

    def expansion(self, name: str) -> expansions.Expansion:
        return expansions.expansion(self.inputs, self.workflow, name)


class JobOutcome(Stored):
    """How a measuring job ended. It travels beside the results, for the reporter."""

    format: int = FORMAT
    error: Reason | None = None
    """Why no verdict may rest on this job; null once it has ended well."""
    subject: Subject | None = None
    build: str | None = None
    download: str | None = None
    config: str | None = None
    inline: list[str] = Field(default_factory=list)
    """With the three before it, how to reproduce a result; see `Context`."""

    @classmethod
    def unfinished(cls) -> Self:
        return cls(error=Code.JOB_UNFINISHED())


class Ruling(Stored):
    """What `report` tells `gate`."""

    format: int = FORMAT
    exit_status: int = 0
    reason: Reason | None = None
    """Why the job fails whatever `fail-on` says."""
    title: str = ""
    """The report's, where the verdicts decide."""


@dataclass(frozen=True)
class Job:
    folder: Path

    @classmethod
    def from_environment(cls) -> Self:
        return cls(Path(variable("DEVBENCH_FOLDER")))

    @contextmanager
    def step(self) -> Iterator[Plan]:
        """Run a step before measuring: its failure ends the job, and its plan is kept."""
        plan = self.plan()
        with workflow.debug_logging(), self.recording_failure(), self.logging():
            try:
                yield plan
            finally:
                self.save(plan)

    def event(self, plan: Plan) -> Event:
        return workflow.read_event().about(plan.subject)

    def api(self, plan: Plan) -> "Api":
        """Only for the steps that are given the token."""
        from devbench.github.api import Api

        self.trust_runner()
        return Api(self.event(plan), os.environ.get("DEVBENCH_TOKEN", ""), plan.login)

    def trust_runner(self) -> None:
        """Call this before any request or download."""
        os.environ.update(joint_trust(self.folder / "authorities.pem", certifi.where()))

    @property
    def build(self) -> Path:
        """Uploaded as the build artifact."""
        return self.folder / "build"

    @property
    def results(self) -> Path:
        """Uploaded as the results artifact."""
        return self.folder / "results"

    @property
    def baseline(self) -> Path:
        return self.folder / "baseline"

    @property
    def phones_in_use(self) -> Path:
        """A file that is there for as long as a phone may need putting back."""
        return self.folder / "phones-in-use"

    def plan(self) -> Plan:
        """Each step is a process of its own, which learns here what is secret."""
        plan = stored.load(Plan, self._path(Plan))
        expansions.hide_secrets(plan.inputs, plan.workflow)
        return plan

    def outcome(self) -> JobOutcome:
        return stored.load(JobOutcome, self._path(JobOutcome))

    def ruling(self) -> Ruling:
        if not self._path(Ruling).exists():
            return Ruling(exit_status=DevbenchError.exit_status, reason=Code.REPORT_UNFINISHED())
        return stored.load(Ruling, self._path(Ruling))

    def save(self, record: Plan | JobOutcome | Ruling) -> None:
        if isinstance(record, Plan):  # It stays on the runner, and later steps need it unmasked.
            stored.write_text(record.model_dump_json(exclude_none=True), self._path(Plan))
        else:
            stored.save(record, self._path(type(record)))

    def amend_outcome(self, **changes: object) -> None:
        self.save(self.outcome().model_copy(update=changes))

    def end(self, error: Reason | None = None) -> None:
        self.amend_outcome(error=error)

    @contextmanager
    def logging(self) -> Iterator[None]:
        """Append what is logged in this block to the log beside the results."""
        with log.recording() as recording:
            recording.write_to(self.results / LOGS)
            yield

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        """End the job with whatever this block raises. Enter it outside of `logging`."""
        try:
            yield
        except Exception as error:
            with self.logging():
                self.end(explain(error))

    def _path(self, kind: type[Stored]) -> Path:
        if kind is JobOutcome:
            return self.results / OUTCOME
        return self.folder / f"{kind.__name__.lower()}.json"


def explain(error: Exception) -> Reason:
    """The reason for an exception. A bug's traceback goes to devbench's log and the job's."""
    if isinstance(error, DevbenchError):
        return Code.JOB_ERROR(error=str(error))
    if isinstance(error, OSError):
        return Code.JOB_ERROR(error=f"The runner failed: {error}. Check its disk.")
    with workflow.commands_stopped():
        print(masking.masked("".join(traceback.format_exception(error))))
    message, place = bug(error)
    return Code.BUG(error=message, place=place)


def failed_uploads(*artifacts: str) -> list[Reason]:
    """Warn of those of these uploads whose steps failed, and return their reasons."""
    failed = (
        one for one in artifacts if os.environ.get(f"DEVBENCH_{one.upper()}_UPLOAD") == "failure"
    )
    reasons = [Code.UPLOAD_FAILED(artifact=artifact) for artifact in failed]
    for reason in reasons:
        workflow.annotate("warning", sentence(reason))
    return reasons


def context_of(event: Event, outcome: JobOutcome | None = None) -> Context:
    """What a report says beside the results: links, and how to reproduce them.

    A fork's run never chooses the commands that a reader is invited to paste.
    """
    how = JobOutcome() if outcome is None or event.relays_fork else outcome
    return Context(
        repository_url=event.repository_url,
        run_url=event.run_url,
        commit=event.head,
        occasion="pull request" if event.proposes else "push",
        started=datetime.now(UTC),
        build=how.build,
        download=how.download,
        config=how.config,
        inline=tuple(how.inline),
        from_fork=event.relays_fork,
    )
