"""A baseline's history: the lines that lead up to a comparison; and all, as text, CSV or v3."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from devbench.judge import Comparison
from devbench.report import numbers
from devbench.report.context import Context, HistoryFormat
from devbench.report.escape import one_line, plain
from devbench.report.names import NAME_LIMIT, Commit, Names, commit, is_hash
from devbench.report.numbers import WIDTH, aligned, counted
from devbench.results.history import Entry, History, Line
from devbench.results.model import DEFAULT_THRESHOLD, CaseKey, DeviceInfo, Result, Results
from devbench.results.units import factor

_SPARKLINE_LENGTH = 24
_HEADINGS = ("first", "latest", "change", "trend")
_FORMULA = re.compile(r'(^|;)(?=[ "]*[-=+@－＝＋＠])')
_COLUMNS = (
    "commit time benchmark params rank device model os definition metric unit better "
    "level change regressed"
)

Subject = tuple[CaseKey, str]
"""A case and rank, and the name of a metric."""


@dataclass(frozen=True)
class Trend:
    history: History
    lines: Sequence[Line]
    """All those of a comparison's phone or pool, oldest first."""


@dataclass(frozen=True)
class Regression:
    """A baseline whose own pairs showed that it made one metric worse."""

    place: int
    """Among the history's entries."""
    commits: Commit
    """All that may have done it."""
    day: str
    size: str
    """Such as "8.0% worse"; empty if it is not known."""
    is_proved: bool
    """Otherwise it was only `suspect`."""


class Trends:
    def __init__(self, parts: Iterable[Results]) -> None:
        self._histories: dict[int, tuple[History, dict[Subject, list[Line]]]] = {}
        for part in parts:
            if part.history:
                indexed = part.history, by_subject(part.history)
                self._histories |= dict.fromkeys(map(id, part.results), indexed)

    def of(self, row: Comparison) -> Trend | None:
        result = row.result
        if row.metric is None or id(result) not in self._histories:
            return None
        history, subjects = self._histories[id(result)]
        lines = subjects.get((result.key, row.metric.name), [])
        ids = {device.id for device in result.devices}

        def is_current(line: Line) -> bool:
            same = (line.os, line.definition) == (result.device.os, result.definition)
            return same and result.is_served_by(line.device, line.pool)

        own = [
            one for one in lines if one.device in ids or result.is_served_by(one.device, one.pool)
        ]
        if not own:
            return None
        nearest = max(own[::-1], key=lambda line: (is_current(line), bool(line.pool)))
        lineage = next(each for each in lineages(lines) if any(one is nearest for one in each))
        return Trend(history, lineage)


def by_subject(history: History) -> dict[Subject, list[Line]]:
    """The lines that have any level, in the order in which they began."""
    subjects = defaultdict(list)
    for line in sorted((line for line in history.lines if began(line) is not None), key=_start):
        case = line.benchmark, tuple(sorted(line.params.items())), line.rank
        subjects[case, line.metric].append(line)
    return subjects


def lineages(kin: Sequence[Line]) -> list[list[Line]]:
    """One subject's lines, in a list for each phone or pool. None inherits from another phone."""
    found: list[list[Line]] = []
    for line in kin:
        if earlier := next((each for each in found if _goes_on_from(each, line)), None):
            earlier.append(line)
        else:
            found.append([line])
    return found


def _goes_on_from(lineage: Sequence[Line], line: Line) -> bool:
    """Two lines that were measured at one commit are of two phones, whichever stands for a pool."""
    if not any(it.device == line.device or (it.pool and it.pool == line.pool) for it in lineage):
        return False
    levels = (both for one in lineage for both in zip(one.levels, line.levels, strict=False))
    return all(None in both for both in levels)


def began(line: Line) -> int | None:
    """The entry of its first level."""
    return next((entry for entry, level in enumerate(line.levels) if level is not None), None)


def novelties(lineage: Sequence[Line]) -> list[str]:
    """For each line, why it began, such as "new OS"; empty for the first."""

    def novelty(before: Line, line: Line) -> str:
        if before.os != line.os:
            return "new OS"
        if before.definition != line.definition:
            return "new definition"
        return "new set-up" if factor(before.unit, line.unit) else "new unit"

    return ["", *(novelty(*both) for both in pairwise(lineage))]


def regressions(history: History, lines: Iterable[Line], context: Context) -> list[Regression]:
    """Both the proved and the possible ones, oldest first."""
    found = []
    for line in lines:
        for commits, is_proved in ((line.regressed, True), (line.suspected, False)):
            for place in places_of(commits, history, line):
                entry, size = history.entries[place], _size(line, place)
                found.append(Regression(place, span(entry, context), day(entry), size, is_proved))
    return sorted(found, key=lambda regression: regression.place)


def _size(line: Line, place: int) -> str:
    """A rise from zero has no per cent."""
    if place < len(line.changes) and (change := line.changes[place]) is not None:
        return f"{numbers.percent(abs(change))}% worse"
    known = [level for level in line.levels[: place + 1] if level is not None]
    unit = one_line(line.unit, 40)
    return " → ".join(numbers.quantities(known[-2], known[-1], unit)) if known[1:] else ""


def places_of(commits: Sequence[str], history: History, line: Line) -> list[int]:
    """Those at which the line has a level."""
    points = enumerate(zip(history.entries, line.levels, strict=False)) if commits else ()
    return [n for n, (entry, level) in points if level is not None and entry.commit in commits]


def commit_of(entry: Entry, context: Context) -> Commit:
    return commit(entry.commit, context) or Commit("?", None)


def span(entry: Entry, context: Context) -> Commit:
    """What a baseline's pairs tested: its commit, or all that came since base, as git writes it."""
    own = commit_of(entry, context)
    if not (entry.is_range and entry.base):
        return own
    linked = context.repository_url and is_hash(entry.base) and is_hash(entry.commit)
    url = f"{context.repository_url}/compare/{entry.base}...{entry.commit}" if linked else None
    return Commit(f"{_short(entry.base)}..{own.name}", url)


def day(entry: Entry) -> str:
    return entry.time.date().isoformat() if entry.time else ""


def _start(line: Line) -> int:
    return began(line) or 0


def render(history: History, format: HistoryFormat) -> str:
    return {"terminal": _terminal, "csv": _csv, "v3": _records}[format](history)


def _points(history: History) -> Iterator[tuple[Entry, Line, float, float | None]]:
    """Each level that was measured, with its paired change."""
    for line in history.lines:
        for entry, level, change in zip_longest(history.entries, line.levels, line.changes):
            if entry is not None and level is not None:
                yield entry, line, level, change


def _terminal(history: History) -> str:
    found = (lineage for kin in by_subject(history).values() for lineage in lineages(kin))
    lines = [both for lineage in found for both in zip(lineage, novelties(lineage), strict=True)]
    names = Names(result_of(line).device for line, _ in lines)
    cases = defaultdict(list)
    for line, novelty in lines:
        cases[names.case(result_of(line))].append((line, novelty))
    ordered = [line for members in cases.values() for line, _ in members]
    header, *rows = aligned(
        [one_line(line.metric, NAME_LIMIT) for line in ordered],
        dict(zip(_HEADINGS, zip(*map(_cells, ordered), strict=True), strict=False)),
        WIDTH,
    )
    first, last = _short(history.entries[0].commit), _short(history.entries[-1].commit)
    text = [f"{counted(len(history.entries), 'baseline')}, {first} to {last}", header]
    remaining = iter(rows)
    for case, members in cases.items():
        text.append(f"  {case}")
        for line, novelty in members:
            text += [next(remaining), *(f"      {mark}" for mark in _marks(line, novelty, history))]
    return "\n".join(text) + "\n"


def result_of(line: Line) -> Result:
    """A result with no numbers, by which a line gets the names that a report would give it."""
    device = DeviceInfo(id=line.device, model=line.model, alias=line.alias)
    return Result(benchmark=line.benchmark, params=line.params, rank=line.rank, device=device)


def _cells(line: Line) -> tuple[str, ...]:
    levels = [level for level in line.levels if level is not None]
    first, latest = levels[0], levels[-1]
    change = f"{numbers.percent(latest / first - 1, signed=True)}%" if first > 0 else ""
    # Evenly spaced, and always with both ends.
    steps = min(len(levels), _SPARKLINE_LENGTH) - 1
    shown = [levels[step * (len(levels) - 1) // max(steps, 1)] for step in range(steps + 1)]
    return (
        *numbers.quantities(first, latest, one_line(line.unit, 40)),
        change,
        numbers.sparkline(shown, 2 * DEFAULT_THRESHOLD),
    )


def _marks(line: Line, novelty: str, history: History) -> Iterator[str]:
    start = began(line) or 0
    if novelty and start < len(history.entries):
        yield f"{novelty} from {_short(history.entries[start].commit)}"
    for found in regressions(history, [line], Context()):
        verb = "regressed" if found.is_proved else "may have regressed"
        yield f"{verb} at {found.commits.name}" + (found.size and f" ({found.size})")


def _short(sha: str) -> str:
    named = commit(sha, Context())
    return named.name if named else "?"


def _csv(history: History) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    for entry, line, level, change in _points(history):
        cells = (
            entry.commit,
            entry.time and entry.time.isoformat(),
            line.benchmark,
            " ".join(f"{key}={value}" for key, value in line.params.items()),
            line.rank,
            line.device,
            line.model,
            line.os,
            line.definition,
            line.metric,
            line.unit,
            line.better,
            level,
            change,
            int(entry.commit in line.regressed),
        )
        writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return output.getvalue()


def _inert(text: str) -> str:
    """An apostrophe stops a formula: at the start, and where a spreadsheet may split the cell."""
    return _FORMULA.sub(r"\1'", " ".join(plain(text).split()))


def _records(history: History) -> str:
    records = ",\n".join(json.dumps(_record(*point)) for point in _points(history))
    return f"[\n{records}\n]\n"


def _record(entry: Entry, line: Line, level: float, change: float | None) -> dict[str, object]:
    return {
        "schema_version": "v3",
        "head_sha": entry.commit,
        **({"timestamp": int(entry.time.timestamp())} if entry.time else {}),
        "benchmark": {"name": line.benchmark, "extra_info": line.params | _known(rank=line.rank)},
        "model": {"name": line.benchmark, "extra_info": _known(definition=line.definition)},
        "runners": [{"name": line.device, "type": line.model, "extra_info": _known(os=line.os)}],
        "metric": {
            "name": line.metric,
            "benchmark_values": [level],
            "extra_info": _known(unit=line.unit, better=line.better, paired_change=change),
        },
    }


def _known(**facts: object) -> dict[str, str]:
    """An `extra_info` maps strings to strings."""
    return {name: str(fact) for name, fact in facts.items() if fact not in (None, "")}
