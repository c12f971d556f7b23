"""Fills the facts of a reason into its words. Facts are only ever values, never formats."""

from collections.abc import Callable, Iterable, Sequence
from string import Formatter
from typing import Any

from devbench.report import numbers
from devbench.results.model import Failure
from devbench.results.reasons import Code, Reason
from devbench.system.errors import suggestion


def sentence(reason: Reason) -> str:
    """A reason in words, as plain text that is not escaped yet."""
    return " ".join(filter(None, cause_and_remedy(reason)))


def cause_and_remedy(reason: Reason) -> tuple[str, str]:
    """The two halves of its sentence. The second is empty unless the entry sets a remedy apart."""
    entry = reason.code.words
    words = entry(**reason.facts) if callable(entry) else entry
    cause, remedy = (words, "") if isinstance(words, str) else words
    return _FORMATTER.vformat(cause, (), reason.facts), _FORMATTER.vformat(remedy, (), reason.facts)


def phrase(reason: Reason) -> str:
    """Why a launch failed, in words that follow "it", such as "exited with status 1"."""
    return sentence(reason).removeprefix("It ").removesuffix(".")


def failure_sentence(failure: Failure, subject: str = "") -> str:
    """Such as "Base was killed by SIGSEGV (exit status 139)."."""
    subject = subject or ("Base" if failure.side == "base" else "It")
    how, status = phrase(failure.reason), failure.exit_status
    unsaid = status is not None and f"status {status}" not in how
    return with_full_stop(f"{subject} {how}" + (f" (exit status {status})" if unsaid else ""))


def with_full_stop(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def is_bug(reason: Reason) -> bool:
    """Whether it is a bug in devbench, or passes one on."""
    nested = (fact for fact in reason.facts.values() if isinstance(fact, Reason))
    return reason.code is Code.BUG or any(map(is_bug, nested))


def _findable(fraction: float) -> str:
    if fraction >= 1:
        return "only a very large change"
    return f"a change of about {numbers.rough_percent(fraction)} or more"


def _hidden(fraction: float) -> str:
    """A bound of several hundred per cent would read as a finding."""
    if fraction >= 1:
        return "the launches are too few to rule anything out"
    return f"a slowdown of up to {numbers.rough_percent(fraction)} could hide"


def _listed(names: Iterable[object]) -> str:
    return ", ".join(map(str, names))


def some(names: Sequence[str], most: int = 3) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return _listed(names[:most]) + more


def _nearest(metrics: list[str], pattern: str = "") -> str:
    # Finding the nearest name takes time in the square of its length.
    return suggestion(pattern[:200], [name[:200] for name in metrics[:20]], "metrics")


_FORMATS: dict[str, Callable[..., str]] = {
    "percent": numbers.rough_percent,
    "size": lambda change: numbers.rough_percent(abs(change)),
    "moved": lambda rise: f"{numbers.short_percent(rise)}% {'higher' if rise > 0 else 'lower'}",
    "setting": numbers.setting,
    "hidden": _hidden,
    "findable": _findable,
    "minutes": numbers.minutes,
    "duration": numbers.duration,
    "amount": lambda value, unit="": numbers.amount(value, unit),
    "count": lambda count, nouns: numbers.counted(count, *nouns.split("/")),
    "sentence": sentence,
    "phrase": phrase,
    "list": _listed,
    "some": some,
    "edits": lambda edits: some([f"{a or 'nothing'} → {b or 'nothing'}" for a, b in edits]),
    "nearest": _nearest,
    "capital": str.capitalize,
    "no_stop": lambda text: text.rstrip("."),
    "or": lambda value, words: (
        (_listed(value) if type(value) is list else str(value or "")) or words
    ),
    "if": lambda value, words: words if value else "",
}
"""What may follow the colon in a field, beside Python's own formats.

Some take the words after a space: `{pairs:count pair}`, `{level:amount {unit}}`, `{name:or none}`.
"""


class _Formatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        name, _, words = format_spec.partition(" ")
        if named := _FORMATS.get(name):
            return named(value, words) if words else named(value)
        return format(value, format_spec)


_FORMATTER = _Formatter()
