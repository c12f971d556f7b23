"""From the processes of one launch to numbers, or to a failure; and the log of their output."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from devbench.devices.protocol import Exit
from devbench.errors import DevbenchError
from devbench.readers import Pattern, Reading, Series, UnusableOutputError, read_output
from devbench.results.model import Failure, Side
from devbench.results.reasons import Code, Reason
from devbench.suite.config import Benchmark

WALL_TIME = "wall-time"
"""The name that stands for a reader where none knows the output."""
_TAIL_LINES = 20
_TAIL_BYTES = 4000
_MAX_LOG_ENTRIES = 12
_MAX_LOGGED_BYTES = 256 << 10
_COUNTERS = {"memory": ("peak memory", "B"), "instructions": ("instructions", "instructions")}

Rank = int | None


@dataclass(frozen=True)
class Outcome:
    """One launch of one side: a failure, or a reading for each rank."""

    readings: dict[Rank, Reading] = field(default_factory=dict)
    failure: Failure | None = None
    failed_rank: Rank = None
    readers: dict[Rank, str] = field(default_factory=dict)
    """For each process, the reader that knew its output."""

    @classmethod
    def unstaged(cls, error: DevbenchError) -> Self:
        return cls(failure=Failure(reason=Code.NOT_STAGED(error=str(error))))


def outcome_of(
    exits: Sequence[Exit], side: Side, benchmark: Benchmark, bound: Mapping[Rank, str]
) -> Outcome:
    """Read one launch. `bound` has the reader that knew each process before, and must again."""
    processes: list[tuple[Rank, Exit]] = [
        (rank if benchmark.ranks else None, process) for rank, process in enumerate(exits)
    ]
    for rank, process in sorted(processes, key=lambda ranked: ranked[1].bystander):
        if how := process.failure:
            reason = Code.TIMED_OUT(how=how) if process.timed_out else Code.CRASHED(how=how)
            return _failed(process, rank, side, reason)
    outcome = Outcome()
    for rank, process in processes:
        reading = _read(process, benchmark, benchmark.reader or bound.get(rank))
        if isinstance(reading, Reason):
            return _failed(process, rank, side, reading)
        outcome.readers[rank] = reading.reader
        outcome.readings.update(_by_rank(reading, rank))
    return outcome


def _read(process: Exit, benchmark: Benchmark, reader: str | None) -> Reading | Reason:
    """The numbers of a process that ran well, or why it has none."""
    streams = [data for name, data in _streams(process).items() if name in benchmark.results]
    outputs = [data.decode(errors="replace") for data in (*process.files.values(), *streams)]
    patterns = [
        Pattern(name, own.regex, own.unit or "", own.better)
        for name, own in benchmark.metrics.items()
        if own.regex
    ]
    counted = [
        Series(*_COUNTERS[counter], "lower", [[float(count)]])
        for counter, count in sorted(process.counters.items())
    ]
    try:
        reading = None if reader == WALL_TIME else read_output(outputs, reader, patterns)
    except UnusableOutputError as error:
        return Code.UNUSABLE_OUTPUT(error=str(error))
    if reading:
        taken = {series.name for series in reading.series}
        extra = [series for series in counted if series.name not in taken]
        return replace(reading, series=[*reading.series, *extra])
    if reader is None and (named := set(benchmark.results) - {"stdout", "stderr"}):
        return Code.UNKNOWN_FILES(places=sorted(named))
    if process.seconds is not None:
        counted.insert(0, Series("wall time", "ms", "lower", [[process.seconds * 1000]]))
    return Reading(WALL_TIME, counted) if counted else Code.UNKNOWN_OUTPUT()


def _streams(process: Exit) -> dict[str, bytes]:
    return {"stdout": process.stdout, "stderr": process.stderr, "logcat": process.logcat}


def _by_rank(reading: Reading, process: Rank) -> dict[Rank, Reading]:
    """A program that starts its own ranks reports them all; one of ours reports only itself."""
    ranks: dict[Rank, list[Series]] = {}
    for series in reading.series:
        ranks.setdefault(series.rank, []).append(series)
    if process is not None:
        own = {series.name: series for key in (None, process) for series in ranks.get(key, [])}
        ranks = {process: list(own.values())}
    return {rank: replace(reading, series=series) for rank, series in ranks.items()}


def _failed(process: Exit, rank: Rank, side: Side, reason: Reason) -> Outcome:
    tail = "\n".join(filter(None, map(_tail, _streams(process).values())))
    failure = Failure(reason=reason, exit_status=process.exit_status, log_tail=tail, side=side)
    return Outcome(failure=failure, failed_rank=rank)


def _tail(stream: bytes) -> str:
    lines = stream[-_TAIL_BYTES:].decode(errors="replace").rstrip().splitlines()
    return "\n".join(lines[-_TAIL_LINES:])


def clear_logs(folder: Path) -> None:
    """Remove an earlier run's logs of cases, and nothing else."""
    for path in folder.glob("case-*.log"):
        if re.fullmatch(r"case-\d+-[\w.=-]*\.log", path.name):
            path.unlink()


class CaseLog:
    """The output of a case's first launches, and of those that failed."""

    def __init__(self, folder: Path, number: int, label: str) -> None:
        slug = re.sub(r"[^A-Za-z0-9_.=-]+", "-", label)[:80]
        self._path = folder / f"case-{number}-{slug}.log"
        self._entries = 0

    def add(self, title: str, exits: Sequence[Exit]) -> None:
        self._entries += 1
        if self._entries > _MAX_LOG_ENTRIES:
            return
        # A log that cannot be written is no reason to lose the measurement.
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                for rank, process in enumerate(exits):
                    of_rank = f", rank {rank}" if len(exits) > 1 else ""
                    file.write(f"=== {title}{of_rank}: it {process.failure or 'ran'}\n".encode())
                    for name, data in {**_streams(process), **process.files}.items():
                        if data:
                            heading = f"--- {name} ({len(data)} bytes)\n".encode(errors="replace")
                            file.write(heading + data[-_MAX_LOGGED_BYTES:].rstrip(b"\n") + b"\n")
