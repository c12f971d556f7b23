"""What the page's script needs to draw a row's differential flame graph."""

from typing import Any

from devbench.judge import Comparison
from devbench.report import numbers
from devbench.report.causes import measure_of, profile_of
from devbench.report.escape import one_line
from devbench.report.names import NAME_LIMIT

_LISTED_FILES = 20


def flame_graph(row: Comparison) -> dict[str, Any] | None:
    profile = profile_of(row)
    if not profile or not (graph := profile.flame_graph):
        return None
    divisor, unit = numbers.shared_unit(graph.base[0], graph.head[0], "s")
    return {
        "title": f"{measure_of(profile)}, by call stack",
        "unit": unit.strip(),
        "names": [one_line(name, NAME_LIMIT) for name in graph.names],
        "callers": graph.callers,
        "base": [float(f"{seconds / divisor:.4g}") for seconds in graph.base],
        "head": [float(f"{seconds / divisor:.4g}") for seconds in graph.head],
        "files": [one_line(path, 300) for path in profile.files[:_LISTED_FILES]],
    }
