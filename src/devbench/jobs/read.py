"""Results from files: those that devbench stored, or a benchmark's saved output."""

import re
from collections.abc import Iterable
from pathlib import Path

from devbench.errors import DevbenchError, suggestion
from devbench.measure.metrics import in_unit_of, new_metric
from devbench.readers import MAX_BYTES, decode, read_output, reader_names
from devbench.readers.reading import Reading, Series, UnusableOutputError
from devbench.results import stored
from devbench.results.bundle import RESULTS, open_bundle
from devbench.results.model import DeviceInfo, Metric, Result, Results

BENCHMARK = "saved"
"""The name of the one benchmark, whatever the files are called, so that any two can be compared."""


def open_results(path: Path, *more: Path, reader: str | None = None) -> Results:
    """One bundle or results file; or any number of outputs that a reader knows."""
    if more:
        return _read_outputs(((each, _read_bytes(each)) for each in (path, *more)), reader)
    if path.is_dir():
        return _in_bundle(path)
    data = _read_bytes(path)
    text = decode(data)
    if reader or not _is_a_results_file(text):
        return _read_outputs([(path, data)], reader)
    if len(data) > MAX_BYTES:
        return stored.load(Results, path)
    return stored.parse(Results, text, str(path))


def _in_bundle(path: Path) -> Results:
    if results := open_bundle(path).results:
        return results
    raise DevbenchError(
        f"{path} has a build but no {RESULTS}. "
        f"To measure against it, use `devbench run --baseline {path}`."
    )


def _is_a_results_file(text: str) -> bool:
    """Told without parsing, so that one which is cut short, or newer, is named as that."""
    if not text.lstrip().startswith("{") or not re.search(r'"format"\s*:\s*"?\d', text):
        return False
    return bool(re.match(r'\s*\{\s*"format"', text) or re.search(r'"results"\s*:\s*\[', text))


def _read_outputs(outputs: Iterable[tuple[Path, bytes]], reader: str | None) -> Results:
    """Each file is one launch, or one for each process that its tool started."""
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


def _read_bytes(path: Path) -> bytes:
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
    if reading is None and _is_a_results_file(decode(data)):
        raise DevbenchError(f"{path} is a results file, not a program's output. Give it by itself.")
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
