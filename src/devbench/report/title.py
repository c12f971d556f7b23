"""The title, which says in one line whether to act; and whether a run is news.

A title holds no text that a benchmark printed.
"""

from collections import Counter

from devbench.judge import Judgement
from devbench.report.context import Context
from devbench.report.doubt import doubt_of
from devbench.report.escape import one_line
from devbench.report.grid import count_metrics
from devbench.report.numbers import counted, setting
from devbench.report.wording import is_bug
from devbench.results.reasons import Code
from devbench.results.verdict import Evidence, Finding, Status, Verdict

_ANSWERS = {
    Verdict.REGRESSED: "worse",
    Verdict.SUSPECT: "likely worse",
    Verdict.IMPROVED: "better",
    Verdict.INCONCLUSIVE: "unclear",
    Verdict.UNCHANGED: "no worse",
}
"""What each verdict is called where two settings are compared."""
_NOT_THE_DEVICES = (Code.NO_TURN, Code.FILE_CHANGED)
_DOUBTS = {
    Code.OLDER_BASELINE: "only an older commit had a baseline",
    Code.BASE_NOT_BUILT: "base does not build",
    Code.BASE_BUILT_AS_HEAD: "base was built with this change's command",
    Code.WORKFLOW_CHANGED: "base was built in this change's workflow",
    Code.TOOLCHAINS_DIFFER: "the two builds were made by different compilers",
    Code.BASE_LOST: "base could not be launched",
    Code.SHARED_CODE: "base may have run this change's code",
    Code.LIMIT_IN_OTHER_UNIT: "a limit could not be applied",
    Code.LIMIT_WITHOUT_DIRECTION: "a limit could not be applied",
    Code.ONLY_MATCHED_NOTHING: "no benchmark or metric has that name",
    Code.FILE_LEFT_ON_PHONE: "the two builds may have shared a cache",
    Code.FILE_SHARED_BY_SIDES: "the two builds may have shared a cache",
    Code.WORK_DIFFERS: "the two builds did different work",
    Code.TAIL_MOVED: "the slowest samples look slower",
    Code.TOO_FEW_SAMPLES: "a metric has too few samples",
    Code.HEAD_HANGS: "a benchmark hangs now and then",
    Code.NEVER_COUNTED: "a counter could not be read",
}


def headline(judgement: Judgement, context: Context) -> str:
    if judgement.varied and judgement.compared:
        return _answer(judgement)
    match judgement.status:
        case Status.FAILED | Status.REGRESSED:
            failures = _count(judgement, Verdict.FAILED)
            noun = "Accepted Regression" if context.accepted else "Regression"
            counts = _counts((_count(judgement, Verdict.REGRESSED), noun), (failures, "Failure"))
            return f"{'⚠️' if context.accepted and not failures else '❌'} {counts}"
        case Status.SUSPECT:
            return f"⚠️ {counted(_count(judgement, Verdict.SUSPECT), 'Possible Regression')}"
        case Status.NOT_CHECKED:
            return f"⚠️ Not Checked: {_why_unchecked(judgement)}"
        case Status.UNDECIDED if tells_nothing(judgement):
            return "❔ Undecided: one launch cannot tell a change from noise"
        case Status.UNDECIDED:
            return f"❔ Undecided: {doubt_of(judgement).title}"
        case Status.PASSED:
            return _pass(judgement)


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
    found = Counter(_ANSWERS.get(row.verdict, "not compared") for row in judgement.timed)
    return f"{head} against {base}: " + ", ".join(f"{n:,} {word}" for word, n in found.items())


def _pass(judgement: Judgement) -> str:
    over = f" Over {setting(judgement.margin)}" if judgement.margin else ""
    noisy, broken = count_metrics(judgement.less_closely), _count(judgement, Verdict.BROKEN)
    asides = [f"{counted(noisy, 'noisy metric')} checked less closely"] if noisy else []
    asides += [counted(broken, "unrelated failure")] if broken else []
    return f"✅ No Regression{over}" + (f" ({', '.join(asides)})" if asides else "")


def _why_unchecked(judgement: Judgement) -> str:
    if why := _why_unmeasured(judgement):
        return why
    if doubts := judgement.doubts:
        return _DOUBTS.get(doubts[0].code, "part of the check could not be made")
    if not (judgement.compared or has_base(judgement)):
        said = (part.no_baseline.code for part in judgement.parts if part.no_baseline)
        is_lost = Code.SEARCH_FAILED in said
        return "the baseline could not be fetched" if is_lost else "no baseline to compare with"
    if unchecked := count_metrics(row for row in judgement.timed if row.is_unchecked):
        return f"{counted(unchecked, 'result')} could not be compared"
    if judgement.loosened and not judgement.may_loosen and judgement.compared:
        return "this change loosens a check"
    if judgement.timed and all(row.verdict is Verdict.BROKEN for row in judgement.timed):
        return "every benchmark fails on base too"
    return "nothing could be compared"


def _why_unmeasured(judgement: Judgement) -> str:
    rows = judgement.where(lambda verdict: verdict is Verdict.UNAVAILABLE)
    faults = [(row.result, fault) for row in rows if (fault := row.result.unavailable)]
    if any(is_bug(fault) for _, fault in faults):
        return "a bug in devbench"
    if any(row.result.state.ending == "cancelled" for row in rows):
        return "the run was cancelled"
    if lost := {result.device.id for result, fault in faults if fault.code not in _NOT_THE_DEVICES}:
        return f"{counted(len(lost), 'device')} could not be used"
    return f"{counted(count_metrics(rows), 'benchmark')} did not run" if rows else ""


def _count(judgement: Judgement, wanted: Verdict) -> int:
    return count_metrics(judgement.where(lambda verdict: verdict is wanted))


def _counts(*counts: tuple[int, str]) -> str:
    return ", ".join(counted(count, noun) for count, noun in counts if count)
