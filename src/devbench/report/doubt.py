"""Why a run is undecided: one cause, as the title and the advice under it both give it."""

from typing import NamedTuple

from devbench.judge import Comparison, Judgement
from devbench.report.grid import count_metrics
from devbench.report.numbers import counted, setting
from devbench.report.rows import worsening
from devbench.results.verdict import Evidence, Verdict

_MAY_HIDE = "No slowdown was proved, but one could still hide in {named}. {remedy}"


class Doubt(NamedTuple):
    title: str
    advice: str
    """`report.advice` fills in its fields."""
    rows: list[Comparison]
    """Those that the advice is about."""


def doubt_of(judgement: Judgement) -> Doubt:
    rows = [row for row in judgement.timed if row.verdict is Verdict.INCONCLUSIVE]
    rows = rows or judgement.timed
    if judgement.not_ruled_out:
        return Doubt("the earlier regression may still be there", "{earlier} {remedy}", rows)
    if leads := [row for row in rows if row.looks_slower]:
        worse = [row for row in leads if worsening(row) > 0]
        advice = "{slowdown}, but that is not proved. {remedy}" if worse else _MAY_HIDE
        return Doubt(f"{_metrics(leads)} may be slower", advice, worse or leads)
    if near := [row for row in rows if row.is_in_question]:
        whose = "its" if count_metrics(near) == 1 else "their"
        advice = "Noise hides whether this change takes {named} past the limit. {remedy}"
        return Doubt(f"{_metrics(near)} may be past {whose} limit", advice, near)
    if judgement.is_too_noisy:
        noisy = [row for row in rows if row.is_too_noisy]
        advice = (
            "No slowdown was found, but noise could hide one in {named}. "
            "Make the benchmark steadier, or raise `budget`."
        )
        return Doubt(f"{_metrics(noisy)} too noisy to check", advice, noisy)
    goal = f"a slowdown of {setting(judgement.margin)}" if judgement.margin else "a slowdown"
    titles = {
        "budget": f"time ran out before {goal} was ruled out",
        "launches": f"too few launches to rule out {goal}",
    }
    stopped = (title for ending, title in titles.items() if ending in endings_of(rows))
    return Doubt(next(stopped, "the launches vary too much to tell"), _MAY_HIDE, rows)


def endings_of(rows: list[Comparison]) -> set[str | None]:
    """Why the pairs of these rows came to an end."""
    return {row.result.state.ending for row in rows if row.evidence is Evidence.PAIRED}


def _metrics(rows: list[Comparison]) -> str:
    return counted(count_metrics(rows), "metric")
