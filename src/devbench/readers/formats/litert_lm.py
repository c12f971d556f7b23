"""LiteRT-LM's `BenchmarkInfo`, and the results of `litert-lm benchmark`, under the same names."""

import re

from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, last_place, number
from devbench.readers.output import Output

_START = "BenchmarkInfo:"
_TURN = re.compile(r"(Prefill|Decode) Turn \d++: Processed (\d++) tokens")
_SPEED = re.compile(rf"(Prefill|Decode) Speed: ({NUMBER}) tokens/sec")
_TIME = re.compile(rf"(Total init time|Init Total|Time to first token): ({NUMBER}) (ms|s)\b")
_BACKEND = re.compile(r"Choose backend: (\w++)")

_CLI_START = "----- Results -----"
_CLI_SPEED = re.compile(rf"(Prefill|Decode) speed: ++({NUMBER}) tokens/s")
_CLI_TIME = re.compile(rf"(Init time|Time to first token): ++({NUMBER}) (s)\b")
_CLI_TOKENS = re.compile(r"Number of tokens in (prefill|decode) *+: (\d++)")
_CLI_BACKEND = re.compile(r"^ *+Backend *+: (\w++)", re.MULTILINE)
_CLI_ERROR = "An error occurred during benchmarking"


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
        _add_times(_TIME.findall(report), found)
    for backend in _BACKEND.findall(output.text):
        found.did("backend", backend.lower())


def read_cli(output: Output, found: Findings) -> None:
    if output.mentions(_CLI_ERROR):
        found.fail("decode", "litert-lm says that an error occurred")  # It exits with 0 even so.
    if not output.mentions("Prefill speed: "):
        return
    for report in output.text.split(_CLI_START):
        found.new_run()
        speeds = _CLI_SPEED.findall(report)
        for phase, text in speeds:
            found.entry(phase.lower()).add_rounded(text, "tokens/s", "time a smaller model")
        _add_times(_CLI_TIME.findall(report) if speeds else [], found)
    for phase, tokens in _CLI_TOKENS.findall(output.text):
        found.did(f"{phase} tokens", tokens)
    for backend in _CLI_BACKEND.findall(output.text):
        found.did("backend", backend.lower())


def _add_times(times: list[tuple[str, str, str]], found: Findings) -> None:
    for what, text, unit in times:
        time, floor = number(text), 2 * last_place(text)
        if time > 0 and what.endswith("token"):
            entry = found.entry("first token")
            entry.add("", unit, [time], headline=True, follows=["prefill"], floor=floor)
        elif time > 0:
            found.entry("init").add("", unit, [time], floor=floor)
