"""The `devbench` command: one file for each subcommand, and no logic.

A command imports its job when it runs, so that `--help` and a slip of the hand answer at once.
"""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from devbench.cli import calibrate, ci, compare, demo, devices, history, init, read, run
from devbench.errors import DevbenchError
from devbench.report import plain

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(demo.demo)
app.command()(devices.devices)
app.command()(init.init)
app.command()(run.run)
app.command()(read.read)
app.command()(compare.compare)
app.command()(calibrate.calibrate)
app.command()(history.history)
app.add_typer(ci.app, name="ci")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"devbench {version('devbench-action')}")
        raise typer.Exit


@app.callback()
def _devbench(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Benchmark a change on your own phones, in coin-tossed pairs against its base."""


def main(argv: Sequence[str] | None = None) -> NoReturn:
    gc.set_threshold(100_000)  # Results are millions of small lists, with no cycles to look for.
    for stream in (sys.stdout, sys.stderr):
        # A terminal may lack a report's signs. Redirected data must keep them, as in a unit's µ.
        if reconfigure := getattr(stream, "reconfigure", None):
            is_data = stream is sys.stdout and not stream.isatty()
            reconfigure(encoding="utf-8" if is_data else None, errors="replace")
    try:
        app(argv, prog_name="devbench")
    except DevbenchError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        if not error.strerror:
            raise
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(f"{where}{error.strerror}. Check the path, its permissions and the free space.", 2)
    sys.exit(0)


def _fail(message: str, status: int) -> NoReturn:
    lines = [plain(line) for line in message.splitlines()]
    print("error: " + "\n       ".join(lines), file=sys.stderr)
    sys.exit(status)
