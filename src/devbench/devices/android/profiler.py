"""Sampling a launch's stacks with the phone's own simpleperf, which needs no root."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from devbench.devices.android import deadlines
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.cleanup import TAG, Changes
from devbench.devices.android.shell import Shell, words
from devbench.profiles.recording import (
    UNKNOWN,
    Frame,
    ProfilerError,
    Sample,
    SampledStacks,
    off_beat,
)

_DATA = f"{HOME}/profile"
MOST_HERTZ = 2000
"""A phone unwinds each stack as it comes, and loses samples at much more than this."""
_PROPERTIES = (
    "security.perf_harden",
    "debug.perf_event_max_sample_rate",
    "debug.perf_cpu_time_max_percent",
    "debug.perf_event_mlock_kb",
)
"""simpleperf sets these as it needs them, and leaves them so."""

_REPORT = "simpleperf report-sample --show-callchain"
_WAITING = b"Waiting for process"
_IS_HEARD_FROM = 31
"""Before this API level, nothing that it prints on an app's behalf arrives."""
_SECONDS_TO_ATTACH = 1.5
_SAMPLE_START = b"\nsample:\n"
_HEAD = re.compile(rb"time: (\d+)\n *event_count: (\d+)")
_FRAME = re.compile(rb"vaddr_in_file: ([0-9a-f]+)\n *file: (.*)\n *symbol: (.*)")
_NAMELESS = re.compile(r"unknown|.*\[\+[0-9a-f]+\]")
_LOST = re.compile(rb"^ *lost_count: (\d+)", re.MULTILINE)


class SimpleperfRecorder:
    """Records one launch at a time, into a file for each rank, or each start of an app."""

    def __init__(self, adb: Adb, changes: Changes) -> None:
        self._adb, self._changes = adb, changes
        self._is_ready = False

    def wrapper(self, hertz: int, rank: int) -> str:
        """Return the words to put before a command, to have it sampled."""
        self._prepare()
        return f"{_record(hertz, rank)} --log error"

    @contextmanager
    def watching(self, package: str, hertz: int, number: int, sdk: int) -> Iterator[None]:
        """Sample the next process of an app, which is not running yet, and no later one."""
        self._prepare()
        said = bytearray()
        # SELinux lets it write to a pipe on the app's behalf, and not to adbd's socket.
        script = (
            f"export {TAG}; {{ echo $BASHPID; "
            f"exec {_record(hertz, number)} --app {words(package)} < /dev/null; }} 2>&1 | cat"
        )
        with self._adb.shell(script, said.extend, said.extend) as shell:
            self._receive(shell, deadlines.ANSWER, until=lambda: b"\n" in said)
            patience = deadlines.ANSWER if sdk >= _IS_HEARD_FROM else _SECONDS_TO_ATTACH
            self._receive(shell, patience, until=lambda: _WAITING in said)
            pid, _, complaint = said.decode(errors="replace").partition("\n")
            if shell.status is not None or not pid.isdecimal():
                raise _refusal(package, complaint)
            yield
            self._adb.output(f"kill -TERM {pid}")
            self._receive(shell, deadlines.FILES)

    def read(self, *numbers: int) -> SampledStacks:
        """Fetch the samples of these recordings as one, and delete them from the phone."""
        parts = [self._read(f"{_DATA}.{number}") for number in numbers]
        samples = [sample for part in parts for sample in part.samples]
        return SampledStacks(samples, sum(part.lost for part in parts))

    def _read(self, data: str) -> SampledStacks:
        report, said = SampleReport(), bytearray()
        # Newer releases drop samples with broken stacks unless told not to; older ones refuse that.
        script = (
            f"{{ {_REPORT} --remove-gaps 0 -i {data} || {_REPORT} -i {data}; }} && rm -f {data}"
        )
        with self._adb.shell(script, report.add, said.extend) as shell:
            self._receive(shell, deadlines.FILES)
        if shell.status != 0:
            gist = _gist(said.decode(errors="replace"))
            raise ProfilerError(f"simpleperf could not read what it recorded: {gist}")
        return report.finish()

    def _receive(
        self, shell: Shell, seconds: float, until: Callable[[], bool] = lambda: False
    ) -> None:
        deadline = time.monotonic() + seconds
        while shell.status is None and time.monotonic() < deadline and not until():
            self._adb.receive([shell])

    def _prepare(self) -> None:
        """Try simpleperf first: a broken one would not start the program."""
        if self._is_ready:
            return
        if not self._adb.output("command -v simpleperf"):
            raise ProfilerError(
                "the phone has no simpleperf.", "Phones have it from Android 10 on."
            )
        values = self._adb.output("; ".join(f'echo "$(getprop {name})"' for name in _PROPERTIES))
        restoring = (
            f'[ "$(getprop {name})" = {words(value)} ] || setprop {name} {words(value)}'
            for name, value in zip(_PROPERTIES, values.splitlines(), strict=False)
        )
        self._changes.will_undo("; ".join([f"rm -f {_DATA}.*", *restoring]))
        trial = f"{_record(100, 0)} sh -c : && rm -f {_DATA}.0"
        tried = self._adb.run_in_new_shell(trial, deadlines.COMMAND)
        if tried.status != 0:
            raise ProfilerError(f"simpleperf cannot record on this phone: {_gist(tried.said)}")
        self._is_ready = True


class SampleReport:
    """Reads what `simpleperf report-sample --show-callchain` prints, as it comes."""

    def __init__(self) -> None:
        self._samples: list[Sample] = []
        self._unread = b""
        self._frame = cache(_frame)
        self._stacks: dict[tuple[Frame, ...], tuple[Frame, ...]] = {}

    def add(self, data: bytes) -> None:
        *blocks, self._unread = (self._unread + data).split(_SAMPLE_START)
        for block in blocks:
            self._read(block)

    def finish(self) -> SampledStacks:
        self._read(self._unread)
        lost = _LOST.search(self._unread)
        self._samples.sort(key=lambda sample: sample.time)
        return SampledStacks(self._samples, int(lost[1]) if lost else 0)

    def _read(self, block: bytes) -> None:
        if head := _HEAD.search(block):
            stack = tuple(map(self._frame, _FRAME.findall(block))) or (UNKNOWN,)
            stack = self._stacks.setdefault(stack, stack)
            self._samples.append(Sample(int(head[1]) / 1e9, int(head[2]) / 1e9, stack))


def _frame(fields: tuple[bytes, ...]) -> Frame:
    address, file, symbol = (field.decode(errors="replace") for field in fields)
    if file == "unknown":
        return UNKNOWN
    return Frame(file, int(address, 16), None if _NAMELESS.fullmatch(symbol) else symbol)


def _record(hertz: int, number: int) -> str:
    """The event counts nanoseconds, and needs no hardware counters."""
    rate = off_beat(min(hertz, MOST_HERTZ))
    return f"simpleperf record -e cpu-clock:u -f {rate} -g -o {_DATA}.{number}"


def _refusal(package: str, said: str) -> ProfilerError:
    remedy = 'Add `<profileable android:shell="true"/>` to `<application>` in its manifest.'
    if "isn't debuggable" in said:
        return ProfilerError(f"{package} is not profileable.", remedy)
    if not said.strip():
        return ProfilerError(f"simpleperf cannot record {package}: is it profileable?", remedy)
    return ProfilerError(f"simpleperf cannot record {package}: {_gist(said)}")


def _gist(said: str) -> str:
    """Its last line, without the place in simpleperf's source."""
    line = said.strip().rpartition("\n")[2].split("] ", 1)[-1]
    return (line[:200].rstrip(".") or "it gave no reason") + "."
