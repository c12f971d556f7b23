"""Finds out which formats an output is in, and puts what they hold together."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, repeat
from pathlib import PurePosixPath
from statistics import median

from devbench.readers import patterns as user_patterns
from devbench.readers.findings import Findings, conversion
from devbench.readers.formats import JSON_LINE, PRINTED_BY, READERS
from devbench.readers.names import identity_of, tidy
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
    for output in texts:
        output.beside = [other for other in texts if other is not output]
    readings = {PATTERNS: _read_patterns(patterns, texts)} if patterns else {}
    for name, formats in READERS.items():
        if name in named or name == JSON_LINE or not (named or PRINTED_BY.get(name) in readings):
            if reading := _read(name, formats, texts):
                readings[name] = reading
            elif name in named:
                raise UnusableOutputError(
                    f"The output holds no {name} results. Check that the program still prints "
                    "them, or choose another reader."
                )
    return _combine(list(readings.values()), named) if readings else None


def _named(reader: str | None, patterns: Sequence[Pattern]) -> list[str]:
    names = reader.split("+") if reader else []
    for name in names:
        if name not in reader_names():
            hint = suggestion(name, reader_names(), "readers")
            raise DevbenchError(f"There is no reader {name!r}. {hint}")
    if names == [PATTERNS] and not patterns:
        raise DevbenchError(f"The reader {PATTERNS!r} needs a pattern in the config. Add one.")
    return names


def _read(reader: str, formats: Sequence[Format], outputs: Sequence[Output]) -> Reading | None:
    """Take the numbers from a tool's best format that has any, and the errors from all of them.

    None if no output is in any of its formats.
    """
    reading, recognised = Reading(reader), False
    merged: dict[tuple[str, int | None], Series] = {}
    for read in formats:
        outranked = bool(merged)
        findings = [_findings(read, output, outranked) for output in outputs]
        are_named_by_file = sum(found.is_nameless for found in findings) > 1
        for output, found in zip(outputs, findings, strict=True):
            recognised |= found.recognised
            reading.errors = (found.failures if outranked else found.errors()) | reading.errors
            reading.error_entries |= {
                name: entry for name in reading.errors if (entry := found.selectors.get(name))
            }
            reading.error_identities |= {
                name: found.identities[name] for name in reading.errors if name in found.identities
            }
            # A lesser format may tell of work that the best one does not.
            reading.work = _work(found) | reading.work
            reading.devices = reading.devices or list(found.devices.values())
            reading.fallback = reading.fallback or found.fallback
            reading.iterations = {**found.iterations, **reading.iterations}
            reading.repetitions = {**found.repetitions, **reading.repetitions}
            if outranked:
                continue
            reading.notes += found.notes
            reading.definition = reading.definition or found.definition
            for series in found.series():
                if are_named_by_file:
                    series = _named_after(output.file_name, series)
                elif found.is_nameless:
                    identity = _named_after(output.file_name, series).identity
                    series = replace(series, identity=identity)
                key = series.name, series.rank
                merged[key] = _merge(merged[key], series) if key in merged else series
    reading.series = list(merged.values())
    return reading if recognised else None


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
    names = {name: tidy(f"{stem} {name}") for name in (series.name, *series.follows)}
    return replace(series.renamed(names), identity=identity_of(stem, series.name))


def _work(found: Findings) -> dict[str, str | float]:
    amounts = {fact: float(median(values)) for fact, values in found.amounts.items()}
    return {fact: _joined(values) for fact, values in found.work.items()} | amounts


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


def _read_patterns(patterns: Sequence[Pattern], outputs: Sequence[Output]) -> Reading:
    matched: set[str] = set()
    read = partial(user_patterns.read, patterns, matched)
    reading = _read(PATTERNS, [read], outputs) or Reading(PATTERNS)
    for pattern in patterns:
        if pattern.name not in matched:
            message = tidy(f"no output matches the pattern {pattern.regex}")
            reading.errors.setdefault(tidy(pattern.name), message)
    if not reading.series:
        raise _no_numbers(reading)
    return reading


def _combine(parts: Sequence[Reading], named: Sequence[str]) -> Reading:
    """Make one reading of each reader's. A name that is taken gets its reader's before it."""
    readers = [part.reader for part in parts if part.series or part.reader in named]
    any_numbers = any(part.series for part in parts)
    whole = Reading(
        # The JSON line is always read, so it binds only where there is nothing else.
        reader="+".join(name for name in readers if name != JSON_LINE) or JSON_LINE,
        definition=" ".join(filter(None, (part.definition for part in parts))) or None,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        work={fact: value for part in parts for fact, value in part.work.items()},
        devices=next(filter(None, (part.devices for part in parts)), []),
        fallback=next(filter(None, (part.fallback for part in parts)), None),
    )
    taken: set[tuple[str, int | None]] = set()
    for part in parts:
        if not any_numbers or (part.reader in named and not part.series and not part.errors):
            raise _no_numbers(part)
        whole.errors = part.errors | whole.errors
        # A tool's filter knows nothing of the lines that a program prints beside its results.
        is_aside = part.reader in (JSON_LINE, PATTERNS) and len(readers) > 1
        renamed = {}
        for one in part.series:
            name = one.name
            while (name, one.rank) in taken:
                name = f"{part.reader} {name}"
            taken.add((name, one.rank))
            renamed[one.name] = name
        changed = {old: new for old, new in renamed.items() if old != new}
        for one in part.series:
            one = one.renamed(changed) if changed else one
            whole.series.append(replace(one, entry=None) if is_aside else one)
        whole.error_identities |= part.error_identities
        whole.error_entries |= {} if is_aside else part.error_entries
        whole.iterations |= {renamed[n]: k for n, k in part.iterations.items() if n in renamed}
        whole.repetitions |= {renamed[n]: k for n, k in part.repetitions.items() if n in renamed}
    check_metrics(len(whole.series))
    return whole


def _no_numbers(reading: Reading) -> UnusableOutputError:
    errors = (f"{name}: {message.rstrip('.')}." for name, message in reading.errors.items())
    reasons = list(islice(chain(errors, dict.fromkeys(reading.notes)), 5))
    remedy = "Check that the benchmark ran to its end, and that all of its output was kept."
    return UnusableOutputError(
        " ".join([f"The {reading.reader} reader found no usable number.", *reasons, remedy])
    )
