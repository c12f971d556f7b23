"""A row for each metric and a column for each model, as the comment and the terminal show them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from devbench.judge import Comparison
from devbench.report.rows import Row


@dataclass(frozen=True, slots=True)
class GridRow:
    """One metric of one case, on every model that has it."""

    name: str
    """For a sentence: the metric's; with its case, if another case has a metric of that name."""
    cells: dict[str, Row]
    """By the name of the device."""

    @property
    def first(self) -> Row:
        return next(iter(self.cells.values()))


class Grid:
    def __init__(self, rows: Sequence[Row]) -> None:
        cases: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            cases[row.metric].add(row.benchmark)
        # Two parts may measure one case on one device. The second then has a row of its own.
        repeats: Counter[Hashable] = Counter()
        grid: dict[Hashable, GridRow] = {}
        self._of: dict[int, GridRow] = {}
        for row in rows:
            key = metric_key(row.source)
            repeats[key, row.device] += 1
            of_case = row.metric and len(cases[row.metric]) > 1
            name = f"{row.metric} of {row.benchmark}" if of_case else row.metric or row.benchmark
            own = grid.setdefault((key, repeats[key, row.device]), GridRow(name, {}))
            own.cells[row.device] = row
            self._of[id(row.source)] = own
        self.rows = list(grid.values())
        """In the suite's order."""

    def holding(self, comparisons: Iterable[Comparison]) -> list[GridRow]:
        """The rows that these comparisons stand in, each once, in their order."""
        rows = (self._of[id(one)] for one in comparisons)
        return list({id(row): row for row in rows}.values())

    def names(self, comparisons: Iterable[Comparison]) -> list[str]:
        return [row.name for row in self.holding(comparisons)]


def metric_key(row: Comparison) -> Hashable:
    """What is alike in the comparisons of one metric on several models."""
    return row.result.key, row.metric and (row.metric.name, row.metric.is_payload_size)


def count_metrics(comparisons: Iterable[Comparison]) -> int:
    """One slowdown is one, on any number of phones."""
    return len(set(map(metric_key, comparisons)))


def tables(rows: Sequence[GridRow], most: int) -> Iterator[tuple[list[str], list[GridRow]]]:
    """The devices and the rows of each table, where one can have at most so many devices."""
    devices = list(dict.fromkeys(device for row in rows for device in row.cells))
    table_of = {device: place // most for place, device in enumerate(devices)}
    members: dict[int, list[GridRow]] = defaultdict(list)
    for row in rows:
        for table in {table_of[device] for device in row.cells}:
            members[table].append(row)
    for table, own in sorted(members.items()):
        yield devices[table * most : (table + 1) * most], own
