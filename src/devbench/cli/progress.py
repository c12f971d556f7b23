"""What a terminal or a log shows during a run: each device's work, the time left, the verdict."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from devbench.cli.screen import say
from devbench.measure.case import Observer, Outlook
from devbench.report import numbers, plain, sentence
from devbench.report.escape import one_line
from devbench.report.wording import some
from devbench.results.reasons import Reason

TICK, LONGEST_SILENCE = 1.0, 6.0
"""Seconds."""
_NAME_LIMIT = 60


@contextmanager
def watching(*, as_log: bool = False) -> Iterator[Observer]:
    """It speaks from the start, so enter it before anything that is slow, such as a build."""
    if as_log or not sys.stderr.isatty():
        log = _Log()
        with _ticking(log.break_silence):
            yield log
        return
    board = _Board()
    live = Live(
        console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    )

    def redraw() -> None:
        live.update(Text("\n".join(board.lines()), no_wrap=True, overflow="ellipsis"), refresh=True)

    with live, _ticking(redraw):
        yield board


@contextmanager
def _ticking(tick: Callable[[], None]) -> Iterator[None]:
    def keep_ticking() -> None:
        while not ended.wait(TICK):
            tick()

    ended, thread = threading.Event(), threading.Thread(target=keep_ticking, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


class _Board(Observer):
    """Keeps what there is to show."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._activities: dict[str, str] = {}
        self._outlook: Callable[[], Outlook] | None = None

    def progress(self, device: str, done: int, total: int, activity: str) -> None:
        begun = f" (case {done + 1} of {total})" if done + 1 < total else ""
        self._activities[device] = plain(f"{device}: {activity}{begun}")

    def follow(self, outlook: Callable[[], Outlook] | None) -> None:
        self._outlook, self._activities = outlook, {}

    def warn(self, reason: Reason) -> None:
        self.echo(sentence(reason))

    def echo(self, text: str) -> None:
        say(text)

    def lines(self) -> list[str]:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        outlook = self._outlook
        state = summary(outlook()) if outlook else "Still working."
        return [f"[{minutes}:{seconds:02}] {state}", *self._activities.copy().values()]


class _Log(_Board):
    """A line when a device has begun or ended a case, and one whenever it was silent for long."""

    def __init__(self) -> None:
        super().__init__()
        self._done: dict[str, int] = {}
        self._spoke = self._began
        self._lock = threading.Lock()

    def progress(self, device: str, done: int, total: int, activity: str) -> None:
        super().progress(device, done, total, activity)
        if done != self._done.get(device):
            self._done[device] = done
            self.echo(self._activities[device])

    def echo(self, text: str) -> None:
        with self._lock:
            self._spoke = time.monotonic()
            say(text)

    def break_silence(self) -> None:
        if time.monotonic() >= self._spoke + LONGEST_SILENCE:
            self.echo(" | ".join(self.lines()))


def summary(outlook: Outlook) -> str:
    """Such as `12 min of the budget left. So far: decode is slower.`"""
    found = [
        *_said(outlook.failed, "fails", "fail"),
        *_said(outlook.slower, "is slower", "are slower"),
        *_said(
            [it for it in outlook.leads if it not in outlook.slower], "looks slower", "look slower"
        ),
    ]
    found = found or ["nothing looks slower"] * outlook.is_compared
    sentences = [_time_left(outlook.seconds_left), f"So far: {'; '.join(found)}." if found else ""]
    return " ".join(filter(None, sentences)) or "Measuring."


def _time_left(seconds: float) -> str:
    if seconds <= 0:
        return "The budget is spent."
    return f"{numbers.duration(seconds)} of the budget left." if math.isfinite(seconds) else ""


def _said(names: Sequence[str], of_one: str, of_several: str) -> list[str]:
    names = [one_line(name, _NAME_LIMIT) for name in dict.fromkeys(names)]
    return [f"{some(names)} {of_several if names[1:] else of_one}"] if names else []
