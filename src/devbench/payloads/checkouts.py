"""Checking a commit out in a repository of its own. The user's repository is only read."""

import base64
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from devbench.system import git
from devbench.system.cache import remove_tree


@dataclass(frozen=True)
class Credential:
    """A token for one server, such as https://github.com. It is never written to a file."""

    server: str
    token: str = field(repr=False)

    def as_config(self) -> dict[str, str]:
        """Git's settings that send it to that server alone, also for submodules given by SSH."""
        server = self.server.rstrip("/")
        basic = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        return {
            f"http.{server}/.extraheader": f"AUTHORIZATION: basic {basic}",
            f"url.{server}/.insteadOf": f"git@{urlsplit(server).hostname}:",
        }


def check_out(source: Path, commit: str, target: Path, credential: Credential | None) -> None:
    """Make `target` a checkout of `commit`, with submodules and LFS files where `source` has them.

    What `source` lacks is fetched from its remote. Raises `git.GitError`.
    """
    config = credential.as_config() if credential and credential.token else {}
    _check_out(source, git.remote_url(source), commit, target, config)


def reset(checkout: Path) -> None:
    """Undo all that a build did to a checkout that `check_out` made."""
    _in(checkout, "reset", "--hard", "--quiet")
    _in(checkout, "clean", "-ffdxq")
    for path in git.submodules(checkout):
        if (checkout / path / ".git").exists():
            reset(checkout / path)


def without_password(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def _check_out(
    source: Path, url: str | None, commit: str, target: Path, config: Mapping[str, str]
) -> None:
    store = git.common_folder(source) if (source / ".git").exists() else None
    _start(target, url, commit)
    if not (store and _borrow(store, commit, target)):
        if not url:
            raise git.GitError(f"{source} lacks {commit}, and has no remote to fetch it from.")
        _start(target, url, commit)
        _in(target, "fetch", "--quiet", "--depth=1", "--no-tags", "--", url, commit, config=config)
        _detach(target, commit)
    if store and any(store.glob("lfs/objects/*/*/*")):
        _in(target, "lfs", "install", "--local", "--skip-repo")
        borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(store / "objects")}
        git.run(target, "lfs", "pull", config=config, env=borrowed)
    in_source = git.submodules(source) if store else {}
    for path, pinned in git.submodules(target).items():
        left_empty = path in in_source and not (source / path / ".git").exists()
        if not left_empty:
            _check_out(source / path, _submodule_url(target, path), pinned, target / path, config)


def _start(target: Path, url: str | None, commit: str) -> None:
    remove_tree(target)
    target.mkdir(parents=True, exist_ok=True)
    hashing = ["--object-format=sha256"] if len(commit) == 64 else []
    git.run(target, "init", "--quiet", "--template=", *hashing)
    if url:
        _in(target, "remote", "add", "--", "origin", without_password(url))


def _borrow(store: Path, commit: str, target: Path) -> bool:
    """Check out from the user's own objects, with history and tags for `git describe`."""
    (target / ".git/objects/info/alternates").write_text(f"{store / 'objects'}\n")
    if (store / "shallow").exists():
        shutil.copyfile(store / "shallow", target / ".git/shallow")
    try:
        _detach(target, commit)
    except git.GitError:
        return False
    with suppress(git.GitError):
        _in(target, "fetch", "--quiet", str(store), "refs/tags/*:refs/tags/*")
    return True


def _detach(target: Path, commit: str) -> None:
    """Unlike `checkout`, `reset` fails where a partial clone lacks a file's contents."""
    _in(target, "update-ref", "--no-deref", "HEAD", commit)
    git.run(target, "reset", "--hard", "--quiet", env={"GIT_LFS_SKIP_SMUDGE": "1"})


def _submodule_url(checkout: Path, path: str) -> str | None:
    """Git itself resolves a URL that is relative to the remote's."""
    try:
        _in(checkout, "submodule", "--quiet", "init", "--", path)
        paths = _in(checkout, "config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$")
        keys = dict(entry.split("\n", 1)[::-1] for entry in paths.split("\0") if entry)
        return _in(checkout, "config", f"{keys[path].removesuffix('.path')}.url")
    except git.GitError:
        return None


def _in(checkout: Path, *args: str, config: Mapping[str, str] | None = None) -> str:
    """Name the repository, lest git find one further up where a build has deleted this one."""
    return git.run(checkout, *args, config=config, env={"GIT_DIR": ".git"})
