"""androidx.benchmark: its `benchmarkData.json`, the output of `am instrument -w`, or its summary.

The second also tells of any test's failure. The third is what Android Studio and Gradle show.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import median
from typing import Any

from pydantic import Field

from devbench.readers.documents import JsonFields, claim, has, member
from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.names import first_unique, with_params
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output

_STARTUP = ("timeToInitialDisplayMs", "timeToFullDisplayMs", "startupMs")
_FRAMES = ("frameDurationCpuMs", "frameCpuTimeMs", "frameOverrunMs")
"""Jank is a few slow frames, so the 99th percentile of these gates beside their median."""
_USUAL = (*_STARTUP, "timeNs", *_FRAMES, "frameTime50thPercentileMs")
"""Each follows those before it, and a test's trace sections follow them all."""
_FLOORS = {"frameOverrunMs": 2.0}
"""It lies on either side of zero, where a ratio means nothing."""
_LEAST_SECTION = 0.1
"""Milliseconds. Beside a start or a scroll, a section such as the JIT's may take no time at all."""
_FRAME_COUNTS = ("frameCount", "gfxFrameTotalCount", "totalFrameCount")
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
_LINK = re.compile(r"\[([^\[\]]{1,100}+)\]\(file://(?:\\.|[^\\)]){0,1000}+\)")
_MICRO_SUMMARY = re.compile(
    r"(\d[\d,]*+(?:\.\d)?) ++ns ++(?:(\d++) allocs ++)?(?:[\w ]{0,30}[Tt]race  ++)*+"
    r"([A-Z][\w$-]*+\.[A-Za-z_].*)"
)
_FIGURE = r" ++(-?\d[\d,.]{0,30}?[.,]\d)(?:, ++|$)"
_MACRO_SUMMARY = re.compile(
    rf"(\S.{{0,200}}?) ++(?:min{_FIGURE}median{_FIGURE}max{_FIGURE}"
    rf"|P50{_FIGURE}P90{_FIGURE}P95{_FIGURE}P99{_FIGURE})"
)
_STATISTICS = ("min", "median", "max", "p50", "p90", "p95", "p99")
_BEGINS_A_ROW = re.compile(r"\S++ ++(?:min|P50) ++-?\d")
_TEST_NAME = re.compile(r"[A-Za-z][\w$-]*[_.]\w++(?:\[.*\])?")
_TRACES = re.compile(r"Traces: |.{0,40}Trace$")
_NAMELESS = "benchmark"
_STARTED, _FAILED, _SKIPPED = ("1",), ("-1", "-2"), ("-3", "-4")


def _without_warnings(name: str, found: Findings) -> str:
    bare = _WARNINGS.sub("", name, count=1)
    if warnings := name.removesuffix(bare).replace("_", " ").strip():
        found.note(f"androidx.benchmark warns that its numbers may be off: {warnings}.")
    return bare


_Figures = dict[tuple[str, str], list[list[float]]]
"""By metric and statistic, the samples of each process. The median's statistic is empty."""


def _add_figures(figures: _Figures, entry: ToolEntry) -> None:
    """Every time that a test asked for gates; of a test that asked for none, everything does."""
    metrics = {metric for metric, _ in figures}
    usual = [key for metric in _USUAL for key in ((metric, ""), (metric, "p99")) if key in figures]
    usual = [
        (metric, statistic) for metric, statistic in usual if not statistic or metric in _FRAMES
    ]
    leaders = [entry.name_of(_label(*key)) for key in usual]
    has_times = any(map(_is_a_time, metrics))
    for (metric, statistic), processes in figures.items():
        label, is_usual = _label(metric, statistic), (metric, statistic) in usual
        # A trace section that was renamed, or never reached, sums to zero.
        is_absent = metric.endswith("SumMs") and not any(map(any, processes))
        if is_absent and not (usual or statistic):
            entry.found.fail(entry.name_of(label), "the trace has no such section")
            continue
        is_own = not statistic and (_is_a_time(metric) or not has_times)
        is_section = is_own and bool(usual) and not is_usual
        follows = leaders[: usual.index((metric, statistic))] if is_usual else leaders * is_own
        entry.add(
            label,
            next((unit for suffix, unit in _UNITS.items() if metric.endswith(suffix)), ""),
            *processes,
            headline=is_usual or is_own,
            follows=follows,
            floor=_FLOORS.get(metric, _LEAST_SECTION * (is_section and metric.endswith("Ms"))),
        )
        if metric in _FRAME_COUNTS and not statistic and any(processes):
            entry.found.did_about(entry.name_of("frames"), median(chain(*processes)))


def _is_a_time(metric: str) -> bool:
    return metric.endswith(("Ms", "Ns")) and not metric.endswith(
        ("90thPercentileMs", "95thPercentileMs")
    )


def _label(metric: str, statistic: str) -> str:
    """A microbenchmark's time goes by the test's own name, under which its failure is reported."""
    return f"{'' if metric == 'timeNs' else metric} {statistic}".strip()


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
        found.ran_on(member(document.value, "context", "build", "model"), "android")
        choices = {n: _benchmark_names(benchmark, found) for n, benchmark in enumerate(benchmarks)}
        names = first_unique(choices)
        for n, benchmark in enumerate(benchmarks):
            entry = found.entry(names[n], f"entry {n + 1}", full=choices[n][1:])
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
    if not (benchmark.metrics or benchmark.sampled):
        entry.fail("reported no metric")
    # Only a cold start has a process of its own. The file does not say which kind it holds.
    cold = not benchmark.metrics.keys().isdisjoint(_STARTUP) and not _NOT_COLD.search(entry.name)

    def processes(runs: Sequence[list[float]], middle: float | None) -> list[list[float]]:
        runs = runs or [[] if middle is None else [middle]]
        return list(runs) if cold else [list(chain.from_iterable(runs))]

    figures: _Figures = {}
    for metric, single in benchmark.metrics.items():
        figures[metric, ""] = processes([[value] for value in single.runs], single.median)
    for metric, sampled in benchmark.sampled.items():
        figures[metric, ""] = processes(sampled.runs, sampled.P50)
        for statistic, value in (("p90", sampled.P90), ("p95", sampled.P95), ("p99", sampled.P99)):
            if value is not None:
                figures[metric, statistic] = [[value]]
    _add_figures(figures, entry)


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
        entry = found.entry(name, full=(test.class_name, test.name))
        keeps_name = test.class_name and name == _test_names(test)[0]
        entry.select_by(f"{test.class_name}#{test.name}" if keeps_name else None)
        if test.error is not None:
            entry.fail(test.error)
        elif test.skipped:
            entry.skip("it is ignored, or an assumption failed")
        else:
            _add_values(test.values, entry)


def _add_values(values: dict[tuple[str, str], float], entry: ToolEntry) -> None:
    figures = {
        (metric, "" if statistic in ("median", "p50") else statistic): [[value]]
        for (metric, statistic), value in values.items()
    }
    _add_figures(figures, entry)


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
    tests = _summarised(bundle.get(_SUMMARY, "").split("\n"), found)
    return tests[0].name if tests else _NAMELESS


def read_summary(output: Output, found: Findings) -> None:
    if not output.mentions("median ", "P50 ", " ns "):
        return
    seen: set[str] = set()
    for test in _summarised(output.lines, found):
        if test.name in seen:
            found.new_run()
            seen.clear()
        seen.add(test.name)
        _add_values(test.values, found.entry(test.name))


def _dotted(name: str) -> str:
    """`Class_method` as in the JSON."""
    return name if "." in name.partition("[")[0] else name.replace("_", ".", 1)


def _summarised(lines: Sequence[str], found: Findings) -> list[_Test]:
    """A macrobenchmark's name has a line to itself, which a message may follow; then its rows."""
    tests: list[_Test] = []
    test, damaged = None, []
    between: list[str] = []
    for line_number, line in enumerate(lines, start=1):
        line = _LINK.sub(r"\1", line.removeprefix(f"INSTRUMENTATION_STATUS: {_SUMMARY}="))
        line = line.strip().strip("`*#> ")
        if row := "," in line and _MACRO_SUMMARY.fullmatch(line):
            metric = _without_warnings(row[1], found)
            texts = zip(_STATISTICS, row.groups()[1:], strict=True)
            values = {(metric, statistic): number(text) for statistic, text in texts if text}
            names = [*filter(_TEST_NAME.fullmatch, between)]
            if test is None or names or values.keys() & test.values.keys():
                name = (names or between or [test.name if test else _NAMELESS])[-1]
                test = _begin(tests, 0, "", _dotted(_without_warnings(name, found)))
            test.values |= values
            between.clear()
        elif row := _MICRO_SUMMARY.fullmatch(line):
            # It gives the minimum, and its commas are always those of thousands.
            micro = _begin(tests, 0, "", _without_warnings(row[3], found))
            micro.values["timeNs", "median"] = number(row[1].replace(",", ""))
            if row[2]:
                micro.values["allocationCount", "median"] = number(row[2])
        elif _BEGINS_A_ROW.match(line):
            damaged.append(line_number)
        elif line and not _TRACES.match(line):
            between.append(line)
    for line_number in damaged if tests else ():
        found.note_cut(line_number)
    return tests
