"""What a caller asks of a run: what to measure, how, and against what."""

from dataclasses import dataclass, field
from pathlib import Path

from devbench.measure.case import Settings
from devbench.results.bundle import Bundle, open_bundle
from devbench.results.history import History
from devbench.results.model import Baseline, EarlierRegression, Results, Varied
from devbench.results.reasons import Reason
from devbench.suite import Shard, Suite
from devbench.suite.quantities import (
    parse_extra_time,
    parse_option,
    parse_percent,
    parse_time_limit,
)
from devbench.system.errors import DevbenchError

__all__ = [
    "Base",
    "Provenance",
    "Request",
    "Resumption",
    "Selection",
    "Settings",
    "local_base",
    "parse_settings",
]


@dataclass(frozen=True)
class Selection:
    """Which of the suite's cases to measure."""

    only: tuple[str, ...] = ()
    """Names of benchmarks; empty for all."""
    devices: tuple[str, ...] = ()
    """Selectors that replace those of the config."""
    shard: Shard | None = None


@dataclass(frozen=True)
class Provenance:
    """Where head comes from, and its place among the jobs and commits of its suite."""

    suite: str | None = None
    part: str | None = None
    parts: int = 1
    repository: str | None = None
    """Its web address."""
    commit: str | None = None
    workspace: Path = field(default_factory=Path.cwd)
    """Resources from outside it are not put in the build unless the config asks."""
    reasons: tuple[Reason, ...] = ()
    """What the report is to say of how the run came about."""
    history: History | None = None
    """The target branch's, if not just that of the base's bundle."""
    recent: tuple[str, ...] = ()
    """The branch's commits before head, oldest first, to put the history in order."""
    record_history: bool = False
    """Whether this run is a baseline, which adds itself to the history that it carries."""
    earlier_regressions: tuple[EarlierRegression, ...] = ()
    """What `judge.to_remember` gave at the pull request's last push."""


@dataclass(frozen=True)
class Resumption:
    """An earlier attempt, from whose launches a run may go on."""

    folder: Path
    """Its bundle, or a folder with its results."""
    asked: bool = False
    """Whether the user named it."""
    afresh: bool = False
    """Whether it is to be set aside, and the report is to say so."""


@dataclass(frozen=True)
class Request:
    suite: Suite
    selection: Selection = field(default_factory=Selection)
    settings: Settings = field(default_factory=Settings)
    provenance: Provenance = field(default_factory=Provenance)
    resumption: Resumption | None = None
    checkout: Path | None = None
    """Where head was built, if not in the suite's own folder."""
    sources: str = ""
    """A hash of what both sides were built from, where devbench built them."""


@dataclass(frozen=True)
class Base:
    """Where base's files are: in a bundle, in a checkout of it, or in head itself."""

    baseline: Baseline = field(default_factory=Baseline)
    """Which commit it is. Default: the bundle's."""
    bundle: Bundle | None = None
    path: Path | None = None
    """Where the user keeps that bundle."""
    checkout: Path | None = None
    own_config: bool = True
    """Whether that checkout's config says where its files are, and not head's."""
    itself: bool = False
    varied: Varied | None = None
    """Base is head's own build, with this matrix value."""

    @property
    def results(self) -> Results | None:
        return self.bundle.results if self.bundle else None


def parse_settings(
    prefix: str = "",
    *,
    threshold: str | None = None,
    margin: str | None = None,
    budget: str | None = None,
    confirm: str | None = None,
    launches: int | None = None,
    debug: bool = False,
    in_workflow: bool = False,
) -> Settings:
    """Parse flags, inputs or arguments as they were typed. An error puts `prefix` on the name."""
    return Settings(
        threshold=parse_option(f"{prefix}threshold", threshold, parse_percent),
        margin=parse_option(f"{prefix}margin", margin, parse_percent),
        budget=parse_option(f"{prefix}budget", budget, parse_time_limit),
        confirm=parse_option(f"{prefix}confirm", confirm, parse_extra_time),
        launches=launches,
        debug=debug,
        in_workflow=in_workflow,
    )


def local_base(baseline: Path | None, base_dir: Path | None) -> Base | None:
    if baseline and base_dir:
        raise DevbenchError("Give either a baseline or a base-dir, not both.")
    if baseline:
        return Base(bundle=open_bundle(baseline), path=baseline)
    return Base(checkout=base_dir) if base_dir else None
