"""Numbers with units, as people write them: `3%`, `1m30s`, `0.5ms`.

A bare number is refused wherever it could mean two things.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from devbench.results.units import factor
from devbench.system.errors import DevbenchError

_NUMBER = r"(?:\d{1,12}(?:\.\d{0,12})?|\.\d{1,12})"
_DURATION_PART = re.compile(rf"\s*({_NUMBER})\s*([^\d\s.]+)")


def parse_percent(text: str) -> float:
    """Parse a percentage into a fraction: `3%` is 0.03."""
    match = re.fullmatch(rf"({_NUMBER})\s*%", text.strip())
    if not match or float(match[1]) == 0:
        raise ValueError(_not(text, "a percentage above zero, such as 3% or 0.5%"))
    if float(match[1]) > 1e6:
        raise ValueError(_not(text, "a percentage of at most 1000000%"))
    return float(match[1]) / 100


def parse_duration(text: str) -> float:
    """Parse a duration such as `1m30s` into seconds."""
    if text.strip() == "0":
        return 0.0
    parts = _DURATION_PART.findall(text)
    scales = [60.0 if unit == "m" else factor(unit, "s") for _, unit in parts]
    if not parts or None in scales or _DURATION_PART.sub("", text).strip():
        raise ValueError(_not(text, "a duration with its unit, such as 30s, 10m or 1h30m"))
    return sum(
        float(number) * (scale or 0) for (number, _), scale in zip(parts, scales, strict=True)
    )


def parse_time_limit(text: str) -> float:
    seconds = parse_duration(text)
    if not 0 < seconds <= 7 * 24 * 3600:
        raise ValueError(f"{text!r} must be more than zero, and a week at most")
    return seconds


def parse_extra_time(text: str) -> float:
    """Parse a time limit that may also be `none` or zero."""
    if text.strip().lower() in ("none", "false") or parse_duration(text) == 0:
        return 0.0
    return parse_time_limit(text)


def parse_option(name: str, text: str | None, parse: Callable[[str], float]) -> float | None:
    """Parse a flag, an input or an argument if it was given, and name it in any error."""
    try:
        return None if text is None else parse(str(text))
    except ValueError as error:
        raise DevbenchError(f"{name}: {error}.") from None


@dataclass(frozen=True)
class Amount:
    value: float
    unit: str
    """Empty for the metric's own."""


def parse_amount(text: str) -> Amount:
    match = re.fullmatch(rf"({_NUMBER}(?:[eE][-+]?\d\d?)?)\s*([^\d\s.,].*)?", text.strip())
    if not match:
        raise ValueError(_not(text, "an amount, such as 1ms or 2MB"))
    return Amount(float(match[1]), match[2] or "")


def _not(text: str, wanted: str) -> str:
    comma = ": write a decimal point, not a comma" if re.search(r"\d,\d", text) else ""
    return f"{text!r} is not {wanted}{comma}"
