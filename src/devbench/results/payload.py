"""A payload: the files that a case needs on the device, named by their contents."""

import hashlib
import json
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from devbench.results.stored import Stored
from devbench.system.relocation import Relocation

PayloadKind = Literal["binary", "command", "apk", "app"]
"""A `command` is a host program found on PATH, which is not itself part of the payload.

`other` is a kind that only a later release can launch.
"""


def _inside(path: str) -> str:
    if "\0" in path or any(step in ("", ".", "..") for step in path.split("/")):
        raise ValueError(f"{path!r} is not a path inside the payload")
    return path


PayloadPath = Annotated[str, AfterValidator(_inside)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class PayloadFile(Stored):
    sha256: Sha256
    size: int = Field(ge=0)
    executable: bool = False


class Payload(Stored):
    """One folder on the device: the program, with its libraries and resources beside it."""

    kind: PayloadKind = "binary"
    program: str
    """The path in the payload of the binary, `.apk`, `.app` or `.ipa`; or a command's name."""
    splits: list[PayloadPath] = Field(default_factory=list)
    """APKs that are installed together with `program`, as one app."""
    test_apk: PayloadPath | None = None
    resources: dict[str, PayloadPath] = Field(default_factory=dict)
    """The path of each resource, a file or a folder, by its name."""
    files: dict[PayloadPath, PayloadFile] = Field(default_factory=dict)
    links: dict[PayloadPath, str] = Field(default_factory=dict)
    """Symbolic links and their targets. Only an `.app` keeps any: its signature covers them."""
    folders: list[PayloadPath] = Field(default_factory=list)
    """Empty folders. The others follow from the files."""

    @model_validator(mode="after")
    def _stays_in_its_folder(self) -> Self:
        if self.kind != "command":
            _inside(self.program)
        for path in (*self.files, *self.links, *self.folders):
            parent = path
            while parent := posixpath.dirname(parent):
                if parent in self.links or parent in self.files:
                    raise ValueError(f"{path!r} lies under {parent!r}, which is not a folder")
        for path in self.links:
            if path in self.files or not self._link_stays_inside(path):
                raise ValueError(f"the link {path!r} leads out of the payload")
        return self

    def _link_stays_inside(self, path: str) -> bool:
        """Follow the link as the kernel would, through other links, for a bounded time."""
        at: list[str] = []
        ahead, hops = path.split("/")[::-1], 0
        while ahead:
            step = ahead.pop()
            if step == "..":
                if not at:
                    return False
                at.pop()
            elif (target := self.links.get("/".join([*at, step]))) is not None:
                hops += 1
                if target.startswith("/") or "\0" in target or hops > 40:
                    return False
                ahead += target.split("/")[::-1]
            elif step not in ("", "."):
                at.append(step)
        return True

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files.values())

    def under(self, top: str) -> dict[str, PayloadFile]:
        """Return the files of one resource, library or program, by their paths."""
        return {path: file for path, file in self.files.items() if path.partition("/")[0] == top}

    @property
    def code(self) -> dict[str, PayloadFile]:
        """The program and its libraries: every file that is not only part of a resource."""
        resources = set(self.resources.values()) - {self.program}
        return {p: file for p, file in self.files.items() if p.partition("/")[0] not in resources}

    @property
    def digest(self) -> str:
        """Equal for equal payloads, from release to release. Artifacts lose modes: leave them."""
        contents = {path: file.sha256 for path, file in self.files.items()}
        described = [self.program, self.test_apk, self.resources, contents, self.links]
        described += sorted(self.splits)
        return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class LocalPayload:
    """A payload whose every file is at hand on this machine."""

    payload: Payload
    sources: Mapping[str, Path]
    """Where the bytes of each of `payload.files` lie. Never write to them."""
    workdir: Path
    """The config's folder in this side's checkout: the working directory on the host."""
    originals: Mapping[str, Path] | None = None
    """The checkout's own program, libraries and resources, by their paths in the payload.

    Given these, the host runs them where they lie. Otherwise it runs a copy, as a phone does.
    """
    symbols: tuple[Path, ...] = ()
    """Unstripped copies of its files, folders of those, or the tables that a build kept."""
    foreign: Mapping[str, Path] = field(default_factory=dict)
    """Those of the originals that are the runner's own: outside the checkout, and not the job's."""
    relocation: Relocation | None = None
    """From the user's working tree to this side's checkout, where that is another."""
    installed: Path | None = None
    """The program, if it is a virtualenv's. A copy of it might not find its packages."""

    def original(self, path: str) -> Path:
        """Return where one of the payload's files was found."""
        top, _, rest = path.partition("/")
        originals = self.originals or {}
        return originals[top] / rest if top in originals else self.sources[path]

    @property
    def setting(self) -> str:
        """A hash of the runner's own files; empty if there are none."""
        hashes = sorted(f.sha256 for top in self.foreign for f in self.payload.under(top).values())
        return hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:16] if hashes else ""
