"""Reads the metrics that a config defines by regular expressions."""

import re
from collections.abc import Sequence

from devbench.readers.findings import Findings
from devbench.readers.numbers import number
from devbench.readers.output import Output
from devbench.readers.reading import Pattern, UnusableOutputError

_HEAD = re.compile(r"\d(?:[eE][-+]?|[.,])\Z")
_TAIL = re.compile(r"(?:[eE][-+]?|[.,])\d")


def matches(name: str, regex: str, output: Output) -> list[re.Match[str]]:
    """Find a pattern, which may be written for the bare line or count on logcat's tag before it."""
    compiled = re.compile(regex, re.MULTILINE)
    return list(compiled.finditer(output.text)) or list(compiled.finditer(output.prefixed_text))


def read(patterns: Sequence[Pattern], output: Output, found: Findings) -> None:
    for pattern in patterns:
        regex = re.compile(pattern.regex, re.MULTILINE)
        # A pattern may be written for the bare line, or count on logcat's tag before it.
        texts = _captures(regex, output.text) or _captures(regex, output.prefixed_text)
        try:
            samples = [number(text) for text in texts]
        except UnusableOutputError as error:
            raise UnusableOutputError(f"The pattern for {pattern.name!r}: {error}") from None
        if samples:
            entry = found.entry(pattern.name)
            entry.add("", pattern.unit, samples, better=pattern.better, headline=True)


def _captures(regex: re.Pattern[str], text: str) -> list[str]:
    captures = []
    for match in regex.finditer(text):
        if not match[1]:
            continue
        start, end = match.span(1)
        if _splits_a_number(match):
            raise UnusableOutputError(
                f"The pattern {regex.pattern} takes {match[1]!r:.40} out of a longer number, in "
                f"{text[max(0, start - 12) : end + 12]!r:.80}. Use a group such as "
                r"([-+\d.,e]*\d), or put what lies beside the number into the pattern."
            )
        captures.append(match[1].rstrip(".,"))
    return captures


def _splits_a_number(match: re.Match[str]) -> bool:
    """Whether a group such as `([\\d.]+)` met an exponent or a comma, and would shrink a time."""
    start, end = match.span(1)
    loses_head = start == match.start() and _HEAD.search(match.string, max(0, start - 3), start)
    loses_tail = end == match.end() and _TAIL.match(match.string, end)
    return bool(loses_head or loses_tail)
