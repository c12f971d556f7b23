"""What a name says about its metric, for formats that have no field for a unit or a direction."""

import re

from devbench.results.units import Better, direction

_STATED = re.compile(
    r"\b(?:(lower|smaller|less)|higher|bigger|larger|more)[ _-]is[ _-]better\b", re.IGNORECASE
)
_WORD_BREAK = re.compile(r"[\s_()\[\]-]+")


def stated_direction(text: str) -> Better | None:
    """The direction of a text that spells it out, as in "Score (higher is better)"."""
    match = _STATED.search(text)
    if not match:
        return None
    return "lower" if match[1] else "higher"


def unit_in_name(name: str) -> str:
    """The unit that ends a name such as `latency(ms)`, `tokens_per_sec` or `Total Bytes`."""
    words = _WORD_BREAK.sub(" ", name).split()
    if [word.lower() for word in words[-2:]] == ["instruction", "count"]:
        return "instructions"
    if len(words) > 2 and words[-2].lower() == "per":
        unit = f"{words[-3]}/{words[-1]}"
    else:
        unit = "".join(words[-1:])
    # At the end of a name, `min` is a minimum and `h` a height; `time` and `size` are not units.
    if unit.lower() in ("min", "h", "time", "size"):
        return ""
    return next((spelling for spelling in (unit, unit.lower()) if direction(spelling)), "")
