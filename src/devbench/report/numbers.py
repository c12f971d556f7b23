"""Numbers as a person would write them: in a table's cell, in a sentence, and in columns."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

from rich.cells import cell_len

from devbench.results.units import parse_unit

WIDTH = 80
"""Of text for a terminal whose width is not known."""

_Ladder = Sequence[tuple[float, str]]
_TIME: _Ladder = ((1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1, "s"))
_BYTES: _Ladder = ((1, "B"), (1e3, "kB"), (1e6, "MB"), (1e9, "GB"), (1e12, "TB"))
_BINARY: _Ladder = ((1, "B"), (2**10, "KiB"), (2**20, "MiB"), (2**30, "GiB"), (2**40, "TiB"))
_COUNT: _Ladder = ((1, ""), (1e6, "M"), (1e9, "G"), (1e12, "T"))
_BARS = "▁▂▃▄▅▆▇█"


def quantity(value: float, unit: str) -> str:
    """Three digits in a unit that suits, such as `1.46 µs`, `52.7 t/s` or `12.3M items/s`."""
    return _written(value, *display_unit(value, unit))


def quantities(base: float | None, head: float | None, unit: str) -> tuple[str, str]:
    """Two values to be read side by side: in one unit, unless they are far apart."""
    return (
        "" if base is None else _written(base, *shared_unit(head, base, unit)),
        "" if head is None else _written(head, *shared_unit(base, head, unit)),
    )


def shared_unit(base: float | None, head: float | None, unit: str) -> tuple[float, str]:
    """The `display_unit` in which `quantities` writes head; or base, if there is no head."""
    if base and head and 0.01 < abs(head / base) < 100:
        return display_unit(min(abs(base), abs(head)), unit)
    return display_unit((base or 0) if head is None else head, unit)


def display_unit(value: float, unit: str) -> tuple[float, str]:
    """What to divide a value of this size by, and what to write after it."""
    steps = _steps(unit)
    if value == 0:
        return 1, f" {unit}".rstrip()
    return next((step for step in steps[::-1] if abs(value) >= 0.9995 * step[0]), steps[0])


@lru_cache(maxsize=1024)
def _steps(unit: str) -> _Ladder:
    above, slash, below = unit.partition("/")
    parsed = parse_unit(above)
    ladder = {"time": _TIME, "size": _BINARY if "iB" in above else _BYTES}.get(parsed.kind)
    # A unit that is merely spelled `time` or `size` says nothing of its scale.
    if ladder is None or above.strip() == parsed.kind:
        return [(size, f"{prefix} {unit}".rstrip()) for size, prefix in _COUNT]
    return [(size / parsed.scale, f" {name}{slash}{below}") for size, name in ladder]


def _written(value: float, divisor: float, suffix: str) -> str:
    value /= divisor
    if suffix.partition("/")[0] == " B" and float(value).is_integer():
        return significant(value, digits=1) + suffix
    return significant(value) + suffix


def significant(value: float, digits: int = 3) -> str:
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}"))))
    return f"{value:,.{max(0, digits - 1 - magnitude)}f}".replace("-", "−")


def percent(fraction: float, *, signed: bool = False) -> str:
    """The number of per cent, without the `%`. A fall short of everything never reads 100."""
    size = round(abs(fraction) * 100, 8)  # A doubling, through logarithms, may fall just short.
    if 99.95 <= size < 100:
        digits = f"{math.floor(size * 1000) / 1000:g}"
    else:
        digits = f"{size:.1f}" if size < 100 else significant(size)
    if digits == "0.0":
        return digits
    return ("−" if fraction < 0 else "+" if signed else "") + digits


def short_percent(fraction: float) -> str:
    """The size of a change, with no sign and no `%`: to two digits where more would be noise."""
    size = round(abs(fraction) * 100, 8)
    return f"{size:.0f}" if 9.95 <= size < 99.5 else percent(abs(fraction))


def rough_percent(fraction: float) -> str:
    """An estimate in a sentence, to two digits."""
    value = 100 * fraction
    return f"{value:.0f}%" if 10 <= abs(value) < 1e6 else f"{value:.2g}%"


def setting(fraction: float) -> str:
    """A threshold, with every digit that the config gave it."""
    return f"{100 * fraction:.6g}%"


def amount(value: float, unit: str) -> str:
    """A value in a sentence. It keeps its unit, so that it can be found in a config or a log."""
    number = f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return f"{number} {unit}".strip()


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def minutes(seconds: float) -> str:
    """A budget: rounded up, and spelled as the config spells it."""
    return f"{math.ceil(min(seconds, 1e12) / 60) if seconds > 60 else 1}m"


def duration(seconds: float) -> str:
    return f"{significant(seconds, 2)} s" if seconds < 90 else f"{seconds / 60:,.0f} min"


def sparkline(levels: Sequence[float], least_span: float) -> str:
    """Its full height stands for at least `least_span` of the level, so that noise looks flat."""
    low, high = min(levels), max(levels)
    span = max(high - low, abs(low) * least_span)
    if not 0 < span < math.inf:
        return _BARS[0] * len(levels)
    return "".join(_BARS[round((level - low) / span * (len(_BARS) - 1))] for level in levels)


def aligned(names: Sequence[str], columns: Mapping[str, Sequence[str]], width: int) -> list[str]:
    """A header, then each name with its cells. A name that leaves them no room stands above."""
    padded = []
    for heading, cells in columns.items():
        if any(cells):
            size = max(map(cell_len, [heading, *cells]))
            padded.append([" " * (size - cell_len(cell)) + cell for cell in [heading, *cells]])
    tails = ["  ".join(cells) for cells in zip(*padded, strict=True)] or [""] * (len(names) + 1)
    room = width - cell_len(tails[0]) - 2
    labels = ["", *(f"    {name}" for name in names)]
    size = max(0, min(room, max(map(cell_len, labels))))
    lines = []
    for label, tail in zip(labels, tails, strict=True):
        spare = size - cell_len(label)
        label += " " * spare if spare >= 0 else "\n" + " " * size
        lines.append(f"{label}  {tail}".rstrip())
    return lines
