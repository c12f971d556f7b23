"""ONNX Runtime's `onnxruntime_perf_test`."""

import re

from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_LINE = re.compile(rf"([A-Z][\w ]{{1,50}}?)(?::| is) ?({NUMBER}) ?(ms|sec|s|bytes|)")
_PERCENTILE = re.compile(r"(Min|Max|P\d++) Latency")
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
        found.new_run()
        if "inference" not in run:
            found.note("A run of onnxruntime_perf_test stops before its average time.")
        elif not run["inference"][0] > 0:
            found.fail("inference", "no inference was timed")
        else:
            for name, (value, unit) in run.items():
                found.entry(name).add("", unit, [value], headline=name == "inference")
