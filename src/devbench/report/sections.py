"""Sorts a judgement into sections, gravest first. Those that need action are open."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from devbench.judge.judgement import Comparison, Judgement
from devbench.judge.wording import counted
from devbench.report import problems, reproduce, title
from devbench.report.context import Context
from devbench.report.devices import describe_devices
from devbench.report.names import Names
from devbench.report.rows import Row, worsening, write_row
from devbench.report.section import Item, Section
from devbench.report.trends import Trends
from devbench.results.verdict import Evidence, Verdict

_Group = Verdict | Literal["unmatched", "unstable", "undirected", "secondary"]
_PROBLEMS = (Verdict.FAILED, Verdict.UNAVAILABLE, Verdict.BROKEN)


def sections(
    judgement: Judgement, context: Context, names: Names, trends: Trends, base: str
) -> list[Section]:
    """`base` is what head was held against, such as "the merge base"."""
    writer = _Writer(judgement, context, names, trends, base)
    every = (*writer.alarms(), *writer.news(), *writer.asides(), *writer.background())
    return [section for section in every if len(section)]


def _group(row: Comparison) -> _Group:
    metric = row.metric
    if row.gates or metric is None:
        return "unmatched" if row.verdict in title.UNMATCHED else row.verdict
    if metric.policy.gate is False:
        return "unstable"
    if row.verdict in _PROBLEMS:
        return row.verdict
    if metric.better is None and (metric.headline or metric.policy.gate):
        return "undirected"
    return "secondary"


def _gravity(row: Comparison) -> tuple[int, float]:
    """Within a verdict the largest change comes first. Quiet rows keep the suite's order."""
    if row.verdict is Verdict.UNCHANGED:
        return row.verdict.order, 0
    return row.verdict.order, worsening(row) * (1 if row.verdict is Verdict.IMPROVED else -1)


class _Writer:
    def __init__(
        self, judgement: Judgement, context: Context, names: Names, trends: Trends, base: str
    ) -> None:
        self.judgement, self.context, self.base = judgement, context, base
        self.names, self.trends = names, trends
        self.results = [result for part in judgement.parts for result in part.results]
        self.groups: dict[_Group, list[Comparison]] = defaultdict(list)
        for row in sorted(judgement.comparisons, key=_gravity):
            self.groups[_group(row)].append(row)

    def rows(self, group: _Group) -> list[Row]:
        return [write_row(row, self.names, self.trends) for row in self.groups[group]]

    def count(self, group: _Group, noun: str = "metric") -> str:
        return counted(len(self.groups[group]), noun)

    def alarms(self) -> Iterator[Section]:
        failed, regressed = self.groups[Verdict.FAILED], self.groups[Verdict.REGRESSED]
        yield Section(
            "FAILURE",
            "crashed, hung or reported nothing",
            items=problems.failures(failed, self.names),
            icon="❌",
            open=True,
            commands=reproduce.commands(failed, self.context, paired=False),
        )
        paired = all(row.evidence is Evidence.PAIRED for row in regressed)
        yield Section(
            "REGRESSION",
            f"worse than {self.base}" + (" on the same device" if paired else ""),
            self.rows(Verdict.REGRESSED),
            icon="⚠️" if self.context.accepted else "❌",
            open=True,
            advice=self._regression_advice(),
            commands=reproduce.commands(regressed, self.context, paired=True),
        )
        suspects = self.groups[Verdict.SUSPECT]
        yield Section(
            "SUSPECT",
            f"looks worse than {self.base}, but is not proved",
            self.rows(Verdict.SUSPECT),
            icon="⚠️",
            open=True,
            advice=self._regression_advice() if self.context.accepted and not regressed else "",
            commands="" if regressed else reproduce.commands(suspects, self.context, paired=True),
        )
        yield Section(
            "UNAVAILABLE",
            "not measured, through no fault of this change",
            items=problems.unavailable(self.groups[Verdict.UNAVAILABLE], self.names),
            icon="⚠️",
            open=True,
        )

    def _regression_advice(self) -> str:
        if self.context.accepted:
            return "The label `devbench-accept` marks this as deliberate, so it fails no job."
        if self.context.occasion == "pull request":
            return "If this is deliberate, add the label `devbench-accept` and re-run the job."
        return ""

    def news(self) -> Iterator[Section]:
        yield Section(
            "LOOSENED",
            "this change lets more slowdowns pass",
            items=problems.remarks(self.judgement.loosened, self.names),
            icon="⚠️",
            open=True,
        )
        yield Section(
            "CREEP",
            "small steps on this branch add up past the threshold",
            items=problems.remarks(self.judgement.creep, self.names),
            icon="🐌",
            open=True,
        )
        yield Section(
            "IMPROVED",
            f"better than {self.base}",
            self.rows(Verdict.IMPROVED),
            icon="🚀",
            open=True,
        )

    def asides(self) -> Iterator[Section]:
        """Folded, unless they explain why there is no verdict."""
        blind = not self.judgement.compared
        yield Section(
            "BROKEN TRUNK",
            f"fails on {self.base} too, so it is unrelated",
            items=problems.failures(self.groups[Verdict.BROKEN], self.names),
            open=blind,
        )
        if title.has_base(self.judgement):
            yield Section(
                "NOT COMPARED",
                f"{self.count('unmatched', 'result')} with no match on the other side",
                self.rows("unmatched"),
                open=blind,
                mixed=True,
            )
        else:
            yield Section("MEASURED", self.count("unmatched"), self.rows("unmatched"), open=True)
        yield Section(
            "INCONCLUSIVE",
            f"{self.count(Verdict.INCONCLUSIVE)} too noisy to clear",
            self.rows(Verdict.INCONCLUSIVE),
            open=self.judgement.conclusion is Verdict.INCONCLUSIVE
            and not title.cleared_any(self.judgement),
        )
        yield Section(
            "FLAKY",
            "failed, then passed on a retry",
            items=problems.flaky(self.results, self.names),
        )
        yield Section(
            "UNSTABLE",
            f"{self.count('unstable')} that the config says never to gate on",
            self.rows("unstable"),
            open=blind,
            mixed=True,
        )
        yield Section(
            "NO DIRECTION",
            f"{self.count('undirected')} for which it is not known which way is better",
            self.rows("undirected"),
            open=blind,
            advice="For a verdict, set `better: lower` or `better: higher` under `metrics:`.",
        )

    def background(self) -> Iterator[Section]:
        yield Section("UNCHANGED", self._unchanged_summary(), self.rows(Verdict.UNCHANGED))
        yield Section(
            "SECONDARY",
            f"{self.count('secondary')} beside the main results, for information",
            self.rows("secondary"),
            mixed=title.has_base(self.judgement),
        )
        devices = describe_devices(self.results, self.names)
        yield Section(
            "NOTES",
            "how this was measured",
            items=[*map(Item, devices), *problems.notes(self.results, self.names)],
        )

    def _unchanged_summary(self) -> str:
        rows = self.groups[Verdict.UNCHANGED]
        margins = [
            row.metric.policy.margin
            for row in rows
            if row.metric and row.evidence is not Evidence.IDENTICAL
        ]
        count = self.count(Verdict.UNCHANGED)
        if not margins:
            return f"{count}, not launched as the payload is identical"
        return f"{count}, to within about {float(f'{max(margins) * 100:.2g}'):g}%"
