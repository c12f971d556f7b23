"""The commands that answer a question at the desk, and gate nothing."""

import tempfile
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from devbench.cli import options
from devbench.system.errors import DevbenchError


def ab(
    vary: Annotated[
        str,
        typer.Option(
            metavar="NAME=A,B[,C…]", help="The values that {NAME} takes. The first is base."
        ),
    ],
    program: options.Program = None,
    same: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=NAME", help="Two runtimes' names for one metric. Repeatable."),
    ] = None,
    config: options.Config = None,
    only: options.Only = None,
    device: options.Device = None,
    resource: options.Resource = None,
    library: options.Library = None,
    cpus: options.Cpus = None,
    interleave: options.Interleave = False,
    launches: options.Launches = None,
    budget: options.Budget = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the results and the page here.")
    ] = None,
    format: options.FormatOption = options.Format.TERMINAL,
    threshold: options.Threshold = None,
    margin: options.Margin = None,
    verbose: options.Verbose = False,
) -> None:
    """Compare settings of one build, such as thread counts or models, in pairs."""
    from devbench.cli.progress import watching
    from devbench.cli.screen import print_report, say
    from devbench.jobs.request import Request, Selection, parse_settings
    from devbench.jobs.run import compare_values, exit_status, require_a_measurement
    from devbench.judge import judge
    from devbench.report import Context
    from devbench.suite import parse_varied

    name, values = parse_varied(vary)
    suite = options.suite_of(
        config, program, resource, library, cpus, interleave, varied=(name, values)
    )
    settings = parse_settings(
        "--", threshold=threshold, margin=margin, budget=budget, launches=launches
    )
    if lone := next((one for one in same or () if "=" not in one.strip("=")), None):
        raise DevbenchError(f"--same: {lone!r} is not two metrics' names, as in tg128=decode.")
    settings = replace(settings, same=tuple(same or ()))
    request = Request(suite, Selection(tuple(only or ()), tuple(device or ())), settings)
    with tempfile.TemporaryDirectory(prefix="devbench-ab-") as scratch, watching() as observer:
        results = compare_values(request, name, values[0], out or Path(scratch), observer)
    if not results.cancelled:
        require_a_measurement(results)
    judgement = judge(results)
    print_report(judgement, format.value, Context())
    if results.cancelled:
        say("Cancelled.")
        raise typer.Exit(130)
    raise typer.Exit(exit_status(judgement, options.verdicts_of(["failed,broken"])))


class BisectFormat(StrEnum):
    TERMINAL = "terminal"
    JSON = "json"


def bisect(
    good: Annotated[str, typer.Argument(metavar="GOOD", help="A revision that is fast.")],
    bad: Annotated[str, typer.Argument(metavar="BAD", help="A later one that is slow.")],
    build: Annotated[str, typer.Option(metavar="COMMAND", help="What builds a checkout.")],
    program: options.Program = None,
    config: options.Config = None,
    only: options.Only = None,
    device: options.Device = None,
    resource: options.Resource = None,
    library: options.Library = None,
    cpus: options.Cpus = None,
    interleave: options.Interleave = False,
    budget: options.Budget = None,
    confirm: options.Confirm = None,
    threshold: options.Threshold = None,
    margin: options.Margin = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Forget the launches of earlier searches.")
    ] = False,
    format: Annotated[
        BisectFormat, typer.Option(help="How to print what was found.")
    ] = BisectFormat.TERMINAL,
    verbose: options.Verbose = False,
) -> None:
    """Find the commit that made it slower. The same command goes on from where it stopped."""
    from devbench.cli.progress import watching
    from devbench.cli.screen import say, show
    from devbench.jobs.bisect import Bisect
    from devbench.jobs.request import Request, Selection, parse_settings
    from devbench.jobs.revisions import Builder
    from devbench.report import bisection

    suite = options.suite_of(config, program, resource, library, cpus, interleave)
    settings = parse_settings(
        "--", threshold=threshold, margin=margin, budget=budget, confirm=confirm
    )
    request = Request(suite, Selection(tuple(only or ()), tuple(device or ())), settings)
    try:
        with watching() as observer:
            builder = Builder(suite.root, build, say)
            search = Bisect(request, builder, say, observer)
            if afresh:
                search.forget()
            found = search.run(good, bad)
    except KeyboardInterrupt:
        say("Stopped. The same command goes on from here.")
        raise typer.Exit(130) from None
    show(bisection.document(found) if format is BisectFormat.JSON else bisection.text(found))
    raise typer.Exit(0 if found.findings else 1)
