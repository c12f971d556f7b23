"""A bundle: a folder with the results of one run and the build that they measured."""

from dataclasses import dataclass
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.results import stored
from devbench.results.build import MANIFEST, Build
from devbench.results.model import Results

RESULTS = "results.json"
PAGE = "report.html"
LOGS = "logs"
BUILD = "build"


@dataclass(frozen=True)
class Bundle:
    """At least one of the two is there. A build alone is a full baseline."""

    results: Results | None
    build: Build | None

    @property
    def commit(self) -> str | None:
        commits = (
            self.build.manifest.commit if self.build else None,
            self.results.commit if self.results else None,
        )
        return next(filter(None, commits), None)


def open_bundle(path: Path) -> Bundle:
    """Open a bundle, a lone `results.json`, or artifacts as `gh run download` lays them out."""
    if not path.is_dir():
        return Bundle(stored.load(Results, path), None)
    results = _only(path, RESULTS, f"devbench-results-*/{RESULTS}")
    manifest = _only(path, f"{BUILD}/{MANIFEST}", MANIFEST, f"devbench-build-*/{MANIFEST}")
    if results is None and manifest is None:
        raise DevbenchError(
            f"{path} is not a bundle: it has no {RESULTS} and no {BUILD}/{MANIFEST}. "
            "Give the folder that `devbench run --out` wrote."
        )
    return Bundle(
        stored.load(Results, results) if results else None,
        Build.open(manifest.parent) if manifest else None,
    )


def _only(folder: Path, *patterns: str) -> Path | None:
    for pattern in patterns:
        found = sorted(folder.glob(pattern))
        if len(found) > 1:
            names = ", ".join(path.parent.name for path in found)
            raise DevbenchError(f"{folder} holds several parts ({names}). Give one of them.")
        if found:
            return found[0]
    return None
