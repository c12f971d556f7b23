"""One use of the action: its folder, and the records that its steps leave there."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field

from devbench.errors import DevbenchError
from devbench.github import workflow
from devbench.github.event import variable
from devbench.jobs.ci.inputs import Inputs
from devbench.results import stored
from devbench.results.history import History
from devbench.results.model import Baseline, Problem
from devbench.results.stored import FORMAT, Stored

OUTCOME = "job.json"
UNFINISHED = "The job was cancelled or killed before it had finished measuring."


class Plan(Stored):
    """What `prepare` settled."""

    format: int = FORMAT
    inputs: Inputs
    commit: str | None = None
    """The one that was built."""
    stores: bool = False
    """Whether this run is that commit's baseline."""
    clashes: bool = False
    """An earlier use in this job has the same name: its comment and artifacts are not ours."""
    baseline: Baseline | None = None
    no_baseline: Problem | None = None
    search_error: str | None = None
    """Why it is not known whether there is a baseline."""
    history: History | None = None
    recent: list[str] = Field(default_factory=list)
    """The branch's last commits, oldest first."""
    notes: list[str] = Field(default_factory=list)


class Outcome(Stored):
    """How a measuring job ended. It travels beside the results, for the reporter."""

    format: int = FORMAT
    error: str = UNFINISHED
    """Why no verdict may rest on this job; empty once it has ended well."""
    exit_status: int = DevbenchError.exit_status
    download: str | None = None
    config: str | None = None
    inline: list[str] = Field(default_factory=list)
    """With the two before it, how to reproduce a result; see `Context`."""


class Ruling(Stored):
    """What `report` tells `gate`."""

    format: int = FORMAT
    exit_status: int = 0
    reason: str = ""


@dataclass(frozen=True)
class Job:
    folder: Path

    @classmethod
    def from_environment(cls) -> Self:
        return cls(Path(variable("DEVBENCH_FOLDER")))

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
        return stored.load(Plan, self._path(Plan))

    def outcome(self) -> Outcome:
        return stored.load(Outcome, self._path(Outcome))

    def ruling(self) -> Ruling:
        if not self._path(Ruling).exists():
            reason = "The report was not finished, so this is not a pass. Re-run the job."
            return Ruling(exit_status=DevbenchError.exit_status, reason=reason)
        return stored.load(Ruling, self._path(Ruling))

    def save(self, record: Plan | Outcome | Ruling) -> None:
        stored.save(record, self._path(type(record)))

    def end(self, error: str = "", exit_status: int = DevbenchError.exit_status) -> None:
        self.save(self.outcome().model_copy(update={"error": error, "exit_status": exit_status}))

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.end(*explain(error))

    def _path(self, kind: type[Stored]) -> Path:
        if kind is Outcome:
            return self.results / OUTCOME
        return self.folder / f"{kind.__name__.lower()}.json"


def explain(error: Exception) -> tuple[str, int]:
    """Its message and exit status. A bug's traceback goes to the log."""
    if isinstance(error, DevbenchError):
        return str(error), error.exit_status
    if isinstance(error, OSError):
        return f"The runner failed: {error}. Check its disk.", DevbenchError.exit_status
    with workflow.commands_stopped():
        traceback.print_exception(error)
    message = f"devbench crashed ({type(error).__name__}). Its traceback is in the job's log."
    return message, DevbenchError.exit_status
