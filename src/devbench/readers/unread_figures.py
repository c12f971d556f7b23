"""Tells whether output that no reader knows seems to hold figures of its own."""

import re
from collections.abc import Sequence

from devbench.readers.names import tidy
from devbench.readers.numbers import NUMBER
from devbench.readers.output import Output
from devbench.results.units import direction

_FIGURE = re.compile(rf"(?<![\w.,/-])(?=\d){NUMBER}( ?)([^\W\d][\w/]{{0,30}})?")
_MAX_LINES = 2000


def unread_line(texts: Sequence[str]) -> str | None:
    """Return the line that looks most like a result, to quote; None if no line has a number."""
    best, quoted = 0, None
    for text in texts:
        for line in Output(text).lines[-_MAX_LINES:]:
            # A line that names an output is read, though not as a metric.
            if '"output"' in line and '"value"' in line:
                continue
            score = max(map(_likeness, _FIGURE.finditer(line[:1000])), default=0)
            if score and score >= best:
                best, quoted = score, line
    return quoted and tidy(quoted)


def _likeness(figure: re.Match[str]) -> int:
    space, word = figure.groups("")
    if better := direction(word):
        return 3 if better == "higher" else 2
    return 1 if space or not word else 0
