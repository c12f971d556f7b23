"""devbench's own format: `{"metric": "decode", "value": 41.2, "unit": "ms"}`, a line a sample."""

from typing import Any

from devbench.readers.documents import JsonFields, claim, has, records
from devbench.readers.findings import Findings
from devbench.readers.formats.observer import is_observed
from devbench.readers.numbers import Number
from devbench.readers.output import Output
from devbench.results.units import Better


class _Line(JsonFields):
    metric: str
    value: Number
    unit: str | None = None
    better: Better | None = None


def read(output: Output, found: Findings) -> None:
    documents = [document for document in output.documents if not is_observed(document)]
    for document in claim(documents, found, _fits, marks=("metric", "value")):
        metrics = (r for r in records(document.value) if has(r, "metric") or not has(r, "output"))
        for line in map(_Line.parse, metrics):
            entry = found.entry(line.metric)
            entry.add("", line.unit or "", [line.value], better=line.better, headline=True)
    for document in documents if found.recognised else ():
        if _names_a_metric(document.value) and not _fits(document.value):
            found.note(
                f'A JSON line of {document.value["metric"]} has no "value", and was left out.'
            )


def _fits(value: Any) -> bool:
    return any(_names_a_metric(record) and "value" in record for record in records(value))


def _names_a_metric(record: Any) -> bool:
    return has(record, "metric") and isinstance(record["metric"], str)
