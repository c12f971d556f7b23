"""`benchmark_model` of TensorFlow Lite and of LiteRT."""

import re
from dataclasses import dataclass, field

from devbench.readers.findings import Findings
from devbench.readers.names import distinct_names
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_PREFIX = re.compile(r"(?:(?:INFO|ERROR): ?)?(?:\[[\w.]++:\d++\] ?)?\s*+")
_SETTING = re.compile(
    r"(Graph|Num threads|Signature to run|Use \w++|NNAPI accelerator name|GPU backend"
    r"|Allow lower precision in gpu|Allow fp16(?: in NNAPI)?|xnnpack_force_fp16"
    r"|External delegate path) ?: \[(.*)\]"
)
_FILLER = re.compile("^Num |^Use | to run")
_TIMING = re.compile(
    r"(Init|First inference|Warmup \(avg\)|Warmup|Inference \(avg\)|Inference|no stats)"
    rf": ({NUMBER})"
)
_LITERT = re.compile(rf"([A-Z][\w ()]{{1,30}}):\s++({NUMBER}) (ms|MB)(?: \(\d++ runs\))?")
_STATISTIC = re.compile(rf"\b(min|max|avg|curr|p5|median|p95|init|overall)=({NUMBER})")
_PEAK = re.compile(rf"Overall peak memory footprint \(MB\)[a-z ]*+: ({NUMBER})")
_OPERATOR = re.compile(rf"([^\t]{{1,200}}?)\s++\d++\s++({NUMBER})\s++{NUMBER}%\s++{NUMBER}%.*")
_NAMES = {
    "Inference (avg)": "inference",
    "Inference": "inference",
    "no stats": "inference",
    "Inference (min)": "inference min",
    "Inference (max)": "inference max",
    "Init": "init",
    "Model initialization": "init",
    "First inference": "first inference",
    "Warmup (first)": "first inference",
    "Warmup (avg)": "warmup",
    "Warmup": "warmup",
    "Init footprint": "memory init",
    "Overall footprint": "memory overall",
    "Peak memory": "memory peak",
}
_SUMMARIES = ("Inference timings in us:", "inference timings in us:", "Model initialization:")
_STARTS = ("Running benchmark for at least", "Log parameter values verbosely")


@dataclass
class _Run:
    settings: dict[str, object] = field(default_factory=dict)
    values: dict[str, tuple[float, str]] = field(default_factory=dict)
    statistics: dict[str, float] = field(default_factory=dict)
    """Of the latest `count=` line. The first such line is the warm-up's."""
    summaries: set[str] = field(default_factory=set)
    section: str = ""
    failed: bool = False

    @property
    def ended(self) -> bool:
        return "inference" in self.values or self.failed


def read(output: Output, found: Findings) -> None:
    if not output.mentions(*_SUMMARIES, *_STARTS):
        return
    runs = [_Run()]
    for line_number, line in enumerate(output.lines, start=1):
        line = _PREFIX.sub("", line, count=1)
        if _starts_another(line, runs[-1]):
            runs.append(_Run())
        runs[-1].summaries.update(summary for summary in _SUMMARIES if summary in line)
        if "nference timings in us:" in line:
            _read_summary(line, runs[-1], output.is_unfinished(line_number), found)
        else:
            _read_line(line, runs[-1])
    if not output.mentions(*_STARTS, "timings in us:") and not runs[0].ended:
        return
    # `benchmark_model_performance_options` shuffles its runs, which must not change their names.
    settings = sorted((run.settings for run in runs), key=str)
    names = dict(zip(map(str, settings), distinct_names([("", s) for s in settings]), strict=True))
    for run in runs:
        _add(run, names[str(run.settings)], found)


def _starts_another(line: str, run: _Run) -> bool:
    if summary := next((summary for summary in _SUMMARIES if summary in line), None):
        # The Android app and LiteRT each sum up the same run again, in their own words.
        return summary in run.summaries
    starts = line.startswith(("STARTING!", "Running benchmark for")) or _SETTING.fullmatch(line)
    return run.ended and bool(starts)


def _read_summary(line: str, run: _Run, unfinished: bool, found: Findings) -> None:
    for label, text in _TIMING.findall(line):
        run.values.setdefault(_NAMES[label], (number(text), "us"))
    if unfinished and (mean := run.statistics.get("avg", run.statistics.get("curr"))):
        run.values["inference"] = mean, "us"
    elif unfinished and line[-1].isdigit():
        found.note("The output stops without a line end, so its last number may be cut off.")


def _read_line(line: str, run: _Run) -> None:
    if match := _SETTING.fullmatch(line):
        run.settings[_FILLER.sub("", match[1]).lower()] = match[2].rpartition("/")[2]
    elif line.startswith("count=") and not run.ended:
        run.statistics = {key: number(text) for key, text in _STATISTIC.findall(line)}
    elif line.startswith(("Memory footprint delta", "Peak memory footprint (MB)")):
        for key, text in _STATISTIC.findall(line):
            run.values[f"memory {key}"] = number(text), "MB"
    elif match := _PEAK.match(line):
        run.values["memory peak"] = number(match[1]), "MB"
    elif (match := _LITERT.fullmatch(line)) and match[1] in _NAMES:
        run.values.setdefault(_NAMES[match[1]], (number(match[2]), match[3]))
    elif line.startswith("Benchmarking failed"):
        run.failed = True
    else:
        _read_profile(line, run)


def _read_profile(line: str, run: _Run) -> None:
    if "Profiling Info for Regular Benchmark Runs" in line:
        run.section = "profile"
    elif run.section == "profile" and "Summary by node type" in line:
        run.section = "operators"
    elif run.section == "operators" and line.startswith(("Timings (", "=====")):
        run.section = ""
    elif run.section == "operators" and (match := _OPERATOR.fullmatch(line[:400])):
        run.values[f"op {match[1]}"] = number(match[2]), "ms"


def _add(run: _Run, settings: str, found: Findings) -> None:
    found.new_run()
    inference = found.entry(f"inference {settings}")
    if run.failed:
        inference.fail("benchmark_model says that benchmarking failed")
    elif not run.ended:
        found.note("A run of benchmark_model stops before its timings.")
    elif not run.values["inference"][0] > 0:
        inference.fail("no inference was timed")
    else:
        for name, (value, unit) in run.values.items():
            whole = inference.name if name.startswith("op ") else None
            entry = found.entry(f"{name} {settings}")
            entry.add("", unit, [value], headline=name == "inference", operator_of=whole)
        for key, value in run.statistics.items():
            if key not in ("avg", "curr") and f"inference {key}" not in run.values:
                found.entry(f"inference {key} {settings}").add("", "us", [value])
