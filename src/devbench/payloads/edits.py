"""A working tree's uncommitted edits: finding all of them, and copying them onto its commit."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from devbench.payloads.cache import sha256_of
from devbench.system import git
from devbench.system.relocation import Relocation

_TICK_NS = 1000


def edited_paths(top: Path) -> list[str]:
    """The files that may differ from the commit, new ones too. Git's ignored files are no edits."""
    return sorted(set(_edited(top, "HEAD")))


def untracked_paths(top: Path) -> set[str]:
    """Ignored files too, and those in submodules. In a built checkout, they are the build's."""
    paths = set(_listed(top, "ls-files", "--others"))
    for inner in git.submodules(top):
        if (top / inner / ".git").exists():
            paths |= {f"{inner}/{path}" for path in untracked_paths(top / inner)}
    return paths


def digest(top: Path, paths: Iterable[str]) -> str:
    """A hash of what is at these paths."""
    described = [(path, _described(top / path)) for path in paths]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()


def lay_over(top: Path, checkout: Path, paths: Iterable[str]) -> None:
    """Make these paths of `checkout` what they are in `top`. A folder comes before its files."""
    for path in paths:
        source, target = top / path, checkout / path
        if target.parent.resolve() != target.parent:
            continue  # A folder has become a link, and what lies behind that is not the checkout's.
        if target.is_symlink() or target.is_file():
            target.unlink()
        elif target.is_dir() and _described(source):
            shutil.rmtree(target)
        if _described(source):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target, follow_symlinks=False)


def prepare(move: Relocation, edited: Iterable[str]) -> None:
    """Have no link of a checkout lead into the working tree, and nothing in it look up to date.

    Each file is dated after all that an earlier build left outside the checkout. An edit is newer
    than the rest; but a file that git does not track is older, as a build may have left it.
    """
    checkout, now, edited = move.target, time.time_ns(), set(edited)
    new = untracked_paths(checkout) if edited else set()
    for name in {*_listed(checkout, "ls-files", "--recurse-submodules"), *edited}:
        path = checkout / name
        if path.parent.resolve() != path.parent:
            continue
        if path.is_symlink():
            if moved := move.path(path.readlink()):
                path.unlink()
                path.symlink_to(moved)
        elif path.is_file():
            age = 2 + _is_compiled(path) if name in new else int(name not in edited)
            os.utime(path, ns=(now, now - age * _TICK_NS))


def _is_compiled(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith((b"\x7fELF", b"\xcf\xfa\xed\xfe", b"!<arch>\n"))


def _edited(top: Path, commit: str | None) -> Iterator[str]:
    """With no commit, or one that the repository lacks, all its files count."""
    everything = "--untracked-files=all", "--no-renames", "--ignore-submodules=all"
    paths = [entry[3:] for entry in _listed(top, "status", "--porcelain", *everything)]
    # `status` passes over what is marked `assume-unchanged` or `skip-worktree`.
    flagged = ((entry[0], entry[2:]) for entry in _listed(top, "ls-files", "-v"))
    paths += [p for tag, p in flagged if tag == "h" or (tag in "Ss" and os.path.lexists(top / p))]
    pinned = {}
    if commit and git.ask(top, "cat-file", "-t", commit):
        paths += _listed(top, "diff-tree", "-r", "--name-only", commit, "HEAD")
        entries = (entry.split(None, 3) for entry in _listed(top, "ls-tree", "-r", commit))
        pinned = {path: pin for _, kind, pin, path in entries if kind == "commit"}
    else:
        paths += _listed(top, "ls-files")
    for path in {*(path.rstrip("/") for path in paths), *git.submodules(top)}:
        if (top / path).is_symlink() or not (top / path).is_dir():
            yield path
        elif (top / path / ".git").exists():
            yield from (f"{path}/{name}" for name in _edited(top / path, pinned.get(path)))
        elif path not in pinned:
            yield path


def _listed(top: Path, command: str, *options: str) -> list[str]:
    return list(filter(None, git.run(top, command, "-z", *options).split("\0")))


def _described(path: Path) -> str:
    """Empty where there is neither a file nor a link."""
    if path.is_symlink():
        return f"-> {path.readlink()}"
    return f"{sha256_of(path)} {os.access(path, os.X_OK)}" if path.is_file() else ""
