"""Copying a working tree's uncommitted edits onto another checkout of its commit."""

import filecmp
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from devbench.system import git


def edited_paths(top: Path) -> list[str]:
    """The files that differ from the commit, new ones too. Git's ignored files are no edits."""
    status = git.run(top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return sorted(_files(top, (entry[3:].rstrip("/") for entry in status.split("\0") if entry)))


def _files(top: Path, paths: Iterable[str]) -> Iterator[str]:
    """A folder is a repository of its own, such as a submodule, and stands for all its files."""
    for path in paths:
        if (top / path).is_symlink() or not (top / path / ".git").exists():
            yield path
        else:
            listed = git.run(top / path, "ls-files", "-z", "-co", "--exclude-standard")
            yield from _files(top, (f"{path}/{name}" for name in listed.split("\0") if name))


def lay_over(top: Path, checkout: Path, paths: Iterable[str]) -> None:
    """Make these paths of `checkout` what they are in `top`. A build then redoes only those."""
    for path in paths:
        source, target = top / path, checkout / path
        is_file = source.is_file() and not source.is_symlink()
        if is_file and target.is_file() and filecmp.cmp(source, target, shallow=False):
            shutil.copymode(source, target)
            continue
        was_there = target.is_symlink() or target.is_file()
        if target.is_dir() and not target.is_symlink():
            if source.is_dir():
                continue
            shutil.rmtree(target)
        elif was_there:
            target.unlink()
        if is_file or source.is_symlink():
            target.parent.mkdir(parents=True, exist_ok=True)
            # A new file may be the output of a build at the desk, and must not look up to date.
            copy = shutil.copy if git.is_tracked(source) else shutil.copy2
            copy(source, target, follow_symlinks=False)
