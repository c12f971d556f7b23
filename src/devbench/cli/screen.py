"""The terminal: data to stdout; progress and warnings to stderr."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from devbench.judge import Judgement
from devbench.measure.case import Observer
from devbench.report import Context, Format, plain, print_terminal, render, sentence
from devbench.results.reasons import Reason

_SECONDS_BETWEEN_LINES = 15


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


@contextlib.contextmanager
def watching(*, debug: bool = False) -> Iterator[Observer]:
    if debug or not sys.stderr.isatty():
        yield Lines()
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TextColumn("{task.completed}/{task.total} cases"),
        TimeElapsedColumn(),
        TextColumn("{task.fields[activity]}", markup=False),
    )
    with Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=2
    ) as bars:
        yield Bars(bars)


class _Screen(Observer):
    def warn(self, reason: Reason) -> None:
        say(sentence(reason))


class Bars(_Screen):
    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}

    def progress(self, device: str, done: int, total: int, activity: str) -> None:
        if device not in self._tasks:
            self._tasks[device] = self._bars.add_task(plain(device), total=total, activity="")
        self._bars.update(self._tasks[device], completed=done, activity=plain(activity))


class Lines(_Screen):
    """For a log: a line when a case ends, and otherwise one now and then."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[int, float]] = {}
        self._lock = threading.Lock()

    def progress(self, device: str, done: int, total: int, activity: str) -> None:
        done_then, then = self._last.get(device, (-1, 0.0))
        if done > done_then or time.monotonic() - then > _SECONDS_BETWEEN_LINES:
            self._last[device] = done, time.monotonic()
            self.echo(f"{device}: {done}/{total} cases, {activity}")

    def echo(self, text: str) -> None:
        with self._lock:
            say(text)
