"""The title, which says in one line whether to act; and whether a run is news."""

from collections import Counter

from devbench.judge import Judgement
from devbench.report.context import Context
from devbench.report.numbers import counted
from devbench.report.wording import is_bug
from devbench.results.verdict import Finding, Verdict

_NOUNS = {"FAILURE": "Failure", "REGRESSION": "Regression", "SUSPECT": "Suspected Regression"}
"""What the rows of a section are counted as. Those of any other go by its heading."""


def headline(judgement: Judgement, context: Context) -> str:
    verdicts = Counter(row.verdict for row in judgement.comparisons if row.gates)
    alarms = [verdict for verdict in Verdict if verdict.withholds and verdicts[verdict]]
    aside = Counter(verdict.finding for verdict in verdicts.elements() if not verdict.withholds)
    if not alarms:
        asides = ", ".join(_asides(judgement, aside))
        return _calm_title(judgement) + (f" ({asides})" if asides else "")
    counts = [
        count
        for verdict in alarms
        for count in (
            _unavailable(judgement)
            if verdict is Verdict.UNAVAILABLE
            else _counts((verdicts[verdict], _noun(verdict, context)))
        )
    ]
    counts += _counts((aside[Finding.NO_NUMBERS], "Unrelated Failure"))
    mark = "❌" if any(icon(verdict, context) == "❌" for verdict in alarms) else "⚠️"
    return f"{mark} {', '.join(counts)}"


def passes(judgement: Judgement) -> bool:
    """Whether the title is ✅: something was cleared, and no gating row withholds it."""
    return cleared_any(judgement) and not judgement.where(lambda verdict: verdict.withholds)


def icon(verdict: Verdict, context: Context) -> str:
    """The mark of a verdict's section. Only what is proved against the change is ❌."""
    if verdict is Verdict.FAILED or (verdict is Verdict.REGRESSED and not context.accepted):
        return "❌"
    if verdict.withholds:
        return "⚠️"
    return "🚀" if verdict.finding is Finding.BETTER else ""


def has_news(judgement: Judgement) -> bool:
    """Noise is no news. A baseline with nothing in common is: silence would read as a pass."""
    news = judgement.where(lambda verdict: verdict.is_news)
    return bool(news or judgement.loosened or (has_base(judgement) and nothing_matched(judgement)))


def nothing_matched(judgement: Judgement) -> bool:
    """Whether there are gating rows with no match on the other side, and none with one."""
    unmatched = judgement.where(lambda verdict: verdict.finding is Finding.NO_MATCH)
    return bool(unmatched) and not judgement.compared


def has_base(judgement: Judgement) -> bool:
    return any(
        part.baseline or any(result.base or result.identical for result in part.results)
        for part in judgement.parts
    )


def cleared_any(judgement: Judgement) -> bool:
    """Whether a gating metric, the payload's size apart, was shown to be no worse."""
    cleared = judgement.where(lambda verdict: verdict.cleared)
    return any(not (row.metric and row.metric.is_payload_size) for row in cleared)


def _calm_title(judgement: Judgement) -> str:
    if passes(judgement):
        return "✅ No Regressions"
    if judgement.compared:
        return "❔ No Verdict"
    return "⚠️ Nothing Compared" if has_base(judgement) else "ℹ️ Not Compared: No Baseline"


def _noun(verdict: Verdict, context: Context) -> str:
    accepted = "Accepted " if context.accepted and verdict is Verdict.REGRESSED else ""
    return accepted + _NOUNS.get(verdict.section, f"{verdict.section.title()} Result")


def _asides(judgement: Judgement, findings: Counter[Finding]) -> list[str]:
    states = {
        "worse": findings[Finding.WORSE],
        "improved": findings[Finding.BETTER],
        "too noisy to clear": findings[Finding.UNCLEAR],
        "not compared": findings[Finding.NO_MATCH] if judgement.compared else 0,
        "creeping": len(judgement.creep),
    }
    return [f"{count:,} {state}" for state, count in states.items() if count] + _counts(
        (findings[Finding.NO_NUMBERS], "unrelated failure"),
        (len(judgement.loosened), "loosened check"),
    )


def _unavailable(judgement: Judgement) -> list[str]:
    """A bug counts once, and a fault once for its device. A case can also just miss its turn."""
    bugs, devices, cases = set(), set(), 0
    for row in judgement.where(lambda verdict: verdict is Verdict.UNAVAILABLE):
        fault = row.result.unavailable
        if fault is None:
            cases += 1
        elif is_bug(fault):
            bugs.add(fault)
        else:
            devices.add(row.result.device.id)
    ours = [f"{counted(len(bugs), 'Bug')} in devbench"] if bugs else []
    return ours + _counts((len(devices), "Unavailable Device"), (cases, "Unmeasured Case"))


def _counts(*counts: tuple[int, str]) -> list[str]:
    return [counted(count, noun) for count, noun in counts if count]
