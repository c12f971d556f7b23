"""PyTorch's `speed_benchmark_torch`. With `--report_pep` its observer lines are read instead."""

import re

from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_RESULT = re.compile(
    rf"Main run finished\. (Micro|Milli)seconds per iter: ({NUMBER})\. "
    rf"(?:Iters per second: ({NUMBER}))?"
)


def read(output: Output, found: Findings) -> None:
    found.recognised = output.mentions("Running warmup runs.", "Main run finished.")
    for match in _RESULT.finditer(output.text):
        found.new_run()
        # The name that its observer lines have, so that the flag makes no difference.
        entry = found.entry("NET latency")
        if number(match[2]) == 0:
            entry.fail("no iteration ran")
            continue
        entry.add("", "us" if match[1] == "Micro" else "ms", [number(match[2])], headline=True)
        if match[3]:
            entry.add("rate", "iter/s", [number(match[3])])
