"""The `devbench` command: options and printing, and no logic.

A command imports its job when it runs, so that `--help` and a slip of the hand answer at once.
"""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from devbench.cli import ci, experiments, measuring, options, saved_results, setup
from devbench.report import plain
from devbench.system import log
from devbench.system.errors import BugError, DevbenchError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(measuring.demo)
app.command()(setup.devices)
app.command()(setup.doctor)
app.command()(setup.init)
app.command()(measuring.run)
app.command()(experiments.ab)
app.command()(experiments.bisect)
app.command()(saved_results.read)
app.command()(saved_results.compare)
app.command()(measuring.calibrate)
app.command()(saved_results.history)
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
    verbose: options.Verbose = False,
) -> None:
    """Benchmark a change on your own phones, in coin-tossed pairs against its base."""


def main(argv: Sequence[str] | None = None) -> NoReturn:
    gc.set_threshold(1_000_000)  # Results are millions of small lists, with no cycles to look for.
    atexit.register(gc.freeze)  # Nor is a last search worth its tenth of a second.
    for stream in (sys.stdout, sys.stderr):
        # A terminal may lack a report's signs. Redirected data must keep them, as in a unit's µ.
        if reconfigure := getattr(stream, "reconfigure", None):
            is_data = stream is sys.stdout and not stream.isatty()
            reconfigure(encoding="utf-8" if is_data else None, errors="replace")
    try:
        with log.warning(lambda line: print(plain(line), file=sys.stderr)):
            app(argv, prog_name="devbench")
    except DevbenchError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        if not error.strerror:
            _fail_for_a_bug()
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(f"{where}{error.strerror}. Check the path, its permissions and the free space.", 2)
    except Exception:
        _fail_for_a_bug()
    sys.exit(0)


def _fail_for_a_bug() -> NoReturn:
    print(plain(traceback.format_exc()), file=sys.stderr)
    _fail(
        "This is a bug in devbench. Please report it with the traceback above.",
        BugError.exit_status,
    )


def _fail(message: str, status: int) -> NoReturn:
    lines = [plain(line) for line in message.splitlines()]
    print("error: " + "\n       ".join(lines), file=sys.stderr)
    sys.exit(status)
