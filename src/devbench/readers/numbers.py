"""Numbers as programs print them, in any locale."""

import math
import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import PlainValidator

from devbench.readers.reading import UnusableOutputError

NUMBER = r"(?:[-+]?+(?:\d++(?:[.,]\d++)*+(?:[eE][-+]?\d++)?+|(?i:nan|inf)\b))"
"""A regular expression for what `number` takes. It has no group, and never backtracks."""

LOCALE_REMEDY = "Run the program with LC_ALL=C in its environment."

_NUMBER = re.compile(NUMBER)
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d++|\d{1,3}(?:\.\d{3})++),\d++(?:[eE][-+]?\d++)?")
_DECIMAL_POINT = re.compile(r"[-+]?(?:\d++|\d{1,3}(?:,\d{3})++)\.\d++(?:[eE][-+]?\d++)?")
_DECIMALS = re.compile(r"[.,](\d++)\Z")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:(?:,\d{3})++(?:\.\d++)?|(?:\.\d{3}){2,}+)")
_GROUPING_SPACE = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3}(?!\d))")


def number(value: object) -> float:
    """A JSON value or a piece of text as a float. Null is NaN, which never becomes a sample."""
    if isinstance(value, float):
        return value
    if value is None:
        return math.nan
    try:
        if isinstance(value, str):
            return float(_plain(value.strip()))
        if isinstance(value, int) and not isinstance(value, bool):
            return float(value)
    except OverflowError:
        return math.inf
    except ValueError:
        pass
    raise UnusableOutputError(
        f"The output has {value!r:.60} where a number belongs. Check what the program prints."
    )


def _plain(text: str) -> str:
    if text.replace(".", "", 1).isdigit():
        return text
    text = _GROUPING_SPACE.sub("", text).replace("−", "-")
    if _AMBIGUOUS.fullmatch(text):
        raise UnusableOutputError(
            f"In {text!r} the comma may be a decimal comma or a thousands separator. "
            + LOCALE_REMEDY
        )
    if _DECIMAL_COMMA.fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    if _GROUPED.fullmatch(text):
        return text.replace("," if "," in text else ".", "")
    return text


def in_one_locale(texts: Sequence[str]) -> list[str]:
    """Rewrite a table's numbers with a decimal point, where they show which mark it uses.

    One `0,5` tells that `1,234` has a decimal comma too, and that `1.234` is over a thousand.
    """
    texts = [_GROUPING_SPACE.sub("", text) for text in texts]
    clear = [text for text in texts if not _AMBIGUOUS.fullmatch(text.replace(".", ","))]
    comma = any(map(_DECIMAL_COMMA.fullmatch, clear))
    if comma == any(map(_DECIMAL_POINT.fullmatch, clear)):
        return texts
    marks = str.maketrans(",", ".", ".") if comma else str.maketrans("", "", ",")
    return [text.translate(marks) if _NUMBER.fullmatch(text) else text for text in texts]


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def last_place(text: str) -> float:
    """Return what a step of the last digit is worth, in a number printed with fixed decimals."""
    decimals = _DECIMALS.search(text)
    return 10.0 ** -len(decimals[1]) if decimals else 1.0


def _sample(value: object) -> float:
    """In a list of samples, words such as "... and so on" stand for no sample."""
    wordy = isinstance(value, str) and not any(map(str.isdigit, value))
    return math.nan if wordy else number(value)


Number = Annotated[float, PlainValidator(number)]
Sample = Annotated[float, PlainValidator(_sample)]
