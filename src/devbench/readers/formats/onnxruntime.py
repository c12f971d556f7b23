"""ONNX Runtime: what `onnxruntime_perf_test` prints, and the profile that a session writes."""

import re
from bisect import bisect_right
from collections import defaultdict
from typing import Any

from pydantic import Field

from devbench.readers.documents import JsonFields, claim, has
from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output

_LINE = re.compile(rf"([A-Z][\w ]{{1,50}}?)(?::| is) ?({NUMBER}) ?(ms|sec|s|bytes|)")
_PERCENTILE = re.compile(r"(Min|Max|P\d++) Latency")
_REQUESTS = re.compile(r"Total (?:inference requests|iterations): ?(\d{1,15})")
_NAMES = {
    "Average inference time cost": "inference",
    "Average inference time cost total": "inference",
    "Average time cost": "inference",
    "Session creation time cost": "session creation",
    "First inference time cost": "first inference",
    "Number of inferences per second": "inference rate",
    "Peak working set size": "memory peak",
}
_SIGNS = ("Session creation time cost", "Average inference time cost")

_SUPPORTED = re.compile(
    r"number of nodes in the graph: (\d++),? number of nodes supported by (\w++): (\d++)"
)
_PLACED = re.compile(r"placed on \[(\w+?)ExecutionProvider\]\. Number of nodes: (\d++)")

_RUN = "model_run"
_CATEGORIES = ("Session", "Node")
_CONTROL_FLOW = ("If", "Loop", "Scan")
"""Their time is that of the operators within them."""


def read(output: Output, found: Findings) -> None:
    oldest_wording = output.mentions("Average time cost") and output.mentions("Total time cost")
    if not (oldest_wording or output.mentions(*_SIGNS)):
        return
    runs: list[dict[str, tuple[float, str]]] = [{}]
    for line in output.lines:
        match = _LINE.fullmatch(line)
        if not match:
            continue
        percentile = _PERCENTILE.fullmatch(match[1])
        name = f"inference {percentile[1].lower()}" if percentile else _NAMES.get(match[1])
        unit = "inferences/s" if name == "inference rate" else match[3].replace("sec", "s")
        if name and unit:
            if name in runs[-1]:
                runs.append({})
            runs[-1][name] = number(match[2]), unit
    for run in runs:
        _add_run(run, found)
    for count in _REQUESTS.findall(output.text):
        found.entry("inference").iterated(int(count))


def _add_run(run: dict[str, tuple[float, str]], found: Findings) -> None:
    found.new_run()
    if "inference" not in run:
        found.note("A run of onnxruntime_perf_test stops before its average time.")
    elif not run["inference"][0] > 0:
        found.fail("inference", "no inference was timed")
    else:
        for name, (value, unit) in run.items():
            follows = ["inference"] * ("inference" in name and name != "inference")
            found.entry(name).add("", unit, [value], headline=name == "inference", follows=follows)


def read_work(output: Output, found: Findings) -> None:
    """Read which provider took how much of the graph. That is logged on stderr, or in logcat."""
    if not output.mentions("umber of nodes"):
        return
    for total, provider, taken in _SUPPORTED.findall(output.text):
        found.did("delegated nodes", f"{taken} of {total} ({provider})")
    if placed := _PLACED.findall(output.text):
        # How many the CPU has changes with each fusion of operators, which is no other work.
        shares = sorted(f"{count} ({name})" for name, count in placed if name != "CPU")
        found.did("nodes off the CPU", ", ".join(shares) or "none")


class _Arguments(JsonFields):
    op_name: str = ""
    provider: str = ""


class _Event(JsonFields):
    cat: str
    name: str
    ts: Number
    dur: Number
    args: _Arguments = Field(default_factory=_Arguments)


def read_profile(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _is_profile, marks=("cat", "Session", "dur")):
        found.new_run()
        # Execution providers add events of their own, in other categories.
        ours = (
            event for event in document.value if has(event, "cat") and event["cat"] in _CATEGORIES
        )
        events = sorted(map(_Event.parse, ours), key=lambda event: event.ts)
        session = [event for event in events if event.cat == "Session"]
        runs = [event for event in session if event.name == _RUN]
        if not runs:
            found.note("ONNX Runtime's profile holds no run of the model.")
            continue
        found.is_nameless = True
        shortest = min(run.dur for run in runs)
        found.entry(_RUN).note_rounding(shortest, 1, "us", "time a larger input")
        for event in session:
            if event.name.startswith((_RUN, "model_loading", "session_initialization")):
                found.entry(event.name).add("", "us", [event.dur], headline=event.name == _RUN)
        _add_operators([e for e in events if e.name.endswith("_kernel_time")], runs, found)


def _is_profile(value: Any) -> bool:
    return isinstance(value, list) and any(
        has(event, "cat", "name", "ts", "dur") and event["cat"] == "Session" for event in value
    )


def _add_operators(kernels: list[_Event], runs: list[_Event], found: Findings) -> None:
    """Add each kind of operator's time in each run. Names of nodes shift when a graph changes."""
    starts = [run.ts for run in runs]
    times: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for kernel in kernels:
        index = bisect_right(starts, kernel.ts) - 1
        # A profile that reached its limit of events lacks the end of its last run.
        if index >= 0 and kernel.ts <= starts[index] + runs[index].dur:
            times[kernel.args.op_name or kernel.name][index] += kernel.dur
    for operator, by_run in times.items():
        whole = None if operator in _CONTROL_FLOW else _RUN
        found.entry(f"op {operator}").add("", "us", by_run.values(), operator_of=whole)
    if providers := {kernel.args.provider for kernel in kernels} - {""}:
        found.did("providers", ", ".join(sorted(providers)))
