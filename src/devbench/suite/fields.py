"""The kinds of value in a config, with their parsers and JSON Schemas, and `{name}` in text."""

import math
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from devbench.suite.quantities import (
    Amount,
    parse_amount,
    parse_duration,
    parse_extra_time,
    parse_percent,
    parse_time_limit,
)
from devbench.system import choices

NAME = r"[^\W\d][\w.-]*"
"""What may stand between braces in `args`."""

PAYLOAD = "payload"
"""The placeholder for the payload's folder on the device, unless the user has taken the name."""
CORES = "cores"
"""Likewise, for the number of cores that a binary may run on."""

_SCALAR: dict[str, Any] = {"type": ["string", "number", "boolean"]}
_SCALARS = {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}

_OFF = ("false", "off", "no", "none")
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


def in_lower_case(value: object) -> object:
    """A choice among a few words, or a list of such choices, may be typed in any letter case."""
    if isinstance(value, list | tuple):
        return [in_lower_case(each) for each in value]
    return value.lower() if isinstance(value, str) else value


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


def _switch(value: object) -> bool | None:
    """Whether a key that usually has a value is simply turned on or off; else None."""
    word = str(value).lower()
    return True if word in ("true", "on", "yes") else False if word in _OFF else None


def _filter(value: object) -> tuple[str, ...] | Literal[False] | None:
    if (switch := _switch(value)) is not None:
        return None if switch else False
    args = tuple(map(_text, listed(_split(value))))
    if not any("entries" in names_in(arg) for arg in args):
        raise ValueError("needs {entries}, as in --only={entries}; or false, to launch it whole")
    return args


def _celsius(value: object) -> float:
    if _switch(value) is False:
        return math.inf
    match = re.fullmatch(r"(.*?)\s*°?C?", _text(value).strip(), re.DOTALL)
    with suppress(ValueError):
        if match and 0 < float(match[1]) < math.inf:
            return float(match[1])
    raise ValueError("must be degrees Celsius, such as 38.5; or false, not to wait")


def _statistic(value: object) -> str:
    name = _text(value).strip().lower()
    if percentile := re.fullmatch(r"p([0-9]{1,2}(?:\.[0-9]{1,3})?)", name):
        if float(percentile[1]):
            return f"p{float(percentile[1]):g}"
    elif name in ("median", "mean", "min", "max"):
        return name
    raise ValueError(
        f"{value!r} is not median, mean, min, max or a percentile such as p99. "
        "Write several as a list: [median, p99]"
    )


def _statistics(value: object) -> tuple[str, ...]:
    if names := tuple(dict.fromkeys(map(_statistic, listed(value)))):
        return names
    raise ValueError("is empty: give at least one")


def parse_allowance(value: object) -> float:
    """Parse a tolerance."""
    text = _text(value)
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise ValueError(f"{text!r} is not a number of zero or more, such as 0.001 or 1e-5")


def _compiled(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None


def _metric_regex(text: str) -> str:
    pattern = _compiled(text)
    if not pattern.groups:
        raise ValueError(r"needs a group around the number, such as 'took ([\d.]+) ms'")
    return text


def parse_cpus(value: object) -> choices.Cpus:
    """Parse a word, or core numbers: a list, or text such as `0-3,8`."""
    text = ",".join(map(_text, listed(value))).lower().replace(" ", "")
    if text in ("cluster", "big"):
        return "big" if text == "big" else "cluster"
    cores: set[int] = set()
    for part in text.removeprefix("[").removesuffix("]").split(","):
        span = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", part)
        if not span or int(span[1]) > int(span[2] or span[1]):
            raise ValueError("must be cluster, big, or core numbers such as [4, 5] or 4-7")
        cores.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return tuple(sorted(cores))


def _by_model(value: object) -> object:
    """One amount is for every model. It is checked here, so that an error names the typed key."""
    if isinstance(value, Mapping):
        return value
    parse_amount(_text(value))
    return {"*": value}


ANY_CASE = BeforeValidator(in_lower_case)
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema(_SCALAR)]
Filled = Annotated[Text, _matching(r"(?s).*\S.*", "a value: it is empty")]
Texts = Annotated[tuple[Filled, ...], BeforeValidator(listed), WithJsonSchema(_SCALARS)]
Values = Annotated[
    tuple[Text, ...], Field(min_length=1), BeforeValidator(listed), WithJsonSchema(_SCALARS)
]
Args = Annotated[tuple[Text, ...], BeforeValidator(_split), WithJsonSchema(_SCALARS)]
Name = Annotated[str, _matching(NAME, "a name: start with a letter; use letters, digits, _ . -")]
Variable = Annotated[str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "a name for a variable")]
_EXCLUSION = {"type": "object", "additionalProperties": _SCALAR}
_EXCLUDE = {"anyOf": [_SCALARS, _EXCLUSION, {"type": "array", "items": _EXCLUSION}]}
Matrix = Annotated[
    dict[Name, Values],
    WithJsonSchema(
        {"type": "object", "properties": {"exclude": _EXCLUDE}, "additionalProperties": _SCALARS}
    ),
]
Exclusions = tuple[Annotated[dict[str, Text], Field(min_length=1)], ...]
Regex = Annotated[str, AfterValidator(lambda text: _compiled(text).pattern)]
MetricRegex = Annotated[str, AfterValidator(_metric_regex)]
Url = Annotated[str, _matching(r"https?://[^\s/]+/\S*", "an http or https URL")]
Sha256 = Annotated[
    str, _matching(r"[0-9a-fA-F]{64}", "a SHA-256: 64 hex digits"), AfterValidator(str.lower)
]
Percent = Annotated[float, _parsed(parse_percent, {"type": "string", "pattern": "%$"})]
Pause = Annotated[float, _parsed(parse_duration, {"type": ["string", "integer"]})]
Duration = Annotated[float, _parsed(parse_time_limit)]
ExtraTime = Annotated[float, _parsed(parse_extra_time, _SCALAR)]
Celsius = Annotated[float, _parsed(_celsius, _SCALAR)]
Allowance = Annotated[float, _parsed(parse_allowance, {"type": ["string", "number"]})]
Statistics = Annotated[tuple[str, ...], PlainValidator(_statistics), WithJsonSchema(_SCALARS)]
Filter = Annotated[
    tuple[str, ...] | Literal[False] | None, PlainValidator(_filter), WithJsonSchema(_SCALARS)
]
Dtype = Literal[
    "float16", "bfloat16", "float32", "float64",
    "int8", "int16", "int32", "int64",
    "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip
Floor = Annotated[Amount, _parsed(parse_amount, {"type": ["string", "number"]})]
_AMOUNT = {"type": ["string", "number"]}
Limits = Annotated[
    dict[Filled, Floor],
    BeforeValidator(_by_model),
    WithJsonSchema({"anyOf": [_AMOUNT, {"type": "object", "additionalProperties": _AMOUNT}]}),
]
Cpus = Annotated[
    choices.Cpus, PlainValidator(parse_cpus, json_schema_input_type=str | int | list[int | str])
]


def names_in(text: str) -> list[str]:
    """List the placeholders. Only a name in braces is one: JSON and `${VAR}` pass through."""
    return [name for _, name in _PLACEHOLDER.findall(text) if name]


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace each `{name}` by its value, and `{{name}}` by the text `{name}`.

    A name that has no value is left for a later filling. A value is never itself searched.
    """
    return _PLACEHOLDER.sub(lambda match: match[1] or values.get(match[2], match[0]), text)
