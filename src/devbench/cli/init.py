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
) -> None:
    """Write a devbench.yml and a workflow for a program."""
    from devbench.cli.screen import say
    from devbench.jobs import init as job

    request = job.Request(program, resource or (), library or (), device or (), build, force)
    for line in job.init(request):
        say(line)
