"""What a report says, as plain text that no format has escaped yet."""

from collections.abc import Iterator
from dataclasses import dataclass

from devbench.judge import Judgement
from devbench.report import items, title
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.history import Trends
from devbench.report.names import Commit, Names, commit
from devbench.report.numbers import counted
from devbench.report.sections import Section, sections
from devbench.results.model import ALPHA, Baseline
from devbench.results.reasons import SET_BUILD
from devbench.results.verdict import Evidence, Finding, Status, Verdict

PROMISE = (
    "A coin decided the launches, so the device's noise gives a false regression on at "
    f"most {ALPHA:.0%} of runs. That does not cover the luck of a build, such as its code layout."
)
DRIFT = (
    "Base and head were measured at different times, so each interval allows for a device's drift "
    "between sittings as well as for the scatter of the launches."
)
_ACCEPT = "add the label `devbench-accept` and re-run the job"
_MOST_NOTICES = 10
"""With the limits on each text, this keeps a comment with no rows within GitHub's limit."""


@dataclass(frozen=True)
class View:
    title: str
    outcome: str
    """Whether the job fails, and what would make it pass."""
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
    footer: str
    """What the intervals and verdicts rest on."""
    trends: Trends


def view(judgement: Judgement, context: Context) -> View:
    parts = judgement.parts
    context = context.located(parts)
    names = Names(result.device for part in parts for result in part.results)
    trends = Trends(parts)
    baselines = [part.baseline for part in parts if part.baseline]
    nearest = min(baselines, key=lambda baseline: baseline.distance, default=Baseline())
    role = _role(baselines, context)
    notices = list(dict.fromkeys(_notices(judgement, context, baselines, names)))
    if len(notices) > _MOST_NOTICES:
        left_out = counted(len(notices) - _MOST_NOTICES, "more note")
        notices[_MOST_NOTICES:] = [f"See results.json for {left_out}."]
    head = "This PR" if context.occasion == "pull request" else "Head"
    return View(
        title=title.headline(judgement, context),
        outcome=_outcome(judgement, context),
        suite=one_line(next((part.suite for part in parts if part.suite), ""), 80),
        head=commit(context.commit or next((p.commit for p in parts if p.commit), None), context),
        base=commit(nearest.commit, context),
        base_role=role,
        columns=title.sides(judgement) or ("Base", head),
        differences=one_line(items.differences(parts), 600),
        notices=[one_line(notice, 900) for notice in notices],
        sections=sections(
            judgement, context, names, trends, "base" if role == "base" else f"the {role}"
        ),
        footer=_footer(judgement),
        trends=trends,
    )


def _outcome(judgement: Judgement, context: Context) -> str:
    if context.label_helps:
        return f"This fails the job. If it is deliberate, {_ACCEPT}."
    if context.fails:
        return "This fails the job."
    slower = judgement.where(lambda verdict: verdict.finding is Finding.WORSE)
    if slower and context.accepted:
        passes = "" if context.fails is None else ", so the job passes"
        return f"The label `devbench-accept` marks this as deliberate{passes}."
    if context.fails is None:
        may_help = context.occasion == "pull request" and judgement.conclusion is Verdict.REGRESSED
        return f"If this fails a job and is deliberate, {_ACCEPT}." if may_help else ""
    if context.fail_on is not None and judgement.conclusion.withholds:
        return f"This does not fail the job: `fail-on` is `{one_line(context.fail_on) or 'none'}`."
    return "The job passes." if judgement.status is Status.PASSED else "This does not fail the job."


def _footer(judgement: Judgement) -> str:
    rows = judgement.comparisons
    if any(row.evidence is Evidence.PAIRED for row in rows):
        return PROMISE
    return DRIFT if any(row.low is not None for row in rows) else ""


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
    yield from _missing_baseline(judgement, context)
    for baseline in baselines:
        yield from _unusual_baseline(baseline, context)
    if context.occasion == "push" and judgement.count([Verdict.REGRESSED]):
        yield from _culprit(judgement, context, baselines)
    if any(result.device.emulator for result in results):
        yield "An emulator's timings follow the machine that runs it, and say little about a phone."
    yield from items.notices(judgement.parts, names)


def _missing_baseline(judgement: Judgement, context: Context) -> Iterator[str]:
    missing = [part for part in judgement.parts if part.no_baseline]
    for part in missing:
        assert part.no_baseline
        some = len(missing) < len(judgement.parts) and part.part
        yield (f"Part {part.part}: " if some else "") + items.describe(part.no_baseline)
    if title.has_base(judgement):
        if title.nothing_matched(judgement):
            yield "No gating metric could be held against base, so this is not a pass."
    elif not missing and any(row.verdict is Verdict.NEW for row in judgement.comparisons):
        yield {
            "local": "For a verdict, give `devbench run` an earlier bundle with `--baseline`, "
            "or a built checkout with `--base-dir`.",
            "pull request": "A baseline is stored when this workflow runs on `push` to the "
            "target branch.",
            "push": "Later pushes and pull requests will be compared with this baseline.",
        }[context.occasion]


def _unusual_baseline(baseline: Baseline, context: Context) -> Iterator[str]:
    if baseline.pinned:
        yield (
            f"The baseline is pinned to {one_line(baseline.pinned, 80)}, "
            "so a change may come from any commit since."
        )
    elif baseline.distance:
        wanted = "parent commit" if context.occasion == "push" else "merge base"
        if merge_base := commit(baseline.merge_base, context):
            wanted += f" {merge_base.name}"
        remedy = "" if context.build else f" {SET_BUILD}"
        yield (
            f"The gate was not armed: the {wanted} has no baseline, so the one "
            f"{counted(baseline.distance, 'commit')} before it was used, and a change may come "
            f"from the commits between.{remedy}"
        )


def _culprit(judgement: Judgement, context: Context, baselines: list[Baseline]) -> Iterator[str]:
    head = commit(context.commit or judgement.parts[0].commit, context)
    if not head or not baselines:
        return
    if all(each.parent for each in baselines):
        yield f"The regression came in with commit {head.name}, so there is nothing to bisect."
    elif not any(each.distance or each.pinned for each in baselines):
        yield "The regression may come from any commit since the previous baseline."
