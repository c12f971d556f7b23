"""androidx.benchmark's results, and any test's failure, in the output of `am instrument -w`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from devbench.readers.findings import Findings
from devbench.readers.formats import androidx
from devbench.readers.names import shortest
from devbench.readers.numbers import NUMBER, number
from devbench.readers.output import Output

_LINE = re.compile(r"INSTRUMENTATION_(STATUS_CODE|STATUS|RESULT|CODE|FAILED|ABORTED): ?(.*)")
_KEY = re.compile(r"(?:(.+)_)?(min|max|mean|median|p50|p90|p95|p99)")
_VALUE = re.compile(NUMBER)
_SUMMARY = "android.studio.display.benchmark"
_MICRO_SUMMARY = re.compile(r"[\d,.]++\s++ns\s++(?:\d++ allocs\s++)?(\S.*)")
_MACRO_SUMMARY = re.compile(r"\S++\s++(?:min|P50)\s")
_STARTED, _FAILED, _SKIPPED = ("1",), ("-1", "-2"), ("-3", "-4")


@dataclass
class _Test:
    run: int
    class_name: str
    name: str
    values: dict[tuple[str, str], float] = field(default_factory=dict)
    """By metric and statistic."""
    error: str | None = None
    skipped: bool = False


def read(output: Output, found: Findings) -> None:
    if not output.mentions("INSTRUMENTATION_"):
        return
    tests = _tests(output, found)
    names = shortest({(test.class_name, test.name): _names(test) for test in tests})
    run = -1
    for test in tests:
        if test.run != run:
            run = test.run
            found.new_run()
        entry = found.entry(names[test.class_name, test.name])
        if test.error is not None:
            entry.fail(test.error)
        elif test.skipped:
            entry.skip("it is ignored, or an assumption failed")
        else:
            headlines = androidx.headlines({metric for metric, _ in test.values})
            for (metric, statistic), value in test.values.items():
                if statistic in ("median", "p50"):
                    androidx.add(entry, metric, [value], headline=metric in headlines)
                else:
                    androidx.add(entry, metric, [value], statistic=statistic)


def _names(test: _Test) -> list[str]:
    classes = (test.class_name.rpartition(".")[2], test.class_name)
    return [f"{name}.{test.name}" if name else test.name for name in classes]


def _tests(output: Output, found: Findings) -> list[_Test]:
    tests: list[_Test] = []
    running: _Test | None = None
    run = 0
    for kind, code, bundle in _bundles(output):
        found.recognised = True
        if kind != "STATUS_CODE":
            if error := bundle.get("shortMsg", code if kind in ("FAILED", "ABORTED") else None):
                running = running or _begin(tests, run, "", "instrumentation")
                running.error = error
            running, run = None, run + 1
        elif "test" in bundle and "class" in bundle:
            if code in _STARTED or not running:
                running = _begin(tests, run, bundle["class"], bundle["test"])
            if code in _FAILED:
                running.error = bundle.get("stack", "")
            running.skipped = code in _SKIPPED
            running = running if code in _STARTED else None
        elif values := _values(bundle, found):
            # Without -r, or in an excerpt, only the summary names the test.
            test = running or _begin(tests, run, "", _summary_name(bundle, found))
            test.values |= values
    return [test for test in tests if test.values or test.error is not None or test.skipped]


def _begin(tests: list[_Test], run: int, class_name: str, name: str) -> _Test:
    tests.append(_Test(run, class_name, name))
    return tests[-1]


def _bundles(output: Output) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each bundle of keys and values, with the kind and the text of the line that ends it."""
    lines: dict[str, list[str]] = {}
    value: list[str] = []
    for line in output.lines:
        match = _LINE.search(line)
        if not match:
            value.append(line)
        elif match[1] in ("STATUS", "RESULT"):
            key, _, first = match[2].partition("=")
            value = lines[key] = [first]
        else:
            # Only the summary is wanted whole. Other lines after a value may be a log's.
            bundle = {
                key: "\n".join(text) if key == _SUMMARY else text[0] for key, text in lines.items()
            }
            yield match[1], match[2], bundle
            lines, value = {}, []


def _values(bundle: dict[str, str], found: Findings) -> dict[tuple[str, str], float]:
    values = {}
    for key, text in bundle.items():
        if _VALUE.fullmatch(text) and (
            match := _KEY.fullmatch(androidx.without_warnings(key, found))
        ):
            # `time_nanos` is the JSON's `timeNs`. The oldest versions have no other metric.
            first, *rest = (match[1] or "time_nanos").split("_")
            rest = [{"nanos": "ns", "millis": "ms"}.get(word, word) for word in rest]
            values[first + "".join(map(str.capitalize, rest)), match[2]] = number(text)
    return values


def _summary_name(bundle: dict[str, str], found: Findings) -> str:
    previous = ""
    for line in map(str.strip, bundle.get(_SUMMARY, "").split("\n")):
        if match := _MICRO_SUMMARY.fullmatch(line):
            return androidx.without_warnings(match[1], found)
        if previous and _MACRO_SUMMARY.match(line):
            return androidx.without_warnings(previous, found).replace("_", ".", 1)
        previous = line
    return "benchmark"
