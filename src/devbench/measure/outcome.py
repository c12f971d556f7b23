"""From the processes of one launch to numbers, or to a failure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from devbench.devices.protocol import Exit
from devbench.errors import DevbenchError
from devbench.readers import decode, read_output
from devbench.readers.reading import Pattern, Reading, Series, UnusableOutputError
from devbench.results.model import Failure, Side
from devbench.suite.config import Benchmark

WALL_TIME = "wall-time"
"""The name that stands for a reader where none knows the output."""
_TAIL_LINES = 20
_TAIL_BYTES = 4000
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
        return cls(failure=Failure(cause=f"could not be staged. {error}".rstrip(".")))


def outcome_of(
    launches: Sequence[Exit], side: Side, benchmark: Benchmark, bound: Mapping[Rank, str]
) -> Outcome:
    """`bound` has the reader that knew each process before, and so must know it now."""
    processes: list[tuple[Rank, Exit]] = [
        (rank if benchmark.ranks else None, launch) for rank, launch in enumerate(launches)
    ]
    for rank, launch in sorted(processes, key=lambda process: process[1].bystander):
        if launch.failure:
            return _failed(launch, rank, side, launch.failure)
    outcome = Outcome()
    for rank, launch in processes:
        try:
            reading = _read(launch, benchmark, benchmark.reader or bound.get(rank))
        except UnusableOutputError as error:
            return _failed(launch, rank, side, f"reported no usable result. {error}".rstrip("."))
        outcome.readers[rank] = reading.reader
        outcome.readings.update(_by_rank(reading, rank))
    return outcome


def _read(launch: Exit, benchmark: Benchmark, reader: str | None) -> Reading:
    streams = {"stdout": launch.stdout, "stderr": launch.stderr, "logcat": launch.logcat}
    outputs = [*launch.files.values(), *(streams[s] for s in streams if s in benchmark.results)]
    patterns = [
        Pattern(name, own.regex, own.unit or "", own.better)
        for name, own in benchmark.metrics.items()
        if own.regex
    ]
    counted = [
        Series(*_COUNTERS[counter], "lower", [[float(count)]])
        for counter, count in sorted(launch.counters.items())
    ]
    reading = None if reader == WALL_TIME else read_output(outputs, reader, patterns)
    if reading:
        taken = {series.name for series in reading.series}
        extra = [series for series in counted if series.name not in taken]
        return replace(reading, series=[*reading.series, *extra])
    if reader is None and (named := set(benchmark.results) - {"stdout", "stderr"}):
        raise UnusableOutputError(
            f"No reader knows what is in {', '.join(sorted(named))}, or nothing was written there. "
            "Check results: in the config, or give a metric a regex."
        )
    if launch.seconds is not None:
        counted.insert(0, Series("wall time", "ms", "lower", [[launch.seconds * 1000]]))
    if not counted:
        raise UnusableOutputError(
            'No reader knows its output. Have it print a line such as {"metric": "decode", '
            '"value": 41.2, "unit": "ms"}, or give a metric a regex.'
        )
    return Reading(WALL_TIME, counted)


def _by_rank(reading: Reading, process: Rank) -> dict[Rank, Reading]:
    """A program that starts its own ranks reports them all; one of ours reports only itself."""
    ranks: dict[Rank, list[Series]] = {}
    for series in reading.series:
        ranks.setdefault(series.rank, []).append(series)
    if process is not None:
        own = {series.name: series for key in (None, process) for series in ranks.get(key, [])}
        ranks = {process: list(own.values())}
    return {rank: replace(reading, series=series) for rank, series in ranks.items()}


def _failed(launch: Exit, rank: Rank, side: Side, cause: str) -> Outcome:
    tails = [_tail(stream) for stream in (launch.stdout, launch.stderr, launch.logcat)]
    failure = Failure(
        cause=cause,
        exit_status=launch.exit_status,
        log_tail="\n".join(filter(None, tails)),
        side=side,
    )
    return Outcome(failure=failure, failed_rank=rank)


def _tail(stream: bytes) -> str:
    return "\n".join(decode(stream[-_TAIL_BYTES:]).rstrip().splitlines()[-_TAIL_LINES:])
