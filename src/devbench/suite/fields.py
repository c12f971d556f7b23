"""The kinds of value in a config, with their parsers and JSON Schemas, and `{name}` in text."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from devbench.suite.quantities import (
    Amount,
    parse_amount,
    parse_duration,
    parse_percent,
    parse_time_limit,
)

NAME = r"[^\W\d][\w.-]*"
"""What may stand between braces in `args`."""

_SCALAR: dict[str, Any] = {"type": ["string", "number", "boolean"]}
_SCALARS = {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}

_PLACEHOLDER = re.compile(rf"\{{(\{{{NAME}\}})\}}|(?<!\$)\{{({NAME})\}}")


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict) and len(value) == 1 and None in value.values():
        raise ValueError(f"YAML reads {{{next(iter(value))}}} as a mapping: put it in quotes")
    if value is None:
        raise ValueError('has no value: for an empty one, write ""')
    if isinstance(value, dict | list | tuple):
        raise ValueError("needs a single value")
    if isinstance(value, Iterable) and not isinstance(value, str):
        kind = type(value).__name__
        raise ValueError(f"must be text or a number, not a {kind}: for several, give a list")
    text = str(value)
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError("holds a NUL character, or bytes that are not UTF-8")
    return text


def _parsed(parse: Callable[[str], object], schema: dict[str, Any] | None = None) -> PlainValidator:
    schema_type = Annotated[str, WithJsonSchema(schema or {"type": "string"})]
    return PlainValidator(lambda value: parse(_text(value)), json_schema_input_type=schema_type)


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {wanted}")
        return text

    return AfterValidator(check)


def listed(value: object) -> Iterable[object]:
    """One value stands for a list of one."""
    return value if isinstance(value, list | tuple | range) else [value]


def _split(value: object) -> object:
    if isinstance(value, list | tuple):
        return value
    try:
        return shlex.split(_text(value).replace("\\\n", ""))
    except ValueError as error:
        if "quotation" not in str(error) and "escaped" not in str(error):
            raise
        raise ValueError(
            "has an unclosed quote or a last backslash: close it, or give a list"
        ) from None


def _regex(text: str) -> str:
    try:
        groups = re.compile(text).groups
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if not groups:
        raise ValueError(r"needs a group around the number, such as 'took ([\d.]+) ms'")
    return text


def _cpus(value: Any) -> Literal["big"] | tuple[int, ...]:
    if value == "big":
        return "big"
    cores = [_text(core) for core in listed(value)]
    if not cores or not all(re.fullmatch(r"[0-9]{1,3}", core) for core in cores):
        raise ValueError("must be big, or a list of core numbers such as [4, 5]")
    return tuple(sorted({int(core) for core in cores}))


Text = Annotated[str, BeforeValidator(_text), WithJsonSchema(_SCALAR)]
Filled = Annotated[Text, _matching(r"(?s).*\S.*", "a value: it is empty")]
Texts = Annotated[tuple[Filled, ...], BeforeValidator(listed), WithJsonSchema(_SCALARS)]
Values = Annotated[
    tuple[Text, ...], Field(min_length=1), BeforeValidator(listed), WithJsonSchema(_SCALARS)
]
Args = Annotated[tuple[Text, ...], BeforeValidator(_split), WithJsonSchema(_SCALARS)]
Name = Annotated[str, _matching(NAME, "a name: start with a letter; use letters, digits, _ . -")]
Variable = Annotated[str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "a name for a variable")]
Regex = Annotated[str, AfterValidator(_regex)]
Url = Annotated[str, _matching(r"https?://[^\s/]+/\S*", "an http or https URL")]
Sha256 = Annotated[
    str, _matching(r"[0-9a-fA-F]{64}", "a SHA-256: 64 hex digits"), AfterValidator(str.lower)
]
Percent = Annotated[float, _parsed(parse_percent, {"type": "string", "pattern": "%$"})]
Pause = Annotated[float, _parsed(parse_duration, {"type": ["string", "integer"]})]
Duration = Annotated[float, _parsed(parse_time_limit)]
Floor = Annotated[Amount, _parsed(parse_amount, {"type": ["string", "number"]})]
Cpus = Annotated[
    Literal["big"] | tuple[int, ...],
    PlainValidator(_cpus, json_schema_input_type=Literal["big"] | int | list[int]),
]


def names_in(text: str) -> list[str]:
    """List the placeholders. Only a name in braces is one: JSON and `${VAR}` pass through."""
    return [name for _, name in _PLACEHOLDER.findall(text) if name]


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace each `{name}` by its value, and `{{name}}` by the text `{name}`.

    A name that has no value is left for a later filling. A value is never itself searched.
    """
    return _PLACEHOLDER.sub(lambda match: match[1] or values.get(match[2], match[0]), text)
