"""Sorts a judgement into sections, gravest first. Those that need action are open.

Each verdict's section comes from the table in `results.verdict`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from devbench.judge import Comparison, Judgement
from devbench.report import commands, items, title
from devbench.report.causes import Breakdown, Causes, with_subjects
from devbench.report.context import Context
from devbench.report.history import Trends
from devbench.report.items import Item
from devbench.report.names import Names, describe_devices
from devbench.report.numbers import counted, rough_percent
from devbench.report.rows import Row, worsening, write_row
from devbench.results.verdict import Evidence, Finding, Verdict

_SUMMARIES = {
    "FAILURE": "crashed, hung or reported nothing",
    "REGRESSION": "worse than {base}",
    "SUSPECT": "looks worse than {base}, but is not proved",
    "UNAVAILABLE": "not measured, through no fault of this change",
    "IMPROVED": "better than {base}",
    "BROKEN TRUNK": "fails on {base} too, so it is unrelated",
    "NOT COMPARED": "{results} with no match on the other side",
    "UNSETTLED": "may be worse than {base}, on too little evidence to say",
    "INCONCLUSIVE": "{metrics} neither cleared nor found worse",
    "UNSTABLE": "{metrics} that the config says never to gate on",
    "NO DIRECTION": "{metrics} for which it is not known which way is better",
    "SECONDARY": "{metrics} beside the main results, for information",
}
"""What follows each heading. Any other is followed by its count of metrics."""
_MOST_BREAKDOWNS = 4
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Section:
    """Rows or items, worst first. Its heading and summary hold no text from a benchmark."""

    heading: str
    summary: str
    rows: Sequence[Row] = ()
    items: Sequence[Item] = ()
    icon: str = ""
    open: bool = False
    mixed: bool = False
    """Its rows have several verdicts, so each shows its own."""
    advice: str = ""
    commands: str = ""
    """Shell commands that reproduce it."""
    bisect: str = ""
    """The shell command that finds the commit behind it."""

    @property
    def breakdowns(self) -> list[tuple[str, Breakdown]]:
        """Where the time of its first rows went, each under the name of what it explains."""
        named = (
            (f"{row.metric} of {row.case}" if len(self.rows) > 1 else "", row.breakdown)
            for row in self.rows
        )
        return with_subjects(named)[:_MOST_BREAKDOWNS]

    def __len__(self) -> int:
        return len(self.rows) + len(self.items)


def footnotes(rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """The marks of each row, and the notes, each said once. A note on every row needs no mark."""
    bearers: dict[str, list[int]] = defaultdict(list)
    for place, row in enumerate(rows):
        for note in row.notes:
            bearers[note].append(place)
    together: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for note, places in bearers.items():
        together[tuple(places)].append(note)
    shared = together.pop(tuple(range(len(rows))), None)
    marks, notes = [""] * len(rows), []
    for number, (marked, sentences) in enumerate(together.items(), start=1):
        mark = str(number).translate(_SUPERSCRIPTS)
        notes.append(" ".join([mark, *sentences]))
        for place in marked:
            marks[place] = f"{marks[place]} {mark}".lstrip()
    return marks, [*notes, " ".join(shared)] if shared else notes


def sections(
    judgement: Judgement, context: Context, names: Names, trends: Trends, base: str
) -> list[Section]:
    """`base` is what head was held against, such as "the merge base"."""
    writer = _Writer(judgement, context, names, trends, base)
    return [section for section in writer.sections() if len(section)]


def _heading(row: Comparison) -> str:
    metric = row.metric
    if row.is_worrying:
        return "UNSETTLED"
    if row.gates or metric is None:
        return row.verdict.section
    if metric.policy.gate is False:
        return "UNSTABLE"
    if row.verdict.finding is Finding.NO_NUMBERS:
        return row.verdict.section
    if metric.better is None and (metric.headline or metric.policy.gate):
        return "NO DIRECTION"
    return "SECONDARY"


def _gravity(row: Comparison) -> tuple[int, float]:
    """Within a verdict the largest change comes first. Quiet rows keep the suite's order."""
    finding = row.verdict.finding
    if finding is Finding.SAME:
        return row.verdict.order, 0
    return row.verdict.order, worsening(row) * (1 if finding is Finding.BETTER else -1)


class _Writer:
    def __init__(
        self, judgement: Judgement, context: Context, names: Names, trends: Trends, base: str
    ) -> None:
        self.judgement, self.context, self.base = judgement, context, base
        self.names, self.trends, self.causes = names, trends, Causes(judgement)
        self.blind = not judgement.compared
        """A folded section opens if it may explain why there is no verdict."""
        self.groups: dict[str, list[Comparison]] = defaultdict(list)
        for row in sorted(judgement.comparisons, key=_gravity):
            self.groups[_heading(row)].append(row)

    def sections(self) -> Iterator[Section]:
        judgement, names = self.judgement, self.names
        results = [result for part in judgement.parts for result in part.results]
        alarms, news, asides, quiet = self._of_verdicts()
        yield from alarms
        work = items.different_work(results, names)
        summary = "the two sides did not do the same work, so a speed-up does not count"
        yield Section("DIFFERENT WORK", summary, items=work, icon="⚠️", open=True)
        builds = items.failed_builds(judgement.parts)
        summary = "the commit to compare with does not build"
        yield Section("NO BASE BUILD", summary, items=builds, icon="⚠️", open=True)
        loosened = items.remarks(judgement.loosened, names)
        summary = "this change lets more slowdowns pass"
        yield Section("LOOSENED", summary, items=loosened, icon="⚠️", open=True)
        creep = items.remarks(judgement.creep, names)
        branch = "this branch" if self.context.occasion == "push" else "the target branch"
        summary = f"small steps on {branch} add up past the threshold"
        if self.context.occasion != "push":
            summary += "; this change is not to blame"
        yield Section("CREEP", summary, items=creep, icon="🐌", open=True)
        yield replace(self._table("UNSETTLED"), icon="❔", open=True)
        yield from news
        yield from asides
        yield Section("FLAKY", "failed, then passed on a retry", items=items.flaky(results, names))
        yield replace(self._table("UNSTABLE"), open=self.blind, mixed=True)
        advice = "For a verdict, set `better: lower` or `better: higher` under `metrics:`."
        yield replace(self._table("NO DIRECTION"), open=self.blind, advice=advice)
        yield from quiet
        yield replace(self._table("SECONDARY"), mixed=title.has_base(judgement))
        notes = [*map(Item, describe_devices(results, names)), *items.notes(judgement.parts, names)]
        yield Section("NOTES", "how this was measured", items=notes)

    def _of_verdicts(self) -> list[list[Section]]:
        """Every section of the verdicts' table, in four tiers: alarms, news, asides and quiet."""
        sharing = defaultdict(list)
        for verdict in Verdict:
            sharing[verdict.section].append(verdict)
        tiers: list[list[Section]] = [[], [], [], []]
        for gravest, *others in sharing.values():
            tier = [gravest.withholds, gravest.is_news, not gravest.cleared, True].index(True)
            tiers[tier].append(self._of_verdict(gravest, mixed=bool(others)))
        return tiers

    def _of_verdict(self, verdict: Verdict, *, mixed: bool) -> Section:
        heading, rows = verdict.section, self.groups[verdict.section]
        if verdict.finding is Finding.NO_NUMBERS:
            describe = items.unavailable if verdict is Verdict.UNAVAILABLE else items.failures
            section = Section(heading, self._summary(heading), items=describe(rows, self.names))
        else:
            section = self._table(heading)
        section = replace(
            section,
            icon=title.icon(verdict, self.context),
            open=verdict.withholds or verdict.is_news or (self.blind and not verdict.compared),
            mixed=mixed,
        )
        if self.judgement.varied and verdict in title.ANSWERS:
            heading, summary = title.ANSWERS[verdict].upper(), counted(len(rows), "metric")
            return replace(section, heading=heading, summary=summary, icon="", open=True)
        return self._with_particulars(section, verdict, rows)

    def _with_particulars(
        self, section: Section, verdict: Verdict, rows: list[Comparison]
    ) -> Section:
        judgement, context = self.judgement, self.context
        match verdict:
            case Verdict.FAILED:
                return replace(section, commands=commands.reproduce(rows, context))
            case Verdict.REGRESSED:
                paired = all(row.evidence is Evidence.PAIRED for row in rows)
                summary = section.summary + (" on the same device" if paired else "")
                return self._with_commands(replace(section, summary=summary), rows)
            case Verdict.SUSPECT if not self.groups[Verdict.REGRESSED.section]:
                return self._with_commands(section, rows)
            case Verdict.INCONCLUSIVE:
                return replace(section, open=title.tells_nothing(judgement))
            case Verdict.UNCHANGED:
                return replace(section, summary=f"{section.summary}, {_margin(rows)}")
            case _ if verdict.finding is Finding.NO_MATCH and not title.has_base(judgement):
                return Section("MEASURED", counted(len(rows), "metric"), section.rows, open=True)
        return section

    def _with_commands(self, section: Section, rows: list[Comparison]) -> Section:
        return replace(
            section,
            commands=commands.reproduce(rows, self.context, self.judgement.parts),
            bisect=commands.bisect(rows, self.context, self.judgement.parts),
        )

    def _table(self, heading: str) -> Section:
        rows = [
            write_row(row, self.names, self.trends, self.causes) for row in self.groups[heading]
        ]
        return Section(heading, self._summary(heading), rows)

    def _summary(self, heading: str) -> str:
        count = len(self.groups[heading])
        return _SUMMARIES.get(heading, "{metrics}").format(
            base=self.base, metrics=counted(count, "metric"), results=counted(count, "result")
        )


def _margin(rows: Iterable[Comparison]) -> str:
    margin = max((row.margin or 0.0 for row in rows), default=0.0)
    return (
        f"to within {rough_percent(margin)}"
        if margin
        else "not launched as the payload is identical"
    )
