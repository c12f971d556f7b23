"""Catch2's benchmarks, from its console and XML reporters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from devbench.readers.findings import Findings
from devbench.readers.names import first_unique, numbered
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_TIME = rf"({NUMBER}) (ns|us|ms|s|m)"
_ROW = re.compile(rf"(\S.{{0,300}}?) ++\d++ ++\d++ ++{_TIME}")
_MEAN = re.compile(rf"{_TIME} ++{_TIME} ++{_TIME}")
_FAILED = re.compile(r"(\S.{0,300}?) ++(?:\d++ ++\d++ ++\S++ \w++ ++)?Benchmark failed \((.*)\)")
_RUN = re.compile(r"<(Catch2TestRun|Catch) .*?(?:</\1>|\Z)", re.DOTALL)
_RULE, _DOTS, _TOTALS = "-" * 20, "." * 20, "=" * 20


@dataclass(frozen=True)
class _Result:
    path: tuple[str, ...]
    """Its test case, its sections, and then its own name."""
    time: float = 0.0
    unit: str = "ns"
    error: str | None = None


def read_xml(output: Output, found: Findings) -> None:
    for run in _RUN.finditer(output.text) if output.mentions("<BenchmarkResults") else ():
        try:
            # It starts at the root element, so it has no entities of its own to expand.
            root = ElementTree.fromstring(run[0])
        except (ElementTree.ParseError, ValueError):
            found.note("Catch2's XML is cut off or damaged, and was left out.")
        else:
            _add(list(_in_element(root)), found)


def _in_element(root: ElementTree.Element) -> Iterator[_Result]:
    waiting: list[tuple[ElementTree.Element, tuple[str, ...]]] = [(root, ())]
    while waiting:
        element, path = waiting.pop()
        if element.tag in ("TestCase", "Section", "BenchmarkResults"):
            path = (*path[-10:], element.get("name", ""))
        if element.tag != "BenchmarkResults":
            waiting += [(child, path) for child in reversed(element)]
        elif (mean := element.find("mean")) is not None:
            yield _Result(path, number(mean.get("value")))
        else:
            failure = element.find("failed")
            yield _Result(path, error="" if failure is None else failure.get("message", ""))


def read_console(output: Output, found: Findings) -> None:
    if not (output.mentions("benchmark name  ") and output.mentions(" iterations ")):
        return
    results: list[_Result] = []
    path: tuple[str, ...] = ()
    # Rules part the output: a test's names, its place in the source, a heading, and the table.
    blocks = _blocks(output)
    for index, block in enumerate(blocks):
        lines = [line for _, line in block if line]
        if any(line.startswith(_DOTS) for line in lines):
            path = tuple(line for _, line in blocks[index - 1] if line)
        if any("is a Catch" in line for line in lines):
            _add(results, found)
            results = []
        heading = [line for line in lines if line.startswith("benchmark name  ")]
        if heading and index + 1 < len(blocks):
            analysed = not heading[0].endswith(" mean")
            results += _table(blocks[index + 1], path, found, analysed=analysed)
    _add(results, found)


def _blocks(output: Output) -> list[list[tuple[int, str]]]:
    blocks: list[list[tuple[int, str]]] = [[]]
    for line_number, line in enumerate(output.lines, start=1):
        if line.startswith((_RULE, _TOTALS)):
            blocks.append([])
        else:
            blocks[-1].append((line_number, line))
    return blocks


def _table(
    lines: list[tuple[int, str]], path: tuple[str, ...], found: Findings, *, analysed: bool
) -> Iterator[_Result]:
    """A long name wraps, and has its figures beside its last line. The mean is then below."""
    found.recognised = True
    words: list[str] = []
    for (line_number, line), (_, below) in zip(lines, [*lines[1:], (0, "")], strict=False):
        failed, row = _FAILED.fullmatch(line), _ROW.fullmatch(line)
        if match := failed or row:
            name, words = (*path, " ".join([*words, match[1]])), []
            mean = _MEAN.fullmatch(below)
            if failed or below.startswith("Benchmark failed"):
                yield _Result(name, error=failed[2] if failed else below)
            elif not analysed:
                yield _Result(name, number(match[2]), match[3])
            elif mean:
                yield _Result(name, number(mean[1]), mean[2])
            else:
                found.note_cut(line_number)
        else:
            words = [*words[-20:], line] if line and not _MEAN.fullmatch(line) else []


def _add(results: list[_Result], found: Findings) -> None:
    found.new_run()
    paths = {result.path for result in results}
    names = first_unique({path: [path[-1], " / ".join(path)] for path in paths})
    # With GENERATE, one benchmark runs for each value, and nothing but their order tells which.
    for result, (path, nth) in zip(results, numbered(one.path for one in results), strict=True):
        entry = found.entry(names[path] + nth, full=(path, nth))
        if result.error is None:
            entry.add(
                "", "min" if result.unit == "m" else result.unit, [result.time], headline=True
            )
            entry.ran_for_a_time()
        else:
            entry.fail(result.error)
