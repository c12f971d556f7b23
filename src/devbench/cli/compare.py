from pathlib import Path
from typing import Annotated

import typer

from devbench.cli import options
from devbench.errors import DevbenchError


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
    fail_on: options.FailOn = None,
) -> None:
    """Judge results that were measured before."""
    from devbench.cli.screen import print_report
    from devbench.jobs import compare as job
    from devbench.jobs.gate import exit_status, require_a_device
    from devbench.jobs.read import open_results
    from devbench.report import Context

    if len(sides) > 2:
        raise DevbenchError(
            f"compare takes a BASE and a HEAD, not {len(sides)} paths. "
            "To make one side of several files, use `devbench read FILE... --out DIR`."
        )
    verdicts = options.verdicts_of(fail_on)
    *base, head = (open_results(side, reader=reader) for side in sides)
    judgement = job.compare(base[0] if base else None, head, options.threshold_of(threshold))
    print_report(judgement, format.value, Context())
    require_a_device(head)
    raise typer.Exit(exit_status(judgement, verdicts))
