"""The verdicts, and the kinds of evidence that they rest on."""

import re
from enum import Enum, StrEnum, auto
from typing import Self

from devbench.system.errors import DevbenchError, suggestion


class Finding(Enum):
    """What a verdict found out about its metric."""

    NO_NUMBERS = auto()
    NO_MATCH = auto()
    WORSE = auto()
    UNCLEAR = auto()
    BETTER = auto()
    SAME = auto()


class Verdict(StrEnum):
    """What is concluded of one metric, gravest first."""

    finding: Finding
    is_news: bool
    """Whether it is worth a comment to a team that wants one only on change."""

    def __new__(cls, name: str, finding: Finding, is_news: bool) -> Self:
        verdict = str.__new__(cls, name)
        verdict._value_, verdict.finding, verdict.is_news = name, finding, is_news
        return verdict

    # fmt: off
    #              name            finding             news
    FAILED       = "failed",       Finding.NO_NUMBERS, True
    REGRESSED    = "regressed",    Finding.WORSE,      True
    SUSPECT      = "suspect",      Finding.WORSE,      True
    UNAVAILABLE  = "unavailable",  Finding.NO_NUMBERS, True
    BROKEN       = "broken",       Finding.NO_NUMBERS, False
    INCOMPARABLE = "incomparable", Finding.NO_MATCH,   False
    REMOVED      = "removed",      Finding.NO_MATCH,   False
    NEW          = "new",          Finding.NO_MATCH,   False
    INCONCLUSIVE = "inconclusive", Finding.UNCLEAR,    False
    IMPROVED     = "improved",     Finding.BETTER,     True
    UNCHANGED    = "unchanged",    Finding.SAME,       False
    # fmt: on

    @property
    def order(self) -> int:
        """Sorts the gravest first."""
        return _ORDER[self]

    @property
    def compared(self) -> bool:
        """Whether head's numbers were held against base's."""
        return self.finding not in (Finding.NO_NUMBERS, Finding.NO_MATCH)

    @property
    def moved(self) -> bool:
        return self.finding in (Finding.WORSE, Finding.BETTER)

    @property
    def cleared(self) -> bool:
        """Whether head was shown to be no worse."""
        return self.finding in (Finding.BETTER, Finding.SAME)


_ORDER = {verdict: place for place, verdict in enumerate(Verdict)}


class Status(StrEnum):
    """What a whole run comes to, gravest first."""

    FAILED = "failed"
    REGRESSED = "regressed"
    SUSPECT = "suspect"
    NOT_CHECKED = "not-checked"
    """Something was not measured or not compared, or the sides were not the right two."""
    UNDECIDED = "undecided"
    """All was measured, and that neither proves a slowdown nor rules one out."""
    PASSED = "passed"


class Evidence(StrEnum):
    PAIRED = "paired"
    STORED = "stored"
    EXACT = "exact"
    IDENTICAL = "identical"


FailOn = frozenset[Verdict | Status]
"""What a team wants a run to fail for. `Judgement.fails` applies it."""


def parse_fail_on(text: str) -> FailOn:
    """Verdicts, `not-checked` and `undecided`, between commas or white space; or `none`."""
    words = [word for word in re.split(r"[\s,]+", text.lower()) if word not in ("", "none")]
    choices: list[Verdict | Status] = [*Verdict, Status.NOT_CHECKED, Status.UNDECIDED]
    known = {choice.value: choice for choice in choices}
    for word in words:
        if word not in known:
            hint = suggestion(word, [*known, "none"], "choices")
            raise DevbenchError(f"fail-on: {word!r} is not a verdict. {hint}")
    return frozenset(known[word] for word in words)
