"""Runs a config's regular expressions, within a time limit, and reads the metrics they define."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence

import regex

from devbench.readers.findings import Findings
from devbench.readers.names import without_folders
from devbench.readers.numbers import number
from devbench.readers.output import Output
from devbench.readers.reading import Pattern, UnusableOutputError

_SECONDS = 3.0
_SECONDS_PER_CHARACTER = 1e-6
"""CPU time, so that a busy runner does not reach the limit."""

_HEAD = re.compile(r"\d(?:[eE][-+]?|[.,])\Z")
_TAIL = re.compile(r"(?:[eE][-+]?|[.,])\d")


def matches(name: str, expression: str, output: Output) -> list[regex.Match[str]]:
    """Find a pattern, which may be written for the bare line or count on logcat's tag before it."""
    try:
        compiled = regex.compile(expression, regex.MULTILINE)
        found = _find(compiled, output.text)
        if not found and output.prefixed_text != output.text:
            found = _find(compiled, output.prefixed_text)
    except regex.error as error:
        raise UnusableOutputError(f"The pattern for {name!r} is not valid: {error}.") from None
    except (TimeoutError, MemoryError):
        raise UnusableOutputError(
            f"The pattern for {name!r} was stopped at its limit of {_limit(output.text):.0f} s, as "
            r"it backtracks. Start it with fixed text or ^, and repeat no repeat: (\d+,?)+ is "
            r"[\d,]+."
        ) from None
    return found


def _limit(text: str) -> float:
    return _SECONDS + _SECONDS_PER_CHARACTER * len(text)


def _find(compiled: regex.Pattern[str], text: str) -> list[regex.Match[str]]:
    found = []
    limit, start = _limit(text), time.thread_time()
    # With the interpreter's lock released, other devices go on and a signal is heard.
    for match in compiled.finditer(text, concurrent=True, timeout=limit):
        if time.thread_time() - start > limit:
            raise TimeoutError
        found.append(match)
    return found


def read(patterns: Sequence[Pattern], matched: set[str], output: Output, found: Findings) -> None:
    """A format for these patterns. The name of each that gives a sample is added to `matched`."""
    for pattern in patterns:
        rows = _rows(pattern, output)
        names = without_folders(rows)
        for row, texts in rows.items():
            # A row is an entry, which a `filter` may launch alone.
            entry = found.entry(names[row] or pattern.name)
            label = pattern.name if row else ""
            try:
                samples = [number(text) for text in texts]
            except UnusableOutputError as error:
                if not row:
                    raise UnusableOutputError(
                        f"The pattern for {pattern.name!r}: {error}"
                    ) from None
                found.fail(f"{entry.name} {label}", str(error))
            else:
                entry.add(label, pattern.unit, samples, better=pattern.better, headline=True)
                matched.add(pattern.name)


def _rows(pattern: Pattern, output: Output) -> dict[str, list[str]]:
    """Return the numbers that a pattern finds, by what its group `name` holds if it has one."""
    rows = defaultdict(list)
    for match in matches(pattern.name, pattern.regex, output):
        groups = match.re.groupindex
        name = groups.get("name") if match.re.groups > 1 else None
        value = groups.get("value", 2 if name == 1 else 1)
        if not match[value]:
            continue
        if _splits_a_number(match, value):
            start, end = match.span(value)
            raise UnusableOutputError(
                f"The pattern {pattern.regex} takes {match[value]!r:.40} out of a longer number, "
                f"in {match.string[max(0, start - 12) : end + 12]!r:.80}. Use a group such as "
                r"([-+\d.,e]*\d), or put what lies beside the number into the pattern."
            )
        row = (match[name] or "").strip() if name else ""
        rows[row].append(match[value].rstrip(".,"))
    return rows


def _splits_a_number(match: regex.Match[str], group: int) -> bool:
    """Whether a group such as `([\\d.]+)` met an exponent or a comma, and would shrink a time."""
    start, end = match.span(group)
    loses_head = start == match.start() and _HEAD.search(match.string, max(0, start - 3), start)
    loses_tail = end == match.end() and _TAIL.match(match.string, end)
    return bool(loses_head or loses_tail)
