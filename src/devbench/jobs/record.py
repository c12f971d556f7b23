"""`devbench run --record`: a run at the desk, or in any CI, that joins its branch's history."""

import logging
from dataclasses import replace
from pathlib import Path

from devbench.jobs.releases import with_local_releases
from devbench.jobs.request import Base, Request
from devbench.results.bundle import INCOMING, RESULTS, open_bundle
from devbench.results.history import History
from devbench.system import git
from devbench.system.errors import DevbenchError

_LOGGER = logging.getLogger(__name__)


def baseline_so_far(baseline: Path | None, out: Path) -> Path | None:
    """A folder that is renewed in place has no baseline before its first run."""
    in_place = baseline is not None and baseline.resolve() == out.resolve()
    return None if in_place and not _has_results(out) else baseline


def recorded(request: Request, base: Base | None, out: Path) -> tuple[Request, Base | None]:
    """The same run, made to add the checked-out commit to the history that base carries."""
    root, commit = request.suite.root, request.provenance.commit
    if request.settings.debug:
        raise DevbenchError("--mode debug measures too little to record. Leave out one of the two.")
    if commit is None:
        raise DevbenchError(
            f"--record files the numbers under a commit, and {root} has edits that are in none. "
            "Commit or stash them."
            if git.top_folder(root)
            else f"--record files the numbers under a commit, and {root} is in no git checkout. "
            "Run it in one."
        )
    history = (base.results.history if base and base.results else None) or History()
    if not history.entries and _has_history(out):
        raise DevbenchError(
            f"{out} holds a history, which this run would replace with a new one. "
            f"Add to it with --baseline {out}, or choose another folder with --out."
        )
    before = base and (base.baseline.commit or (base.bundle.commit if base.bundle else None))
    if base and not before:
        raise DevbenchError(
            "Base is not known to be of any commit, so no commit could be named for a change. "
            "Record against a bundle that was measured in a clean checkout, or against none."
        )
    if base and before and before != commit:
        if _is_ancestor(root, commit, before):
            raise DevbenchError(
                f"The checked-out commit is older than the baseline, {before[:7]}, so it would be "
                "blamed for what later commits changed. Record commits in their order."
            )
        is_parent = git.parents(root, commit)[:1] == [before]
        base = replace(base, baseline=base.baseline.model_copy(update={"parent": is_parent}))
    # Paired with itself, a commit would lose the step that it made.
    is_known = before == commit and _was_measured(history, commit)
    if is_known:
        _LOGGER.warning("%s is in the history already, which stays as it is.", commit[:7])
    provenance = replace(
        request.provenance,
        repository=git.web_address(root),
        history=with_local_releases(history, root, commit),
        record_history=not is_known,
    )
    return replace(request, provenance=provenance), base


def _has_results(folder: Path) -> bool:
    return (folder / RESULTS).exists() or (folder / INCOMING / RESULTS).exists()


def _has_history(folder: Path) -> bool:
    results = open_bundle(folder).results if _has_results(folder) else None
    return bool(results and results.history and results.history.entries)


def _was_measured(history: History, commit: str) -> bool:
    places = [place for place, entry in enumerate(history.entries) if entry.commit == commit]
    levels = (level for line in history.lines for at in places for level in line.levels[at:][:1])
    return any(level is not None for level in levels)


def _is_ancestor(root: Path, commit: str, of: str) -> bool:
    return git.ask(root, "merge-base", "--is-ancestor", "--end-of-options", commit, of) is not None
