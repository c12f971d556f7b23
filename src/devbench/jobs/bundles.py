"""The files that a run leaves in its bundle, and where it may not leave them."""

import re
from collections.abc import Iterable
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.judge import judge
from devbench.report import Context, render, results_json
from devbench.results import stored
from devbench.results.build import MANIFEST
from devbench.results.bundle import BUILD, PAGE, RESULTS
from devbench.results.model import Results
from devbench.results.payload import LocalPayload


def require_apart(out: Path, baseline: Path) -> None:
    if baseline.resolve() in [path.resolve() for path in (out, out / RESULTS, out / BUILD)]:
        raise DevbenchError(f"{out} holds the baseline. Write this run elsewhere, with --out.")


def require_outside(out: Path, payloads: Iterable[LocalPayload]) -> None:
    for original in (path for local in payloads for path in (local.originals or {}).values()):
        if original.is_dir() and out.resolve().is_relative_to(original.resolve()):
            raise DevbenchError(
                f"{out} lies in {original}, so each bundle would join the next run's payload. "
                "Choose a folder outside it with --out."
            )


def require_no_strangers(out: Path) -> None:
    """A bundle may replace an earlier one, but not the user's own files of the same names."""
    found = [path for path in (out / RESULTS, out / BUILD / MANIFEST) if path.is_file()]
    strangers = [path for path in found if not _is_ours(path)]
    if not found and (out / PAGE).is_file():
        strangers.append(out / PAGE)
    if strangers:
        raise DevbenchError(
            f"{strangers[0]} is not part of a bundle, and would be overwritten. "
            "Move it, or choose another folder with --out."
        )


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb'\s*\{\s*"format"\s*:\s*\d', file.read(100)))


def write_without_build(results: Results, out: Path) -> None:
    require_no_strangers(out)
    if (out / BUILD / MANIFEST).exists():
        raise DevbenchError(
            f"{out} holds a build, which these results would be taken to describe. "
            "Choose another folder with --out."
        )
    write_results(results, out)
    write_page(results, out)


def write_results(results: Results, out: Path) -> None:
    stored.write_text(results_json(results), out / RESULTS)


def write_page(results: Results, out: Path, context: Context | None = None) -> None:
    stored.write_text(render(judge(results), "html", context or Context()), out / PAGE)
