"""The JSON of PyTorch's `benchmarks/instruction_counts`."""

import json
from collections.abc import Sequence
from typing import Any

from devbench.readers.documents import JsonFields, claim, has
from devbench.readers.findings import Findings
from devbench.readers.names import tidy
from devbench.readers.numbers import Number
from devbench.readers.output import Output
from devbench.readers.reading import UnusableOutputError


class _Key(JsonFields):
    label: list[str]
    autolabels: dict[str, str]
    num_threads: int


class _Measurements(JsonFields):
    times: Sequence[Number] = ()
    counts: Sequence[Number] = ()


class _Report(JsonFields):
    version: str
    md5: str
    values: dict[str, _Measurements]


def read(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("version", "md5", "start_time")):
        report = _Report.parse(document.value)
        definition = tidy(f"version={report.version} md5={report.md5}")
        if found.definition not in (None, definition):
            raise UnusableOutputError(
                f"The output holds instruction counts of {found.definition} and of {definition}, "
                "which are not comparable. Save each in a file of its own."
            )
        found.definition = definition
        found.new_run()
        for index, (key, measured) in enumerate(report.values.items(), start=1):
            entry = found.entry(_name(key), f"key {index}")
            counts = [count for count in measured.counts if count > 0]
            if counts:
                entry.add("counts", "instructions", counts, headline=True)
            entry.add("times", "s", measured.times, headline=not counts)


def _fits(value: Any) -> bool:
    return has(value, "version", "md5", "values")


def _name(text: str) -> str:
    try:
        key = _Key.parse(json.loads(text))
    except (ValueError, RecursionError):
        return text
    return " ".join(["/".join(key.label), *key.autolabels.values(), f"threads={key.num_threads}"])
