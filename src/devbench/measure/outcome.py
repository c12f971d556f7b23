"""From the processes of one launch to numbers, or to a failure; and the log of their output."""

import contextlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from devbench.devices.protocol import Exit
from devbench.measure.excerpt import backtrace, excerpt
from devbench.measure.matching import WALL_TIME, Matching
from devbench.profiles.symbols import Symbols
from devbench.readers import (
    OutputSource,
    Pattern,
    Reading,
    Series,
    UnusableOutputError,
    Value,
    read_output,
    read_outputs,
    unread_line,
)
from devbench.results.model import FALLBACK, Failure, Launch, Side
from devbench.results.reasons import Code, Reason
from devbench.suite import Variant
from devbench.system.errors import DevbenchError
from devbench.system.masking import masked_bytes, masked_data

_MAX_LOG_ENTRIES = 12
"""Of launches that passed; and as many again of those that failed."""
_LOGGED_AT_EACH_END = 128 << 10
_COUNTERS = {
    "memory": ("peak memory", "B"),
    "instructions": ("instructions", "instructions"),
    "energy": ("energy", "J"),
}

Rank = int | None


@dataclass(frozen=True)
class Outcome:
    """One launch of one side: a failure, or a reading for each rank."""

    readings: dict[Rank, Reading] = field(default_factory=dict)
    failure: Failure | None = None
    failed_rank: Rank = None
    readers: dict[Rank, str] = field(default_factory=dict)
    """For each process, the reader that knew its output."""
    processes: dict[Rank, Exit] = field(default_factory=dict)
    outputs: dict[Rank, dict[str, Value]] = field(default_factory=dict)
    """What each process computed."""
    reasons: list[Reason] = field(default_factory=list)

    @classmethod
    def unstaged(cls, error: DevbenchError) -> Self:
        return cls(failure=Failure(reason=Code.NOT_STAGED(error=str(error))))

    def outputs_of(self, rank: Rank) -> dict[str, Value] | None:
        """A program that starts its own ranks has one set of outputs, which goes with the first."""
        first = next(iter(self.readings), None)
        return self.outputs.get(rank, self.outputs.get(None) if rank == first else None)

    def described(self, launch: Launch, rank: Rank, samples: dict[str, list[float]]) -> Launch:
        """A copy of `launch` for one rank, with its samples and what else it says of itself."""
        reading, process = self.readings.get(rank), self.processes.get(rank)
        facts: dict[str, object] = {"samples": samples, "differs": {}}
        if reading:
            facts["work"] = work_of(reading)
        if process := process or self.processes.get(None):
            facts |= {"clocks": dict(process.clocks), "rails": dict(process.rails)}
            facts["capped"] = process.capped
        return launch.model_copy(update=facts)


class Reader:
    """Reads the launches of one case."""

    def __init__(
        self, variant: Variant, symbols: Mapping[Side, Symbols], log: str, matching: Matching
    ) -> None:
        """`log` names the file that has a failed launch's whole output."""
        self._matching = matching
        self._benchmark = benchmark = variant.benchmark
        self._symbols, self._log = symbols, log
        self._patterns = [
            Pattern(name, own.regex, own.unit or "", own.better)
            for name, own in benchmark.metrics.items()
            if own.regex
        ]
        self._sources = {
            name: OutputSource(own.regex, own.file and variant.fill(own.file), own.dtype)
            for name, own in benchmark.outputs.items()
        }
        self.output_files = [source.file for source in self._sources.values() if source.file]

    def read(self, exits: Sequence[Exit], side: Side) -> Outcome:
        ranks = self._benchmark.ranks
        outcome = Outcome(processes={n if ranks else None: one for n, one in enumerate(exits)})
        for rank, process in sorted(outcome.processes.items(), key=lambda it: it[1].bystander):
            if how := process.failure:
                reason = Code.TIMED_OUT(how=how) if process.timed_out else Code.CRASHED(how=how)
                return self._failed(process, rank, side, reason)
        for rank, process in outcome.processes.items():
            try:
                unusable = self._read_into(outcome, rank, process)
            except UnusableOutputError as error:
                unusable = Code.UNUSABLE_OUTPUT(error=str(error))
            if unusable:
                return self._failed(process, rank, side, unusable)
        return outcome

    def _read_into(self, outcome: Outcome, rank: Rank, process: Exit) -> Reason | None:
        """Add the numbers and outputs of a process that ran well, or return why it has none."""
        benchmark = self._benchmark
        own = {name.replace("{rank}", str(rank)): name for name in self.output_files}
        files = {name: data for name, data in process.files.items() if name not in own}
        streams = {name: _text(data) for name, data in _streams(process).items()}
        printed = [_text(data) for data in files.values()]
        texts = printed + [text for name, text in streams.items() if name in benchmark.results]
        asked = WALL_TIME if self._matching.nothing_in_common else benchmark.reader
        reader = asked or self._matching.readers.get(rank)
        reading = None
        if reader != WALL_TIME:
            reading = read_output(texts, reader, self._patterns, list(files))
            reading = reading and self._matching.named(reading)
        written = {own[name]: data for name, data in process.files.items() if name in own}
        outputs = read_outputs(self._sources, [*printed, *filter(None, streams.values())], written)
        counted = [
            Series(*_COUNTERS[counter], "lower", [[float(count)]])
            for counter, count in sorted(process.counters.items())
        ]
        if reading:
            taken = {series.name for series in reading.series}
            if extra := [series for series in counted if series.name not in taken]:
                reading = replace(reading, series=[*reading.series, *extra])
        elif reader is None and (named := set(benchmark.results) - {"stdout", "stderr"}):
            return Code.UNKNOWN_FILES(places=sorted(named))
        else:
            if process.seconds is not None:
                counted.insert(0, Series("wall time", "ms", "lower", [[process.seconds * 1000]]))
            if not counted:
                return Code.UNKNOWN_OUTPUT()
            reading = Reading(WALL_TIME, counted)
            outcome.reasons.extend(() if asked else _unread(texts, outputs))
        outcome.readers[rank], outcome.outputs[rank] = reading.reader, outputs
        outcome.readings.update(_by_rank(reading, rank))
        return None

    def _failed(self, process: Exit, rank: Rank, side: Side, reason: Reason) -> Outcome:
        frames = list(map(self._symbols[side].named, process.backtrace))
        tail = "\n".join(filter(None, [backtrace(frames), excerpt(process, self._log)]))
        failure = Failure(reason=reason, exit_status=process.exit_status, log_tail=tail, side=side)
        return Outcome(failure=failure, failed_rank=rank)


def work_of(reading: Reading) -> dict[str, str | float]:
    return {**reading.work, **({FALLBACK: reading.fallback} if reading.fallback else {})}


def _unread(texts: Sequence[str], outputs: Mapping[str, Value]) -> list[Reason]:
    """Say so if the output seems to hold figures, other than those that are read as outputs."""
    line = unread_line(texts)
    read = (value for value in outputs.values() if isinstance(value, str) and value)
    if not line or any(value.partition("\n")[0] in line for value in read):
        return []
    return [Code.OUTPUT_UNREAD(line=line)]


def _text(data: bytes) -> str:
    return masked_data(data.decode(errors="replace"))


def _streams(process: Exit) -> dict[str, bytes]:
    return {"stdout": process.stdout, "stderr": process.stderr, "logcat": process.logcat}


def _by_rank(reading: Reading, process: Rank) -> dict[Rank, Reading]:
    """A program that starts its own ranks reports them all; one of ours reports only itself."""
    if process is None and all(series.rank is None for series in reading.series):
        return {None: reading}
    ranks: dict[Rank, list[Series]] = {}
    for series in reading.series:
        ranks.setdefault(series.rank, []).append(series)
    if process is not None:
        own = {series.name: series for key in (None, process) for series in ranks.get(key, [])}
        ranks = {process: list(own.values())}
    return {rank: replace(reading, series=series) for rank, series in ranks.items()}


def clear_logs(folder: Path) -> None:
    """Remove an earlier run's logs of cases, and nothing else."""
    for path in folder.glob("case-*.log"):
        if re.fullmatch(r"case-\d+-[\w.=-]*\.log", path.name):
            path.unlink()


class CaseLog:
    """The output of a case's first launches, and of those that failed."""

    def __init__(self, folder: Path, number: int, label: str) -> None:
        slug = re.sub(r"[^A-Za-z0-9_.=-]+", "-", label)
        slug = slug if len(slug) <= 80 else slug[:81].rsplit("-", 1)[0]  # Never half a serial.
        self.folder = folder
        self.stem = f"case-{number}-{slug}"
        self._path = folder / f"{self.stem}.log"
        self.name = f"{folder.name}/{self._path.name}"
        self._entries: Counter[bool] = Counter()

    def add(self, title: str, exits: Sequence[Exit], *, failed: bool) -> None:
        self._entries[failed] += 1
        if self._entries[failed] > _MAX_LOG_ENTRIES:
            return
        # A log that cannot be written is no reason to lose the measurement.
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                for rank, process in enumerate(exits):
                    of_rank = f", rank {rank}" if len(exits) > 1 else ""
                    file.write(f"=== {title}{of_rank}: it {process.failure or 'ran'}\n".encode())
                    for name, data in {**_streams(process), **process.files}.items():
                        if data:
                            heading = f"--- {name} ({len(data)} bytes)\n".encode(errors="replace")
                            file.write(heading + _both_ends(data).rstrip(b"\n") + b"\n")


def _both_ends(data: bytes) -> bytes:
    data = masked_bytes(data)
    cut = len(data) - 2 * _LOGGED_AT_EACH_END
    if cut <= 0:
        return data
    mark = f"\n[{cut:,} bytes are left out]\n".encode()
    return data[:_LOGGED_AT_EACH_END] + mark + data[-_LOGGED_AT_EACH_END:]
