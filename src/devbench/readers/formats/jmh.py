"""JMH: its `-rf json`, or else the table that it prints last."""

import math
import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from devbench.readers.documents import JsonFields, claim, has, records
from devbench.readers.findings import Findings
from devbench.readers.names import distinct_names, with_params
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output
from devbench.results.units import Better

_HEADING = re.compile(r"Benchmark\s++((?:\(\S+\)\s++)*+)Mode\s++(?:Cnt|Samples)\s++Score\b.*")
_RESULT = re.compile(r"(?<=\s)(thrpt|avgt|sample|ss)\s++(?:\d++\s++)?+(\S++)\s(?:.*\s)?(\S+)")
_SCORE = re.compile(NUMBER)


class _Metric(JsonFields):
    score: Number
    unit: str = Field(alias="scoreUnit")
    raw: Sequence[list[Number]] = Field(alias="rawData", default=())
    histograms: Sequence[list[list[tuple[Number, Number]]]] = Field(
        alias="rawDataHistogram", default=()
    )

    @property
    def forks(self) -> Sequence[list[float]]:
        """The score of each iteration of each fork."""
        means = [[_mean(histogram) for histogram in fork] for fork in self.histograms]
        return self.raw or means or [[self.score]]


class _Result(JsonFields):
    benchmark: str
    mode: str
    threads: int = 1
    params: dict[str, Any] = Field(default_factory=dict)
    primary: _Metric = Field(alias="primaryMetric")
    secondary: dict[str, _Metric] = Field(alias="secondaryMetrics", default_factory=dict)


def _mean(histogram: list[tuple[float, float]]) -> float:
    count = sum(count for _, count in histogram)
    return sum(value * count for value, count in histogram) / count if count else math.nan


def read_json(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("benchmark", "mode", "forks")):
        results = [_Result.parse(record) for record in records(document.value)]
        _add([(f"result {n}", result) for n, result in enumerate(results, start=1)], found)


def _fits(value: Any) -> bool:
    return any(has(record, "benchmark", "primaryMetric") for record in records(value))


def read_table(output: Output, found: Findings) -> None:
    if not output.mentions("# JMH ", " Score "):
        return
    tables: list[list[tuple[str, _Result]]] = []
    params: list[str] | None = None
    running = None
    for line_number, line in enumerate(output.lines, start=1):
        if line.startswith("# Benchmark: "):
            found.recognised = True
            running, params = ".".join(line.split()[-1].split(".")[-2:]), None
        elif line == "<failure>" and running:
            found.fail(running, "the benchmark threw an exception")
        elif match := _HEADING.fullmatch(line):
            found.recognised = True
            params = [word.strip("()") for word in match[1].split()]
            tables.append([])
        elif params is not None and (result := _row(line, params, found)):
            tables[-1].append((f"line {line_number}", result))
    for table in tables:
        _add(table, found)


def _row(line: str, params: list[str], found: Findings) -> _Result | None:
    match = _RESULT.search(line[:2000])
    if not match or "/" not in match[3]:
        return None
    name, *values = re.split(r"\s\s++", line[: match.start()].strip())
    if ":" in name:
        found.note("The table's secondary results were left out: use -rf json to keep them.")
        return None
    if not _SCORE.fullmatch(match[2]):
        # Below 0.0005 there is just a power of ten, in characters that many consoles mangle.
        found.note(f"The table gives no score for {name}: use -rf json, or a smaller unit.")
        return None
    # Scores have three decimals, in the JVM's locale, and no thousands separators.
    value = number(match[2].replace(",", "."))
    found.entry(name).note_rounding(value, 0.001, match[3], "use -rf json")
    score = {"score": value, "scoreUnit": match[3]}
    given = {key: value for key, value in zip(params, values, strict=False) if value != "N/A"}
    return _Result.parse(
        {"benchmark": name, "mode": match[1], "params": given, "primaryMetric": score}
    )


def _identity(result: _Result) -> tuple[str, dict[str, object]]:
    *package, test = result.benchmark.rsplit(".", 2)
    name = with_params(".".join([*package[-1:], test]), dict(sorted(result.params.items())))
    return name, {"mode": result.mode, "threads": result.threads, "package": "".join(package[:-1])}


def _add(results: list[tuple[str, _Result]], found: Findings) -> None:
    found.new_run()
    names = distinct_names([_identity(result) for _, result in results])
    for (place, result), name in zip(results, names, strict=True):
        entry, primary = found.entry(name, place, full=_identity(result)), result.primary
        entry.select_by(None if " package=" in name else result.benchmark)
        # The unit follows the mode, and tells the direction: ops/s for throughput, or else s/op.
        entry.add("", primary.unit, *primary.forks, headline=True)
        for label, metric in result.secondary.items():
            label = label.replace("·", "")
            # The collector's MB/sec is garbage made, not work done.
            cost: Better | None = "lower" if label.startswith("gc.") else None
            entry.add(label, metric.unit, *metric.forks, better=cost)
