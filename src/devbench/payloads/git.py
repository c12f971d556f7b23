"""What git says of a local checkout, if there is git and this is one."""

import os
import subprocess
from pathlib import Path

from devbench import log


def clean_commit(folder: Path) -> str | None:
    """None where tracked files have been edited, since what was built is then no commit."""
    commit = _git(folder, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*")
    return None if commit is None or commit.endswith("-dirty") else commit


def default_branch(folder: Path) -> str:
    if remote := _git(folder, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("origin/")
    local = _git(folder, "branch", "--list", "--format=%(refname:short)", "main", "master")
    return (local or _git(folder, "branch", "--show-current") or "main").split()[0]


def top_folder(folder: Path) -> Path | None:
    top = _git(folder, "rev-parse", "--show-toplevel")
    return Path(top) if top else None


def is_tracked(path: Path) -> bool:
    return bool(_git(path.parent, "--literal-pathspecs", "ls-files", "--", path.name))


def _git(folder: Path, *args: str) -> str | None:
    try:
        git = subprocess.run(
            ["git", *args],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=10,
            env=log.without_workflow_variables(os.environ),
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return git.stdout.strip() if git.returncode == 0 else None
