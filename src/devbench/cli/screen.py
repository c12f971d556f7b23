"""The terminal: data to stdout; progress and warnings to stderr."""

import os
import sys
from pathlib import Path
from typing import TextIO

from rich.console import Console

from devbench.judge import Judgement
from devbench.report import Context, Format, plain, print_terminal, render


def print_report(judgement: Judgement, format: Format, context: Context) -> None:
    if format == "terminal" and sys.stdout and sys.stdout.isatty():
        print_terminal(judgement, Console(), context)
    else:
        show(render(judgement, format, context).rstrip("\n") + "\n")


def show(data: str) -> None:
    """A reader that has seen enough, as `head` has, does not change the exit status."""
    _write(data, sys.stdout, BrokenPipeError)


def say(text: str) -> None:
    """Progress that cannot be shown is no reason to lose the measurement."""
    _write(plain(text) + "\n", sys.stderr, OSError)


def _write(text: str, stream: TextIO, harmless: type[OSError]) -> None:
    try:
        print(text, end="", file=stream, flush=True)
    except harmless:
        # Python would try what is left in the buffer again at exit.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
