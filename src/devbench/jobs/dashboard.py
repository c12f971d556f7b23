"""The dashboard of a history, with what the local checkout knows of its commits."""

import logging
from collections.abc import Sequence
from pathlib import Path

from devbench.jobs.history import history_of
from devbench.jobs.releases import local_tags, with_local_releases
from devbench.report import Context, dashboard
from devbench.report.names import is_hash
from devbench.results.model import Results
from devbench.system import git

_LOGGER = logging.getLogger(__name__)
_SHALLOW = (
    "This page was made in a shallow clone, so releases and commits' subjects may be missing. "
    "Run `git fetch --unshallow --tags` first, or check out with `fetch-depth: 0`."
)
_NO_CHECKOUT = (
    "This page was made outside a checkout of the measured repository, so releases and commits' "
    "subjects are missing. Run `devbench history` in one."
)


def render_dashboard(parts: Sequence[Results], checkout: Path) -> str:
    history, context = history_of(parts), Context().located(parts)
    commits = [entry.commit for entry in history.entries]
    tags: list[str] = []
    if subjects := _subjects(checkout, commits):
        context = Context(repository_url=context.repository_url or git.web_address(checkout))
        newest = next(commit for commit in reversed(commits) if commit in subjects)
        history, tags = with_local_releases(history, checkout, newest), [*local_tags(checkout)]
    is_shallow = git.ask(checkout, "rev-parse", "--is-shallow-repository") == "true"
    if notice := _SHALLOW if is_shallow else "" if subjects else _NO_CHECKOUT:
        _LOGGER.warning("%s", notice)
    return dashboard.document(history, parts[0].suite or "", context, subjects, tags, notice)


def _subjects(checkout: Path, commits: list[str]) -> dict[str, str]:
    """The first line of the message of each of these commits that the checkout has."""
    hashes = [*filter(is_hash, commits)]
    options = "--no-walk", "--ignore-missing", "--no-commit-header", "--format=%H %s"
    listed = git.ask(checkout, "rev-list", *options, *hashes, "--") if hashes else None
    lines = (line.partition(" ") for line in (listed or "").split("\n"))
    return {commit: subject for commit, _, subject in lines if commit in hashes}
