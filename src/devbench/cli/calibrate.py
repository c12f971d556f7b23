from typing import Annotated

import typer

from devbench.cli import options


def calibrate(
    program: options.Program = None,
    config: options.Config = None,
    only: options.Only = None,
    device: options.Device = None,
    resource: options.Resource = None,
    library: options.Library = None,
    launches: Annotated[
        int | None,
        typer.Option(
            min=3, metavar="N", help="Pairs for each case. [default: 20, or what the budget allows]"
        ),
    ] = None,
    budget: options.Budget = None,
    threshold: options.Threshold = None,
) -> None:
    """Pair head with itself, to see what these devices can detect."""
    from devbench.cli.screen import say, show, watching
    from devbench.jobs.calibrate import measure_noise
    from devbench.jobs.gate import require_a_device
    from devbench.jobs.options import RunOptions
    from devbench.report.calibration import render_calibration

    suite = options.suite_of(config, program, resource, library)
    chosen = RunOptions(
        only=tuple(only or ()),
        devices=tuple(device or ()),
        threshold=options.threshold_of(threshold),
        budget=options.budget_of(budget),
        launches=launches,
    )
    with watching() as observer:
        results = measure_noise(suite, chosen, observer)
    if not results.cancelled:
        require_a_device(results)
    show(render_calibration(results, inline=bool(program)))
    if results.cancelled:
        say("Cancelled.")
        raise typer.Exit(130)
    raise typer.Exit(int(any(result.failure for result in results.results)))
