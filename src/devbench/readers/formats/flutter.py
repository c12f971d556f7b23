"""Flutter's timeline summary, and the report of `watchPerformance`, which has the same keys."""

from typing import Any

from devbench.readers.documents import claim, has
from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.numbers import number
from devbench.readers.output import Output

_AVERAGES = ("average_frame_build_time_millis", "average_frame_rasterizer_time_millis")
_TAILS = tuple(key.replace("average", "99th_percentile") for key in _AVERAGES)
"""Jank is a few slow frames, which an average hides."""
_FRAMES = ("frame_build_times", "frame_rasterizer_times")
"""Lists of microseconds."""


def read(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _summaries, marks=_AVERAGES[:1]):
        found.new_run()
        for name, summary in _summaries(document.value).items():
            found.is_nameless |= not name
            _add(summary, found.entry(name))


def _summaries(value: Any) -> Any:
    """An integration test's report holds each summary under its `reportKey`."""
    if has(value, _AVERAGES[0]):
        return {"": value}
    nested = value.items() if isinstance(value, dict) else ()
    return {key: inner for key, inner in nested if has(inner, _AVERAGES[0])}


def _add(summary: dict[str, Any], entry: ToolEntry) -> None:
    if summary.get("frame_count") == 0:
        entry.found.fail(f"{entry.name} {_AVERAGES[0]}", "no frame was drawn")
        return
    for key, value in summary.items():
        if key in _FRAMES and isinstance(value, list):
            entry.add(key, "us", map(number, value))
        elif key in _TAILS:
            average = entry.name_of(_AVERAGES[_TAILS.index(key)])
            entry.add(key, "ms", [number(value)], headline=True, follows=[average])
        elif key.endswith("_millis"):
            entry.add(key, "ms", [number(value)], headline=key in _AVERAGES)
        elif key == "frame_count":
            entry.found.did_about(entry.name_of("frames"), number(value))
        elif key.startswith("missed_"):
            entry.add(key, "", [number(value)], better="lower")
