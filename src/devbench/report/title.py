"""The title, which says in one line whether to act; and whether a run is news."""

from collections import Counter

from devbench.judge import Judgement
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.numbers import counted, setting
from devbench.report.wording import is_bug
from devbench.results.reasons import Code, Effect, Reason
from devbench.results.verdict import Evidence, Finding, Status, Verdict

_NOUNS = {"FAILURE": "Failure", "REGRESSION": "Regression", "SUSPECT": "Suspected Regression"}
"""What the rows of a section are counted as. Those of any other go by its heading."""
_DOUBTS = {
    Code.OLDER_BASELINE: "Gate Not Armed",
    Code.BASE_NOT_BUILT: "Gate Not Armed",
    Code.WORK_DIFFERS: "Different Work",
    Code.TAIL_MOVED: "Slower Tail",
    Code.TOO_FEW_SAMPLES: "Too Few Samples",
    Code.HEAD_HANGS: "Hangs Now and Then",
    Code.NEVER_COUNTED: "Counter Not Read",
}
ANSWERS = {
    Verdict.REGRESSED: "worse",
    Verdict.SUSPECT: "likely worse",
    Verdict.IMPROVED: "better",
    Verdict.INCONCLUSIVE: "unclear",
    Verdict.UNCHANGED: "no worse",
}
"""What each verdict is called where two settings are compared."""
_NOT_THE_DEVICES = (Code.NO_TURN_AFTER_HANG, Code.FILE_CHANGED)


def headline(judgement: Judgement, context: Context) -> str:
    if judgement.varied and judgement.compared:
        return _answer(judgement)
    verdicts = Counter(row.verdict for row in judgement.comparisons if row.gates)
    alarms = [verdict for verdict in Verdict if verdict.withholds and verdicts[verdict]]
    aside = Counter(verdict.finding for verdict in verdicts.elements() if not verdict.withholds)
    if not alarms:
        asides = "; ".join(filter(None, [_less_closely(judgement), _asides(judgement, aside)]))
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


def icon(verdict: Verdict, context: Context) -> str:
    """The mark of a verdict's section. Only what is proved against the change is ❌."""
    if verdict is Verdict.FAILED or (verdict is Verdict.REGRESSED and not context.accepted):
        return "❌"
    if verdict.withholds:
        return "⚠️"
    return "🚀" if verdict.finding is Finding.BETTER else ""


def has_news(judgement: Judgement) -> bool:
    """Noise is no news. A baseline with nothing in common is: silence would read as a pass."""
    return bool(
        judgement.where(lambda verdict: verdict.is_news)
        or any(row.is_worrying for row in judgement.comparisons)
        or judgement.loosened
        or judgement.doubts
        or (has_base(judgement) and nothing_matched(judgement))
    )


def nothing_matched(judgement: Judgement) -> bool:
    """Whether there are gating rows with no match on the other side, and none with one."""
    unmatched = judgement.where(lambda verdict: verdict.finding is Finding.NO_MATCH)
    return bool(unmatched) and not judgement.compared


def has_base(judgement: Judgement) -> bool:
    return any(
        part.baseline or any(result.base or result.identical for result in part.results)
        for part in judgement.parts
    )


def tells_nothing(judgement: Judgement) -> bool:
    """Whether sides were compared, but with no pair and nothing to bound a change."""
    rows = [row for row in judgement.timed if row.verdict.compared]
    return bool(rows) and not any(
        row.verdict.cleared or row.evidence is Evidence.PAIRED or row.low is not None
        for row in rows
    )


def sides(judgement: Judgement) -> tuple[str, str] | None:
    """What base and head are, such as `threads=4` and `threads=8`, if they are two settings."""
    if not (varied := judgement.varied):
        return None
    values = {row.result.params.get(varied.name) for row in judgement.comparisons}
    other = f"{varied.name}={values.pop()}" if len(values) == 1 else f"other {varied.name}"
    return one_line(f"{varied.name}={varied.first}", 40), one_line(other, 40)


def _answer(judgement: Judgement) -> str:
    base, head = sides(judgement) or ("", "")
    found = Counter(ANSWERS.get(row.verdict, "not measured") for row in judgement.timed)
    return f"{head} against {base}: " + ", ".join(f"{n:,} {word}" for word, n in found.items())


def _calm_title(judgement: Judgement) -> str:
    if judgement.status is Status.PASSED:
        margin = judgement.margin
        return f"✅ No Regression Over {setting(margin)}" if margin else "✅ No Regression"
    if judgement.status is Status.UNDECIDED:
        return f"❔ Undecided: {_why_undecided(judgement)}"
    if not (judgement.compared or has_base(judgement)):
        return "ℹ️ Not Compared: No Baseline"
    if doubts := judgement.doubts:
        return f"⚠️ {', '.join(dict.fromkeys(map(_doubt, doubts)))}"
    return "⚠️ Not All Compared" if judgement.compared else "⚠️ Nothing Compared"


def _why_undecided(judgement: Judgement) -> str:
    rows = [row for row in judgement.timed if row.verdict is Verdict.INCONCLUSIVE]
    if tells_nothing(judgement):
        return "one launch cannot tell a change from noise"
    if slower := sum(row.looks_slower for row in rows):
        return f"{counted(slower, 'metric')} may be slower"
    if judgement.is_too_noisy:
        return f"{counted(sum(row.is_too_noisy for row in rows), 'metric')} too noisy to check"
    endings = {row.result.state.ending for row in rows if row.evidence is Evidence.PAIRED}
    cause = (
        "time ran out"
        if "budget" in endings
        else "too few launches"
        if "launches" in endings
        else ""
    )
    goal = setting(judgement.margin) if judgement.margin else "a slowdown"
    return f"{cause} to rule out {goal}" if cause else "the launches vary too much to tell"


def _doubt(reason: Reason) -> str:
    unpaired = Effect.UNPAIRS in reason.code.effect
    return _DOUBTS.get(reason.code, "Base Not Launched" if unpaired else "Base Is Not Itself")


def _less_closely(judgement: Judgement) -> str:
    count = len(judgement.less_closely) if judgement.status is Status.PASSED else 0
    return f"{counted(count, 'noisy metric')} checked less closely" if count else ""


def _noun(verdict: Verdict, context: Context) -> str:
    accepted = "Accepted " if context.accepted and verdict is Verdict.REGRESSED else ""
    return accepted + _NOUNS.get(verdict.section, f"{verdict.section.title()} Result")


def _asides(judgement: Judgement, findings: Counter[Finding]) -> str:
    states = {
        "worse": findings[Finding.WORSE],
        "improved": findings[Finding.BETTER],
        "not compared": findings[Finding.NO_MATCH] if judgement.compared else 0,
        "creeping": len(judgement.creep),
    }
    counts = _counts(
        (findings[Finding.NO_NUMBERS], "unrelated failure"),
        (len(judgement.loosened), "loosened check"),
    )
    return ", ".join([f"{count:,} {state}" for state, count in states.items() if count] + counts)


def _unavailable(judgement: Judgement) -> list[str]:
    """A bug counts once, and a fault once for its device. A case can also just miss its turn."""
    bugs, devices, cases, cancelled = set(), set(), 0, False
    for row in judgement.where(lambda verdict: verdict is Verdict.UNAVAILABLE):
        fault = row.result.unavailable
        if row.result.state.ending == "cancelled":
            cancelled = True
        elif fault is None or fault.code in _NOT_THE_DEVICES:
            cases += 1
        elif is_bug(fault):
            bugs.add(fault)
        else:
            devices.add(row.result.device.id)
    ours = [f"{counted(len(bugs), 'Bug')} in devbench"] if bugs else []
    ours += ["Cancelled"] if cancelled else []
    return ours + _counts((len(devices), "Unavailable Device"), (cases, "Unmeasured Case"))


def _counts(*counts: tuple[int, str]) -> list[str]:
    return [counted(count, noun) for count, noun in counts if count]
