"""Running git, and what it says of a local checkout."""

import logging
import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from devbench.system import log, masking
from devbench.system.errors import DevbenchError

_LOGGER = logging.getLogger(__name__)
_QUESTION_SECONDS = 10
_WORK_SECONDS = 3600
_REPOSITORY_VARIABLE = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)")
_REMOTE = re.compile(
    r"(?:(?P<web>https?://)(?:[^/]*@)?(?P<site>[\w.:-]+)/"
    r"|(?:ssh|git)://(?:[^/]*@)?(?P<ssh>[\w.-]+)(?::\d+)?/"
    r"|(?:[\w.-]+@)?(?P<scp>[\w.-]{2,}):)"
    r"(?P<path>[\w.~-]+(?:/[\w.~-]+?)+?)(?:\.git)?/?"
)


class GitError(DevbenchError):
    """A git command failed. The message has git's own words."""


def clean_commit(folder: Path) -> str | None:
    """None where tracked files have been edited, since what was built is then no commit."""
    edits = ask(folder, "status", "--porcelain", "-uno", "--ignore-submodules=untracked")
    return ask(folder, "rev-parse", "--verify", "HEAD") if edits == "" else None


def parents(folder: Path, commit: str, config: Mapping[str, str] | None = None) -> list[str]:
    """Read from the commit itself, since `git log` hides those that a shallow clone lacks."""
    header = run(folder, "cat-file", "commit", commit, config=config).partition("\n\n")[0]
    return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]


def default_branch(folder: Path) -> str:
    if remote := ask(folder, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("origin/")
    local = ask(folder, "branch", "--list", "--format=%(refname:short)", "main", "master")
    return (local or ask(folder, "branch", "--show-current") or "main").split()[0]


def top_folder(folder: Path) -> Path | None:
    top = ask(folder, "rev-parse", "--show-toplevel")
    return Path(top) if top else None


def is_tracked(path: Path) -> bool:
    return bool(ask(path.parent, "--literal-pathspecs", "ls-files", "--", path.name))


def remote_url(folder: Path) -> str | None:
    """The address of `origin`, or else of the first remote."""
    remotes = (ask(folder, "remote") or "").split()
    name = "origin" if "origin" in remotes else next(iter(remotes), None)
    return name and ask(folder, "config", f"remote.{name}.url")


def web_address(folder: Path) -> str | None:
    """Where a browser finds the remote, without any credential that its URL holds."""
    remote = _REMOTE.fullmatch(remote_url(folder) or "")
    if remote is None:
        return None
    site = remote["web"] and remote["web"] + remote["site"]
    return f"{site or 'https://' + (remote['ssh'] or remote['scp'])}/{remote['path']}"


def common_folder(folder: Path) -> Path:
    """The `.git` that holds the objects, also for a linked worktree or a submodule."""
    return (folder / run(folder, "rev-parse", "--git-common-dir")).resolve()


def submodules(top: Path) -> dict[str, str]:
    """The commit of each submodule, by its path."""
    entries = run(top, "ls-files", "--stage", "-z")
    found = re.findall(r"(?:^|\0)160000 (\w+) \d\t([^\0]+)", entries)
    return {path: commit for commit, path in found}


def environment() -> dict[str, str]:
    """Our variables, less the workflow's and those that tie git to the user's repository."""
    variables = masking.without_workflow_variables(os.environ)
    return {k: v for k, v in variables.items() if not _REPOSITORY_VARIABLE.fullmatch(k)}


def run(
    folder: Path,
    *args: str,
    config: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    seconds: float = _WORK_SECONDS,
) -> str:
    """Return git's output. `config` goes by the environment, which `ps` does not show."""
    variables = environment() | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    first = int(variables.get("GIT_CONFIG_COUNT") or 0)
    for index, (key, value) in enumerate((config or {}).items(), first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        variables["GIT_CONFIG_COUNT"] = str(index + 1)
    with log.call(_LOGGER, "git", shlex.join(args)) as call:
        try:
            git = subprocess.run(
                ["git", *args],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
                env={**variables, **(env or {})},
            )
        except OSError as error:
            raise GitError(f"Cannot run git in {folder}: {error.strerror}.") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {args[0]} did not end in {seconds:g} s.") from None
        call.status = git.returncode
    if git.returncode:
        raise GitError(
            masking.masked(f"git {args[0]}: {git.stderr.decode(errors='replace').strip()}")
        )
    return os.fsdecode(git.stdout).rstrip("\n")


def ask(folder: Path, *args: str) -> str | None:
    """None where there is no git, no checkout or no answer."""
    try:
        return run(folder, *args, seconds=_QUESTION_SECONDS)
    except GitError:
        return None
