"""LiteRT-LM's `BenchmarkInfo`."""

import re

from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_START = "BenchmarkInfo:"
_TURN = re.compile(r"(Prefill|Decode) Turn \d++: Processed (\d++) tokens")
_SPEED = re.compile(rf"(Prefill|Decode) Speed: ({NUMBER}) tokens/sec")
_TIME = re.compile(rf"(Total init time|Init Total|Time to first token): ({NUMBER}) (ms|s)\b")
_BACKEND = re.compile(r"Choose backend: (\w++)")


def read(output: Output, found: Findings) -> None:
    if not (output.mentions(_START) and output.mentions("Prefill Turns")):
        return
    for report in output.text.split(_START)[1:]:
        found.new_run()
        speeds = [(phase.lower(), number(text)) for phase, text in _SPEED.findall(report)]
        if not any(speed > 0 for _, speed in speeds):
            if "Decode Turns" in report:
                found.fail("decode", "it ran no turn")
            else:
                found.note("A report that is cut off was left out.")
            continue
        for phase, speed in speeds:
            found.entry(phase).add("", "tokens/s", [speed] if speed > 0 else [], headline=True)
        for phase, tokens in _TURN.findall(report):
            found.did(f"{phase.lower()} tokens", tokens)
        for what, time, unit in _TIME.findall(report):
            if number(time) > 0:
                name = "first token" if what.endswith("token") else "init"
                found.entry(name).add("", unit, [number(time)])
    for backend in _BACKEND.findall(output.text):
        found.did("backend", backend)
