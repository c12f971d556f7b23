"""Makes a suite from a config file, a mapping or one program, or lists what is wrong with it."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, Self

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from devbench.suite.config import (
    EXCLUDE,
    Alias,
    Benchmark,
    Config,
    ConfigSection,
    MetricSettings,
    OutputSettings,
    OutputTolerance,
    Resource,
)
from devbench.suite.document import Keys, Origin, read_document
from devbench.suite.fields import CORES, NAME, PAYLOAD, names_in, parse_cpus
from devbench.suite.traits import OnlyWith
from devbench.system.errors import DevbenchError, suggestion

_SHOWN, _EXPLAINED = 10, 200
_SECTIONS: dict[str, type[ConfigSection]] = {
    "benchmarks": Benchmark,
    "aliases": Alias,
    "resources": Resource,
    "metrics": MetricSettings,
    "outputs": OutputSettings,
}
_WORDING = {
    "missing": "is needed, but missing",
    "too_short": "is empty: give at least one",
    "dict_type": "needs `name: value` entries",
    "model_type": "needs `key: value` entries",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number, with a decimal point if any",
    "bool_parsing": "must be true or false",
}

MAX_COMBINATIONS = 10_000
"""Of all the matrices of a suite, before any is excluded."""
MAX_EXCLUSIONS = 256
"""Of one matrix."""

Varying = tuple[str, tuple[str, ...]]
"""A placeholder's name, and the values that it is to take."""
Problems = Iterator[tuple[Keys, str]]


@dataclass(frozen=True)
class Suite:
    """A config that has been checked, and where it came from."""

    config: Config
    root: Path
    """The absolute folder that the config's paths are relative to."""
    origin: Origin

    def error(self, keys: Keys, problem: str) -> DevbenchError:
        return DevbenchError(self.origin.describe(keys, problem))

    @property
    def has_binary(self) -> bool:
        return any(one.binary for one in self.config.benchmarks.values())

    def with_binaries(self, **keys: object) -> Self:
        """The same suite, with these keys set on each benchmark that is no app."""
        benchmarks = {
            name: one.model_copy(update=keys) if one.binary else one
            for name, one in self.config.benchmarks.items()
        }
        return replace(self, config=self.config.model_copy(update={"benchmarks": benchmarks}))


def load_suite(path: Path, varied: Varying | None = None) -> Suite:
    """Read and check a config file."""
    document, origin = read_document(path)
    return suite_from(document, path.absolute().parent, origin, varied)


def suite_from(
    document: Any, root: Path, origin: Origin | None = None, varied: Varying | None = None
) -> Suite:
    """Check a mapping that has the keys of `devbench.yml`.

    With `varied`, only the benchmarks that use that name are kept, and it joins their matrices.
    """
    origin = origin or Origin()
    try:
        config = Config.model_validate(document)
    except ValidationError as error:
        # A misspelt key is the likeliest cause of a missing one, so it goes first.
        errors = sorted(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        found = [_explain(details) for details in errors[:_EXPLAINED]]
    else:
        config = _varying(config, *varied) if varied else config
        found = list(_conflicts(config))
        if not found:
            return Suite(config, root.resolve(), origin)
    lines = list(dict.fromkeys(origin.describe(keys, problem) for keys, problem in found))
    least = "at least " if len(found) >= _EXPLAINED else ""
    more = [f"And {least}{len(lines) - _SHOWN} more."] if len(lines) > _SHOWN else []
    raise DevbenchError("\n".join(lines[:_SHOWN] + more))


def parse_varied(text: str) -> Varying:
    name, _, listed = (part.strip() for part in text.partition("="))
    values = tuple(dict.fromkeys(filter(None, map(str.strip, listed.split(",")))))
    if not re.fullmatch(NAME, name) or len(values) < 2:
        raise DevbenchError(
            f"--vary: {text!r} is not a name with two or more different values, as in threads=4,8."
        )
    return name, values


def _varying(config: Config, name: str, values: tuple[str, ...]) -> Config:
    benchmarks = {
        key: benchmark.model_copy(update={"matrix": {**benchmark.matrix, name: values}})
        for key, benchmark in config.benchmarks.items()
        if name in names_in(repr(benchmark))
    }
    if not benchmarks:
        raise DevbenchError(
            f"--vary: no benchmark uses {{{name}}}, so every value would run the same. "
            f"Put {{{name}}} in the args, the env or a path."
        )
    return config.model_copy(update={"benchmarks": benchmarks})


def with_cpus(suite: Suite, option: str, text: str | None) -> Suite:
    """Pin every binary of a suite as a flag or an input says, if it was given."""
    if text is None:
        return suite
    try:
        cpus = parse_cpus(text)
    except ValueError as error:
        raise DevbenchError(f"{option}: {text!r} {error}.") from None
    if not suite.has_binary:
        raise DevbenchError(f"{option}: only a binary can be pinned, and not an app. Remove it.")
    return suite.with_binaries(cpus=cpus)


def with_interleave(suite: Suite, option: str, *, wanted: bool) -> Suite:
    """Interleave every binary of a suite, if a flag or an input asks."""
    if wanted and not suite.has_binary:
        raise DevbenchError(f"{option}: only a binary can be stopped, and not an app. Remove it.")
    return suite.with_binaries(interleave=True) if wanted else suite


def _explain(error: ErrorDetails) -> tuple[Keys, str]:
    keys = tuple(key for key in error["loc"] if key != "[key]")
    if keys[2:3] == (EXCLUDE,):
        keys = (*keys[:2], "matrix", "exclude", *keys[3:])
    if error["type"] != "extra_forbidden":
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        return keys, _WORDING.get(error["type"], message)
    key = str(keys[-1])
    section = _section(keys[:-1])
    for other, place in ((Config, "at the top level"), (Benchmark, "under a benchmark's name")):
        if key in _keys(other) and section in (Config, Benchmark):
            return keys, f"this key belongs {place}"
    if key == "at-most" and "limit" in _keys(section):
        return keys, "unknown key. The worst value allowed is `limit`."
    return keys, f"unknown key. {suggestion(key, _keys(section), 'keys here')}"


def _section(keys: Keys) -> type[ConfigSection]:
    """The section that lies at this place. Keys of the config alternate with the user's names."""
    if len(keys) % 2:
        return OutputTolerance
    return _SECTIONS[str(keys[-2])] if keys else Config


def _keys(section: type[ConfigSection]) -> list[str]:
    fields = section.model_fields.items()
    return [field.alias or name for name, field in fields if field.alias != EXCLUDE]


def inline_suite(
    binary: str,
    args: str | Sequence[str] = (),
    resources: Iterable[str] = (),
    libraries: Iterable[str] = (),
    root: Path = Path(),
    varied: Varying | None = None,
) -> Suite:
    """Make a suite of one benchmark, named after its binary. `resources` are `[NAME=]PATH`."""
    benchmark = {
        program_key(binary): binary,
        "args": args if isinstance(args, str) else list(args),
        "resources": parse_resources(resources),
        "libraries": [library.strip() for library in libraries if library.strip()],
    }
    given = {key: value for key, value in benchmark.items() if value}
    document = {"benchmarks": {PurePath(binary).name or "benchmark": given}}
    return suite_from(document, root, varied=varied)


def program_key(path: str) -> str:
    """The config's key for a program, by its extension."""
    return {".apk": "apk", ".app": "app", ".ipa": "app"}.get(PurePath(path).suffix, "binary")


def parse_resources(entries: Iterable[str]) -> dict[str, str]:
    """Parse `[NAME=]PATH` entries. The default name is the file's, less the extension."""
    resources: dict[str, str] = {}
    for entry in filter(None, map(str.strip, entries)):
        if named := re.fullmatch(rf"(?s)({NAME})\s*=\s*(.*)", entry):
            name, path = named.groups()
        else:
            name, path = _name_for(entry, resources), entry
        if name in resources:
            raise DevbenchError(
                f"resources: {resources[name]} and {path} are both named {name!r}. "
                "Give each its own name, as NAME=PATH."
            )
        resources[name] = path
    return resources


def _name_for(path: str, taken: Iterable[str]) -> str:
    file = PurePath(path)
    name = re.sub(r"[^\w.-]", "_", file.name if file.stem in taken else file.stem)
    return name if re.fullmatch(NAME, name) else f"_{name}"


def _conflicts(config: Config) -> Problems:
    """Find what is wrong between keys that are each valid."""
    for name in config.aliases.keys() & {"host", "android", "ios"}:
        yield ("aliases", name), "this already names a kind of device: choose another alias"
    sizes = {name: _size(benchmark) for name, benchmark in config.benchmarks.items()}
    if sum(sizes.values()) > MAX_COMBINATIONS:
        yield (
            ("benchmarks", max(sizes, key=sizes.__getitem__), "matrix"),
            f"the suite's matrices have over {MAX_COMBINATIONS:,} combinations in all, which is "
            "the limit. Shorten this one, or split the suite",
        )
        return
    for name, benchmark in config.benchmarks.items():
        for check in (_misplaced_keys, _matrix, _exclusions, _placeholders, _result_files):
            for keys, problem in check(benchmark):
                yield ("benchmarks", name, *keys), problem


def _misplaced_keys(benchmark: Benchmark) -> Problems:
    program = benchmark.program_key
    for name, field in Benchmark.model_fields.items():
        for mark in field.metadata if name in benchmark.model_fields_set else ():
            if isinstance(mark, OnlyWith) and program not in mark.programs:
                problem = f"goes with {' or '.join(mark.programs)}, not with {program}: remove it"
                yield (field.alias or name,), problem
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


def _size(benchmark: Benchmark) -> int:
    return math.prod(map(len, benchmark.matrix.values()))


def _exclusions(benchmark: Benchmark) -> Problems:
    """A rule that can match nothing is a typo, which would cost the time it was meant to save."""
    place, matrix = ("matrix", "exclude"), benchmark.matrix
    if len(benchmark.exclude) > MAX_EXCLUSIONS:
        yield place, f"may have {MAX_EXCLUSIONS} entries: split the benchmark"
        return
    for index, rule in enumerate(benchmark.exclude):
        for name, value in rule.items():
            if name not in matrix:
                hint = suggestion(name, matrix, "names")
                yield (*place, index, name), f"the matrix has no such name. {hint}"
            elif value not in matrix[name]:
                hint = suggestion(value, matrix[name][: _SHOWN * 2], "values")
                yield (*place, index, name), f"the matrix has no value {value!r}. {hint}"
    if next(benchmark.combinations(), None) is None:
        yield place, "leaves nothing to measure: remove an entry, or the benchmark"


def _placeholders(benchmark: Benchmark) -> Problems:
    matrix = list(benchmark.matrix)
    on_device = [*benchmark.resources, *matrix, PAYLOAD, *([CORES] if benchmark.binary else [])]
    yield from _unknown(("args",), benchmark.args, on_device)
    for name, value in benchmark.env.items():
        yield from _unknown(("env", name), [value], on_device)
    yield from _unknown(("filter",), benchmark.filter or (), [*matrix, "entries"])
    for name, output in benchmark.outputs.items():
        yield from _unknown(("outputs", name, "file"), [output.file or ""], [*matrix, "rank"])
    yield from _unknown(("results",), benchmark.results, [*matrix, "rank"])
    yield from _unknown((benchmark.program_key,), [benchmark.program, *benchmark.splits], matrix)
    yield from _unknown(("test-apk",), [benchmark.test_apk or ""], matrix)
    yield from _unknown(("libraries",), benchmark.libraries, matrix)
    yield from _unknown(("symbols",), benchmark.symbols, matrix)
    yield from _unknown(("keep",), benchmark.keep, [*matrix, "rank"])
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
    paths: dict[Keys, Sequence[str]] = {
        ("results",): benchmark.results,
        ("done-file",): [benchmark.done_file],
        ("log-file",): [benchmark.log_file],
        **{("outputs", name, "file"): [own.file or ""] for name, own in benchmark.outputs.items()},
    }
    for keys, patterns in paths.items():
        for pattern in patterns:
            if pattern.startswith("/") or ".." in pattern.split("/"):
                yield keys, f"{pattern!r} must be relative to the program's folder, and inside it"
