"""FAI-PEP's observer lines, and the summary of `speed_benchmark_torch`, which may print them.

An observer line is `PyTorchObserver` or `Caffe2Observer`, and then a JSON object.
"""

import re
from collections.abc import Iterator
from typing import Any

from devbench.readers.documents import Document, JsonFields, claim, has
from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output

# Caffe2 names an operator's row by its place in the net.
_OPERATOR = re.compile(r"ID_\d+_")
_STATISTICS = ("p50", "mean", "p0", "p10", "p90", "p100")

_SUMMARY = re.compile(
    rf"Main run finished\. (Micro|Milli)seconds per iter: ({NUMBER})\. "
    rf"(?:Iters per second: ({NUMBER}))?"
)


class _Row(JsonFields):
    type: str
    metric: str
    unit: str | None = None
    value: Number | None = None
    summary: dict[str, Number] | None = None


def is_observed(document: Document) -> bool:
    return document.before.rstrip().endswith(("PyTorchObserver", "Caffe2Observer"))


def read_lines(output: Output, found: Findings) -> None:
    starts = [n for n, line in enumerate(output.lines, start=1) if line == "Starting benchmark."]
    starts.reverse()
    documents = filter(is_observed, output.documents)
    for document in claim(documents, found, lambda value: any(_rows(value)), marks=("type",)):
        while starts and starts[-1] < document.line:
            starts.pop()
            found.new_run()
        for row in _rows(document.value):
            _add(_Row.parse(row), found)


def _rows(value: Any) -> Iterator[dict[str, Any]]:
    """The row itself, or those of the older form `{"NET": {"latency": {"value": ...}}}`."""
    if has(value, "type", "metric"):
        if "value" in value or "summary" in value:
            yield value
    elif isinstance(value, dict):
        for kind, metrics in value.items():
            for metric, row in metrics.items() if isinstance(metrics, dict) else ():
                if has(row, "value") or has(row, "summary"):
                    yield row | {"type": kind, "metric": metric}


def _add(row: _Row, found: Findings) -> None:
    entry = found.entry(f"{row.type} {row.metric}")
    unit, headline = row.unit or "", not _OPERATOR.match(row.type)
    whole = None if headline or row.metric != "latency" else "NET latency"
    if row.value is not None:
        entry.add("", unit, [row.value], headline=headline, operator_of=whole)
    elif summary := row.summary:
        present = [statistic for statistic in _STATISTICS if statistic in summary]
        for statistic in present:
            central = statistic == present[0] and statistic in ("p50", "mean")
            label = "" if central else statistic
            gates, part_of = (headline, whole) if central else (False, None)
            entry.add(label, unit, [summary[statistic]], headline=gates, operator_of=part_of)


def read_summary(output: Output, found: Findings) -> None:
    found.recognised = output.mentions("Running warmup runs.", "Main run finished.")
    for match in _SUMMARY.finditer(output.text):
        found.new_run()
        # The name that its observer lines have, so that the flag makes no difference.
        entry = found.entry("NET latency")
        if number(match[2]) == 0:
            entry.fail("no iteration ran")
            continue
        entry.add("", "us" if match[1] == "Micro" else "ms", [number(match[2])], headline=True)
        if match[3]:
            entry.add("rate", "iter/s", [number(match[3])])
