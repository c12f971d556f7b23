"""The dashboard of a history, with what the local checkout knows of its commits."""

from collections.abc import Collection, Sequence
from pathlib import Path

from devbench.jobs.history import history_of
from devbench.report import Context, dashboard
from devbench.report.dashboard import Release
from devbench.report.names import is_hash
from devbench.results.model import Results
from devbench.system import git

_MOST_TAGS = 100
_FURTHEST_BASELINE = 10
"""A release's own commit often has no run, as when it only sets the version."""


def render_dashboard(parts: Sequence[Results], checkout: Path) -> str:
    """Outside a checkout of the measured repository, it has no subjects and no releases."""
    history = history_of(parts)
    subjects = _subjects(checkout, [entry.commit for entry in history.entries])
    context = Context().located(parts)
    if subjects and not context.repository_url:
        context = Context(repository_url=git.web_address(checkout))
    releases = _releases(checkout, subjects) if subjects else []
    return dashboard.document(history, parts[0].suite or "", context, subjects, releases)


def _subjects(checkout: Path, commits: list[str]) -> dict[str, str]:
    """The first line of the message of each of these commits that the checkout has."""
    hashes = [*filter(is_hash, commits)]
    options = "--no-walk", "--ignore-missing", "--no-commit-header", "--format=%H %s"
    listed = git.ask(checkout, "rev-list", *options, *hashes, "--") if hashes else None
    lines = (line.partition(" ") for line in (listed or "").split("\n"))
    return {commit: subject for commit, _, subject in lines if commit in hashes}


def _releases(checkout: Path, measured: Collection[str]) -> list[Release]:
    """Each of the newest tags that has a baseline at its commit, or shortly before it."""
    options = "--sort=-creatordate", f"--count={_MOST_TAGS}", "--format=%(refname:strip=2)"
    releases = []
    for tag in (git.ask(checkout, "for-each-ref", *options, "refs/tags") or "").split():
        walk = "--first-parent", f"--max-count={_FURTHEST_BASELINE + 1}", f"refs/tags/{tag}"
        ancestors = (git.ask(checkout, "rev-list", *walk, "--") or "").split()
        if nearest := next((commit for commit in ancestors if commit in measured), None):
            releases.append(Release(tag, nearest, ancestors.index(nearest)))
    return releases
