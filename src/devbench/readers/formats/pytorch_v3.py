"""Records of PyTorch's benchmark database, version 3: a list, one object, or a line each."""

import re
from typing import Any

from devbench.readers.documents import JsonFields, claim, has, records
from devbench.readers.findings import Findings
from devbench.readers.names import distinct_names, stated_direction, tidy, unit_in_name
from devbench.readers.numbers import Number
from devbench.readers.output import Output
from devbench.results.units import direction

_SIDE_STATISTIC = re.compile(
    r"(?<![a-z0-9])(?:p(?!50)\d+|min|max|std|stddev|stdev|trimmean)(?![a-z0-9])", re.IGNORECASE
)


class _Part(JsonFields):
    name: str | None = None
    type: str | None = None
    backend: str | None = None
    mode: str | None = None
    dtype: str | None = None
    extra_info: dict[str, Any] | None = None


class _Metric(JsonFields):
    name: str
    benchmark_values: list[Number]
    extra_info: dict[str, Any] | None = None


class _Row(JsonFields):
    benchmark: _Part | None = None
    model: _Part | None = None
    metric: _Metric
    inputs: dict[str, Any] | None = None
    runners: list[_Part] | None = None


def read(output: Output, found: Findings) -> None:
    rows = []
    for document in claim(output.documents, found, _fits, marks=("benchmark_values",)):
        for index, record in enumerate(records(document.value), start=1):
            if has(record, "metric"):
                rows.append((document.line, index, _Row.parse(record)))
            else:
                found.note("A record that has no metric was left out.")
    guessed: dict[str, None] = {}
    names = distinct_names([_identity(row) for _, _, row in rows])
    for (line, index, row), name in zip(rows, names, strict=True):
        if index == 1:
            found.new_run()
        metric = row.metric
        stated_unit = (metric.extra_info or {}).get("unit")
        unit = stated_unit if isinstance(stated_unit, str) else unit_in_name(metric.name)
        better, headline = stated_direction(metric.name), not _SIDE_STATISTIC.search(metric.name)
        entry = found.entry(name, f"record {index} from line {line}", full=_identity(row))
        entry.add("", unit, metric.benchmark_values, better=better, headline=headline)
        if headline and not better and direction(unit):
            guessed[metric.name] = None
    found.note_guessed_directions(guessed)


def _fits(value: Any) -> bool:
    return any(
        has(record, "repo", "workflow_id")
        or (has(record, "metric") and has(record["metric"], "benchmark_values"))
        for record in records(value)
    )


def _identity(row: _Row) -> tuple[str, dict[str, object]]:
    """A record's name, and all that could tell it from another of that name."""
    benchmark, model = row.benchmark or _Part(), row.model or _Part()
    subject = model.name or benchmark.name or ""
    variant = [word for word in (model.backend, benchmark.mode, benchmark.dtype) if word]
    words = [subject, *(word for word in variant if word not in subject), row.metric.name]
    params: dict[str, object] = {"benchmark": benchmark.name, "type": model.type}
    params |= {"backend": model.backend, "mode": benchmark.mode, "dtype": benchmark.dtype}
    params["runner"] = ",".join(runner.name or "" for runner in row.runners or ())
    for extra in (row.metric.extra_info, model.extra_info, row.inputs, benchmark.extra_info):
        params |= dict(sorted((extra or {}).items()))
    return tidy(" ".join(words)), params
