"""The few lines of a failed launch's output that say why it failed.

The cause is seldom at the very end. It may be on the quieter stream, or above a long stack. So each
stream's lines are ranked, and the streams take turns to fill the excerpt.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, takewhile, zip_longest

from devbench.devices.protocol import Exit
from devbench.profiles.names import short_name
from devbench.profiles.recording import Frame
from devbench.system.masking import masked_bytes

LINES = 30
"""Of output. Headings and the marks of cuts come on top."""
WIDTH = 200

_SEARCHED_BYTES = 2**20
"""At each end of a stream."""
_ALARM = re.compile(
    r"error|exception|fatal|panic|abort|assert|fail|fault\b(?<!default)|terminate|denied|killed"
    r"|cannot|can't|could not|unable to|no such|not found|out of memory|what\(\)",
    re.IGNORECASE,
)
_FRAME = re.compile(r"\s+\S|#\d+ |(?:\S+ ){2} *\d+ +\d+ [A-Z] [^:]*: \s")
"""A line of a stack: indented, numbered, or indented after logcat's prefix."""
_NUMBER = re.compile(r"[0-9a-f]*\d[0-9a-fx]*")
_TOP_FRAMES = 4
_LAST_LINES = 3
_ALARMS = 4
_FRAMES_UNDER_ALARM = 8
_BACKTRACE_LINES = 16


def excerpt(process: Exit, log_name: str) -> str:
    """Return the lines that best explain a failure, in order, with each cut marked.

    If anything was cut, the last line names `log_name`, which holds the whole output.
    """
    sources = {"stdout": process.stdout, "stderr": process.stderr, "logcat": process.logcat}
    streams = [_Stream(name, masked_bytes(data)) for name, data in sources.items() if data.strip()]
    turns = zip_longest(*([(stream, n) for n in stream.ranked()] for stream in streams))
    for stream, number in list(filter(None, chain.from_iterable(turns)))[:LINES]:
        stream.shown.add(number)
    lines = []
    for stream in streams:
        if len(streams) > 1:
            lines.append(f"--- {stream.name}")
        lines += stream.written()
    if any(stream.is_cut for stream in streams):
        lines.append(f"[the whole output is in {log_name}]")
    return "\n".join(lines)


def backtrace(frames: Sequence[Frame]) -> str:
    """Return the top of a native crash's stack. A run of equal calls takes one line."""
    calls = (
        f"{short_name(frame.function) if frame.function else hex(frame.address)} "
        f"in {posixpath.basename(frame.file)}"
        for frame in frames
    )
    lines: list[str] = []
    depth = 0
    for call, run in groupby(calls):
        if len(lines) == _BACKTRACE_LINES:
            lines.append(_cut(len(frames) - depth, "frame"))
            break
        times = len(list(run))
        lines.append(f"#{depth:02} {call}" + (f" ({times} times)" if times > 1 else ""))
        depth += times
    return "\n".join(lines)


def _cut(count: int, what: str) -> str:
    return f"[{count:,} {what}{'' if count == 1 else 's'} cut]"


class _Stream:
    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.shown: set[int] = set()
        lines = data.rstrip().lstrip(b"\r\n").split(b"\n")
        searched = chain(_within_reach(lines, 1), reversed(list(_within_reach(lines, -1))))
        # A progress bar rewrites its line: only its last state was left on the screen.
        self._lines = {
            number: lines[number].rstrip().rpartition(b"\r")[2].decode(errors="replace")
            for number in searched
        }

    @property
    def is_cut(self) -> bool:
        return any(n not in self.shown or len(line) > WIDTH for n, line in self._lines.items())

    def ranked(self) -> list[int]:
        """The numbers of its best lines, best first."""
        numbers = list(self._lines)
        alarms = self._alarms()
        # The last alarm ended the program; the first often led to all the others.
        alarms = [*alarms[-1:], *alarms[:1], *alarms[: -_ALARMS - 1 : -1]]
        # A sanitizer's report goes on with other stacks, and ends in an indented table.
        under = next(filter(None, map(self._stack_under, alarms)), ())
        stack = self._top_of_last_stack()
        order = chain(
            alarms[:1],
            stack[:1],
            alarms[1:],
            numbers[: -_LAST_LINES - 1 : -1],
            under,
            stack[1:],
            (alarm + after for after in (1, 2) for alarm in alarms[:2]),
            numbers[: -LINES - 1 : -1],
        )
        return [number for number in dict.fromkeys(order) if number in self._lines]

    def written(self) -> Iterator[str]:
        expected, end = 0, max(self._lines) + 1
        for number in [*sorted(self.shown), end]:
            if cut := number - expected:
                yield _cut(cut, "line")
            if number != end:
                yield _narrowed(self._lines[number])
            expected = number + 1

    def _alarms(self) -> list[int]:
        """Lines that speak of a failure. Those that differ only in their numbers count once."""
        latest = {
            _NUMBER.sub("", line[:WIDTH]): number
            for number, line in self._lines.items()
            if _ALARM.search(line) and not _FRAME.match(line)
        }
        return sorted(latest.values())

    def _stack_under(self, alarm: int) -> Sequence[int]:
        """The first frames of a stack that starts within two lines, after the line above them."""
        for top in (alarm + 1, alarm + 2):
            below = range(top, top + _FRAMES_UNDER_ALARM)
            frames = list(takewhile(lambda n: _FRAME.match(self._lines.get(n, "")), below))
            if len(frames) > 1:
                return [top - 1, *frames]
        return ()

    def _top_of_last_stack(self) -> Sequence[int]:
        """The line that heads the last run of frames, whatever it says, and the first frames."""
        top = None
        for number in reversed(self._lines):
            if _FRAME.match(self._lines[number]):
                top = number
            elif top is not None:
                break
        return () if top is None else range(top - 1, top + _TOP_FRAMES)


def _within_reach(lines: Sequence[bytes], step: int) -> Iterator[int]:
    """The numbers of the lines at one end, from that end inwards."""
    room = _SEARCHED_BYTES
    for number in range(len(lines))[::step]:
        yield number
        if (room := room - len(lines[number]) - 1) <= 0:
            return


def _narrowed(line: str) -> str:
    """Cut a long line, around its first word of alarm if that lies beyond the cut."""
    if len(line) <= WIDTH:
        return line
    alarm = _ALARM.search(line)
    start = alarm.start() - WIDTH // 4 if alarm and alarm.start() > WIDTH // 2 else 0
    return "…" * bool(start) + line[start : start + WIDTH] + "…" * (start + WIDTH < len(line))
