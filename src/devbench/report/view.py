"""What a report says, as plain text that no format has escaped yet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from devbench.judge import Judgement
from devbench.report import items, title
from devbench.report.advice import Advice
from devbench.report.causes import Causes
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.grid import Grid
from devbench.report.history import Trends
from devbench.report.names import Commit, Names, commit
from devbench.report.numbers import counted
from devbench.report.rows import write_row
from devbench.report.sections import Heading, Section, Sections
from devbench.results.model import Baseline
from devbench.results.verdict import Status, Verdict

_MOST_NOTICES = 10
"""With the limits on each text, this keeps a comment with no rows within GitHub's limit."""
_USUAL_SUITE = "devbench"
"""The name of a suite that has none but that of its config's file."""


@dataclass(frozen=True)
class View:
    title: str
    action: str
    """What happened, and what to do about it."""
    details: str
    suite: str
    head: Commit | None
    base: Commit | None
    base_role: str
    """What `base` is to head, such as "merge base"."""
    columns: tuple[str, str]
    """What base and head are called above their values."""
    differences: str
    """Which files, args and env differ between the sides."""
    notices: list[str]
    """What a reader must know to weigh all the rest."""
    sections: list[Section]
    has_base: bool
    status: Status
    trends: Trends

    def is_titled(self, section: Section) -> bool:
        """Whether it needs no heading, being the only open section and what the title is about."""
        others = any(one.open and one.heading is not section.heading for one in self.sections)
        return not others and (
            section.heading is Heading.ALL or self.title.startswith(section.icon)
        )


def view(judgement: Judgement, context: Context) -> View:
    parts = judgement.parts
    context = context.located(parts)
    names = Names(result.device for part in parts for result in part.results)
    causes = Causes(judgement)
    rows = [write_row(row, names, causes) for row in judgement.comparisons]
    grid = Grid(rows)
    sections = list(Sections(judgement, context, names, rows, grid))
    advice, cause = Advice(judgement, context, grid), ""
    if judgement.status is Status.NOT_CHECKED and not judgement.varied:
        cause, sections = _without_first_cause(sections)
    baselines = [part.baseline for part in parts if part.baseline]
    nearest = min(baselines, key=lambda baseline: baseline.distance, default=Baseline())
    notices = list(dict.fromkeys(_notices(judgement, context, baselines, names)))
    if len(notices) > _MOST_NOTICES:
        left_out = counted(len(notices) - _MOST_NOTICES, "more note")
        notices[_MOST_NOTICES:] = [f"See results.json for {left_out}."]
    head = "This PR" if context.occasion == "pull request" else "Head"
    suite = context.suite or next((part.suite for part in parts if part.suite), "")
    return View(
        title=title.headline(judgement, context),
        action=advice.action(cause),
        details=advice.details(),
        suite=one_line(suite, 80) if suite != _USUAL_SUITE else "",
        head=commit(context.commit or next((p.commit for p in parts if p.commit), None), context),
        base=commit(nearest.commit, context),
        base_role=_role(baselines, context),
        columns=title.sides(judgement) or ("Base", head),
        differences=one_line(items.differences(parts), 600),
        notices=[one_line(notice, 900) for notice in notices],
        sections=sections,
        has_base=title.has_base(judgement),
        status=judgement.status,
        trends=Trends(parts),
    )


def _without_first_cause(sections: list[Section]) -> tuple[str, list[Section]]:
    """The first thing that kept the run from being checked is the line under the title."""
    section = next((one for one in sections if one.heading is Heading.NOT_CHECKED), None)
    if section is None or section.items[0].log:
        return "", sections
    first, *others = section.items
    said = f"{first.subject}: {first.text}" if first.subject else first.text
    rest = (replace(one, items=others) if one is section else one for one in sections)
    return one_line(said), [one for one in rest if len(one) or one.rows]


def _role(baselines: list[Baseline], context: Context) -> str:
    if any(baseline.pinned for baseline in baselines):
        return "pinned baseline"
    if context.occasion == "push":
        return "previous baseline"
    if baselines and all(baseline.distance for baseline in baselines):
        return "older baseline"
    return "merge base" if context.occasion == "pull request" else "base"


def _notices(
    judgement: Judgement, context: Context, baselines: list[Baseline], names: Names
) -> Iterator[str]:
    results = [result for part in judgement.parts for result in part.results]
    if context.from_fork:
        yield "These samples were reported by the fork's run, which its author controls."
    if any(part.cancelled for part in judgement.parts):
        yield "The run was cancelled. This is what it had measured by then."
    for baseline in baselines:
        if baseline.pinned:
            yield (
                f"The baseline is pinned to {one_line(baseline.pinned, 80)}, "
                "so a change may come from any commit since."
            )
    if context.occasion == "push" and judgement.count([Verdict.REGRESSED]):
        yield from _culprit(judgement, context, baselines)
    if any(result.device.emulator for result in results):
        yield "An emulator's timings follow the machine that runs it, and say little about a phone."
    if judgement.may_loosen:
        yield from (item.text for item in items.loosened(judgement, context, names))
    yield from items.notices(judgement.parts, names)


def _culprit(judgement: Judgement, context: Context, baselines: list[Baseline]) -> Iterator[str]:
    head = commit(context.commit or judgement.parts[0].commit, context)
    if not head or not baselines:
        return
    if all(each.parent for each in baselines):
        yield f"The regression came in with commit {head.name}, so there is nothing to bisect."
    elif not any(each.distance or each.pinned for each in baselines):
        yield "The regression may come from any commit since the previous baseline."
