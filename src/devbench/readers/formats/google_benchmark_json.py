"""Google Benchmark's JSON, from `--benchmark_format=json` or `--benchmark_out`."""

from collections.abc import Sequence
from typing import Any

from pydantic import ConfigDict

from devbench.readers.findings import Findings
from devbench.readers.formats.google_benchmark import RATE_UNITS, Row, add_run, split_aggregates
from devbench.readers.numbers import Number, number
from devbench.readers.output import Output
from devbench.readers.records import Record, claim, has


class _Row(Record):
    model_config = ConfigDict(extra="allow")

    name: str
    run_name: str | None = None
    run_type: str | None = None
    aggregate_name: str | None = None
    family_index: int | None = None
    per_family_instance_index: int | None = None
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    skip_message: str = ""
    real_time: Number | None = None
    cpu_time: Number | None = None
    time_unit: str = "ns"
    repetition_index: Number | None = None


class _Report(Record):
    benchmarks: Sequence[_Row] = ()


_NOT_COUNTERS = ("iterations", "repetitions", "threads")


def read(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("context", "executable")):
        rows = _Report.parse(document.value).benchmarks
        split = split_aggregates({row.name for row in rows})
        add_run([_row(row, n, split[row.name]) for n, row in enumerate(rows, start=1)], found)


def _fits(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    rows = value.get("benchmarks")
    return has(value.get("context"), "num_cpus", "mhz_per_cpu") or (
        isinstance(rows, list) and any(has(row, "name", "real_time") for row in rows)
    )


def _row(row: _Row, index: int, by_suffix: tuple[str, str | None]) -> Row:
    name, aggregate = row.name, None
    if row.run_type == "aggregate" and row.run_name and row.aggregate_name:
        name, aggregate = row.run_name, row.aggregate_name
    elif row.run_type != "iteration":
        name, aggregate = by_suffix
    values = {}
    if row.real_time is not None:
        values[""] = row.real_time, row.time_unit
    if row.cpu_time is not None:
        values["cpu_time"] = row.cpu_time, row.time_unit
    for key, value in (row.model_extra or {}).items():
        if key and key not in _NOT_COUNTERS and type(value) in (int, float):
            values[key] = number(value), RATE_UNITS.get(key, "")
    return Row(
        name,
        aggregate,
        values,
        place=f"row {index}",
        identity=(row.family_index, row.per_family_instance_index),
        first=row.repetition_index == 0,
        error=row.error_message if row.error_occurred else None,
        skip=row.skip_message if row.skipped else None,
    )
