"""Compares what head computed with what base did, and shortens such a value for a results file."""

import hashlib
import math
import operator
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import takewhile
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Value = str | NDArray[Any]
"""An output: a text, or a tensor of real numbers."""

_PREVIEW_LENGTH = 200
_PREVIEW_ITEMS = 6
_CONTEXT = 40
# Digits within a word, as in a hash or `conv2`, are text.
_NUMBER = re.compile(
    r"(?<![\w.])([-+]?+(?:(?:\d++(?:\.\d++)?+|\.\d++)(?:e[-+]?\d{1,4})?+|nan|inf(?:inity)?+))(?!\w)",
    re.IGNORECASE | re.ASCII,
)
_BETWEEN_NUMBERS = re.compile(r"[\s,;\[\]()]*+")


@dataclass(frozen=True)
class ValueDifference:
    """How head's value differs from base's."""

    kind: Literal["text", "shape", "number"]
    base: str
    head: str
    """The two texts from just before they part, the two shapes, or the two numbers at `index`."""
    index: tuple[int, ...] = ()
    """Where the largest error lies: in the tensor, or among the numbers of a text."""
    error: float | None = None
    """The largest absolute error beyond the tolerance; None if a side is NaN or infinite there."""
    differing: int = 0
    """How many of the `size` numbers lie beyond the tolerance."""
    size: int = 0


def difference(
    base: Value, head: Value, relative: float = 0.0, absolute: float = 0.0
) -> ValueDifference | None:
    """Return how `head` differs, or None if `|head - base| <= absolute + relative * |base|`.

    The tolerance also holds for the numbers in a text whose words are the same. A NaN equals
    nothing but base's NaN in the same place.
    """
    if isinstance(base, str) and isinstance(head, str):
        return None if base == head else _between_texts(base, head, relative, absolute)
    if isinstance(base, str) or isinstance(head, str) or base.shape != head.shape:
        return ValueDifference("shape", _shape(base), _shape(head))
    return _between_tensors(base, head, base != head, relative, absolute)


def digest(value: Value) -> str:
    """Return a short hash, the same on every machine, that only equal values share."""
    if isinstance(value, str):
        data = value.encode(errors="surrogatepass")
    else:
        data = _shape(value).encode() + value.astype(value.dtype.newbyteorder("<")).tobytes()
    return hashlib.sha256(data).hexdigest()[:16]


def preview(value: Value) -> str:
    """Return the start of a value as one printable line, such as `float32[1, 10]: 0.1, 0.7, …`."""
    if isinstance(value, str):
        return _excerpt(value, 0)
    items = [str(item) for item in value.flat[:_PREVIEW_ITEMS]]
    return f"{_shape(value)}: {', '.join(items)}{', …' * (value.size > len(items))}".rstrip(": ")


def _between_texts(
    base: str, head: str, relative: float, absolute: float
) -> ValueDifference | None:
    # Words lie at the even places, and numbers at the odd.
    ours, theirs = _NUMBER.split(base), _NUMBER.split(head)
    same_words = [word.strip() for word in ours[::2]] == [word.strip() for word in theirs[::2]]
    only_numbers = len(ours) > 1 and _BETWEEN_NUMBERS.fullmatch("".join(ours[::2]))
    if not same_words or not (only_numbers or relative or absolute):
        shared = sum(takewhile(bool, map(operator.eq, base, head)))
        start = shared - _CONTEXT if shared > _PREVIEW_LENGTH - _CONTEXT else 0
        return ValueDifference("text", _excerpt(base, start), _excerpt(head, start))
    ours, theirs = ours[1::2], theirs[1::2]
    # A checksum has more digits than a float holds.
    unequal = np.array([Decimal(a) != Decimal(b) for a, b in zip(ours, theirs, strict=True)], bool)
    found = _between_tensors(
        np.array(ours, float), np.array(theirs, float), unequal, relative, absolute
    )
    if not found:
        return None
    (place,) = found.index
    return replace(
        found,
        base=_excerpt(ours[place], 0),
        head=_excerpt(theirs[place], 0),
        index=found.index if len(ours) > 1 else (),
    )


def _between_tensors(
    base: NDArray[Any],
    head: NDArray[Any],
    unequal: NDArray[np.bool_],
    relative: float,
    absolute: float,
) -> ValueDifference | None:
    places = np.flatnonzero(unequal)
    with np.errstate(all="ignore"):
        ours, theirs = (side.flat[places].astype(np.float64) for side in (base, head))
        beyond = ~(np.isnan(ours) & np.isnan(theirs))
        if relative or absolute:
            beyond &= ~np.isclose(theirs, ours, rtol=relative, atol=absolute)
        errors = np.abs(theirs - ours)[beyond]
    if not errors.size:
        return None
    # `argmax` takes a NaN for the largest.
    worst = int(np.argmax(errors))
    place, error = places[beyond][worst], float(errors[worst])
    return ValueDifference(
        "number",
        str(base.flat[place]),
        str(head.flat[place]),
        index=tuple(map(int, np.unravel_index(place, base.shape))),
        error=error if math.isfinite(error) else None,
        differing=errors.size,
        size=base.size,
    )


def _shape(value: Value) -> str:
    return "text" if isinstance(value, str) else f"{value.dtype.name}{list(value.shape)}"


def _excerpt(text: str, start: int) -> str:
    end = start + _PREVIEW_LENGTH
    shown = "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text[start:end])
    return f"{'…' * (start > 0)}{shown}{'…' * (end < len(text))}"
