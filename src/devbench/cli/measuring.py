"""The commands that launch benchmarks."""

from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from devbench.cli import options
from devbench.system.errors import DevbenchError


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
    cpus: options.Cpus = None,
    interleave: options.Interleave = False,
    baseline: Annotated[
        Path | None, typer.Option(metavar="BUNDLE", help="Pair with the build in this bundle.")
    ] = None,
    base_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Pair with this built checkout of base.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="REVISION", help="Pair the working tree with this git revision."),
    ] = None,
    build: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="With --against: what builds a checkout.")
    ] = None,
    launches: options.Launches = None,
    mode: Annotated[
        Mode, typer.Option(help="debug launches each case once, and shows its command and output.")
    ] = Mode.CI,
    budget: options.Budget = None,
    confirm: options.Confirm = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="BUNDLE", help="Go on from that run's launches of the same builds."),
    ] = None,
    record: Annotated[
        bool,
        typer.Option("--record", help="Add this commit to the history that --baseline carries."),
    ] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the bundle.")] = Path(
        "devbench-out"
    ),
    format: options.FormatOption = options.Format.TERMINAL,
    threshold: options.Threshold = None,
    margin: options.Margin = None,
    fail_on: options.FailOn = None,
    verbose: options.Verbose = False,
) -> None:
    """Measure and write a bundle; given a base, pair with it."""
    from devbench.cli.progress import watching
    from devbench.cli.screen import print_report, say
    from devbench.jobs import revisions
    from devbench.jobs.bundles import NotStoredError, measured_nothing
    from devbench.jobs.record import baseline_so_far, recorded
    from devbench.jobs.request import (
        Provenance,
        Request,
        Resumption,
        Selection,
        local_base,
        parse_settings,
    )
    from devbench.jobs.run import exit_status, require_a_measurement, run_and_store
    from devbench.judge import judge
    from devbench.report import Context
    from devbench.system.git import clean_commit

    verdicts = options.verdicts_of(fail_on)
    suite = options.suite_of(config, program, resource, library, cpus, interleave)
    selection = Selection(tuple(only or ()), tuple(device or ()))
    settings = parse_settings(
        "--",
        threshold=threshold,
        margin=margin,
        budget=budget,
        confirm=confirm,
        launches=launches,
        debug=mode == Mode.DEBUG,
    )
    origin = Provenance(commit=clean_commit(suite.root))
    resumption = Resumption(resume, asked=True) if resume else None
    request = Request(suite, selection, settings, origin, resumption)
    try:
        with watching(as_log=settings.debug) as observer, ExitStack() as stack:
            base = local_base(baseline_so_far(baseline, out) if record else baseline, base_dir)
            if against or build:
                if base or not against:
                    raise DevbenchError(
                        "--against and --build go together, and with no other base."
                    )
                builder = revisions.Builder(suite.root, build or "", say)
                paired = revisions.against(request, against, builder, out)
                request, base = stack.enter_context(paired)
            if record:
                request, base = recorded(request, base, out)
            results = run_and_store(request, base, out, observer)
    except NotStoredError as error:
        print_report(judge(error.results), format.value, Context())
        raise
    judgement = judge(results)
    if format != options.Format.TERMINAL or not results.no_device:
        print_report(judgement, format.value, Context())
    if results.cancelled:
        where = "" if measured_nothing(results) else f" What was measured is in {out}."
        say(f"Cancelled.{where}")
        raise typer.Exit(130)
    require_a_measurement(results)
    say(f"The bundle is in {out}.")
    raise typer.Exit(exit_status(judgement, verdicts))


def calibrate(
    program: options.Program = None,
    config: options.Config = None,
    only: options.Only = None,
    device: options.Device = None,
    resource: options.Resource = None,
    library: options.Library = None,
    cpus: options.Cpus = None,
    interleave: options.Interleave = False,
    launches: Annotated[
        int | None,
        typer.Option(
            min=3, metavar="N", help="Pairs for each case. [default: 20, or what the budget allows]"
        ),
    ] = None,
    as_configured: Annotated[
        bool, typer.Option("--as-configured", help="Measure only the config's way, and no other.")
    ] = False,
    budget: options.Budget = None,
    threshold: options.Threshold = None,
    margin: options.Margin = None,
    verbose: options.Verbose = False,
) -> None:
    """Pair head with itself, to find the quietest way and what it can detect."""
    from devbench.cli.progress import watching
    from devbench.cli.screen import say, show
    from devbench.jobs.calibrate import measure_ways
    from devbench.jobs.request import Request, Selection, parse_settings
    from devbench.jobs.run import require_a_measurement
    from devbench.report.calibration import render_calibration

    suite = options.suite_of(config, program, resource, library, cpus, interleave)
    selection = Selection(tuple(only or ()), tuple(device or ()))
    settings = parse_settings(
        "--", threshold=threshold, margin=margin, budget=budget, launches=launches
    )
    with watching() as observer:
        request = Request(suite, selection, settings)
        ways = measure_ways(request, observer, only_configured=as_configured)
    results = ways[0].results
    if not results.cancelled:
        require_a_measurement(results)
    show(render_calibration(ways, inline=bool(program)))
    if ways[-1].results.cancelled:
        say("Cancelled.")
        raise typer.Exit(130)
    raise typer.Exit(int(any(result.failure for result in results.results)))


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to work.")] = Path(
        "devbench-demo"
    ),
    verbose: options.Verbose = False,
) -> None:
    """See the whole job on this machine, with no phone or token."""
    from devbench.cli.progress import watching
    from devbench.cli.screen import print_report, say
    from devbench.jobs import demo as job
    from devbench.report import Context
    from devbench.results.bundle import PAGE

    say("Pairing two builds of a word counter. Head counts more slowly; it compresses as before.")
    with watching() as observer:
        judgement = job.demo(out, observer)
    print_report(judgement, "terminal", Context())
    say(f"The pull request's comment is in {out / job.COMMENT}, and the page in {out / PAGE}.")
