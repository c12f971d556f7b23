"""The custom JSON of github-action-benchmark: a list of names, units and values."""

from typing import Any

from devbench.readers.documents import JsonFields, claim, has
from devbench.readers.findings import Findings
from devbench.readers.names import stated_direction
from devbench.readers.numbers import Number
from devbench.readers.output import Output
from devbench.results.units import direction


class _Row(JsonFields):
    name: str
    value: Number
    unit: str | None = None
    extra: Any = None


def read(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("name", "unit", "value")):
        found.new_run()
        guessed = []
        for index, row in enumerate(map(_Row.parse, document.value), start=1):
            # That action is told the direction in its workflow; a file has no field for it.
            better = stated_direction(f"{row.name} {row.unit} {row.extra}")
            entry = found.entry(row.name, f"entry {index}")
            entry.add("", row.unit or "", [row.value], better=better, headline=True)
            if not better and direction(row.unit or ""):
                guessed.append(entry.name)
        found.note_guessed_directions(guessed)


def _fits(value: Any) -> bool:
    return isinstance(value, list) and any(
        has(row, "name", "unit", "value") and "metric" not in row for row in value
    )
