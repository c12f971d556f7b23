"""`go test -bench`, plain or with `-json`."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from devbench.readers.documents import has
from devbench.readers.findings import Findings
from devbench.readers.names import first_unique
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output
from devbench.results.units import Better

_NAME = re.compile(r"Benchmark(?![a-z])[^\s:]\S*+")
_NAME_OF_A_RESULT = re.compile(rf"Benchmark\S*+(?=\s++\d++\s++{NUMBER} \S++)")
"""Before its figures, a name may also go on in lower case, as "Benchmarking" does in a log."""
_VALUE = re.compile(NUMBER)
_FAILURE = re.compile(r"--- FAIL: (Benchmark\S*+)")
_SKIP = re.compile(r"--- SKIP: (Benchmark\S*+)")
_RESULT = re.compile(r"\d++\t")
_UNIT = re.compile(r"Unit (\S++) .*better=(lower|higher)")
_JMH_MODES = ("thrpt", "avgt", "sample", "ss")
_PROCESSORS = re.compile(r"-\d++$")


@dataclass
class _Run:
    """One test binary, which is one package."""

    package: str = ""
    results: list[tuple[str, dict[str, float]]] = field(default_factory=list)
    iterations: Counter[str] = field(default_factory=Counter)
    failures: dict[str, str] = field(default_factory=dict)
    pending: str | None = None
    """A name whose numbers are still to come, after whatever the benchmark prints."""
    interrupted: bool = False
    """Whether the pending name has begun its result's line. A parent's name stands alone."""
    notes: list[str] = field(default_factory=list)
    ended: bool = False

    def settle(self, name: str | None) -> None:
        """Wait for the numbers of `name`, as those of the pending one will not come."""
        if self.pending and self.interrupted and self.pending not in (name, *self.failures):
            self.notes.append(f"No result of {self.pending} was found after what it printed.")
        self.pending = name


def read(output: Output, found: Findings) -> None:
    if not output.mentions("/op", "goos: ", "--- FAIL: Benchmark"):
        return
    lines = _event_lines(output) or output.lines
    runs = [_Run()]
    directions: dict[str, Better] = {}
    for line_number, line in enumerate(lines, start=1):
        if runs[-1].ended or line.startswith("goos: "):
            runs.append(_Run())
        found.recognised |= line.startswith("goarch: ")
        found.ran_on(line.startswith("cpu: ") and line.removeprefix("cpu: "))
        if match := _UNIT.match(line):
            directions[match[1]] = "lower" if match[2] == "lower" else "higher"
        elif line_number < len(lines) or line.endswith(("/op", "/s")):
            _read_line(line, runs[-1], following="".join(lines[line_number : line_number + 1]))
        elif _NAME.match(line):
            found.note_cut(line_number)
    _add(runs, directions, found)


def _event_lines(output: Output) -> list[str]:
    """The text within `-json` events, in which packages may take turns."""
    pieces = defaultdict(list)
    for document in output.documents:
        if has(event := document.value, "Action", "Output"):
            pieces[str(event.get("Package"))].append(str(event["Output"]))
    return [line.strip() for texts in pieces.values() for line in "".join(texts).split("\n")]


def _read_line(line: str, run: _Run, following: str) -> None:
    if name := _name(line):
        run.settle(name)
        run.interrupted = "\t" in line
    elif not run.pending and _RESULT.match(line) and "ns/op" in line:
        run.notes.append(f"A result that follows no name was left out: {line:.60}")
    _read_outcome(line, name, run, following)


def _read_outcome(line: str, name: str | None, run: _Run, following: str) -> None:
    words = line.split()
    if line.startswith("pkg: "):
        run.package = words[-1]
    elif match := _SKIP.search(line):
        run.notes.append(f"{match[1]} was skipped.")
        run.pending = None
    elif match := _FAILURE.search(line):
        # A benchmark fails again for each one of its own that has.
        if not next(reversed(run.failures), "").startswith(f"{match[1]}/"):
            run.failures[match[1]] = following if ".go:" in following else "the benchmark failed"
        run.pending = None
    elif (last := line.rpartition("\t")[2]).startswith(("panic: ", "fatal error: ")):
        run.failures[run.pending or "go test"] = last
    elif name and last.startswith(("exit status ", "signal: ")):
        run.failures[name] = last
    elif words[:1] in (["ok"], ["FAIL"]) and len(words) > 2:
        run.ended = True
        if words[0] == "FAIL" and not run.failures:
            run.failures[run.pending or words[1]] = f"go test says {' '.join(words)}"
    elif words and run.pending and (values := _values(words, bool(_RESULT.match(line)))):
        run.results.append((run.pending, values))
        run.iterations[run.pending] += int(words[-2 * len(values) - 1][:18])
        run.pending = None


def _name(line: str) -> str | None:
    """The name that starts a line, or that ends its first column behind unfinished printing."""
    column, tab, _ = line.partition("\t")
    match = (
        _NAME.match(line)
        or ("/op" in line and _NAME_OF_A_RESULT.match(line))
        or (tab and _NAME.search(column.rstrip().rpartition(" ")[2]))
    )
    return match[0] if match else None


def _values(words: list[str], is_tabbed: bool) -> dict[str, float]:
    """The values by unit that end a line, if a count of iterations comes before them."""
    start = len(words)
    while (
        start > 2 and _VALUE.fullmatch(words[start - 2]) and not _VALUE.fullmatch(words[start - 1])
    ):
        start -= 2
    units = words[start + 1 :: 2]
    named = start == 2 and _NAME.fullmatch(words[0])
    if not words[start - 1].isdecimal() or not (named or is_tabbed or "ns/op" in units):
        return {}
    if start > 1 and words[start - 2] in _JMH_MODES:
        return {}  # A row of JMH's table, for a class whose name starts with Benchmark.
    values = {unit: number(text) for text, unit in zip(words[start::2], units, strict=True)}
    return values if len(values) == len(units) else {}


def _add(runs: list[_Run], directions: dict[str, Better], found: Findings) -> None:
    for run in runs:
        run.settle(None)
        _complete_names(run)
    keys = {
        (run.package, name) for run in runs for name, _ in [*run.results, *run.failures.items()]
    }
    names = first_unique(
        {
            (package, name): [name, f"{name} ({package.rpartition('/')[2]})", f"{name} ({package})"]
            if package
            else [name]
            for package, name in keys
        }
    )
    for run in runs:
        found.new_run()
        for note in run.notes:
            found.note(note)
        repetitions = Counter(name for name, _ in run.results)
        for name, selector in _selectors(run).items():
            entry = found.entry(names[run.package, name], full=(run.package, name))
            entry.select_by(selector)
            entry.iterated(run.iterations[name], repetitions[name])
        for name, values in run.results:
            entry = found.entry(names[run.package, name])
            for unit, value in values.items():
                label = "" if unit == "ns/op" else unit
                headline = not label or "ns/op" not in values
                entry.add(label, unit, [value], better=directions.get(unit), headline=headline)
        for name, message in run.failures.items():
            if found.recognised or _NAME.fullmatch(name):
                found.fail(names[run.package, name], message)


def _selectors(run: _Run) -> dict[str, str | None]:
    """Give each name without the `-8` of GOMAXPROCS, which is left out where that is 1.

    Only a sub-benchmark's own name can end in a dash and digits too.
    """
    names = [*run.iterations, *filter(_NAME.fullmatch, run.failures)]
    suffixes = {name: "".join(_PROCESSORS.findall(name)) for name in names}
    processors = {suffix for name, suffix in suffixes.items() if "/" not in name}
    if len(set(suffixes.values())) == 1:
        processors = set(suffixes.values())
    return {
        name: name.removesuffix(suffix)
        if suffix in processors or not suffix
        else (name if processors else None)
        for name, suffix in suffixes.items()
    }


def _complete_names(run: _Run) -> None:
    """Gives a failure's name the `-8` of GOMAXPROCS that its result would have had."""
    suffixes = {"".join(_PROCESSORS.findall(name)) for name, _ in run.results}
    if len(suffixes) == 1:
        suffix = suffixes.pop()
        run.failures = {
            name.removesuffix(suffix) + suffix if _NAME.fullmatch(name) else name: message
            for name, message in run.failures.items()
        }
