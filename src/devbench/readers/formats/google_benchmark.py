"""What Google Benchmark's rows mean, in whichever format they came."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from devbench.readers.findings import Entry, Findings
from devbench.readers.names import without_folders

RATE_UNITS = {"bytes_per_second": "B/s", "items_per_second": "items/s"}
_AGGREGATES = ("mean", "median", "stddev", "cv", "min", "max")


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


def split_aggregates(names: Collection[str]) -> dict[str, tuple[str, str | None]]:
    """Each name as a benchmark's and an aggregate's, where only a suffix tells: `BM_Copy_mean`."""
    split: dict[str, tuple[str, str | None]] = {}
    for name in names:
        stem, _, suffix = name.rpartition("_")
        aggregated = f"{stem}_mean" in names and f"{stem}_stddev" in names
        known = suffix in ("BigO", "RMS") or (suffix in _AGGREGATES and aggregated)
        # The last row of a cut-off table may be a mean whose fellows are lost.
        known |= suffix in ("mean", "median") and stem in names and f"{stem}_mean" in names
        split[name] = (stem, suffix) if known else (name, None)
    return split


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
        if row.error is not None or row.skip is not None:
            continue
        if row.identity != group[0].identity and group[0].values:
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
