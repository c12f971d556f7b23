from pathlib import Path
from typing import Annotated

import typer

from devbench.cli import options


def read(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Each is a launch or more.")
    ],
    reader: options.Reader = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write a bundle. [default: print results.json]"),
    ] = None,
) -> None:
    """Turn a benchmark's saved output into results."""
    from devbench.cli.screen import say, show
    from devbench.jobs.output import write_without_build
    from devbench.jobs.read import open_results
    from devbench.results import stored

    results = open_results(*files, reader=reader)
    for result in results.results:
        for warning in [
            *(f"{name} failed: {why}" for name, why in result.errors.items()),
            *result.notes,
        ]:
            say(f"warning: {warning}")
    if out:
        write_without_build(results, out)
        say(f"The bundle is in {out}.")
    else:
        show(stored.dump(results))
