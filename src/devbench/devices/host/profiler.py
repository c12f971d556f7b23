"""Sampling a launch's stacks with Linux's `perf`, which needs no hardware counters for that."""

import os
import re
import resource
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from devbench.devices.commands import Commands
from devbench.devices.host.processes import Order
from devbench.devices.protocol import DeviceError
from devbench.profiles import elf
from devbench.profiles.recording import (
    UNKNOWN,
    Frame,
    ProfilerError,
    Sample,
    SampledStacks,
    off_beat,
)

_DATA = "perf.data"
_MOST_BYTES = 2 * 2**30
_READING_SECONDS = 300.0
# Unwinding by DWARF needs no frame pointers. With no build ids, nothing is left in ~/.debug.
_RECORD = (
    *("record", "--event", "cpu-clock:u", "--call-graph", "dwarf", "--max-size", f"{_MOST_BYTES}B"),
    # A recent kernel refuses a user the whole event, if it asks for the kernel's frames too.
    *("--user-callchains", "--no-buildid", "--no-buildid-cache", "--no-bpf-event"),
)
_SCRIPT = (
    *("script", "--fields", "time,period,ip,sym,dso"),
    *("--show-lost-events", "--no-inline", "--no-demangle"),
)
_SAMPLE = re.compile(r"^ *(\d+\.\d+): +(\d+) *\n((?:\t.*\n)*)", re.MULTILINE)
_FRAME = re.compile(r"\s*([0-9a-f]+) (.*?) \(([/\[].*)\)")
_LOST = re.compile(r"PERF_RECORD_LOST lost (\d+)")


class PerfRecorder:
    """`perf record`, attached from outside, so the program's status and output stay its own."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._refusal: ProfilerError | None = None

    def wrap(self, order: Order, folder: Path, hertz: int) -> Order:
        if self._refusal:
            raise self._refusal
        options = ["--freq", str(off_beat(hertz)), "--mmap-pages", f"{_buffer_bytes()}B", "--quiet"]
        watcher = [_find_perf(), *_RECORD, *options, "--output", str(folder / _DATA)]
        return replace(order, hold=True, watcher=watcher)

    def read(self, folder: Path) -> SampledStacks:
        data = folder / _DATA
        if data.exists() and data.stat().st_size >= _MOST_BYTES:
            raise ProfilerError(
                f"`perf` recorded more than {_MOST_BYTES >> 30} GiB.",
                "Give the benchmark fewer threads, or set `profile: never`.",
            )
        # The user's own settings could change the layout, or send `perf` to a symbol server.
        env = {**os.environ, "PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": ""}
        argv = [_find_perf(), *_SCRIPT, "--input", str(data)]
        try:
            script = self._commands.run(argv, _READING_SECONDS, env)
            if not script.ok:
                self._refusal = self._why_not(data)
                raise self._refusal or ProfilerError(f"`perf script` said: {_gist(script.stderr)}")
        except DeviceError as error:
            raise ProfilerError(error.problem.cause) from None
        return parse_script(script.stdout)

    def _why_not(self, data: Path) -> ProfilerError | None:
        """Try `perf` alone, as what it says in a launch would be taken for the program's output."""
        tried = self._commands.run([_find_perf(), *_RECORD, "--output", str(data), "--", "true"])
        if tried.ok:
            return None
        if "perf_event_paranoid" in tried.stderr or "permitted" in tried.stderr:
            return ProfilerError(
                "this machine does not let `perf` sample a program.",
                "Run `sysctl kernel.perf_event_paranoid=2` as root; "
                "a container must also allow `perf_event_open`.",
            )
        return ProfilerError(
            f"`perf record` said: {_gist(tried.stderr)}", "Install the `perf` that fits the kernel."
        )


def parse_script(text: str) -> SampledStacks:
    """Read what `perf script` prints for `_SCRIPT`. The files that it names must be at hand."""

    @cache
    def shift(file: str) -> int:
        with suppress(OSError, ValueError), Path(file).open("rb") as stream:
            return elf.code_shift(stream)
        return 0

    @cache
    def frame(line: str) -> Frame:
        found = _FRAME.fullmatch(line)
        if not found or found[3] == "[unknown]":
            return UNKNOWN
        offset, symbol, file = found.groups()
        return Frame(file, int(offset, 16) + shift(file), None if symbol == "[unknown]" else symbol)

    @cache
    def stack(lines: str) -> tuple[Frame, ...]:
        return tuple(map(frame, lines.split("\n")[:-1])) or (UNKNOWN,)

    samples = [
        Sample(float(found[1]), int(found[2]) / 1e9, stack(found[3]))
        for found in _SAMPLE.finditer(text)
    ]
    return SampledStacks(samples, lost=sum(map(int, _LOST.findall(text))))


def _find_perf() -> str:
    if sys.platform != "linux":
        raise ProfilerError("the host is profiled by `perf`, which only Linux has.")
    if perf := shutil.which("perf"):
        return perf
    raise ProfilerError(
        "this machine has no `perf`.",
        "To see which function got slower, install `linux-perf` (Debian) or "
        "`linux-tools-generic` (Ubuntu).",
    )


def _buffer_bytes() -> int:
    """Each core's buffer: as large as may be locked in memory, so that few samples are lost.

    Its header page counts too: the kernel's small extra allowance is shared by all of a user's
    processes, and another profiler may hold it.
    """
    lockable, _ = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    share = lockable // (os.cpu_count() or 1) if lockable >= 0 else sys.maxsize
    return next((size for size in (2**22, 2**21, 2**20) if size < share), 2**19)


def _gist(stderr: str) -> str:
    return " ".join(stderr.split())[:200].rstrip(".") + "."
