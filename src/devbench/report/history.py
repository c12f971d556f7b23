"""A baseline's history as trends for a terminal, CSV, or PyTorch benchmark database records."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from devbench.judge.wording import counted
from devbench.report import numbers, trends
from devbench.report.context import Context, HistoryFormat
from devbench.report.escape import one_line, plain
from devbench.report.names import NAME_LIMIT, Names, commit
from devbench.report.terminal import WIDTH, aligned
from devbench.results.history import Entry, History, Line
from devbench.results.model import DEFAULT_THRESHOLD, DeviceInfo, Result

_SPARKLINE_LENGTH = 24
_HEADINGS = ("first", "latest", "change", "trend")
_FORMULA = re.compile(r'(^|;)(?=[ "]*[-=+@－＝＋＠])')
_COLUMNS = (
    "commit time benchmark params rank device model os definition metric unit better "
    "level change regressed"
)


def render(history: History, format: HistoryFormat) -> str:
    return {"terminal": _trends, "csv": _csv, "v3": _records}[format](history)


def _points(history: History) -> Iterator[tuple[Entry, Line, float, float | None]]:
    """Each level that was measured, with its paired change."""
    for line in history.lines:
        for entry, level, change in zip_longest(history.entries, line.levels, line.changes):
            if entry is not None and level is not None:
                yield entry, line, level, change


def _trends(history: History) -> str:
    lines = [(line, kin) for kin in trends.by_subject(history).values() for line in kin]
    names = Names(_result(line).device for line, _ in lines)
    cases = defaultdict(list)
    for line, kin in lines:
        cases[names.case(_result(line))].append((line, kin))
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


def _result(line: Line) -> Result:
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
    start = trends.began(line) or 0
    if (novelty := trends.novelty(line, kin)) and start < len(history.entries):
        yield f"{novelty} from {_short(history.entries[start].commit)}"
    changes = dict(zip((entry.commit for entry in history.entries), line.changes, strict=False))
    for sha in line.regressed:
        change = changes.get(sha)
        size = "" if change is None else f" ({numbers.percent(change, signed=True)}%)"
        yield f"regressed at {_short(sha)}{size}"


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
