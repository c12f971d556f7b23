"""ncnn's `benchncnn` and MNN's `benchmark`: settings, then each model's least, most and mean time.

`benchncnn_llm` adds a rate to each row. MNN's `llm_demo` prints a report of its own; its
`llm_bench` prints llama-bench's table, and is read with that.
"""

import math
import re
from dataclasses import dataclass, field

from devbench.readers.findings import Findings
from devbench.readers.names import run_labels, without_folders
from devbench.readers.numbers import NUMBER, last_place, number
from devbench.readers.output import Output


def _times(*names: str, unit: str = "") -> str:
    return " ++".join(rf"{name} = *+(?P<{name}>{NUMBER}){unit}" for name in names)


@dataclass(frozen=True)
class _Tool:
    starts: str
    """The beginning of a run's first line."""
    setting: re.Pattern[str]
    row: re.Pattern[str]
    last_figure: re.Pattern[str]
    """How a whole row ends."""


@dataclass
class _Run:
    settings: dict[str, str] = field(default_factory=dict)
    rows: list[tuple[int, re.Match[str]]] = field(default_factory=list)


_NCNN = _Tool(
    "loop_count = ",
    re.compile(r"^(num_threads|powersave|gpu_device) = (-?\d++)$"),
    re.compile(rf"(?P<name>\S.{{0,300}}?) ++{_times('min', 'max', 'avg')}(?: ++{_times('tps')})?"),
    re.compile(r"[.,]\d\d$|[a-z]$"),
)
_MNN = _Tool(
    "Forward type: ",
    re.compile(r"(Forward type|thread|precision)[:=] ?\**+(\w++)"),
    re.compile(rf"\[ - \] (?P<name>\S.{{0,300}}?) ++{_times('max', 'min', 'avg', unit=' ?ms')}"),
    re.compile("ms$"),
)
_SETTINGS = {"num_threads": "threads", "thread": "threads", "Forward type": "backend"}
_NO_BACKEND = re.compile(r"Can't Find type ?= ?(\d++) backend, use 0 instead")
_MNN_BACKENDS = {"1": "Metal", "2": "CUDA", "3": "OpenCL", "5": "the NPU", "7": "Vulkan"}

_LLM_SPEED = re.compile(rf"(prefill|decode) speed = ({NUMBER}) tok/s")
_LLM_TIME = re.compile(rf"(prefill|decode|sample|vision|audio)(?: process)? time = ({NUMBER}) s")
_LLM_TOKENS = re.compile(r"(prompt|decode|output) tokens num ++= (\d++)")


def read_ncnn(output: Output, found: Findings) -> None:
    _read(_NCNN, output, found)


def read_mnn(output: Output, found: Findings) -> None:
    _read(_MNN, output, found)
    if found.recognised and (match := _NO_BACKEND.search(output.text)):
        found.fallback = _MNN_BACKENDS.get(match[1], f"the back end {match[1][:9]}")


def read_mnn_llm(output: Output, found: Findings) -> None:
    if not (output.mentions(" tokens num ") and output.mentions("prefill speed = ")):
        return
    for line in output.lines:
        if match := _LLM_TOKENS.fullmatch(line):
            if match[1] == "prompt":
                found.new_run()
            found.did("prompt tokens" if match[1] == "prompt" else "generated tokens", match[2])
        elif match := _LLM_SPEED.fullmatch(line):
            if 0 < number(match[2]) < math.inf:
                found.entry(match[1]).add_rounded(match[2], "tokens/s", "time a smaller model")
            else:
                found.fail(match[1], "no tokens were timed")
        elif (match := _LLM_TIME.fullmatch(line)) and number(match[2]) > 0:
            floor = 2 * last_place(match[2])
            found.entry(match[1]).add("time", "s", [number(match[2])], floor=floor)


def _read(tool: _Tool, output: Output, found: Findings) -> None:
    if not output.mentions(" avg = "):
        return
    runs, damaged = [_Run()], []
    for line_number, line in enumerate(output.lines, start=1):
        if line.startswith(tool.starts):
            runs.append(_Run())
        if (match := tool.row.fullmatch(line)) and tool.last_figure.search(line):
            runs[-1].rows.append((line_number, match))
        elif " min = " in line:
            damaged.append(line_number)
        else:
            named = ((_SETTINGS.get(key, key), value) for key, value in tool.setting.findall(line))
            runs[-1].settings.update(named)
    runs = [run for run in runs if run.rows]
    for line_number in damaged if runs else ():
        found.note_cut(line_number)
    _add(runs, found)


def _add(runs: list[_Run], found: Findings) -> None:
    names = without_folders(row["name"] for run in runs for _, row in run.rows)
    for run, label in zip(runs, run_labels([run.settings for run in runs]), strict=True):
        found.new_run()
        for fact, value in run.settings.items():
            found.did(fact, value)
        for line_number, row in run.rows:
            name = names[row["name"]]
            entry = found.entry(f"{name} {label}", f"line {line_number}", full=(name, run.settings))
            entry.add_rounded(row["avg"], "ms", "check that the model loads, or time a larger one")
            for statistic in ("min", "max") if number(row["avg"]) else ():
                entry.add(statistic, "ms", [number(row[statistic])])
            if rate := row.groupdict().get("tps"):
                entry.add("tps", "tokens/s", [number(rate)])
