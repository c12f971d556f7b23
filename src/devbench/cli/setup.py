"""The commands for setting up."""

from pathlib import Path
from typing import Annotated

import typer

from devbench.cli import options


def init(
    program: Annotated[
        list[str],
        typer.Argument(metavar="-- PROGRAM [ARG]...", help="A binary, an .apk, or an iPhone app."),
    ],
    resource: options.Resource = None,
    library: options.Library = None,
    device: options.Device = None,
    build: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="What the workflow runs to build PROGRAM.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that are there.")] = False,
    verbose: options.Verbose = False,
) -> None:
    """Write a devbench.yml and a workflow for a program."""
    from devbench.cli.screen import say
    from devbench.jobs import init as job

    answers = job.Answers(program, resource or (), library or (), device or (), build, force)
    for line in job.init(answers):
        say(line)


def devices(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    verbose: options.Verbose = False,
) -> None:
    """List what is attached, with the remedy for any fault."""
    import json

    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from devbench.cli.screen import say
    from devbench.jobs.devices import list_devices
    from devbench.report import plain

    attached, problems = list_devices()
    for problem in problems:
        say(f"warning: {problem.cause} {problem.remedy}")
    if as_json:
        listed = [
            one.info.model_dump(exclude={"alias"})
            | {"serial": one.address, "state": one.state}
            | (vars(one.problem) if one.problem else {"cause": None, "remedy": None})
            for one in attached
        ]
        print(json.dumps(listed, indent=2))
        return
    headings = ("Serial", "Kind", "Model", "OS", "ABI", "State")
    table = Table(*(Column(name, overflow="fold") for name in headings), box=None, pad_edge=False)
    for one in attached:
        info = one.info
        kind = f"{info.kind} emulator" if info.emulator else info.kind
        cells = (one.address, kind, info.model, info.os, info.abi, one.state)
        table.add_row(*(Text(plain(cell or "")) for cell in cells))
    console = Console()
    console.width = console.width if console.is_terminal else 160
    console.print(table)
    for one in attached:
        if one.problem:
            print(plain(f"\n{one.problem.cause} {one.problem.remedy}"))
        if one.only_by_id:
            print(
                plain(f"\n{one.address} is on Wi-Fi: it is used only if `devices` gives that id.")
            )
    if all(one.info.kind == "host" for one in attached):
        say("No phone is attached. On Android, allow USB debugging; on an iPhone, trust this Mac.")


def doctor(
    device: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SELECTOR",
            help="host, android, ios, a serial or a model pattern. Repeatable. [default: all]",
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write the transcript.")
    ] = Path("devbench-doctor.json"),
    replay: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Read a transcript again, and touch no device."),
    ] = None,
    verbose: options.Verbose = False,
) -> None:
    """Try on each device all that a run will ask of it."""
    from devbench.cli import checkup

    raise typer.Exit(checkup.replay(replay) if replay else checkup.examine(device or (), out))
