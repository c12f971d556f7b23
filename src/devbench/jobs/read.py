"""Saved output as results."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from devbench.errors import DevbenchError, suggestion
from devbench.measure.metrics import in_unit_of, new_metric
from devbench.readers import MAX_BYTES, read_output, reader_names
from devbench.readers.reading import Reading, Series, UnusableOutputError
from devbench.results.model import DeviceInfo, Metric, Result, Results

BENCHMARK = "saved"
"""The name of the one benchmark, whatever the files are called, so that any two can be compared."""


def read_files(paths: Sequence[Path], reader: str | None = None) -> Results:
    """Each file is one launch, or one for each process that its tool started."""
    return read_outputs(((path, read_bytes(path)) for path in paths), reader)


def read_outputs(outputs: Iterable[tuple[Path, bytes]], reader: str | None) -> Results:
    if reader and reader not in reader_names():
        hint = suggestion(reader, reader_names(), "readers")
        raise DevbenchError(f"--reader: there is no reader named {reader!r}. {hint}")
    ranks: dict[int | None, Result] = {}
    metrics: dict[tuple[int | None, str], Metric] = {}
    definitions = set()
    for path, data in outputs:
        reading = _reading(data, path, reader)
        definitions.add(reading.definition)
        if len(definitions - {None}) > 1:
            raise DevbenchError(
                f"{path} is of another version of the benchmark than the files before it. "
                "Read each version by itself."
            )
        for series in reading.series:
            if series.rank not in ranks:
                ranks[series.rank] = Result(
                    benchmark=BENCHMARK,
                    rank=series.rank,
                    device=DeviceInfo(id="unknown"),
                    reader=reading.reader,
                    definition=reading.definition,
                )
            if (series.rank, series.name) not in metrics:
                metrics[series.rank, series.name] = new_metric(series)
                ranks[series.rank].metrics.append(metrics[series.rank, series.name])
            _append(series, metrics[series.rank, series.name], path)
        first = ranks[reading.series[0].rank]
        first.errors.update(reading.errors)
        first.notes += [note for note in reading.notes if note not in first.notes]
    return Results(results=list(ranks.values()))


def read_bytes(path: Path) -> bytes:
    """No more than a reader needs to see that a file is too big."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise DevbenchError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _reading(data: bytes, path: Path, reader: str | None) -> Reading:
    try:
        reading = read_output([data], reader)
    except UnusableOutputError as error:
        raise DevbenchError(f"{path}: {error}") from None
    if reading is None:
        raise DevbenchError(
            f"{path}: {'no reader knows this format' if data.strip() else 'it is empty'}. "
            f"Save the whole output of one of: {', '.join(reader_names())}."
        )
    return reading


def _append(series: Series, metric: Metric, path: Path) -> None:
    processes = in_unit_of(metric, series)
    if processes is None:
        raise DevbenchError(
            f"{path}: {series.name} is in {series.unit or 'no unit'} here, but in "
            f"{metric.unit or 'no unit'} in an earlier file. Read these files apart."
        )
    metric.launches += processes
