"""`benchmark_model` of TensorFlow Lite and of LiteRT."""

import re
from dataclasses import dataclass, field

from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.names import run_labels
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_PREFIX = re.compile(r"(?:(?:INFO|ERROR): ?)?(?:\[[\w.]++:\d++\] ?|INFO \w++:)?\s*+")
_SETTING = re.compile(
    r"(Graph|Num threads|Signature to run|Use \w++|NNAPI accelerator name|GPU backend"
    r"|Allow lower precision in gpu|Allow fp16(?: in NNAPI)?|xnnpack_force_fp16"
    r"|External delegate path) ?: \[(.*)\]"
)
_LITERT_SETTING = re.compile(
    r"(Model|Accelerators|Num threads|Using signature|Signature name):\s++(.+)"
)
_FILLER = re.compile("^Num |^Use |^Using | to run|(?<=Signature) name")
_TIMING = re.compile(
    r"(Init|First inference|Warmup \(avg\)|Warmup|Inference \(avg\)|Inference|no stats)"
    rf": ({NUMBER})"
)
_LITERT = re.compile(rf"([A-Z][\w ()]{{1,30}}):\s++({NUMBER}) (ms|MB|MB/s)(?: \((\d++) runs\))?")
_STATISTIC = re.compile(rf"\b(min|max|avg|curr|p5|median|p95|init|overall)=({NUMBER})")
_PEAK = re.compile(rf"Overall peak memory footprint \(MB\)[a-z ]*+: ({NUMBER})")
_OPERATOR = re.compile(rf"([^\t]{{1,200}}?)\s++\d++\s++({NUMBER})\s++{NUMBER}%\s++{NUMBER}%.*")
_NAMES = {
    "Inference (avg)": "inference",
    "Inference": "inference",
    "no stats": "inference",
    "Inference (min)": "inference min",
    "Inference (max)": "inference max",
    "Inference (median)": "inference median",
    "Inference (p5)": "inference p5",
    "Inference (p95)": "inference p95",
    "Throughput": "throughput",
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
_ROUNDING_REMEDY = "time a larger input, or use TFLite's benchmark_model"

_COUNT = re.compile(r"count=(\d{1,15})")
_GRAPH = re.compile(r"Subgraph \(index: (\d++)(?:, name: (.*))?\) profile:|Delegate internal:")
_CONTROL_FLOW = ("op WHILE", "op IF", "op CALL_ONCE")
"""Their time is that of the operators in another subgraph."""

_ASKED = re.compile(r"Use (gpu|NNAPI|Hexagon|CoreML) ?: \[1\]|(External) delegate path ?: \[[^\]]")
_APPLIED = re.compile(
    r"[Aa]pplied (\w++) delegate(?:, and the model graph will be (completely|partially))?"
)
_UNUSED = re.compile(r"Though (\w++) delegate is explicitly applied")
_NODES = re.compile(
    r"(?P<delegate>\b\w{1,60}+) delegate: (?P<taken>\d++) nodes delegated out of (?P<all>\d++)"
)
_REPLACED = re.compile(
    r"Replacing (?P<taken>\d++) (?:out of (?P<all>\d++) )?node\(s\) with delegate "
    r"\((?P<delegate>[^)\n]{1,60}+)\)"
)
_THREADS = re.compile(r"(?:Num threads|#threads used for CPU inference) ?:\s++\[?(-?\d++)")
_ACCELERATORS = re.compile(r"Accelerators: ++([A-Z |]++)")
_FULLY = re.compile(r"Fully accelerated: ++(\w++)")


@dataclass
class _Run:
    settings: dict[str, object] = field(default_factory=dict)
    values: dict[str, tuple[float, str]] = field(default_factory=dict)
    statistics: dict[str, float] = field(default_factory=dict)
    """Of the latest `count=` line. The first such line is the warm-up's."""
    summaries: set[str] = field(default_factory=set)
    rounded: str | None = None
    """LiteRT's mean as it prints it."""
    iterations: int = 0
    profiles_init: bool = False
    """Whether the profile's tables are now those of the initialisation."""
    in_operators: bool = False
    graph: str = ""
    """What follows the names of operators. The first table's have nothing."""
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
    for run, label in zip(runs, run_labels([run.settings for run in runs]), strict=True):
        _add(run, label, found)


def _starts_another(line: str, run: _Run) -> bool:
    if summary := next((summary for summary in _SUMMARIES if summary in line), None):
        # The Android app and LiteRT each sum up the same run again, in their own words.
        return summary in run.summaries
    starts = line.startswith(("STARTING!", "Running benchmark for")) or _setting(line)
    return run.ended and bool(starts)


def _setting(line: str) -> re.Match[str] | None:
    return _SETTING.fullmatch(line) or _LITERT_SETTING.fullmatch(line)


def _read_summary(line: str, run: _Run, unfinished: bool, found: Findings) -> None:
    for label, text in _TIMING.findall(line):
        run.values.setdefault(_NAMES[label], (number(text), "us"))
    if unfinished and (mean := run.statistics.get("avg", run.statistics.get("curr"))):
        run.values["inference"] = mean, "us"
    elif unfinished and line[-1].isdigit():
        found.note("The output stops without a line end, so its last number may be cut off.")


def _read_line(line: str, run: _Run) -> None:
    if match := _setting(line):
        run.settings[_FILLER.sub("", match[1]).lower()] = match[2].rpartition("/")[2]
    elif line.startswith("count=") and not run.ended:
        run.statistics = {key: number(text) for key, text in _STATISTIC.findall(line)}
        run.iterations += sum(map(int, _COUNT.findall(line)))
    elif line.startswith(("Memory footprint delta", "Peak memory footprint (MB)")):
        for key, text in _STATISTIC.findall(line):
            run.values[f"memory {key}"] = number(text), "MB"
    elif match := _PEAK.match(line):
        run.values["memory peak"] = number(match[1]), "MB"
    elif (match := _LITERT.fullmatch(line)) and match[1] in _NAMES:
        if match[1] == "Inference (avg)" and not run.ended and match[4] != "0":
            run.rounded = match[2]
        if match[4] and not run.statistics:
            run.iterations += int(match[4][:15])
        run.values.setdefault(_NAMES[match[1]], (number(match[2]), match[3]))
    elif line.startswith("Benchmarking failed"):
        run.failed = True
    else:
        _read_profile(line, run)


def _read_profile(line: str, run: _Run) -> None:
    if "Profiling Info for" in line:
        run.profiles_init = "Regular Benchmark Runs" not in line
    elif run.profiles_init:
        return
    elif (match := _GRAPH.match(line)) and any(name.startswith("op ") for name in run.values):
        run.graph = f" subgraph={match[2] or match[1]}" if match[1] else " in the delegate"
    elif "Summary by node type" in line:
        run.in_operators = True
    elif line.startswith(("Timings (", "=====")):
        run.in_operators = False
    elif run.in_operators and (match := _OPERATOR.fullmatch(line[:400])):
        name = f"op {match[1]}{run.graph}"
        # Subgraphs may share a name.
        earlier = run.values[name][0] if run.graph and name in run.values else 0
        run.values[name] = earlier + number(match[2]), "ms"


def _add(run: _Run, settings: str, found: Findings) -> None:
    found.new_run()

    def entry(name: str) -> ToolEntry:
        return found.entry(f"{name} {settings}", full=(name, run.settings))

    inference = entry("inference")
    if run.failed:
        inference.fail("benchmark_model says that benchmarking failed")
        return
    if not run.ended:
        found.note("A run of benchmark_model stops before its timings.")
        return
    mean, unit = run.values.pop("inference")
    if run.rounded:
        inference.add_rounded(run.rounded, unit, _ROUNDING_REMEDY)
    elif mean > 0:
        inference.add("", unit, [mean], headline=True)
    else:
        inference.fail("no inference was timed")
    if not mean > 0:
        return
    inference.iterated(run.iterations)
    for name, (value, unit) in run.values.items():
        is_part = name.startswith("op ") and name.partition(" subgraph=")[0] not in _CONTROL_FLOW
        whole = inference.name if is_part else None
        follows = [inference.name] * (not name.startswith(("init", "memory")))
        entry(name).add("", unit, [value], operator_of=whole, follows=follows)
    for key, value in run.statistics.items():
        if key not in ("avg", "curr") and f"inference {key}" not in run.values:
            entry(f"inference {key}").add("", "us", [value], follows=[inference.name])


def read_work(output: Output, found: Findings) -> None:
    """Read what ran the model. LiteRT logs that on another stream than its results."""
    if not output.mentions("elegate", "ccelerat", "threads"):
        return
    text = output.text
    for count in _THREADS.findall(text):
        found.did("threads", count)
    for match in (*_NODES.finditer(text), *_REPLACED.finditer(text)):
        share = match["taken"] + (f" of {match['all']}" if match["all"] else "")
        found.did("delegated nodes", f"{share} ({match['delegate']})")
    for answer in _FULLY.findall(text):
        found.did("fully accelerated", answer)
    # Only a log with this line is sure to name every delegate that was applied.
    if output.mentions("Initialized session in"):
        _read_delegates(text, found)
    if asked := _ACCELERATORS.search(text):
        _read_accelerators(asked[1].replace("|", " ").split(), output, found)


def _read_delegates(text: str, found: Findings) -> None:
    applied = {name.upper(): extent for name, extent in _APPLIED.findall(text)}
    for name, extent in applied.items() or [("CPU", "")]:
        found.did("back end", f"{name} delegate, {extent}" if extent else name)
    asked = {"".join(groups).upper() for groups in _ASKED.findall(text)}
    # XNNPACK runs on the CPU, as the kernels do that stand in for it.
    if unused := (asked | set(_UNUSED.findall(text))) - {*applied, "XNNPACK"}:
        found.fallback = f"{' and '.join(sorted(unused))} delegate"


def _read_accelerators(asked: list[str], output: Output, found: Findings) -> None:
    """LiteRT says "Fully accelerated" of XNNPACK too, so only its warnings tell of a fallback."""
    unused = [name for name in asked if output.mentions(f"{name} accelerator could not be loaded")]
    if "NPU" in asked and "NPU" not in unused and output.mentions("No compiler plugin found"):
        unused.insert(0, "NPU")
    # A model that was compiled ahead of time needs no plugin, and tensors have their own registry.
    if "NPU" in unused and output.mentions("DispatchDelegate", "dispatch_delegate"):
        unused.remove("NPU")
    found.did("back end", ", ".join(name for name in asked if name not in unused) or "CPU")
    found.fallback = " and ".join(unused) or found.fallback
