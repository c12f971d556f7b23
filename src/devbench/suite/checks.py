"""What can be wrong between keys that are each valid."""

import math
from collections.abc import Iterable, Iterator

from devbench.errors import suggestion
from devbench.suite.config import Benchmark, Config
from devbench.suite.placeholders import names_in
from devbench.suite.suite import Keys

MAX_COMBINATIONS = 10_000

_ONLY_WITH = {
    "binary": ("libraries", "ranks", "cpus", "counters"),
    "apk": ("test_apk", "activity", "may_uninstall"),
    "app": ("done_file", "log_file"),
}

Problems = Iterator[tuple[Keys, str]]


def problems(config: Config) -> Problems:
    for name in config.aliases.keys() & {"host", "android", "ios"}:
        yield ("aliases", name), "this already names a kind of device: choose another alias"
    for name, benchmark in config.benchmarks.items():
        for check in (_misplaced_keys, _matrix, _placeholders, _result_files):
            for keys, problem in check(benchmark):
                yield ("benchmarks", name, *keys), problem


def _misplaced_keys(benchmark: Benchmark) -> Problems:
    for program, keys in _ONLY_WITH.items():
        for key in keys:
            if key in benchmark.model_fields_set and program != benchmark.program_key:
                problem = f"goes with {program}, not with {benchmark.program_key}: remove it"
                yield (key.replace("_", "-"),), problem
    if benchmark.apk and benchmark.env:
        yield ("env",), "an Android app has no environment: pass values in args, as -e NAME VALUE"
    if benchmark.test_apk and benchmark.activity:
        yield ("activity",), "goes with a cold start, not with test-apk: remove one"


def _matrix(benchmark: Benchmark) -> Problems:
    for name, values in benchmark.matrix.items():
        if name in benchmark.resources:
            yield ("matrix", name), "a resource has this name too: rename one"
        if len(set(values)) < len(values):
            yield ("matrix", name), "lists a value twice, which makes two cases of one name"
    combinations = math.prod(len(values) for values in benchmark.matrix.values())
    if combinations > MAX_COMBINATIONS:
        yield ("matrix",), f"has {combinations:,} combinations; the limit is {MAX_COMBINATIONS:,}"


def _placeholders(benchmark: Benchmark) -> Problems:
    matrix = list(benchmark.matrix)
    yield from _unknown(("args",), benchmark.args, [*benchmark.resources, *matrix])
    for name, value in benchmark.env.items():
        yield from _unknown(("env", name), [value], [*benchmark.resources, *matrix])
    yield from _unknown(("results",), benchmark.results, [*matrix, "rank"])
    yield from _unknown((benchmark.program_key,), [benchmark.program], matrix)
    yield from _unknown(("test-apk",), [benchmark.test_apk or ""], matrix)
    yield from _unknown(("libraries",), benchmark.libraries, matrix)
    for name, resource in benchmark.resources.items():
        yield from _unknown(("resources", name), [resource.path or ""], matrix)


def _unknown(keys: Keys, texts: Iterable[str], known: list[str]) -> Problems:
    for text in texts:
        for name in names_in(text):
            if name not in known:
                hint = suggestion(name, known, "names to use here")
                escape = f"For the text itself, write {{{{{name}}}}}."
                yield keys, f"{{{name}}} is not a resource or a matrix value. {hint} {escape}"


def _result_files(benchmark: Benchmark) -> Problems:
    if not benchmark.results:
        yield ("results",), "is empty: give stdout, stderr, logcat or a file"
    paths = {
        "results": benchmark.results,
        "done-file": [benchmark.done_file],
        "log-file": [benchmark.log_file],
    }
    for key, patterns in paths.items():
        for pattern in patterns:
            if pattern.startswith("/") or ".." in pattern.split("/"):
                yield (key,), f"{pattern!r} must be relative to the program's folder, and inside it"
