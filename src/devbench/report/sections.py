"""Sorts a judgement into its eight sections, gravest first. Those that need action are open."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from devbench.judge import Comparison, Crossing, Judgement
from devbench.report import commands, items, title
from devbench.report.causes import Breakdown, with_subjects
from devbench.report.context import Context
from devbench.report.grid import Grid, GridRow, count_metrics
from devbench.report.items import Item
from devbench.report.names import Names, describe_devices
from devbench.report.numbers import counted
from devbench.report.rows import Row, worsening
from devbench.results.model import ALPHA
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Evidence, Finding, Status, Verdict

PROMISE = (
    f"The two builds ran in random order, so noise gives a false regression on at most {ALPHA:.0%} "
    "of runs. That does not cover chance differences between builds, such as code layout."
)
_DRIFT = (
    "Base and head were measured at different times, so each range allows for a device's drift "
    "as well as for the scatter of the launches."
)
_MOST_BREAKDOWNS = 4
_SAID_ELSEWHERE = {
    Code.TOO_NOISY,
    Code.LOOKS_BETTER,
    Code.LOOKS_WORSE,
    Code.REMOVED,
    Code.OUT_OF_TIME,
    Code.OLDER_BASELINE,
}
"""Notes that a cell, the line under the title or another section says. The page has them all."""
_ONLY_IF_UNDECIDED = {
    Code.TOO_FEW_PAIRS,
    Code.TOO_NOISY_TO_CHECK,
    Code.NEEDS_LAUNCHES,
    Code.NEEDS_STEADYING,
    Code.NEEDS_BASE_BUILD,
    Code.STORED_TOO_NOISY,
}
"""Notes on a metric that did not move, which matter only if it is why there is no answer."""


class Heading(StrEnum):
    FAILURES = "Failures"
    REGRESSIONS = "Regressions"
    POSSIBLE = "Possible regressions"
    NOT_CHECKED = "Not checked"
    IMPROVEMENTS = "Improvements"
    UNRELATED = "Unrelated"
    ALL = "All results"
    NOTES = "Notes"


OF_VERDICT = {
    Verdict.FAILED: Heading.FAILURES,
    Verdict.REGRESSED: Heading.REGRESSIONS,
    Verdict.SUSPECT: Heading.POSSIBLE,
    Verdict.UNAVAILABLE: Heading.NOT_CHECKED,
    Verdict.IMPROVED: Heading.IMPROVEMENTS,
    Verdict.BROKEN: Heading.UNRELATED,
}


@dataclass(frozen=True)
class Section:
    """Its entries are worst first. Its heading and summary hold no text from a benchmark."""

    heading: Heading
    summary: str = ""
    icon: str = ""
    open: bool = True
    rows: Sequence[Row] = ()
    """Its own comparisons. Each stands in one section, or in an item."""
    grid: Sequence[GridRow] = ()
    """Their metrics, on all models."""
    remarks: Sequence[Item] = ()
    """The notes on its rows, each said once."""
    items: Sequence[Item] = ()
    breakdowns: Sequence[tuple[str, Breakdown]] = ()
    """Where the time of its first metrics went, each under the name of what it explains."""
    commands: str = ""
    """Shell commands that reproduce it."""
    bisect: str = ""
    """The shell command that finds the commit behind it."""

    def __len__(self) -> int:
        return len(self.grid) + len(self.items) + len(self.remarks)


class Sections:
    def __init__(
        self, judgement: Judgement, context: Context, names: Names, rows: Sequence[Row], grid: Grid
    ) -> None:
        self._judgement, self._context, self._names, self._grid = judgement, context, names, grid
        self._results = [result for part in judgement.parts for result in part.results]
        self._tells_nothing = title.tells_nothing(judgement)
        self._rows: dict[Heading, list[Row]] = defaultdict(list)
        for row in sorted(rows, key=lambda row: _gravity(row.source)):
            self._rows[self._heading(row.source)].append(row)

    def __iter__(self) -> Iterator[Section]:
        sections = (
            self._failures(),
            self._regressions(),
            self._possible(),
            self._not_checked(),
            self._table(Heading.IMPROVEMENTS, "🚀"),
            self._unrelated(),
            self._all(),
            self._notes(),
        )
        return (section for section in sections if len(section) or section.rows)

    def _heading(self, row: Comparison) -> Heading:
        if row.verdict.finding is Finding.NO_NUMBERS and (row.gates or not row.metric):
            return OF_VERDICT[row.verdict]
        if not row.gates or (self._judgement.varied and row.verdict.compared):
            return Heading.ALL
        if row.verdict is Verdict.INCONCLUSIVE and (row.looks_slower or row.is_in_question):
            return Heading.POSSIBLE
        return OF_VERDICT.get(row.verdict, Heading.ALL)

    def _own(self, heading: Heading) -> list[Comparison]:
        return [row.source for row in self._rows[heading]]

    def _failures(self) -> Section:
        failed = self._own(Heading.FAILURES)
        return Section(
            Heading.FAILURES,
            icon="❌",
            items=items.failures(failed, self._names),
            commands=commands.reproduce(failed, self._context) if failed else "",
        )

    def _regressions(self) -> Section:
        section = self._table(Heading.REGRESSIONS, "⚠️" if self._context.accepted else "❌")
        return self._with_commands(section)

    def _possible(self) -> Section:
        is_suspect = self._judgement.count([Verdict.SUSPECT])
        section = self._table(Heading.POSSIBLE, "⚠️" if is_suspect else "❔")
        # A metric that regressed on another model stands above, with this cell.
        above = set(map(id, self._grid.holding(self._own(Heading.REGRESSIONS))))
        section = replace(section, grid=[row for row in section.grid if id(row) not in above])
        if self._context.occasion == "push":
            section = replace(section, items=items.remarks(self._judgement.creep, self._names))
        return self._with_commands(section) if is_suspect and not above else section

    def _not_checked(self) -> Section:
        judgement, names = self._judgement, self._names
        unmatched = [
            row for row in judgement.timed if row.is_unchecked and row.verdict not in OF_VERDICT
        ]
        found = [
            *items.unavailable(self._own(Heading.NOT_CHECKED), names),
            *items.missing_baselines(judgement, self._context),
            *items.doubts(judgement.parts, names),
            *items.unmatched(unmatched, names),
        ]
        loosened = [] if judgement.may_loosen else items.loosened(judgement, self._context, names)
        if judgement.status is Status.NOT_CHECKED and not (found or judgement.compared):
            found = [items.nothing_compared(judgement)]
        found += loosened
        return Section(Heading.NOT_CHECKED, icon="⚠️", items=found)

    def _unrelated(self) -> Section:
        judgement, names = self._judgement, self._names
        broken = self._own(Heading.UNRELATED)
        flaky = [result for result in self._results if result.flaky and not result.failure]
        past = [row for row in judgement.comparisons if row.crossing is Crossing.MAIN_TOO]
        creep = judgement.creep if self._context.occasion != "push" else ()
        counts = (
            (count_metrics(broken), "failure", "that base has too"),
            (len({result.key for result in flaky}), "flaky benchmark", ""),
            (count_metrics(past), "limit", "that base is past too"),
            (len({(one.result.key, one.metric) for one in creep}), "metric", "worsening on base"),
        )
        return Section(
            Heading.UNRELATED,
            ", ".join(f"{counted(n, noun)} {rest}".strip() for n, noun, rest in counts if n),
            open=bool(broken) and not judgement.compared,
            items=[
                *items.failures(broken, names),
                *items.flaky(flaky, names),
                *items.notes_on(past, self._grid, _is_past_limit_too),
                *items.remarks(creep, names),
            ],
        )

    def _all(self) -> Section:
        judgement, rows = self._judgement, self._rows[Heading.ALL]
        if not rows:
            return Section(Heading.ALL)
        own = set(map(id, rows))
        grid = [
            row
            for row in self._grid.rows
            if any(cell.metric or id(cell) in own for cell in row.cells.values())
        ]
        is_answer = judgement.varied or not judgement.compared or self._tells_nothing
        idle = set() if judgement.status is Status.UNDECIDED else _ONLY_IF_UNDECIDED
        noted = [row.source for row in rows if not (row.source.gates and row.source.is_unchecked)]
        return Section(
            Heading.ALL,
            counted(len(grid), "metric"),
            open=bool(is_answer),
            rows=rows,
            grid=grid,
            remarks=items.notes_on(
                noted, self._grid, lambda note: self._is_unsaid(note) and note.code not in idle
            ),
        )

    def _notes(self) -> Section:
        judgement, names = self._judgement, self._names
        said = [*describe_devices(judgement.parts, names), _method(judgement)]
        notes = [*map(Item, filter(None, said)), *items.notes(judgement.parts, names)]
        return Section(Heading.NOTES, "how this was measured", open=False, items=notes)

    def _table(self, heading: Heading, icon: str) -> Section:
        rows, own = self._rows[heading], self._own(heading)
        grid = self._grid.holding(own)
        causes = ((row.name if len(grid) > 1 else "", _cause(row)) for row in grid)
        return Section(
            heading,
            icon=icon,
            rows=rows,
            grid=grid,
            remarks=items.notes_on(own, self._grid, self._is_unsaid),
            breakdowns=with_subjects(causes)[:_MOST_BREAKDOWNS],
        )

    def _is_unsaid(self, note: Reason) -> bool:
        if note.code is Code.ONE_LAUNCH:
            return not self._tells_nothing
        return note.code not in _SAID_ELSEWHERE and not _is_past_limit_too(note)

    def _with_commands(self, section: Section) -> Section:
        own, parts = self._own(section.heading), self._judgement.parts
        if not own:
            return section
        return replace(
            section,
            commands=commands.reproduce(own, self._context, parts),
            bisect=commands.bisect(own, self._context, parts),
        )


def _gravity(row: Comparison) -> tuple[int, float]:
    """Within a verdict the largest change comes first. Quiet rows keep the suite's order."""
    finding = row.verdict.finding
    if finding is Finding.SAME:
        return row.verdict.order, 0
    return row.verdict.order, worsening(row) * (1 if finding is Finding.BETTER else -1)


def _is_past_limit_too(note: Reason) -> bool:
    return note.code is Code.PAST_LIMIT and bool(note.facts["main_too"])


def _cause(row: GridRow) -> Breakdown | None:
    """One for all models: one that names something outranks one that could not tell."""
    found: Iterable[Breakdown] = filter(None, (cell.breakdown for cell in row.cells.values()))
    return max(found, key=lambda breakdown: bool(breakdown.lines), default=None)


def _method(judgement: Judgement) -> str:
    rows = judgement.comparisons
    ranges = "Ranges in brackets are 95% intervals."
    if any(row.evidence is Evidence.PAIRED for row in rows):
        return ranges if judgement.varied else f"{ranges} {PROMISE}"
    return f"{ranges} {_DRIFT}" if any(row.low is not None for row in rows) else ""
