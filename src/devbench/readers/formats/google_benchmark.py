"""What Google Benchmark's rows mean, in whichever format they came."""

from collections import defaultdict
from dataclasses import dataclass, field

from devbench.readers.findings import Entry, Findings
from devbench.readers.names import without_folders

RATE_UNITS = {"bytes_per_second": "B/s", "items_per_second": "items/s"}
_AGGREGATES = ("mean", "median", "stddev", "cv", "BigO", "RMS")


@dataclass(frozen=True)
class Row:
    name: str
    aggregate: str | None = None
    values: dict[str, tuple[float, str]] = field(default_factory=dict)
    """Each value and its unit, by label. The real time's label is empty."""
    place: str = ""
    identity: object = None
    """What tells two benchmarks of one name apart, if the format has it."""
    first: bool = False
    """Known to be the first repetition of its benchmark."""
    error: str | None = None
    skip: str | None = None


def split_aggregate(name: str) -> tuple[str, str | None]:
    stem, _, suffix = name.rpartition("_")
    return (stem, suffix) if stem and suffix in _AGGREGATES else (name, None)


def add_run(rows: list[Row], found: Findings) -> None:
    found.new_run()
    names = without_folders(row.name for row in rows)
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row.aggregate in (None, "mean", "median"):
            groups[names[row.name]].append(row)
    for name, group in groups.items():
        entry = found.entry(name, group[0].place)
        if twin := _twin(group):
            found.entry(name, twin.place)
        else:
            _add(group, entry)


def _twin(group: list[Row]) -> Row | None:
    """A row that belongs to another benchmark of the same name."""
    seen = set()
    for row in group:
        if row.identity != group[0].identity:
            return row
        if row.first or row.aggregate:
            if row.aggregate in seen:
                return row
            seen.add(row.aggregate)
    return None


def _add(group: list[Row], entry: Entry) -> None:
    by_aggregate = defaultdict(list)
    for row in group:
        if row.error is not None:
            entry.fail(row.error)
        elif row.skip is not None:
            entry.skip(row.skip)
        elif "" not in row.values:
            entry.fail("reported no time")
        else:
            by_aggregate[row.aggregate].append(row)
    # A launch is reduced to its median, so that is the aggregate that stands in for repetitions.
    for row in by_aggregate[None] or by_aggregate["median"] or by_aggregate["mean"]:
        for label, (value, unit) in row.values.items():
            entry.add(label, unit, [value], headline=not label)
    if by_aggregate["median"] and not by_aggregate[None]:
        for row in by_aggregate["mean"]:
            value, unit = row.values[""]
            entry.add("mean", unit, [value])
