"""A build: each benchmark's payload, kept so that a later run can launch it as base.

    manifest.json     names, hashes, modes and links
    blobs/<sha256>    contents

An artifact loses modes, links and hidden files, and its paths cannot be trusted. With nothing but
hashes for file names, none of that matters.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from devbench.results import stored
from devbench.results.invocation import Invocation
from devbench.results.payload import Payload, PayloadFile, Sha256
from devbench.results.stored import FORMAT, Stored
from devbench.results.units import Better

MANIFEST = "manifest.json"
KEPT_MANIFEST = "kept-build.json"
"""Beside a baseline's results: the manifest of a build whose files stayed on the runner."""
BLOBS = "blobs"


class MetricRule(Stored):
    """What the config said of the metrics that match one name or pattern."""

    threshold: float | None = Field(default=None, gt=0)
    margin: float | None = Field(default=None, gt=0)
    gate: bool | None = None
    better: Better | None = None
    exact: bool | None = None
    at_least: float | None = Field(default=None, ge=0)
    at_least_unit: str = ""
    limit: list[tuple[str, Annotated[float, Field(ge=0)], str]] = Field(default_factory=list)
    """Each is a pattern of models, a value and its unit."""
    statistic: list[str] | None = None
    """Null in format 2, which did not keep it."""
    regex: str | None = None


class Policies(Stored):
    """How the config would have had a benchmark's metrics judged."""

    suite_threshold: float | None = Field(default=None, gt=0)
    suite_margin: float | None = Field(default=None, gt=0)
    threshold: float | None = Field(default=None, gt=0)
    margin: float | None = Field(default=None, gt=0)
    metrics: dict[str, MetricRule] = Field(default_factory=dict)


class Built(Stored):
    """One benchmark with one set of matrix values."""

    benchmark: str
    params: dict[str, str] = Field(default_factory=dict)
    version: str | None = None
    payload: Payload
    urls: dict[Sha256, str] = Field(default_factory=dict)
    """Where resources that were given as URLs came from."""
    invocation: Invocation | None = None
    """Null in format 1, and where it holds a secret."""
    policies: Policies | None = None
    """Null in format 1."""
    symbols: list[PayloadFile] = Field(default_factory=list)
    """The names of its functions, as `profiles.symbols` packs them from the config's `symbols`."""

    @property
    def blobs(self) -> list[PayloadFile]:
        return [*self.payload.files.values(), *self.symbols]


class Manifest(Stored):
    format: int = FORMAT
    commit: str | None = None
    command: str | None = None
    """The action's `build`, as the workflow writes it. With no digest it may hold a secret."""
    command_digest: str | None = None
    """A hash of that command as it ran, but for its secrets."""
    environment_digest: str | None = None
    """A hash of the variables and tools that it had."""
    payloads: list[Built]


@dataclass(frozen=True)
class Build:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, stored.load(Manifest, folder / MANIFEST))

    def blob(self, sha256: str) -> Path:
        """Where these contents are, unless they were too big to store."""
        return self.folder / BLOBS / sha256

    def drop_unused_blobs(self) -> None:
        """Remove what earlier builds in this folder held, and this one does not name."""
        used = {f.sha256 for built in self.manifest.payloads for f in built.blobs}
        for blob in (self.folder / BLOBS).glob("*"):
            if re.fullmatch(r"[0-9a-f]{64}(\.partial)?", blob.name) and blob.name not in used:
                blob.unlink()
