"""The user's own regular expressions."""

import re
from collections.abc import Sequence

from devbench.errors import DevbenchError
from devbench.readers.findings import Findings
from devbench.readers.numbers import number
from devbench.readers.output import Output
from devbench.readers.reading import Pattern, UnusableOutputError


def read(patterns: Sequence[Pattern], output: Output, found: Findings) -> None:
    for pattern in patterns:
        regex = _compile(pattern)
        # A pattern may be written for the bare line, or count on logcat's tag before it.
        texts = _captures(regex, output.text) or _captures(regex, output.prefixed_text)
        try:
            samples = [number(text) for text in texts]
        except UnusableOutputError as error:
            raise UnusableOutputError(f"The pattern for {pattern.name!r}: {error}") from None
        if samples:
            entry = found.entry(pattern.name)
            entry.add("", pattern.unit, samples, better=pattern.better, headline=True)


def _compile(pattern: Pattern) -> re.Pattern[str]:
    try:
        regex = re.compile(pattern.regex, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise DevbenchError(
            f"The pattern for {pattern.name!r} is not a regular expression: {error}."
        ) from None
    if not regex.groups:
        raise DevbenchError(
            f"The pattern for {pattern.name!r} has no group. Put parentheses around the number."
        )
    return regex


def _captures(regex: re.Pattern[str], text: str) -> list[str]:
    captures = []
    for match in regex.finditer(text):
        if not match[1]:
            continue
        start, end = match.span(1)
        before, after = text[max(0, start - 2) : start], text[end : end + 5]
        if _splits_a_number(before, match[1], after):
            raise UnusableOutputError(
                f"The pattern {regex.pattern!r} takes {match[1]!r:.40} out of a longer number, in "
                f"{text[max(0, start - 12) : end + 12]!r:.80}. Use a group such as "
                r"([-+\d.,e]*\d)."
            )
        captures.append(match[1].rstrip(".,"))
    return captures


def _splits_a_number(before: str, capture: str, after: str) -> bool:
    """Whether a group such as `([\\d.]+)` met an exponent, which would shrink a slow time."""
    loses_head = re.fullmatch(r"e[-+]", before, re.IGNORECASE) and capture.isdigit()
    return bool(loses_head or re.match(r"[eE][-+]?\d", after))
