"""A build: each benchmark's payload, kept so that a later run can launch it as base.

    manifest.json     names, hashes, modes and links
    blobs/<sha256>    contents

An artifact loses modes, links and hidden files, and its paths cannot be trusted. With nothing but
hashes for file names, none of that matters.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field

from devbench.results import stored
from devbench.results.payload import Payload, Sha256
from devbench.results.stored import FORMAT, Stored

MANIFEST = "manifest.json"
BLOBS = "blobs"


class Built(Stored):
    """One benchmark with one set of matrix values."""

    benchmark: str
    params: dict[str, str] = Field(default_factory=dict)
    version: str | None = None
    payload: Payload
    urls: dict[Sha256, str] = Field(default_factory=dict)
    """Where resources that were given as URLs came from."""


class Manifest(Stored):
    format: int = FORMAT
    commit: str | None = None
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
