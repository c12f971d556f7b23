"""Numbers as they appear in sentences."""

import math


def percent(fraction: float) -> str:
    value = 100 * fraction
    return f"{value:.0f}%" if 10 <= abs(value) < 1e6 else f"{value:.2g}%"


def setting(fraction: float) -> str:
    """A threshold, with every digit that the config gave it."""
    return f"{100 * fraction:.6g}%"


def findable(fraction: float) -> str:
    if fraction >= 9:
        return "nothing short of a tenfold change"
    return f"a change of about {percent(fraction)} or more"


def amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return f"{number} {unit}".strip()


def minutes(seconds: float) -> str:
    """Rounded up, and spelled as the config spells it."""
    return f"{max(math.ceil(min(seconds, 1e12) / 60), 1)}m"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
