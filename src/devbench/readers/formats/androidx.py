"""androidx.benchmark: its `benchmarkData.json`, or else the output of `am instrument -w`.

The second also tells of any test's failure.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from pydantic import Field

from devbench.readers.documents import JsonFields, claim, has
from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.names import first_unique, with_params
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output

_STARTUP = ("timeToInitialDisplayMs", "timeToFullDisplayMs", "startupMs")
_HEADLINES = (
    *_STARTUP,
    "timeNs",
    "frameDurationCpuMs",
    "frameCpuTimeMs",
    "frameTime50thPercentileMs",
)
_UNITS = {
    "Ns": "ns",
    "Us": "us",
    "Ms": "ms",
    "Kb": "KB",
    "Bytes": "B",
    "Percent": "%",
    "Uws": "µJ",
    "Uw": "µW",
    "Mah": "mAh",
    "allocationCount": "allocations",
}
# The library puts each error that was suppressed before the names of tests and metrics.
_WARNINGS = re.compile(
    r"(?:(?:EMULATOR|DEBUGGABLE|UNLOCKED|SIMPLEPERF|PROFILED|[A-Z]++(?:-[A-Z]++)++)_)*+"
)

_NOT_COLD = re.compile(r"(?<![a-z])(?:warm|hot)(?![a-z])|(?:Warm|Hot)(?![a-z])|WARM|(?<![A-Z])HOT")

_LINE = re.compile(r"INSTRUMENTATION_(STATUS_CODE|STATUS|RESULT|CODE|FAILED|ABORTED): ?(.*)")
_KEY = re.compile(r"(?:(.+)_)?(min|max|mean|median|p50|p90|p95|p99)")
_VALUE = re.compile(NUMBER)
_SUMMARY = "android.studio.display.benchmark"
_MICRO_SUMMARY = re.compile(r"[\d,.]++\s++ns\s++(?:\d++ allocs\s++)?(\S.*)")
_MACRO_SUMMARY = re.compile(r"\S++\s++(?:min|P50)\s")
_STARTED, _FAILED, _SKIPPED = ("1",), ("-1", "-2"), ("-3", "-4")


def _without_warnings(name: str, found: Findings) -> str:
    bare = _WARNINGS.sub("", name, count=1)
    if warnings := name.removesuffix(bare).replace("_", " ").strip():
        found.note(f"androidx.benchmark warns that its numbers may be off: {warnings}.")
    return bare


def _headlines(metrics: Collection[str]) -> set[str]:
    """The usual metrics; or, of a benchmark that measures other things, its times or else all."""
    usual = {metric for metric in metrics if metric in _HEADLINES}
    return usual or {metric for metric in metrics if metric.endswith(("Ms", "Ns"))} or set(metrics)


def _add_metric(
    entry: ToolEntry,
    metric: str,
    *processes: list[float],
    statistic: str = "",
    headline: bool = False,
) -> None:
    unit = next((unit for suffix, unit in _UNITS.items() if metric.endswith(suffix)), "")
    # A microbenchmark's time goes by the test's own name, under which its failure is reported.
    label = f"{'' if metric == 'timeNs' else metric} {statistic}"
    # A trace section that was renamed, or never reached, sums to zero.
    if headline and metric.endswith("SumMs") and not any(map(any, processes)):
        entry.found.fail(f"{entry.name} {label}", "the trace has no such section")
    else:
        entry.add(label, unit, *processes, headline=headline)


class _Single(JsonFields):
    median: Number | None = None
    runs: Sequence[Number] = ()


class _Sampled(JsonFields):
    P50: Number | None = None
    P90: Number | None = None
    P95: Number | None = None
    P99: Number | None = None
    runs: Sequence[list[Number]] = ()


class _Benchmark(JsonFields):
    name: str
    class_name: str = Field(alias="className")
    params: dict[str, Any] = Field(default_factory=dict)
    metrics: dict[str, _Single]
    sampled: dict[str, _Sampled] = Field(alias="sampledMetrics", default_factory=dict)


class _Report(JsonFields):
    benchmarks: Sequence[_Benchmark] = ()


def read_json(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("context", "cpuCoreCount")):
        found.new_run()
        benchmarks = _Report.parse(document.value).benchmarks
        choices = {n: _benchmark_names(benchmark, found) for n, benchmark in enumerate(benchmarks)}
        names = first_unique(choices)
        for n, benchmark in enumerate(benchmarks):
            entry = found.entry(names[n], f"entry {n + 1}")
            test = f"{benchmark.class_name}#{_without_warnings(benchmark.name, found)}"
            entry.select_by(test if names[n] == choices[n][0] else None)
            _add_benchmark(benchmark, entry)


def _fits(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    rows = value.get("benchmarks")
    return has(value.get("context"), "cpuCoreCount") or (
        isinstance(rows, list) and any(has(row, "className", "metrics") for row in rows)
    )


def _benchmark_names(benchmark: _Benchmark, found: Findings) -> list[str]:
    test = _without_warnings(benchmark.name, found)
    # The name of a parameterised test already ends in its parameters, in brackets.
    params = dict(sorted(benchmark.params.items()))
    test = test if test.endswith("]") else with_params(test, params)
    short = f"{benchmark.class_name.rpartition('.')[2]}.{test}"
    return [short, f"{benchmark.class_name}.{test}", with_params(short, params)]


def _add_benchmark(benchmark: _Benchmark, entry: ToolEntry) -> None:
    headlines = _headlines([*benchmark.metrics, *benchmark.sampled])
    if not headlines:
        entry.fail("reported no metric")
    # Only a cold start has a process of its own. The file does not say which kind it holds.
    cold = not headlines.isdisjoint(_STARTUP) and not _NOT_COLD.search(entry.name)

    def add(metric: str, runs: Sequence[list[float]], middle: float | None) -> None:
        runs = runs or [[] if middle is None else [middle]]
        processes = runs if cold else [list(chain.from_iterable(runs))]
        _add_metric(entry, metric, *processes, headline=metric in headlines)

    for metric, single in benchmark.metrics.items():
        add(metric, [[value] for value in single.runs], single.median)
    for metric, sampled in benchmark.sampled.items():
        add(metric, sampled.runs, sampled.P50)
        for statistic, value in (("p90", sampled.P90), ("p95", sampled.P95), ("p99", sampled.P99)):
            if value is not None:
                _add_metric(entry, metric, [value], statistic=statistic)


@dataclass
class _Test:
    run: int
    class_name: str
    name: str
    values: dict[tuple[str, str], float] = field(default_factory=dict)
    """By metric and statistic."""
    error: str | None = None
    skipped: bool = False


def read_instrumentation(output: Output, found: Findings) -> None:
    if not output.mentions("INSTRUMENTATION_"):
        return
    tests = _tests(output, found)
    names = first_unique({(test.class_name, test.name): _test_names(test) for test in tests})
    run = -1
    for test in tests:
        if test.run != run:
            run = test.run
            found.new_run()
        name = names[test.class_name, test.name]
        entry = found.entry(name)
        keeps_name = test.class_name and name == _test_names(test)[0]
        entry.select_by(f"{test.class_name}#{test.name}" if keeps_name else None)
        if test.error is not None:
            entry.fail(test.error)
        elif test.skipped:
            entry.skip("it is ignored, or an assumption failed")
        else:
            headlines = _headlines({metric for metric, _ in test.values})
            for (metric, statistic), value in test.values.items():
                if statistic in ("median", "p50"):
                    _add_metric(entry, metric, [value], headline=metric in headlines)
                else:
                    _add_metric(entry, metric, [value], statistic=statistic)


def _test_names(test: _Test) -> list[str]:
    classes = (test.class_name.rpartition(".")[2], test.class_name)
    return [f"{name}.{test.name}" if name else test.name for name in classes]


def _tests(output: Output, found: Findings) -> list[_Test]:
    tests: list[_Test] = []
    running: _Test | None = None
    run = 0
    for kind, code, bundle in _bundles(output):
        found.recognised = True
        if kind != "STATUS_CODE":
            if error := bundle.get("shortMsg", code if kind in ("FAILED", "ABORTED") else None):
                running = running or _begin(tests, run, "", "instrumentation")
                running.error = error
            running, run = None, run + 1
        elif "test" in bundle and "class" in bundle:
            if code in _STARTED or not running:
                running = _begin(tests, run, bundle["class"], bundle["test"])
            if code in _FAILED:
                running.error = bundle.get("stack", "")
            running.skipped = code in _SKIPPED
            running = running if code in _STARTED else None
        elif values := _values(bundle, found):
            # Without -r, or in an excerpt, only the summary names the test.
            test = running or _begin(tests, run, "", _summary_name(bundle, found))
            test.values |= values
    return [test for test in tests if test.values or test.error is not None or test.skipped]


def _begin(tests: list[_Test], run: int, class_name: str, name: str) -> _Test:
    tests.append(_Test(run, class_name, name))
    return tests[-1]


def _bundles(output: Output) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each bundle of keys and values, with the kind and the text of the line that ends it."""
    lines: dict[str, list[str]] = {}
    value: list[str] = []
    for line in output.lines:
        match = _LINE.search(line)
        if not match:
            value.append(line)
        elif match[1] in ("STATUS", "RESULT"):
            key, _, first = match[2].partition("=")
            value = lines[key] = [first]
        else:
            # Only the summary is wanted whole. Other lines after a value may be a log's.
            bundle = {
                key: "\n".join(text) if key == _SUMMARY else text[0] for key, text in lines.items()
            }
            yield match[1], match[2], bundle
            lines, value = {}, []


def _values(bundle: dict[str, str], found: Findings) -> dict[tuple[str, str], float]:
    values = {}
    for key, text in bundle.items():
        if _VALUE.fullmatch(text) and (match := _KEY.fullmatch(_without_warnings(key, found))):
            # `time_nanos` is the JSON's `timeNs`. The oldest versions have no other metric.
            first, *rest = (match[1] or "time_nanos").split("_")
            rest = [{"nanos": "ns", "millis": "ms"}.get(word, word) for word in rest]
            values[first + "".join(map(str.capitalize, rest)), match[2]] = number(text)
    return values


def _summary_name(bundle: dict[str, str], found: Findings) -> str:
    previous = ""
    for line in map(str.strip, bundle.get(_SUMMARY, "").split("\n")):
        if match := _MICRO_SUMMARY.fullmatch(line):
            return _without_warnings(match[1], found)
        if previous and _MACRO_SUMMARY.match(line):
            return _without_warnings(previous, found).replace("_", ".", 1)
        previous = line
    return "benchmark"
