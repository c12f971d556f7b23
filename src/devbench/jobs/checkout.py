"""What git says of a local checkout, if there is git and this is one."""

import subprocess
from pathlib import Path


def clean_commit(folder: Path) -> str | None:
    """None where tracked files have been edited, since what was built is then no commit."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        git = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    commit = git.stdout.strip()
    return commit if git.returncode == 0 and not commit.endswith("-dirty") else None
