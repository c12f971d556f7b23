"""The statistics of ExecuTorch's LLM runners: a report in the log, and a line of time stamps."""

import re
from typing import Any

from devbench.readers.findings import Findings
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output
from devbench.readers.records import Record, claim, has

_SECONDS = rf":\s*+({NUMBER}) \(seconds\)"
_RATE = rf"{_SECONDS}\s*+Rate:\s*+({NUMBER}) \(tokens/second\)"
_LINES = {
    "load": re.compile(rf"Model Load Time{_SECONDS}"),
    "total": re.compile(rf"Total inference time{_SECONDS}"),
    "prefill": re.compile(rf"Prompt evaluation{_RATE}"),
    "decode": re.compile(rf"Generated \d++ tokens{_RATE}"),
    "first token": re.compile(rf"Time to first generated token{_SECONDS}"),
}
_RATES = ("prefill", "decode")


class _Stamps(Record):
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


def read_report(output: Output, found: Findings) -> None:
    if not output.mentions("Time to first generated token"):
        return
    runs = []
    matches: dict[str, re.Match[str]] = {}
    for line in output.lines:
        matches |= {key: match for key, regex in _LINES.items() if (match := regex.search(line))}
        if "first token" in matches:
            # A stamp that was never taken makes one span negative, and the next one decades long.
            if len(matches) == len(_LINES) and all(number(matches[k][1]) >= 0 for k in _RATES):
                runs.append({k: number(m[2 if k in _RATES else 1]) for k, m in matches.items()})
            matches = {}
    _add(runs, "s", found)


def read_stamps(output: Output, found: Findings) -> None:
    runs = []
    for document in claim(output.documents, found, _fits, marks=("model_load_start_ms",)):
        stamps = _Stamps.parse(document.value)
        start, end = stamps.inference_start_ms, stamps.inference_end_ms
        prefill = stamps.milliseconds(start, stamps.prompt_eval_end_ms)
        decode = stamps.milliseconds(stamps.prompt_eval_end_ms, end)
        runs.append(
            {
                "load": stamps.milliseconds(stamps.model_load_start_ms, stamps.model_load_end_ms),
                "total": stamps.milliseconds(start, end),
                "prefill": stamps.prompt_tokens / prefill * 1000 if prefill > 0 else 0,
                "decode": stamps.generated_tokens / decode * 1000 if decode > 0 else 0,
                "first token": stamps.milliseconds(start, stamps.first_token_ms),
            }
        )
    _add(runs, "ms", found)


def _fits(value: Any) -> bool:
    return has(value, "prompt_tokens", "generated_tokens", "inference_start_ms", "inference_end_ms")


def _add(runs: list[dict[str, float]], time_unit: str, found: Findings) -> None:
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
            if value > 0:
                unit = "tokens/s" if name in _RATES else time_unit
                found.entry(name).add("", unit, [value], headline=name in _RATES)
