"""The timings that llama.cpp's and whisper.cpp's programs print when they end."""

import re

from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_LLAMA_LOAD = re.compile(rf"(?:_print|_timings): ++(load|total) time = ++({NUMBER}) ms")
_LLAMA_RATE = re.compile(
    rf"(?<!\w)(prompt eval|eval) time = ++{NUMBER} ms / ++(\d{{1,12}}) (?:tokens|runs) ++"
    rf"\( *+{NUMBER} ms per token, ++({NUMBER}) tokens per second\)"
)
_LLAMA_CLI = re.compile(rf"\[ Prompt: ({NUMBER}) t/s \| Generation: ({NUMBER}) t/s \]")
_LLAMA_RATES = {"prompt eval": "prompt tokens", "eval": "generated tokens"}
_OFFLOADED = re.compile(r"offloaded (\d++/\d++) layers to GPU")
_THREADS = re.compile(r"system_info: n_threads = (\d++)")

_WHISPER = re.compile(
    rf"whisper_print_timings: ++(\w++) time = ++({NUMBER}) ms(?: / ++(\d{{1,12}}) runs)?"
)
_WHISPER_HEADLINES = ("encode", "decode", "batchd", "prompt")
"""The total gates too, as work moves between the phases from one version to the next."""
_WHISPER_BACKEND = re.compile(r"whisper_backend_init_gpu: using (\S++) backend")


def read_llama(output: Output, found: Findings) -> None:
    if not output.mentions(" tokens per second)"):
        return
    seen: set[str] = set()
    for line in output.lines:
        if match := _LLAMA_LOAD.search(line):
            if match[1] == "load":
                found.new_run()
            parts = [*_LLAMA_RATES] * (match[1] == "total")
            found.entry(f"{match[1]} time").add("", "ms", [number(match[2])], follows=parts)
        elif match := _LLAMA_RATE.search(line):
            seen.add(match[1])
            found.did(_LLAMA_RATES[match[1]], match[2])
            _add_rate(match[1], match[3], found)
    if seen:
        _read_threads(output, found)
        for layers in _OFFLOADED.findall(output.text)[-1:]:
            found.did("layers on the GPU", layers)


def read_llama_cli(output: Output, found: Findings) -> None:
    """Its chat program prints only the two rates, to one decimal."""
    for rates in _LLAMA_CLI.findall(output.text) if output.mentions("[ Prompt: ") else ():
        found.new_run()
        for name, rate in zip(_LLAMA_RATES, rates, strict=True):
            if value := _add_rate(name, rate, found):
                remedy = "llama-completion and llama-bench print more"
                found.entry(name).note_rounding(value, 0.1, "tokens/s", remedy)


def _add_rate(name: str, text: str, found: Findings) -> float | None:
    """A phase that took no time has a rate of `inf`; or of zero, or a million, in the chat."""
    rate = number(text)
    if not 0 < rate < 1e6:
        found.note(f"No {_LLAMA_RATES[name]} were timed.")
        return None
    found.entry(name).add("", "tokens/s", [rate], headline=True)
    return rate


def read_whisper(output: Output, found: Findings) -> None:
    if not output.mentions("whisper_print_timings:"):
        return
    for phase, time, runs in _WHISPER.findall(output.text):
        if phase == "load":
            found.new_run()
        # A phase that never ran is given as one run of no time.
        if number(time) > 0:
            entry = found.entry(f"{phase} time")
            if phase == "total":
                parts = [f"{part} time" for part in _WHISPER_HEADLINES]
                entry.add("", "ms", [number(time)], headline=True, follows=parts)
            else:
                entry.add("", "ms", [number(time)], headline=phase in _WHISPER_HEADLINES)
            if phase in _WHISPER_HEADLINES and runs:
                found.did(f"{phase} runs", runs)
        elif phase == "encode":
            found.fail("encode time", "no audio was encoded")
    _read_threads(output, found)
    for backend in _WHISPER_BACKEND.findall(output.text)[-1:]:
        found.did("backend", backend)


def _read_threads(output: Output, found: Findings) -> None:
    for count in _THREADS.findall(output.text):
        found.did("threads", count)
