"""The two lines under the title: what happened and what to do; then what qualifies that."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from devbench.judge import Comparison, Crossing, Judgement
from devbench.report import numbers
from devbench.report.context import Context
from devbench.report.doubt import doubt_of, endings_of
from devbench.report.escape import one_line
from devbench.report.grid import Grid, count_metrics
from devbench.report.names import NAME_LIMIT, is_hash
from devbench.report.numbers import counted, setting
from devbench.report.rows import change_of, unit_of, worded, worsening
from devbench.report.title import tells_nothing
from devbench.report.wording import phrase
from devbench.results.model import EarlierRegression
from devbench.results.reasons import Code
from devbench.results.verdict import Status, Verdict

_NAMED = 3


class Advice:
    def __init__(self, judgement: Judgement, context: Context, grid: Grid) -> None:
        self._judgement, self._context, self._grid = judgement, context, grid

    def action(self, unchecked: str) -> str:
        """`unchecked` is why the run was not checked, if that is said here and not below."""
        if self._judgement.varied:
            return ""
        return " ".join(filter(None, [self._finding(unchecked), self._job()]))

    def details(self) -> str:
        """What became of the last push's regressions, and how closely a pass looked."""
        judgement = self._judgement
        if judgement.status is Status.PASSED:
            return self._coverage()
        return self._earlier(judgement.fixed, "fixed")

    def _finding(self, unchecked: str) -> str:
        match self._judgement.status:
            case Status.FAILED:
                return self._failure()
            case Status.REGRESSED:
                return f"{self._regression()}. {self._fix_or_accept()}"
            case Status.SUSPECT:
                return self._suspicion()
            case Status.NOT_CHECKED:
                return (
                    unchecked or "This is not a pass. Mend what is listed below, and run it again."
                )
            case Status.UNDECIDED:
                return self._doubt()
            case Status.PASSED:
                fixed = self._earlier(self._judgement.fixed, "fixed")
                return " ".join(filter(None, ["Nothing to do.", fixed, self._broken()]))

    def _broken(self) -> str:
        rows = self._with(Verdict.BROKEN)
        verb = "fails" if count_metrics(rows) == 1 else "fail"
        return f"{self._named(rows)} {verb} without this change too." if rows else ""

    def _job(self) -> str:
        """Only where the job's colour is not what the title would suggest."""
        context, status = self._context, self._judgement.status
        is_red = status is Status.FAILED or (status is Status.REGRESSED and not context.accepted)
        if context.fails and not is_red:
            return "This fails the job."
        if is_red and context.fails is False:
            return f"The job still passes, as `fail-on` does not name `{status}`."
        return ""

    def _failure(self) -> str:
        rows = self._with(Verdict.FAILED)
        is_one = count_metrics(rows) == 1
        said = f"{self._named(rows)} {_how_it_fails(rows) if is_one else 'fail'}"
        if self._with(Verdict.REGRESSED) and not self._context.accepted:
            said, is_one = f"{said}, and {self._regression()}", False
        return f"{said}. Fix {'that' if is_one else 'those'}: the details are below."

    def _regression(self) -> str:
        return self._slowdown(self._with(Verdict.REGRESSED), "is")

    def _slowdown(self, rows: Sequence[Comparison], verb: str) -> str:
        """The largest stands for all."""
        worst = max(rows, key=worsening)
        change = change_of(worst)
        said = f"{self._named([worst])} " + (f"{verb} {change}" if change else "changed")
        if worst.crossing is Crossing.CROSSED and worst.limit is not None:
            said += f" and past its limit of {numbers.amount(worst.limit, unit_of(worst))}"
        if more := count_metrics(rows) - 1:
            said += f" (the worst of {more + 1:,} metrics)"
        return said

    def _fix_or_accept(self) -> str:
        context = self._context
        if context.accepted:
            return "Nothing to do: the label `devbench-accept` marks that as intended."
        if context.occasion == "pull request" and (context.label_helps or not context.fails):
            return f"Fix it, or {context.how_to_accept} if that is intended."
        return "Fix it, unless that is intended."

    def _suspicion(self) -> str:
        rows = self._with(Verdict.SUSPECT)
        said = f"{self._slowdown(rows, 'looks')}, but that is not proved."
        if all(row.is_proved_slower for row in rows):
            said = f"{self._slowdown(rows, 'is')}, but that may be the luck of this build."
        if self._context.accepted:
            return f"{said} {self._fix_or_accept()}"
        if all(row.reason and row.reason.code is Code.LOOKS_WORSE for row in rows):
            return f"{said} {self._measure_more(rows)}"
        return f"{said} Check whether this change explains it: the doubt is given below."

    def _doubt(self) -> str:
        _, advice, rows = doubt_of(self._judgement)
        return advice.format(
            named=self._named(rows),
            slowdown=self._slowdown(rows, "looks"),
            earlier=self._earlier(self._judgement.not_ruled_out, "not yet shown to be fixed"),
            remedy=self._measure_more(rows),
        )

    def _measure_more(self, rows: list[Comparison]) -> str:
        endings = endings_of(rows)
        if not endings:
            first = (
                "Launch each side several times, or let"
                if tells_nothing(self._judgement)
                else "Let"
            )
            return f"{first} `devbench run` launch base's build in turns with this one."
        if "launches" in endings:
            return "Raise `--launches`, or leave it out."
        if "budget" not in endings:
            return "Make the benchmark steadier: `devbench calibrate` shows how noisy it is."
        is_local = self._context.occasion == "local"
        again = "Run it again with `--resume`" if is_local else "Re-run the job"
        return f"{again} to go on measuring, or raise `budget`."

    def _earlier(self, regressions: Iterable[EarlierRegression], state: str) -> str:
        """Such as "`tg32`, 31% slower at 16e3dba, is fixed."."""
        largest_first = sorted(regressions, key=lambda one: -(one.size or 0.0))
        if not largest_first:
            return ""
        one = largest_first[0]
        rows = (row for row in self._judgement.comparisons if one.is_of(row.result))
        row = next((row for row in rows if row.metric and row.metric.name == one.metric), None)
        name = self._named([row]) if row else _quoted(one_line(one.metric, NAME_LIMIT))
        was = worded(one.change, row.metric) if row and one.change else "worse"
        when = f"at {one.commit[:7]}" if one.commit and is_hash(one.commit) else "before"
        more = len({(each.key[0], each.metric) for each in largest_first}) - 1
        others = f" So {'is' if more == 1 else 'are'} {counted(more, 'other metric')}." * (more > 0)
        return f"{name}, {was} {when}, is {state}.{others}"

    def _coverage(self) -> str:
        """Which metrics a pass checked less closely than its title says."""
        loosest: dict[str, float] = defaultdict(float)
        for row in self._judgement.less_closely:
            (name,) = self._grid.names([row])
            loosest[name] = max(loosest[name], row.margin or float("inf"))
        if not loosest:
            return ""
        noisy = [name for name, margin in loosest.items() if margin == float("inf")]
        wider = {name: margin for name, margin in loosest.items() if margin < float("inf")}
        clauses = []
        if wider:
            verb = "was" if len(wider) == 1 else "were"
            widest = setting(max(wider.values()))
            clauses.append(f"{_listed([*wider])} {verb} checked only for a slowdown over {widest}")
        if noisy:
            verb = "is" if len(noisy) == 1 else "are"
            clauses.append(f"{_listed(noisy)} {verb} too noisy to check")
        total = count_metrics(row for row in self._judgement.timed if row.verdict.compared)
        return f"Of {counted(total, 'metric')}, {', and '.join(clauses)}."

    def _with(self, wanted: Verdict) -> list[Comparison]:
        return self._judgement.where(lambda verdict: verdict is wanted)

    def _named(self, rows: Iterable[Comparison]) -> str:
        return _listed(self._grid.names(rows))


def _how_it_fails(rows: Sequence[Comparison]) -> str:
    """Such as "was killed by SIGSEGV", if that is short and the same on every model."""
    reason, *others = {row.reason for row in rows}
    if others or reason is None or reason.code not in (Code.CRASHED, Code.TIMED_OUT):
        return "fails"
    return one_line(phrase(reason), 120)


def _listed(names: Sequence[str]) -> str:
    """Such as "`a`, `b`, `c` and 2 others"."""
    words = [_quoted(name) for name in names[:_NAMED]]
    words += [counted(len(names) - _NAMED, "other")] if len(names) > _NAMED else []
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _quoted(name: str) -> str:
    return f"`{one_line(name, 120).replace('`', chr(39)) or '?'}`"
