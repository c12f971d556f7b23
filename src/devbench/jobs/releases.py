"""A repository's tags, from a checkout or from its server."""

import re
import tempfile
from pathlib import Path

from devbench.payloads.checkouts import Credential
from devbench.results.history import History
from devbench.results.retention import with_releases
from devbench.system import git

_SECONDS = 60


def local_tags(checkout: Path) -> dict[str, str]:
    """Each tag's commit, newest first."""
    fields = "--format=%(refname:strip=2) %(objectname) %(*objectname)"
    listed = git.ask(checkout, "for-each-ref", "--sort=-creatordate", fields, "refs/tags") or ""
    return {words[0]: words[-1] for line in listed.split("\n") if (words := line.split())}


def remote_tags(url: str, credential: Credential) -> dict[str, str]:
    """Each tag's commit. A workflow's own checkout has no tags. Raises `GitError`."""
    asked = "ls-remote", "--tags", "--", url
    with tempfile.TemporaryDirectory() as folder:  # A checkout's own token would be sent as well.
        listed = git.run(Path(folder), *asked, config=credential.as_config(), seconds=_SECONDS)
    # An annotated tag's commit follows the tag itself.
    found = re.findall(r"^(\w+)\trefs/tags/(.+?)(?:\^\{\})?$", listed, re.MULTILINE)
    return {tag: commit for commit, tag in found}


def with_local_releases(history: History, checkout: Path, tip: str) -> History:
    """`tip` is the newest commit of the measured branch."""
    branch = git.ask(checkout, "rev-list", "--first-parent", tip, "--") or ""
    return with_releases(history, local_tags(checkout), branch.split())
