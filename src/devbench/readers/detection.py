"""Finds out which formats an output is in, and puts what they hold together."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice, repeat
from pathlib import PurePosixPath

from devbench.readers import patterns as user_patterns
from devbench.readers.findings import Findings, conversion
from devbench.readers.formats import JSON_LINE, PRINTED_BY, READERS
from devbench.readers.names import tidy
from devbench.readers.output import Output
from devbench.readers.reading import (
    Pattern,
    Reading,
    Series,
    UnusableOutputError,
    check_metrics,
)
from devbench.system.errors import DevbenchError, suggestion

PATTERNS = "patterns"

_TIME_STAMP = re.compile(r"_*\d{4}-\d\d-\d\d_[\d_-]*")

Format = Callable[[Output, Findings], None]


def reader_names() -> list[str]:
    """List the names that `reader` may take."""
    return sorted([*READERS, PATTERNS])


def read_output(
    outputs: Sequence[str],
    reader: str | None = None,
    patterns: Sequence[Pattern] = (),
    file_names: Sequence[str] = (),
) -> Reading | None:
    """Read the metrics in one launch's outputs, or in one saved file; None if no format fits.

    `reader` is a name from `reader_names`, or an earlier `Reading.reader`. Whichever it is, the
    patterns and devbench's own JSON line are read too. `file_names` are those of the first outputs.
    """
    named = _named(reader, patterns)
    texts = [
        Output(text, name)
        for text, name in zip(outputs, chain(file_names, repeat("")), strict=False)
        if text
    ]
    results = {PATTERNS: _read_patterns(patterns, texts)} if patterns else {}
    for name, formats in READERS.items():
        if name in named or name == JSON_LINE or not (named or PRINTED_BY.get(name) in results):
            result = _read(formats, texts)
            if result.recognised:
                results[name] = result
            elif name in named:
                raise UnusableOutputError(
                    f"The output holds no {name} results. Check that the program still prints "
                    "them, or choose another reader."
                )
    return _combine(results, named) if results else None


def _named(reader: str | None, patterns: Sequence[Pattern]) -> list[str]:
    names = reader.split("+") if reader else []
    for name in names:
        if name not in reader_names():
            hint = suggestion(name, reader_names(), "readers")
            raise DevbenchError(f"There is no reader {name!r}. {hint}")
    if names == [PATTERNS] and not patterns:
        raise DevbenchError(f"The reader {PATTERNS!r} needs a pattern in the config. Add one.")
    return names


@dataclass
class _ReaderResult:
    """What one reader found in all the outputs."""

    recognised: bool = False
    series: dict[tuple[str, int | None], Series] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    definition: str | None = None
    error_entries: dict[str, str] = field(default_factory=dict)
    work: dict[str, str | float] = field(default_factory=dict)
    fallback: str | None = None
    iterations: dict[str, float] = field(default_factory=dict)
    repetitions: dict[str, int] = field(default_factory=dict)
    matched: set[str] = field(default_factory=set)


def _read(formats: Sequence[Format], outputs: Sequence[Output]) -> _ReaderResult:
    """Take the numbers from a tool's best format that has any, and the errors from all of them."""
    result = _ReaderResult()
    for read in formats:
        outranked = bool(result.series)
        findings = [_findings(read, output, outranked) for output in outputs]
        are_named_by_file = sum(found.is_nameless for found in findings) > 1
        for output, found in zip(outputs, findings, strict=True):
            result.recognised |= found.recognised
            result.errors = (found.failures if outranked else found.errors()) | result.errors
            result.error_entries |= {
                name: entry for name in result.errors if (entry := found.selectors.get(name))
            }
            # A lesser format may tell of work that the best one does not.
            result.work = {fact: _joined(v) for fact, v in found.work.items()} | result.work
            result.fallback = result.fallback or found.fallback
            result.iterations = {**found.iterations, **result.iterations}
            result.repetitions = {**found.repetitions, **result.repetitions}
            if outranked:
                continue
            result.notes += found.notes
            result.definition = result.definition or found.definition
            result.matched |= found.matched
            for series in found.series():
                if are_named_by_file:
                    series = _named_after(output.file_name, series)
                key = series.name, series.rank
                known = result.series.get(key)
                result.series[key] = _merge(known, series) if known else series
    return result


def _findings(read: Format, output: Output, outranked: bool) -> Findings:
    found = Findings()
    try:
        read(output, found)
    except UnusableOutputError:
        if not outranked:
            raise
    return found


def _named_after(file_name: str, series: Series) -> Series:
    """Put a file's stem, without a time stamp, before the name of one of its metrics."""
    stem = _TIME_STAMP.sub("", PurePosixPath(file_name).name.partition(".")[0])
    whole = series.operator_of and tidy(f"{stem} {series.operator_of}")
    return replace(series, name=tidy(f"{stem} {series.name}"), operator_of=whole)


def _joined(values: Sequence[str]) -> str | float:
    """Make one value of those that several runs gave a fact, whatever their order."""
    text = ", ".join(sorted(values, key=lambda value: (len(value), value)))
    return int(text) if text.isdecimal() and len(text) < 16 else text


def _merge(first: Series, second: Series) -> Series:
    """Join a metric from two outputs. A copy counts once, even if it lost lines as logcat does."""
    scale = conversion(second, first.unit)
    ours, theirs = (Counter(chain.from_iterable(side.processes)) for side in (first, second))
    if theirs <= ours:
        return first
    if ours <= theirs:
        return second
    found = Findings()
    converted = [[sample * scale for sample in process] for process in second.processes]
    found.add(first.name, replace(first, processes=first.processes + converted))
    return replace(found.series()[0], entry=first.entry)


def _read_patterns(patterns: Sequence[Pattern], outputs: Sequence[Output]) -> _ReaderResult:
    result = _read([partial(user_patterns.read, patterns)], outputs)
    for pattern in patterns:
        if pattern.name not in result.matched:
            message = tidy(f"no output matches the pattern {pattern.regex}")
            result.errors.setdefault(tidy(pattern.name), message)
    if not result.series:
        raise _no_numbers(PATTERNS, result)
    return result


def _combine(results: dict[str, _ReaderResult], named: Sequence[str]) -> Reading:
    readers = [reader for reader, result in results.items() if result.series or reader in named]
    any_numbers = any(result.series for result in results.values())
    series: dict[tuple[str, int | None], Series] = {}
    errors: dict[str, str] = {}
    error_entries: dict[str, str] = {}
    iterations: dict[str, float] = {}
    repetitions: dict[str, int] = {}
    for reader, result in results.items():
        if not any_numbers or (reader in named and not result.series and not result.errors):
            raise _no_numbers(reader, result)
        errors = result.errors | errors
        # A tool's filter knows nothing of the lines that a program prints beside its results.
        is_aside = reader in (JSON_LINE, PATTERNS) and len(readers) > 1
        renamed = {}
        for (name, rank), one in result.series.items():
            while (name, rank) in series:
                name = f"{reader} {name}"
            renamed[one.name] = name
            series[name, rank] = replace(
                one,
                name=name,
                entry=None if is_aside else one.entry,
                operator_of=one.operator_of and renamed.get(one.operator_of, one.operator_of),
            )
        error_entries |= {} if is_aside else result.error_entries
        iterations |= {renamed[n]: count for n, count in result.iterations.items() if n in renamed}
        repetitions |= {renamed[n]: k for n, k in result.repetitions.items() if n in renamed}
    check_metrics(len(series))
    return Reading(
        # The JSON line is always read, so it binds only where there is nothing else.
        reader="+".join(name for name in readers if name != JSON_LINE) or JSON_LINE,
        series=list(series.values()),
        errors=errors,
        definition=" ".join(filter(None, (one.definition for one in results.values()))) or None,
        notes=list(dict.fromkeys(note for result in results.values() for note in result.notes)),
        error_entries=error_entries,
        work={fact: value for one in results.values() for fact, value in one.work.items()},
        fallback=next(filter(None, (one.fallback for one in results.values())), None),
        iterations=iterations,
        repetitions=repetitions,
    )


def _no_numbers(reader: str, result: _ReaderResult) -> UnusableOutputError:
    errors = (f"{name}: {message.rstrip('.')}." for name, message in result.errors.items())
    reasons = list(islice(chain(errors, dict.fromkeys(result.notes)), 5))
    remedy = "Check that the benchmark ran to its end, and that all of its output was kept."
    return UnusableOutputError(
        " ".join([f"The {reader} reader found no usable number.", *reasons, remedy])
    )
