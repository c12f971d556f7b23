"""The title: in one line, whether to act."""

from devbench.judge.judgement import Judgement
from devbench.judge.wording import counted
from devbench.report.context import Context
from devbench.results.model import PAYLOAD_SIZE
from devbench.results.verdict import Verdict

UNMATCHED = (Verdict.INCOMPARABLE, Verdict.REMOVED, Verdict.NEW)
_NEWS = (Verdict.FAILED, Verdict.REGRESSED, Verdict.SUSPECT, Verdict.UNAVAILABLE, Verdict.IMPROVED)


def headline(judgement: Judgement, context: Context) -> str:
    failures = judgement.count([Verdict.FAILED])
    regressions = judgement.count([Verdict.REGRESSED])
    suspects = judgement.count([Verdict.SUSPECT])
    accepted = "Accepted " if context.accepted else ""
    alarms = _counts(
        (failures, "Failure"),
        (regressions, f"{accepted}Regression"),
        (suspects, "Suspected Regression"),
        *_unavailable(judgement),
    )
    if not alarms:
        asides = ", ".join(_asides(judgement))
        return _calm_title(judgement) + (f" ({asides})" if asides else "")
    icon = "❌" if failures or (regressions and not context.accepted) else "⚠️"
    unrelated = _counts((judgement.count([Verdict.BROKEN]), "Unrelated Failure"))
    return f"{icon} {', '.join(alarms + unrelated)}"


def has_news(judgement: Judgement) -> bool:
    """Noise is no news. A baseline with nothing in common is: silence would read as a pass."""
    blind = has_base(judgement) and not judgement.compared and judgement.count(UNMATCHED)
    return bool(judgement.count(_NEWS) or judgement.loosened or blind)


def has_base(judgement: Judgement) -> bool:
    return any(
        part.baseline or any(result.base or result.identical for result in part.results)
        for part in judgement.parts
    )


def cleared_any(judgement: Judgement) -> bool:
    """Whether a gating metric, the payload's size apart, was shown to be no worse."""
    return any(
        row.gates and row.verdict in (Verdict.UNCHANGED, Verdict.IMPROVED)
        for row in judgement.comparisons
        if row.metric is None or row.metric.name != PAYLOAD_SIZE
    )


def _calm_title(judgement: Judgement) -> str:
    if cleared_any(judgement):
        return "✅ No Regressions"
    if judgement.compared:
        return "❔ No Verdict"
    return "⚠️ Nothing Compared" if has_base(judgement) else "ℹ️ Not Compared: No Baseline"


def _asides(judgement: Judgement) -> list[str]:
    states = {
        "improved": judgement.count([Verdict.IMPROVED]),
        "too noisy to clear": judgement.count([Verdict.INCONCLUSIVE]),
        "not compared": judgement.count(UNMATCHED) if judgement.compared else 0,
        "creeping": len(judgement.creep),
    }
    return [f"{count:,} {state}" for state, count in states.items() if count] + _counts(
        (judgement.count([Verdict.BROKEN]), "unrelated failure"),
        (len(judgement.loosened), "loosened check"),
    )


def _unavailable(judgement: Judgement) -> tuple[tuple[int, str], ...]:
    """A fault counts once for its device. A case can also miss its turn with no fault."""
    results = [row.result for row in judgement.comparisons if row.verdict is Verdict.UNAVAILABLE]
    return (
        (len({result.device.id for result in results if result.unavailable}), "Unavailable Device"),
        (sum(not result.unavailable for result in results), "Unmeasured Case"),
    )


def _counts(*counts: tuple[int, str]) -> list[str]:
    return [counted(count, noun) for count, noun in counts if count]
