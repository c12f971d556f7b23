"""The verdicts, and the kinds of evidence that they rest on."""

import re
from enum import StrEnum

from devbench.errors import DevbenchError, suggestion


class Verdict(StrEnum):
    """Gravest first."""

    FAILED = "failed"
    REGRESSED = "regressed"
    SUSPECT = "suspect"
    UNAVAILABLE = "unavailable"
    BROKEN = "broken"
    INCOMPARABLE = "incomparable"
    REMOVED = "removed"
    NEW = "new"
    INCONCLUSIVE = "inconclusive"
    IMPROVED = "improved"
    UNCHANGED = "unchanged"

    @property
    def order(self) -> int:
        """Sorts the gravest first."""
        return _ORDER[self]


_ORDER = {verdict: place for place, verdict in enumerate(Verdict)}


class Evidence(StrEnum):
    PAIRED = "paired"
    STORED = "stored"
    EXACT = "exact"
    IDENTICAL = "identical"


def parse_fail_on(text: str) -> frozenset[Verdict]:
    """Verdicts separated by commas or white space; `none` is the empty list."""
    words = [word for word in re.split(r"[\s,]+", text.lower()) if word not in ("", "none")]
    known = [verdict.value for verdict in Verdict]
    for word in words:
        if word not in known:
            hint = suggestion(word, [*known, "none"], "choices")
            raise DevbenchError(f"fail-on: {word!r} is not a verdict. {hint}")
    return frozenset(Verdict(word) for word in words)
