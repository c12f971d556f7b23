"""Suggestions for a misspelt name."""

import difflib
from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str], plural: str) -> str:
    """The nearest name; or, if none is near, all of them."""
    names = list(known)
    if nearest := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"The {plural} are: {', '.join(names)}." if names else f"There are no {plural}."
