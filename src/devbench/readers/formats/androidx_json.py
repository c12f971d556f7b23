"""The `benchmarkData.json` of androidx's Microbenchmark and Macrobenchmark."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from pydantic import Field

from devbench.readers.findings import Entry, Findings
from devbench.readers.formats import androidx
from devbench.readers.names import shortest, with_params
from devbench.readers.numbers import Number
from devbench.readers.output import Output
from devbench.readers.records import Record, claim, has

_NOT_COLD = re.compile(r"(?<![a-z])(?:warm|hot)(?![a-z])|(?:Warm|Hot)(?![a-z])|WARM|(?<![A-Z])HOT")


class _Single(Record):
    median: Number | None = None
    runs: Sequence[Number] = ()


class _Sampled(Record):
    P50: Number | None = None
    P90: Number | None = None
    P95: Number | None = None
    P99: Number | None = None
    runs: Sequence[list[Number]] = ()


class _Benchmark(Record):
    name: str
    class_name: str = Field(alias="className")
    params: dict[str, Any] = Field(default_factory=dict)
    metrics: dict[str, _Single]
    sampled: dict[str, _Sampled] = Field(alias="sampledMetrics", default_factory=dict)


class _Report(Record):
    benchmarks: Sequence[_Benchmark] = ()


def read(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("context", "cpuCoreCount")):
        found.new_run()
        benchmarks = _Report.parse(document.value).benchmarks
        names = shortest({n: _names(benchmark, found) for n, benchmark in enumerate(benchmarks)})
        for n, benchmark in enumerate(benchmarks):
            _add(benchmark, found.entry(names[n], f"entry {n + 1}"))


def _fits(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    rows = value.get("benchmarks")
    return has(value.get("context"), "cpuCoreCount") or (
        isinstance(rows, list) and any(has(row, "className", "metrics") for row in rows)
    )


def _names(benchmark: _Benchmark, found: Findings) -> list[str]:
    test = androidx.without_warnings(benchmark.name, found)
    # The name of a parameterised test already ends in its parameters, in brackets.
    params = dict(sorted(benchmark.params.items()))
    test = test if test.endswith("]") else with_params(test, params)
    short = f"{benchmark.class_name.rpartition('.')[2]}.{test}"
    return [short, f"{benchmark.class_name}.{test}", with_params(short, params)]


def _add(benchmark: _Benchmark, entry: Entry) -> None:
    headlines = androidx.headlines([*benchmark.metrics, *benchmark.sampled])
    if not headlines:
        entry.fail("reported no metric")
    # Only a cold start has a process of its own. The file does not say which kind it holds.
    cold = not headlines.isdisjoint(androidx.STARTUP) and not _NOT_COLD.search(entry.name)

    def add(metric: str, runs: Sequence[list[float]], middle: float | None) -> None:
        runs = runs or [[] if middle is None else [middle]]
        processes = runs if cold else [list(chain.from_iterable(runs))]
        androidx.add(entry, metric, *processes, headline=metric in headlines)

    for metric, single in benchmark.metrics.items():
        add(metric, [[value] for value in single.runs], single.median)
    for metric, sampled in benchmark.sampled.items():
        add(metric, sampled.runs, sampled.P50)
        for statistic, value in (("p90", sampled.P90), ("p95", sampled.P95), ("p99", sampled.P99)):
            if value is not None:
                androidx.add(entry, metric, [value], statistic=statistic)
