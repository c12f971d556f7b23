"""ExecuTorch: its LLM runners' report and time stamps, and `executor_runner`, also Qualcomm's."""

import re
from typing import Any

from devbench.readers.documents import JsonFields, claim, has
from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output

_SECONDS = rf":\s*+({NUMBER}) \(seconds\)"
_RATE = rf"{_SECONDS}\s*+Rate:\s*+({NUMBER}) \(tokens/second\)"
_REPORT = {
    "load": re.compile(rf"Model Load Time{_SECONDS}"),
    "total": re.compile(rf"Total inference time{_SECONDS}"),
    "prefill": re.compile(rf"Prompt evaluation{_RATE}"),
    "decode": re.compile(rf"Generated \d++ tokens{_RATE}"),
    "first token": re.compile(rf"Time to first generated token{_SECONDS}"),
}
_RATES = ("prefill", "decode")
_PARTS = {"first token": ("prefill",), "total": _RATES}
_TWO_TICKS = {"ms": 2.0, "s": 0.002}
"""Its stamps are whole milliseconds."""
_TOKENS = re.compile(r"(Prompt|Generated) Tokens: (\d++)|(Generated) (\d++) tokens:")
_THREADS = re.compile(r"Resetting threadpool (?:to|with num threads =) (\d++)")

_LOAD = re.compile(rf"Model loaded in ({NUMBER}) ms\.")
_ITERATION = re.compile(rf"Iteration \d++ of \d++: ({NUMBER}) ms")
_INPUT = re.compile(r"Start inference \((\d++)\)")
_FAILURE = re.compile(r"Execution of method \S{1,200}+ failed.*")
_TOTAL = re.compile(
    rf"(?:Model executed successfully |(?<!\S))(\d{{1,12}}) "
    rf"(?:time\(s\) in|inferences? took) ({NUMBER}) ms"
)


class _Stamps(JsonFields):
    prompt_tokens: Number
    generated_tokens: Number
    model_load_start_ms: Number = 0
    model_load_end_ms: Number = 0
    inference_start_ms: Number
    prompt_eval_end_ms: Number = 0
    first_token_ms: Number = 0
    inference_end_ms: Number
    SCALING_FACTOR_UNITS_PER_SECOND: Number = 1000

    def milliseconds(self, start: float, end: float) -> float:
        """Zero if either stamp was never taken."""
        if min(start, end, self.SCALING_FACTOR_UNITS_PER_SECOND) <= 0:
            return 0
        return (end - start) * 1000 / self.SCALING_FACTOR_UNITS_PER_SECOND


def read_llm_report(output: Output, found: Findings) -> None:
    if not output.mentions("Time to first generated token"):
        return
    runs, skipped = [], False
    matches: dict[str, re.Match[str]] = {}
    for line in output.lines:
        matches |= {key: match for key, regex in _REPORT.items() if (match := regex.search(line))}
        if "first token" in matches:
            # A stamp that was never taken makes one span negative, and the next one decades long.
            if len(matches) == len(_REPORT) and all(number(matches[k][1]) >= 0 for k in _RATES):
                runs.append({k: number(m[2 if k in _RATES else 1]) for k, m in matches.items()})
                _note_short_spans([number(matches[key][1]) * 1000 for key in _RATES], found)
            else:
                skipped = True
            matches = {}
    if runs and (skipped or "prefill" in matches):
        found.note("A generation whose report is not whole was left out.")
    for match in _TOKENS.finditer(output.text):
        found.did(f"{match[1] or match[3]} tokens".lower(), match[2] or match[4])
    _add_generations(runs, "s", found)


def read_llm_stamps(output: Output, found: Findings) -> None:
    runs = []
    for document in claim(output.documents, found, _fits, marks=("model_load_start_ms",)):
        stamps = _Stamps.parse(document.value)
        start, end = stamps.inference_start_ms, stamps.inference_end_ms
        prefill = stamps.milliseconds(start, stamps.prompt_eval_end_ms)
        decode = stamps.milliseconds(stamps.prompt_eval_end_ms, end)
        found.did("prompt tokens", stamps.prompt_tokens)
        found.did("generated tokens", stamps.generated_tokens)
        _note_short_spans([prefill, decode], found)
        runs.append(
            {
                "load": stamps.milliseconds(stamps.model_load_start_ms, stamps.model_load_end_ms),
                "total": stamps.milliseconds(start, end),
                "prefill": stamps.prompt_tokens / prefill * 1000 if prefill > 0 else 0,
                "decode": stamps.generated_tokens / decode * 1000 if decode > 0 else 0,
                "first token": stamps.milliseconds(start, stamps.first_token_ms),
            }
        )
    _add_generations(runs, "ms", found)


def read_threads(output: Output, found: Findings) -> None:
    for count in _THREADS.findall(output.text)[-1:]:
        found.did("threads", count)


def _note_short_spans(milliseconds: list[float], found: Findings) -> None:
    for name, span in zip(_RATES, milliseconds, strict=True):
        if span > 0:
            found.entry(name).note_rounding(round(span, 3), 1, "ms", "time more tokens")


def _fits(value: Any) -> bool:
    return has(value, "prompt_tokens", "generated_tokens", "inference_start_ms", "inference_end_ms")


def _add_generations(runs: list[dict[str, float]], time_unit: str, found: Findings) -> None:
    load = 0.0
    for run in runs:
        # A process that generates several times reports its one load again each time.
        if not load or run["load"] != load:
            found.new_run()
        load = run["load"]
        if not any(run[name] > 0 for name in _RATES):
            found.fail("decode", "no tokens were timed")
            continue
        for name, value in run.items():
            if value > 0 and name in _RATES:
                found.entry(name).add("", "tokens/s", [value], headline=True)
            elif value > 0:
                found.entry(name).add(
                    "",
                    time_unit,
                    [value],
                    headline=name == "first token",
                    follows=_PARTS.get(name, ()),
                    floor=_TWO_TICKS[time_unit],
                )


def read_runner(output: Output, found: Findings) -> None:
    if not output.mentions("Model executed successfully", " inference took ", " inferences took "):
        return
    if not output.mentions("time(s) in") and "executorch" not in output.prefixed_text.lower():
        return
    _read_runner_lines(output, found)
    # Qualcomm's prints the time of an execution that has failed.
    if match := _FAILURE.search(output.text):
        found.fail("inference", match[0])
    if not found.recognised:
        found.note("This executor_runner prints no time: build a newer one, or use wall-time.")


def _read_runner_lines(output: Output, found: Findings) -> None:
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
