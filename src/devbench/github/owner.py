"""Whose a comment, a commit status and a baseline are."""

from pathlib import PurePosixPath
from typing import Self

from pydantic import BaseModel

from devbench.github.names import slug
from devbench.results.stored import FORMAT, Stored

ORIGIN = "origin.json"


class Owner(BaseModel, frozen=True):
    """A suite, or a part of one that no reporter speaks for."""

    suite: str
    """The slug of `name`."""
    name: str
    part: str = ""
    workflow: str = ""
    """The file that it belongs to. Empty if the user named it, which joins all workflows."""

    @property
    def key(self) -> str:
        return f"{self.suite}/{slug(self.part)}" if self.part else self.suite

    @property
    def title(self) -> str:
        """Teams require a status by this, so its recipe must never change."""
        name = ", ".join(filter(None, [self.name, self.part]))
        return f"{name} ({PurePosixPath(self.workflow).name})" if self.workflow else name

    @property
    def whole(self) -> Self:
        return self.model_copy(update={"part": ""})


class JobOrigin(Stored):
    """The job that uploaded a results artifact, and whom it measured for."""

    format: int = FORMAT
    owner: Owner
    job: str = ""
    fail_on: str | None = None
    """Set if the job gave the verdict itself."""
