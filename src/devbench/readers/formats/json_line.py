"""devbench's own format: `{"metric": "decode", "value": 41.2, "unit": "ms"}`, a line a sample."""

from typing import Any

from devbench.readers.documents import Record, claim, has, records
from devbench.readers.findings import Findings
from devbench.readers.formats.observer import is_observed
from devbench.readers.numbers import Number
from devbench.readers.output import Output
from devbench.results.units import Better


class _Line(Record):
    metric: str
    value: Number
    unit: str | None = None
    better: Better | None = None


def read(output: Output, found: Findings) -> None:
    documents = (document for document in output.documents if not is_observed(document))
    for document in claim(documents, found, _fits, marks=("metric", "value")):
        for line in map(_Line.parse, records(document.value)):
            entry = found.entry(line.metric)
            entry.add("", line.unit or "", [line.value], better=line.better, headline=True)


def _fits(value: Any) -> bool:
    return any(
        has(record, "metric", "value") and isinstance(record["metric"], str)
        for record in records(value)
    )
