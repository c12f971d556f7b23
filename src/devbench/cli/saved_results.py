"""The commands that read what was saved."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, cast

import typer

from devbench import report
from devbench.cli import options
from devbench.system.errors import DevbenchError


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
    from devbench.jobs.bundles import write_without_build
    from devbench.jobs.saved_results import open_results, with_launches
    from devbench.report import sentence

    results = open_results(*files, reader=reader)
    for result in results.results:
        for warning in [
            *(f"{name} failed: {why}" for name, why in result.errors.items()),
            *map(sentence, result.reasons),
        ]:
            say(f"warning: {warning}")
    if out:
        write_without_build(results, out)
        say(f"The bundle is in {out}.")
    else:
        show(with_launches(results))


def compare(
    sides: Annotated[
        list[Path],
        typer.Argument(
            metavar="[BASE] HEAD",
            help="Each is a bundle, a results.json or saved output. "
            "A HEAD that was measured against a base needs no BASE.",
        ),
    ],
    reader: options.Reader = None,
    format: options.FormatOption = options.Format.TERMINAL,
    threshold: options.Threshold = None,
    margin: options.Margin = None,
    fail_on: options.FailOn = None,
) -> None:
    """Judge results that were measured before."""
    from devbench.cli.screen import print_report
    from devbench.jobs import saved_results as job
    from devbench.jobs.request import parse_settings
    from devbench.jobs.run import exit_status, require_a_measurement
    from devbench.jobs.saved_results import open_results
    from devbench.report import Context

    if len(sides) > 2:
        raise DevbenchError(
            f"compare takes a BASE and a HEAD, not {len(sides)} paths. "
            "To make one side of several files, use `devbench read FILE... --out DIR`."
        )
    verdicts = options.verdicts_of(fail_on)
    *base, head = (open_results(side, reader=reader) for side in sides)
    settings = parse_settings("--", threshold=threshold, margin=margin)
    judgement = job.compare(base[0] if base else None, head, settings.threshold, settings.margin)
    print_report(judgement, format.value, Context())
    require_a_measurement(head)
    raise typer.Exit(exit_status(judgement, verdicts))


class HistoryFormat(StrEnum):
    TERMINAL = "terminal"
    HTML = "html"
    CSV = "csv"
    V3 = "v3"


def history(
    bundles: Annotated[
        list[Path],
        typer.Argument(
            metavar="BUNDLE...", help="A bundle or its results.json; or one for each part."
        ),
    ],
    format: Annotated[
        HistoryFormat,
        typer.Option(help="Trends, the dashboard, CSV, or records for PyTorch's database."),
    ] = HistoryFormat.TERMINAL,
) -> None:
    """Print the history of recent baselines that a bundle carries."""
    from devbench.cli.screen import show
    from devbench.jobs.dashboard import render_dashboard
    from devbench.jobs.history import history_of, open_recorded
    from devbench.report import render_history

    parts = open_recorded(bundles)
    if format is HistoryFormat.HTML:
        show(render_dashboard(parts, Path.cwd()))
    else:
        show(render_history(history_of(parts), cast("report.HistoryFormat", format.value)))
