"""From a file or a mapping to a suite, or to a list of what is wrong with it."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from devbench.errors import DevbenchError, suggestion
from devbench.suite.checks import problems
from devbench.suite.config import Alias, Benchmark, Config, MetricSettings, Resource, Section
from devbench.suite.document import read_document
from devbench.suite.suite import Keys, Origin, Suite

_SHOWN = 10
_SECTIONS: dict[str, type[Section]] = {
    "benchmarks": Benchmark,
    "aliases": Alias,
    "resources": Resource,
    "metrics": MetricSettings,
}
_WORDING = {
    "missing": "is needed, but missing",
    "too_short": "is empty: give at least one",
    "dict_type": "needs `name: value` entries",
    "model_type": "needs `key: value` entries",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number, with a decimal point if any",
    "bool_parsing": "must be true or false",
}


def load_suite(path: Path) -> Suite:
    document, origin = read_document(path)
    return suite_from(document, path.absolute().parent, origin)


def suite_from(document: Any, root: Path, origin: Origin | None = None) -> Suite:
    """`document` has the keys of `devbench.yml`."""
    origin = origin or Origin()
    try:
        config = Config.model_validate(document)
    except ValidationError as error:
        # A misspelt key is the likeliest cause of a missing one, so it goes first.
        errors = sorted(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        found = [_explain(details) for details in errors]
    else:
        found = list(problems(config))
        if not found:
            return Suite(config, root.resolve(), origin)
    lines = list(dict.fromkeys(origin.describe(keys, problem) for keys, problem in found))
    more = [f"And {len(lines) - _SHOWN} more."] if len(lines) > _SHOWN else []
    raise DevbenchError("\n".join(lines[:_SHOWN] + more))


def _explain(error: ErrorDetails) -> tuple[Keys, str]:
    keys = tuple(key for key in error["loc"] if key != "[key]")
    if error["type"] != "extra_forbidden":
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        return keys, _WORDING.get(error["type"], message)
    key = str(keys[-1])
    section = _SECTIONS[str(keys[-3])] if len(keys) > 1 else Config
    for other, place in ((Config, "at the top level"), (Benchmark, "under a benchmark's name")):
        if key in _keys(other) and section in (Config, Benchmark):
            return keys, f"this key belongs {place}"
    return keys, f"unknown key. {suggestion(key, _keys(section), 'keys here')}"


def _keys(section: type[Section]) -> list[str]:
    return [field.alias or name for name, field in section.model_fields.items()]
