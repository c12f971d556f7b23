"""Finds out which formats an output is in, and puts what they hold together."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice

from devbench.errors import DevbenchError, suggestion
from devbench.readers import patterns as user_patterns
from devbench.readers.findings import Findings, conversion
from devbench.readers.formats import JSON_LINE, READERS
from devbench.readers.limits import check_metrics, check_size
from devbench.readers.names import tidy
from devbench.readers.output import Output
from devbench.readers.reading import Pattern, Reading, Series, UnusableOutputError
from devbench.readers.text import decode

PATTERNS = "patterns"

Format = Callable[[Output, Findings], None]


def reader_names() -> list[str]:
    return sorted([*READERS, PATTERNS])


def read_output(
    outputs: Sequence[str | bytes], reader: str | None = None, patterns: Sequence[Pattern] = ()
) -> Reading | None:
    """The metrics in all that one launch left, or in one saved file; None if no format fits.

    `reader` is a name from `reader_names`, or an earlier `Reading.reader`. Whichever it is, the
    patterns and devbench's own JSON line are read too.
    """
    named = _named(reader, patterns)
    for output in outputs:
        check_size(len(output))
    texts = [Output(one if isinstance(one, str) else decode(one)) for one in outputs if one]
    shares = {PATTERNS: _read_patterns(patterns, texts)} if patterns else {}
    for name, formats in READERS.items():
        if name in named or name == JSON_LINE or not named:
            share = _read(formats, texts)
            if share.recognised:
                shares[name] = share
            elif name in named:
                raise UnusableOutputError(
                    f"The output holds no {name} results. Check that the program still prints "
                    "them, or choose another reader."
                )
    return _combine(shares, named) if shares else None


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
class _Share:
    """What one reader found in all the outputs."""

    recognised: bool = False
    series: dict[tuple[str, int | None], Series] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    definition: str | None = None


def _read(formats: Sequence[Format], outputs: Sequence[Output]) -> _Share:
    """The numbers of a tool's best format that has any, and the errors that any of them tells."""
    share = _Share()
    for read in formats:
        outranked = bool(share.series)
        for output in outputs:
            found = Findings()
            try:
                read(output, found)
            except UnusableOutputError:
                if not outranked:
                    raise
            share.recognised |= found.recognised
            share.errors = (found.failures if outranked else found.errors()) | share.errors
            if outranked:
                continue
            share.notes += found.notes
            share.definition = share.definition or found.definition
            for series in found.series():
                key = series.name, series.rank
                known = share.series.get(key)
                share.series[key] = _merge(known, series) if known else series
    return share


def _merge(first: Series, second: Series) -> Series:
    """One metric from two outputs. A copy, even one that lost lines as logcat does, counts once."""
    scale = conversion(second, first.unit)
    ours, theirs = (Counter(chain.from_iterable(side.processes)) for side in (first, second))
    if theirs <= ours:
        return first
    if ours <= theirs:
        return second
    found = Findings()
    converted = [[sample * scale for sample in process] for process in second.processes]
    found.add(first.name, replace(first, processes=first.processes + converted))
    return found.series()[0]


def _read_patterns(patterns: Sequence[Pattern], outputs: Sequence[Output]) -> _Share:
    share = _read([partial(user_patterns.read, patterns)], outputs)
    for pattern in patterns:
        if (name := tidy(pattern.name), None) not in share.series:
            share.errors.setdefault(name, tidy(f"no output matches the pattern {pattern.regex}"))
    if not share.series:
        raise _no_numbers(PATTERNS, share)
    return share


def _combine(shares: dict[str, _Share], named: Sequence[str]) -> Reading:
    readers = [reader for reader, share in shares.items() if share.series or reader in named]
    any_numbers = any(share.series for share in shares.values())
    series: dict[tuple[str, int | None], Series] = {}
    errors: dict[str, str] = {}
    for reader, share in shares.items():
        if not any_numbers or (reader in named and not share.series and not share.errors):
            raise _no_numbers(reader, share)
        errors = share.errors | errors
        for (name, rank), one in share.series.items():
            while (name, rank) in series:
                name = f"{reader} {name}"
            series[name, rank] = replace(one, name=name)
    check_metrics(len(series))
    return Reading(
        # The JSON line is always read, so it binds only where there is nothing else.
        reader="+".join(name for name in readers if name != JSON_LINE) or JSON_LINE,
        series=list(series.values()),
        errors=errors,
        definition=" ".join(filter(None, (share.definition for share in shares.values()))) or None,
        notes=list(dict.fromkeys(note for share in shares.values() for note in share.notes)),
    )


def _no_numbers(reader: str, share: _Share) -> UnusableOutputError:
    errors = (f"{name}: {message.rstrip('.')}." for name, message in share.errors.items())
    reasons = list(islice(chain(errors, dict.fromkeys(share.notes)), 5))
    remedy = "Check that the benchmark ran to its end, and that all of its output was kept."
    return UnusableOutputError(
        " ".join([f"The {reader} reader found no usable number.", *reasons, remedy])
    )
