"""ExecuTorch's `executor_runner`, and Qualcomm's version of it."""

import re

from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_LOAD = re.compile(rf"Model loaded in ({NUMBER}) ms\.")
_ITERATION = re.compile(rf"Iteration \d++ of \d++: ({NUMBER}) ms")
_INPUT = re.compile(r"Start inference \((\d++)\)")
_FAILURE = re.compile(r"Execution of method \S{1,200}+ failed.*")
_TOTAL = re.compile(
    rf"(?:Model executed successfully |(?<!\S))(\d{{1,12}}) "
    rf"(?:time\(s\) in|inferences? took) ({NUMBER}) ms"
)


def read(output: Output, found: Findings) -> None:
    if not output.mentions("Model executed successfully", " inference took ", " inferences took "):
        return
    if not output.mentions("time(s) in") and "executorch" not in output.prefixed_text.lower():
        return
    _read_lines(output, found)
    # Qualcomm's prints the time of an execution that has failed.
    if match := _FAILURE.search(output.text):
        found.fail("inference", match[0])
    if not found.recognised:
        found.note("This executor_runner prints no time: build a newer one, or use wall-time.")


def _read_lines(output: Output, found: Findings) -> None:
    loads: list[float] = []
    iterations: list[float] = []
    has_inputs, current_input = output.mentions("Start inference ("), None
    for line in output.lines:
        if match := _LOAD.search(line):
            loads, iterations = [number(match[1])], []
        elif match := _ITERATION.search(line):
            iterations.append(number(match[1]))
        elif match := _INPUT.search(line):
            current_input = match[1]
        elif has_inputs and current_input is None and " inference took " in line:
            continue  # Qualcomm's total counts its inputs, however often each was executed.
        elif match := _TOTAL.search(line):
            if current_input in (None, "0"):
                found.new_run()
            count, total = int(match[1]), number(match[2])
            if count and total > 0:
                # The line gives the time of all executions together.
                samples = iterations if len(iterations) == count else [total / count]
                found.entry("inference").add("", "ms", samples, headline=True)
                found.entry("load").add("", "ms", loads)
            else:
                found.fail("inference", "no execution was timed")
            loads, iterations, current_input = [], [], None
