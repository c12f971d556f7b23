from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from devbench.cli import options


class Mode(StrEnum):
    CI = "ci"
    DEBUG = "debug"


def run(
    program: options.Program = None,
    config: options.Config = None,
    only: options.Only = None,
    device: options.Device = None,
    resource: options.Resource = None,
    library: options.Library = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="BUNDLE", help="Pair with the build in this bundle.")
    ] = None,
    base_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Pair with this built checkout of base.")
    ] = None,
    launches: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Fix the number of launches, or pairs.")
    ] = None,
    mode: Annotated[
        Mode, typer.Option(help="debug launches each case once, and shows its command and output.")
    ] = Mode.CI,
    budget: options.Budget = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the bundle.")] = Path(
        "devbench-out"
    ),
    format: options.FormatOption = options.Format.TERMINAL,
    threshold: options.Threshold = None,
    fail_on: options.FailOn = None,
) -> None:
    """Measure and write a bundle; given a base, pair with it."""
    from devbench.cli.screen import print_report, say, watching
    from devbench.jobs.checkout import clean_commit
    from devbench.jobs.gate import exit_status, require_a_device
    from devbench.jobs.options import RunOptions, local_base
    from devbench.jobs.run import run_and_store
    from devbench.judge import judge
    from devbench.report import Context

    verdicts = options.verdicts_of(fail_on)
    suite = options.suite_of(config, program, resource, library)
    chosen = RunOptions(
        only=tuple(only or ()),
        devices=tuple(device or ()),
        threshold=options.threshold_of(threshold),
        budget=options.budget_of(budget),
        launches=launches,
        debug=mode == Mode.DEBUG,
        commit=clean_commit(suite.root),
    )
    with watching(debug=chosen.debug) as observer:
        results = run_and_store(suite, chosen, local_base(baseline, base_dir), out, observer)
    judgement = judge(results)
    if format != options.Format.TERMINAL or not results.no_device:
        print_report(judgement, format.value, Context())
    if results.cancelled:
        say(f"Cancelled. What was measured is in {out}.")
        raise typer.Exit(130)
    require_a_device(results)
    say(f"The bundle is in {out}.")
    raise typer.Exit(exit_status(judgement, verdicts))
