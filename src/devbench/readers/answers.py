"""Reads the outputs that a launch prints for comparison with base's, as opposed to its metrics."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from devbench.readers.documents import has, records
from devbench.readers.names import tidy
from devbench.readers.output import Output
from devbench.readers.patterns import matches


def read_outputs(texts: Sequence[str], patterns: Mapping[str, str]) -> dict[str, str]:
    """Return each output that the texts hold, from JSON lines and from `patterns` by name.

    A pattern gives its first group, or else all that it matches; one that matches nothing gives no
    output. Several values of one name are joined by line ends, unless they are all the same.
    """
    return printed_outputs([Output(text) for text in texts if text], patterns)


def printed_outputs(outputs: Sequence[Output], patterns: Mapping[str, str]) -> dict[str, str]:
    """Do as `read_outputs`, for texts that are already cleaned."""
    found: dict[str, str] = {}
    # What a launch leaves twice, as on stdout and in logcat, counts once: the first is kept.
    for output in reversed(outputs):
        values = _json_lines(output)
        for name, regex in patterns.items():
            if texts := [m[1 if m.re.groups else 0] or "" for m in matches(name, regex, output)]:
                values[name] = texts
        for name, texts in values.items():
            found[name] = texts[0] if len(set(texts)) == 1 else "\n".join(texts)
    return found


def _json_lines(output: Output) -> dict[str, list[str]]:
    values = defaultdict(list)
    for document in output.documents if output.mentions('"output"') else ():
        for record in records(document.value):
            if has(record, "output", "value") and isinstance(record["output"], str):
                value = record["value"]
                if not isinstance(value, str):
                    value = json.dumps(value, ensure_ascii=False, sort_keys=True)
                # JSON can spell half of a surrogate pair, which no file can store.
                values[tidy(record["output"])].append(value.encode(errors="replace").decode())
    return values
