"""What a suite launches of a build, and whether two builds are fit to be paired.

Each is made in a checkout of its own, but a command may write anywhere, and a compiler may be
replaced with no variable to show for it. Only the files that they made can tell.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from devbench.payloads.blind_spots import named_code, named_paths
from devbench.payloads.building import BuiltTree
from devbench.payloads.libraries import libraries_near, search_path
from devbench.payloads.toolchains import Stamps, differing_stamp, stamps_of
from devbench.results.payload import LocalPayload
from devbench.suite import Variant
from devbench.system.errors import DevbenchError


class SharedOutputError(DevbenchError):
    """Both sides would launch one file, where each should have its own."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"Base and head would both launch {path}, which lies outside the checkout. Have the "
            "build write inside the checkout, as `cmake -B build` does, and name the file by a "
            "relative path."
        )


@dataclass
class BuildOutput:
    """Its paths are real ones, with no link in them."""

    tree: BuiltTree
    code: set[Path] = field(default_factory=set)
    """Its programs, libraries and scripts, declared or not."""
    resources: set[Path] = field(default_factory=set)
    stamps: dict[str, Stamps] = field(default_factory=dict)
    """By variant."""
    subjects: dict[Path, set[Path]] = field(default_factory=dict)
    """Each program or script that is no mere tool, with all that it is launched with."""

    @classmethod
    def of(cls, tree: BuiltTree, payloads: Iterable[tuple[Variant, LocalPayload]]) -> Self:
        output = cls(tree)
        for variant, local in payloads:
            code = _real(_code(variant, local))
            files = _real(map(local.original, local.payload.files))
            output.code |= code
            output.resources |= files - code
            output.stamps[variant.label] = stamps_of(local)
            for subject in _real(_subjects(variant, local)):
                used = output.subjects.setdefault(subject, set())
                used |= code | files | _real(named_paths(variant, local))
        return output


def are_in_doubt(base: BuildOutput, head: BuildOutput, workspace: Path) -> bool:
    """Whether a build that was kept may not be what building it now would give."""
    both = base.stamps.keys() & head.stamps.keys()
    latest = max(base.tree.began, head.tree.began)
    return any(differing_stamp(base.stamps[it], head.stamps[it]) for it in both) or any(
        changed >= latest for _, changed in _shared(base, head, workspace)
    )


def require_apart(base: BuildOutput, head: BuildOutput, workspace: Path) -> None:
    """A resource may be one that the first build downloaded, and the second found there."""
    first, last = sorted([base.tree, head.tree], key=lambda tree: tree.began)
    for path, changed in _shared(base, head, workspace):
        writers = (first, last) if path in head.code else (last,)
        if any(tree.began <= changed <= tree.ended for tree in writers):
            raise SharedOutputError(path)
    # A build that finds its output there already does not write it again.
    for path, used in head.subjects.items():
        is_outside = not any(map(path.is_relative_to, (workspace, head.tree.top)))
        if is_outside and used == base.subjects.get(path):
            raise SharedOutputError(path)


def _shared(base: BuildOutput, head: BuildOutput, workspace: Path) -> Iterator[tuple[Path, int]]:
    """Each file of both sides, and when it last changed. What the workspace lends is no build's."""
    for path in sorted((base.code | base.resources) & (head.code | head.resources)):
        if not any(map(path.is_relative_to, (workspace, base.tree.top))):
            with suppress(OSError):
                yield path, path.stat().st_ctime_ns


def _real(paths: Iterable[Path]) -> set[Path]:
    return {path.resolve() for path in paths}


def _subjects(variant: Variant, local: LocalPayload) -> list[Path]:
    """A tool, such as an interpreter, is on PATH or in a virtualenv."""
    program = [] if local.payload.kind == "command" else [local.original(local.payload.program)]
    paths = [*program, *named_code(variant, local)]
    return [path for path in paths if path != local.installed and not shutil.which(path.name)]


def _code(variant: Variant, local: LocalPayload) -> Iterator[Path]:
    payload, env = local.payload, variant.env({})
    yield from map(local.original, payload.code)
    yield from named_code(variant, local)
    if payload.kind == "binary":
        folders = [local.workdir / folder for folder in search_path(env)]
        yield from libraries_near(local.original(payload.program), first=folders)
    elif payload.kind == "command" and (
        found := shutil.which(payload.program, path=env.get("PATH"))
    ):
        yield Path(found)
