"""A baseline's history: the lines that lead up to a comparison; and all, as text, CSV or v3."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from devbench.judge import Comparison
from devbench.report import numbers
from devbench.report.context import Context, HistoryFormat
from devbench.report.escape import one_line, plain
from devbench.report.names import NAME_LIMIT, Commit, Names, commit
from devbench.report.numbers import WIDTH, aligned, counted
from devbench.results.history import Entry, History, Line
from devbench.results.model import DEFAULT_THRESHOLD, CaseKey, DeviceInfo, Result, Results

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
    current: Line | None
    """The line that the comparison continues. It has none on a new device, OS or definition."""
    lines: Sequence[Line]
    """That line and those that it took over from, oldest first."""


@dataclass(frozen=True)
class Regression:
    """A commit whose own pairs proved that it made one metric worse."""

    place: int
    """Among the history's entries."""
    commit: Commit
    day: str
    size: str
    """Such as "8.0% worse"; empty if it is not known."""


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
        served = (one for one in lines[::-1] if result.is_served_by(one.device, one.pool))
        device = max(served, key=lambda one: bool(one.pool), default=None)
        own = lineage(lines, device.device) if device else []
        setting = device and device.device, result.device.os, result.definition
        alike = (line for line in own[::-1] if (line.device, line.os, line.definition) == setting)
        return Trend(history, next(alike, None), own) if own else None


def by_subject(history: History) -> dict[Subject, list[Line]]:
    """The lines that have any level, in the order in which they began."""
    subjects = defaultdict(list)
    for line in sorted((line for line in history.lines if began(line) is not None), key=_start):
        case = line.benchmark, tuple(sorted(line.params.items())), line.rank
        subjects[case, line.metric].append(line)
    return subjects


def lineage(kin: Sequence[Line], device: str) -> list[Line]:
    """One device's lines among those of a subject, after any that the first took over from."""
    own = [line for line in kin if line.device == device]
    before = predecessor(own[0], kin) if own else None
    return [before, *own] if before else own


def began(line: Line) -> int | None:
    """The entry of its first level."""
    return next((entry for entry, level in enumerate(line.levels) if level is not None), None)


def predecessor(line: Line, siblings: Sequence[Line]) -> Line | None:
    """What it took over from: a line of its device, or else one that had ended when it began."""
    start = _start(line)
    earlier = [other for other in siblings[::-1] if _start(other) < start]
    same_device = (other for other in earlier if other.device == line.device)
    ended = (other for other in earlier if all(level is None for level in other.levels[start:]))
    return next(same_device, None) or next(ended, None)


def novelty(line: Line, siblings: Sequence[Line]) -> str:
    """Such as "new OS"; empty for a line that took over from none."""
    before = predecessor(line, siblings)
    if before is None:
        return ""
    if before.device != line.device:
        return "new device"
    if before.os != line.os:
        return "new OS"
    return "new definition" if before.definition != line.definition else "new unit"


def regressions(history: History, lines: Iterable[Line], context: Context) -> list[Regression]:
    """Oldest first."""
    found = []
    for line in lines:
        for place in regressed_places(history, line):
            entry = history.entries[place]
            change = line.changes[place] if place < len(line.changes) else None
            size = "" if change is None else f"{numbers.percent(abs(change))}% worse"
            named = commit(entry.commit, context) or Commit("?", None)
            found.append(Regression(place, named, day(entry), size))
    return sorted(found, key=lambda regression: regression.place)


def regressed_places(history: History, line: Line) -> list[int]:
    if not line.regressed:
        return []
    points = enumerate(zip(history.entries, line.levels, strict=False))
    return [
        n for n, (entry, level) in points if level is not None and entry.commit in line.regressed
    ]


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
    lines = [(line, kin) for kin in by_subject(history).values() for line in kin]
    names = Names(result_of(line).device for line, _ in lines)
    cases = defaultdict(list)
    for line, kin in lines:
        cases[names.case(result_of(line))].append((line, kin))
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
        for line, kin in members:
            text += [next(remaining), *(f"      {mark}" for mark in _marks(line, kin, history))]
    return "\n".join(text) + "\n"


def result_of(line: Line) -> Result:
    """A result with no numbers, by which a line gets the names that a report would give it."""
    device = DeviceInfo(id=line.device, model=line.model)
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


def _marks(line: Line, kin: list[Line], history: History) -> Iterator[str]:
    start = began(line) or 0
    if (what := novelty(line, kin)) and start < len(history.entries):
        yield f"{what} from {_short(history.entries[start].commit)}"
    for found in regressions(history, [line], Context()):
        yield f"regressed at {found.commit.name}" + (found.size and f" ({found.size})")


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
