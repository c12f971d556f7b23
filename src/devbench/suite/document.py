"""Reads a YAML file as plain data, with the line of each key.

Scalars stay as they were typed, so that the matrix value `1.10` is not turned into `1.1`, nor the
serial `0123` into a number. The config model converts those that it needs to.
"""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from devbench.system.errors import DevbenchError
from devbench.system.textfile import REPLACED, decode_file

Keys = tuple[str | int, ...]
"""The way to a value from the top of the config."""

MAX_BYTES = 1 << 20
MAX_VALUES = 100_000
MAX_DEPTH = 20
MAX_CHARACTERS = 16 * MAX_BYTES
"""Of all values, with anchors expanded."""

_MISTAKES = {
    "'\\t'": "Indent with spaces, not tabs.",
    "undefined alias": "Put a value that starts with * in quotes.",
    "unknown escape": "Put text that has backslashes in single quotes.",
    "single document": "Remove the second ---.",
    "'`'": "Remove any ``` lines that were pasted with it, or put the value in quotes.",
}
_REPEATS = "Look for an anchor that repeats itself."
_NO_BREAK = "\N{NO-BREAK SPACE}"
_RETYPE = "has a no-break space, as pasted text often does. Type it again as a plain space."


@dataclass(frozen=True)
class Origin:
    """The file and the line that each key of a config came from."""

    file: Path | None = None
    """None for a benchmark that was given inline."""
    lines: Mapping[Keys, int] = field(default_factory=dict)

    def describe(self, keys: Keys, problem: str) -> str:
        """Put the place before a problem: `devbench.yml:7: benchmarks.llama.args: PROBLEM.`"""
        names = [key for key in keys if isinstance(key, str)]
        if self.file is None:
            place = [".".join(names[2:] if names[:1] == ["benchmarks"] else names)]
        else:
            known = (keys[:length] for length in range(len(keys), 0, -1))
            line = next((self.lines[start] for start in known if start in self.lines), 1)
            place = [f"{self.file}:{line}", ".".join(names)]
        end = "" if problem.endswith((".", "?")) else "."
        return ": ".join(filter(None, [*place, problem])) + end


def read_document(path: Path) -> tuple[Any, Origin]:
    reader, text = _Converter(path), _read_text(path)
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _BoundedComposer
    try:
        # Parsing up to the limit takes many seconds, so commas and lines are counted first.
        _check_limits(text.count(",") + text.count("\n"), depth=0, line=0)
        node = yaml.compose(io.StringIO(text))
        return (reader.value(node, ()) if node else {}), Origin(path, reader.lines)
    except _LimitError as error:
        raise DevbenchError(f"{path}:{error}") from None
    except MarkedYAMLError as error:
        if pasted := re.search(f"(?m)^[^#'\"\n]*{_NO_BREAK}", text):
            line = text.count("\n", 0, pasted.start()) + 1
            raise DevbenchError(f"{path}:{line}: this line {_RETYPE}") from None
        mark = error.problem_mark or error.context_mark
        problem = ", ".join(filter(None, (error.context, error.problem)))
        fix = next(
            (fix for sign, fix in _MISTAKES.items() if sign in problem),
            "Check the indentation, and quote a value that starts with { or * or holds ': '.",
        )
        raise DevbenchError(f"{path}:{mark.line + 1}: not valid YAML: {problem}. {fix}") from None
    except (YAMLError, AssertionError) as error:
        problem = str(error).partition("\n")[0]
        raise DevbenchError(f"{path}: not valid YAML: {problem}. Save it as plain text.") from None


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise DevbenchError(
            f"There is no {path}. Write one with `devbench init`, name another config, "
            "or give a binary to run."
        ) from None
    except OSError as error:
        raise DevbenchError(f"Cannot read {path}: {error.strerror}. Name a config file.") from None
    if len(data) > MAX_BYTES:
        raise DevbenchError(f"{path} is over 1 MiB, which is the limit for a config. Split it.")
    return decode_file(data)


class _LimitError(Exception):
    """Its message starts with the line's number."""


def _check_limits(values: int, depth: int, line: int, remedy: str = "") -> None:
    if values > MAX_VALUES:
        remedy = remedy or "Split it, or move its data into a resource."
        raise _LimitError(f"{line + 1}: a config may have {MAX_VALUES:,} values. {remedy}")
    if depth > MAX_DEPTH:
        remedy = remedy or "Look for brackets that are not closed, or a stray indent."
        raise _LimitError(f"{line + 1}: a config may be nested {MAX_DEPTH} deep. {remedy}")


class _BoundedComposer(Composer):
    """Stops at a limit, where the library would first read the whole file."""

    _values, _depth = 0, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._values += index is not None
        line = self.parser.peek_event().start_mark.line
        _check_limits(self._values, self._depth, line)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


class _Converter:
    """Turns YAML nodes into lists, dicts and text, and records the line of each key."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Keys, int] = {}
        self.values = self.characters = 0

    def value(self, node: Node, keys: Keys, depth: int = 0) -> Any:
        self.values += 1
        _check_limits(self.values, depth, node.start_mark.line, _REPEATS)
        if isinstance(node, MappingNode):
            return self.mapping(node, keys, depth + 1)
        if isinstance(node, SequenceNode):
            for index, item in enumerate(node.value):
                self.lines[*keys, index] = item.start_mark.line + 1
            return [self.value(item, (*keys, i), depth + 1) for i, item in enumerate(node.value)]
        self.characters += len(node.value)
        if self.characters > MAX_CHARACTERS:
            raise self.error(node, f"a config's anchors may expand to 16 MiB. {_REPEATS}")
        self.check_letters(node)
        return None if str(node.tag).endswith(":null") else str(node.value)

    def mapping(self, node: MappingNode, keys: Keys, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in sorted(node.value, key=lambda entry: entry[0].value != "<<"):
            if not isinstance(key, ScalarNode):
                raise self.error(key, "a key must be a name. Put text that has {{ }} in quotes.")
            self.check_letters(key)
            if key.value == "<<":
                for source in item.value if isinstance(item, SequenceNode) else [item]:
                    if not isinstance(source, MappingNode):
                        raise self.error(key, "<< takes a mapping, such as *defaults.")
                    merged = self.value(source, keys, depth) | merged
            elif key.value in own:
                first = self.lines[*keys, key.value]
                raise self.error(
                    key, f"{key.value!r} is on line {first} too. Rename or remove one."
                )
            else:
                self.lines[*keys, key.value] = key.start_mark.line + 1
                own[key.value] = self.value(item, (*keys, key.value), depth)
        return merged | own

    def check_letters(self, scalar: Node) -> None:
        """YAML takes a no-break space for a letter, so it would join two arguments unseen."""
        if REPLACED in scalar.value:
            raise self.error(scalar, "this has a byte that is not UTF-8. Save the file as UTF-8.")
        if _NO_BREAK in scalar.value and getattr(scalar, "style", None) not in ("'", '"'):
            raise self.error(scalar, f"this line {_RETYPE}")

    def error(self, node: Node, problem: str) -> DevbenchError:
        return DevbenchError(f"{self.path}:{node.start_mark.line + 1}: {problem}")
