"""Bencher Metric Format: `{"benchmark": {"measure": {"value": 1.5}}}`."""

import json
from collections import Counter
from typing import Any

from devbench.readers.documents import Document, claim, has
from devbench.readers.findings import Findings
from devbench.readers.formats.observer import is_observed
from devbench.readers.names import stated_direction, unit_in_name
from devbench.readers.numbers import number
from devbench.readers.output import Output

# The file holds no units. These are the ones of Bencher's built-in measures.
_UNITS = {
    "latency": "ns",
    "throughput": "ops/s",
    "build-time": "s",
    "file-size": "B",
    "allocated": "B",
}
_FIELDS = {"value", "lower_value", "upper_value", "lower_bound", "upper_bound"}


def read(output: Output, found: Findings) -> None:
    documents = (document for document in output.documents if not is_observed(document))
    for document in claim(documents, found, _fits, marks=("value", "lower_value")):
        found.new_run()
        guessed: dict[str, None] = {}
        for name in _repeated_names(document):
            found.entry(name, "the first")
            found.entry(name, "the second")
        for name, measures in document.value.items():
            entry = found.entry(name)
            slugs = {measure: measure.lower().replace(" ", "-") for measure in measures}
            timed = "latency" in slugs.values()
            for measure, slug in slugs.items():
                entry.add(
                    measure,
                    _UNITS.get(slug) or unit_in_name(measure),
                    [number(measures[measure]["value"])],
                    better=stated_direction(measure),
                    headline=not (timed and slug == "throughput"),
                )
                if slug not in _UNITS and unit_in_name(measure) and not stated_direction(measure):
                    guessed[measure] = None
        found.note_guessed_directions(guessed)


def _fits(value: Any) -> bool:
    if not isinstance(value, dict) or not all(isinstance(one, dict) for one in value.values()):
        return False
    metrics = [metric for measures in value.values() for metric in measures.values()]
    return bool(metrics) and all(has(one, "value") and one.keys() <= _FIELDS for one in metrics)


def _repeated_names(document: Document) -> list[str]:
    """Benchmarks that are keys twice, of which parsing has kept only the last."""
    try:
        pairs = json.loads(document.text, object_pairs_hook=list)
    except ValueError:
        return []
    return [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]
