"""What androidx.benchmark's metrics mean, whether they come from its JSON or `am instrument`."""

import re
from collections.abc import Collection

from devbench.readers.findings import Entry, Findings
from devbench.results.units import Better

STARTUP = ("timeToInitialDisplayMs", "timeToFullDisplayMs", "startupMs")
_HEADLINES = (
    *STARTUP,
    "timeNs",
    "frameDurationCpuMs",
    "frameCpuTimeMs",
    "frameTime50thPercentileMs",
)
_UNITS = {
    "Ns": "ns",
    "Us": "us",
    "Ms": "ms",
    "Kb": "KB",
    "Bytes": "B",
    "Percent": "%",
    "Uws": "µJ",
    "Uw": "µW",
    "Mah": "mAh",
    "allocationCount": "allocations",
}
# The library puts each error that was suppressed before the names of tests and metrics.
_WARNINGS = re.compile(
    r"(?:(?:EMULATOR|DEBUGGABLE|UNLOCKED|SIMPLEPERF|PROFILED|[A-Z]++(?:-[A-Z]++)++)_)*+"
)


def without_warnings(name: str, found: Findings) -> str:
    bare = _WARNINGS.sub("", name, count=1)
    if warnings := name.removesuffix(bare).replace("_", " ").strip():
        found.note(f"androidx.benchmark warns that its numbers may be off: {warnings}.")
    return bare


def headlines(metrics: Collection[str]) -> set[str]:
    """The usual metrics; or, of a benchmark that measures other things, its times or else all."""
    usual = {metric for metric in metrics if metric in _HEADLINES}
    return usual or {metric for metric in metrics if metric.endswith(("Ms", "Ns"))} or set(metrics)


def add(
    entry: Entry, metric: str, *processes: list[float], statistic: str = "", headline: bool = False
) -> None:
    unit = next((unit for suffix, unit in _UNITS.items() if metric.endswith(suffix)), "")
    better: Better | None = "lower" if unit in ("µJ", "µW") else None
    # A microbenchmark's time goes by the test's own name, under which its failure is reported.
    label = f"{'' if metric == 'timeNs' else metric} {statistic}"
    # A trace section that was renamed, or never reached, sums to zero.
    if headline and metric.endswith("SumMs") and not any(map(any, processes)):
        entry.found.fail(f"{entry.name} {label}", "the trace has no such section")
    else:
        entry.add(label, unit, *processes, better=better, headline=headline)
