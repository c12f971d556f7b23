"""ncnn's `benchncnn` and MNN's `benchmark`: settings, then each model's least, most and mean time.

MNN's `llm_bench` prints llama-bench's table, and is read with it.
"""

import re
from dataclasses import dataclass, field

from devbench.readers.findings import Findings
from devbench.readers.names import run_labels, without_folders
from devbench.readers.numbers import NUMBER, number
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
    re.compile(rf"(?P<name>\S.{{0,300}}?) ++{_times('min', 'max', 'avg')}"),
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


def read_ncnn(output: Output, found: Findings) -> None:
    _read(_NCNN, output, found)


def read_mnn(output: Output, found: Findings) -> None:
    _read(_MNN, output, found)
    if found.recognised and (match := _NO_BACKEND.search(output.text)):
        found.fallback = _MNN_BACKENDS.get(match[1], f"the back end {match[1][:9]}")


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
            entry = found.entry(f"{names[row['name']]} {label}", f"line {line_number}")
            entry.add_rounded(row["avg"], "ms", "check that the model loads, or time a larger one")
            for statistic in ("min", "max") if number(row["avg"]) else ():
                entry.add(statistic, "ms", [number(row[statistic])])
