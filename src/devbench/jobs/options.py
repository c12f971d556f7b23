"""What a caller may say about a run, beside the suite itself."""

from dataclasses import dataclass, field
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.report import Context
from devbench.results.bundle import Bundle, open_bundle
from devbench.results.history import History
from devbench.results.model import Results
from devbench.suite import Shard


@dataclass(frozen=True)
class RunOptions:
    only: tuple[str, ...] = ()
    """Names of benchmarks; empty for all."""
    devices: tuple[str, ...] = ()
    """Selectors that replace those of the config."""
    shard: Shard | None = None
    threshold: float | None = None
    """Replaces the suite's, but not that of a benchmark or a metric."""
    budget: float | None = None
    launches: int | None = None
    within_budget: bool = False
    """Whether the budget may cut a fixed number of `launches` short."""
    debug: bool = False
    seed: int | None = None
    suite: str | None = None
    part: str | None = None
    parts: int = 1
    commit: str | None = None
    workspace: Path = field(default_factory=Path.cwd)
    """Resources from outside it are not put in the build unless the config asks."""
    context: Context = field(default_factory=Context)
    """For the page."""
    notes: tuple[str, ...] = ()
    """Sentences for the report."""
    history: History | None = None
    """The target branch's, if not just that of the base's bundle."""
    recent: tuple[str, ...] = ()
    """The branch's commits before head, oldest first, to put the history in order."""
    record_history: bool = False
    """Whether this run is a baseline, which adds itself to the history that it carries."""


@dataclass(frozen=True)
class Base:
    """What to compare head with: a bundle, a checkout of base, or head itself."""

    bundle: Bundle | None = None
    path: Path | None = None
    """Where the user keeps that bundle."""
    checkout: Path | None = None
    itself: bool = False
    commit: str | None = None
    """Default: the bundle's."""
    distance: int = 0
    merge_base: str | None = None
    parent: bool = False
    pinned: str | None = None

    @property
    def results(self) -> Results | None:
        return self.bundle.results if self.bundle else None


def local_base(baseline: Path | None, base_dir: Path | None) -> Base | None:
    if baseline and base_dir:
        raise DevbenchError("Give either a baseline or a base-dir, not both.")
    if baseline:
        return Base(open_bundle(baseline), baseline)
    return Base(checkout=base_dir) if base_dir else None
