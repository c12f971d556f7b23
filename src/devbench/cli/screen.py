"""The terminal: data to stdout; progress and warnings to stderr."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from devbench.judge import Judgement
from devbench.measure.observer import Observer
from devbench.report import Context, Format, plain, print_terminal, render

_SECONDS_BETWEEN_LINES = 15


def print_report(judgement: Judgement, format: Format, context: Context) -> None:
    if format == "terminal" and sys.stdout.isatty():
        print_terminal(judgement, Console(), context)
    else:
        print(render(judgement, format, context).rstrip("\n"))


def say(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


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


class Bars(Observer):
    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}

    def progress(self, device: str, done: int, total: int, activity: str) -> None:
        if device not in self._tasks:
            self._tasks[device] = self._bars.add_task(plain(device), total=total, activity="")
        self._bars.update(self._tasks[device], completed=done, activity=plain(activity))


class Lines(Observer):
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
