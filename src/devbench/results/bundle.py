"""A bundle: a folder with the results of one run and the build that they measured."""

from dataclasses import dataclass
from pathlib import Path

from devbench.results import stored
from devbench.results.build import MANIFEST, Build
from devbench.results.model import Results
from devbench.system.errors import DevbenchError

RESULTS = "results.json"
PAGE = "report.html"
LOGS = "logs"
BUILD = "build"
PROFILES = "profiles"
INCOMING = ".devbench-incoming"
"""A new bundle's files, while they replace the old one's. Any that is here is the bundle's own."""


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

    @property
    def halves_agree(self) -> bool:
        """Whether the results are of this very build, as far as the two can tell."""
        if not (self.build and self.results):
            return True
        manifest, results = self.build.manifest, self.results
        built = {(b.benchmark, *sorted(b.params.items())): b.payload for b in manifest.payloads}
        pairs = ((built.get((r.benchmark, *sorted(r.params.items()))), r) for r in results.results)
        return len({manifest.commit, results.commit} - {None}) < 2 and all(
            payload.digest == result.payload
            for payload, result in pairs
            if payload and result.payload
        )


def open_bundle(path: Path) -> Bundle:
    """Open a bundle, a lone `results.json`, or artifacts as `gh run download` lays them out."""
    if not path.is_dir():
        return Bundle(stored.load(Results, path), None)
    results = _only(path, f"{INCOMING}/{RESULTS}", RESULTS, f"devbench-results-*/{RESULTS}")
    places = f"{INCOMING}/{BUILD}/", f"{BUILD}/", "", "devbench-build-*/"
    manifest = _only(path, *(place + MANIFEST for place in places))
    build = Build.open(manifest.parent) if manifest else None
    if results is None and build is None:
        raise DevbenchError(
            f"{path} is not a bundle: it has no {RESULTS} and no {BUILD}/{MANIFEST}. "
            "Give the folder that `devbench run --out` wrote."
        )
    return Bundle(stored.load(Results, results) if results else None, build)


def _only(folder: Path, *patterns: str) -> Path | None:
    for pattern in patterns:
        found = sorted(folder.glob(pattern))
        if len(found) > 1:
            names = ", ".join(path.parent.name for path in found)
            raise DevbenchError(f"{folder} holds several parts ({names}). Give one of them.")
        if found:
            return found[0]
    return None
