from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TERMINAL = "terminal"
    CSV = "csv"
    V3 = "v3"


def history(
    bundle: Annotated[
        Path, typer.Argument(metavar="BUNDLE", help="A bundle, or its results.json.")
    ],
    format: Annotated[
        Format, typer.Option(help="Trends, CSV, or records for PyTorch's benchmark database.")
    ] = Format.TERMINAL,
) -> None:
    """Print the history of recent baselines that a bundle carries."""
    from devbench.cli.screen import show
    from devbench.jobs.history import open_history
    from devbench.report import render_history

    show(render_history(open_history(bundle), format.value))
