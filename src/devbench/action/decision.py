"""What the verdicts come to, given `fail-on` and the labels: for the job, and for the reader."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from devbench.action import accepting
from devbench.action.findings import Handover
from devbench.action.gathering import Part
from devbench.action.inputs import Inputs
from devbench.action.job import Ruling, context_of
from devbench.github.comment import Alarm, LastVerdict, VerdictTerms
from devbench.github.statuses import State
from devbench.github.workflow import Event
from devbench.judge import Comparison, Judgement, to_remember
from devbench.report import Context, has_news, headline
from devbench.report.names import Names
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Finding, Verdict, parse_fail_on

_NAMED_METRICS = 3


class JobDecision:
    def __init__(
        self,
        findings: Handover,
        inputs: Inputs,
        event: Event,
        reasons: Sequence[Reason] = (),
        page: str | None = None,
    ) -> None:
        """`reasons` are said beside the results' own, and `page` is the full page's address."""
        self._findings, self._inputs, self._event, self._page = findings, inputs, event, page
        judgement, fail_on = findings.judgement, parse_fail_on(inputs.fail_on)
        self._labels = [c.accepted for c in findings.consents.values() if c.accepted is not None]
        self._worse = accepting.worse(judgement)
        self._unaccepted = [row for row in self._worse if not accepting.covers(self._labels, row)]
        tolerant = replace(judgement, may_loosen=True)
        if accepting.covers_loosening(self._labels, judgement):
            judgement = tolerant
        accepted = {id(row) for row in self._worse} - {id(row) for row in self._unaccepted}
        self._failing = judgement.fails(fail_on, lambda row: id(row) in accepted)
        self._acceptable = not tolerant.count([Verdict.FAILED]) and not tolerant.fails(
            fail_on, lambda row: row.verdict.finding is Finding.WORSE
        )
        self.judgement = with_reasons(judgement, [*self._not_covered(judgement), *reasons])

    @property
    def context(self) -> Context:
        findings = self._findings
        context = context_of(self._event, _gravest(self.judgement, findings.parts).outcome)
        some_accepted = len(self._unaccepted) < len(self._worse)
        accepted = some_accepted and not self.regressions
        context = replace(
            context, accepted=accepted, page_url=self._page, suite=findings.owner.title
        )
        if self._event.relays or self._inputs.role == "measure":
            return context
        can_label = self._event.proposes and not self._labels and not findings.failure
        return replace(
            context,
            fails=bool(findings.failure or self._failing),
            label_helps=self._is_proved_bad and self._acceptable and can_label,
            label_needs_a_run=findings.label_needs_a_run,
        )

    @property
    def regressions(self) -> list[Comparison]:
        """The proved ones that no label covers."""
        return [row for row in self._unaccepted if row.verdict is Verdict.REGRESSED]

    @property
    def is_news(self) -> bool:
        return has_news(self._findings.judgement) or bool(self._findings.failure)

    @property
    def title(self) -> str:
        return headline(self.judgement, self.context)

    @property
    def ruling(self) -> Ruling:
        by_verdicts = Ruling(exit_status=1 if self._failing else 0, title=self.title)
        return self._findings.failure or by_verdicts

    @property
    def state(self) -> State:
        """Of the commit's status, which is red for any ❌, even one that lets the job pass."""
        if self._findings.failure:
            return "error"
        return "failure" if self._is_proved_bad else "success"

    def record(self) -> LastVerdict:
        """What a comment is to remember of this verdict."""
        judgement, inputs = self._findings.judgement, self._inputs
        measured = {part.commit for part in judgement.parts}
        is_loose = bool(judgement.loosened) and not self.judgement.may_loosen
        doubt = Alarm.SUSPECTED if self._unaccepted or is_loose else Alarm.NONE
        return LastVerdict(
            terms=VerdictTerms(fail_on=inputs.fail_on, parts=inputs.parts, page=self._page),
            regressions=[
                one.model_copy(update={"commit": self._event.head})
                if one.commit in measured
                else one
                for one in to_remember(judgement)
            ],
            alarm=Alarm.PROVED if self._is_proved_bad else doubt,
            shown=accepting.shown_by(judgement),
        )

    @property
    def _is_proved_bad(self) -> bool:
        return bool(self._failing or self.regressions or self.judgement.count([Verdict.FAILED]))

    def _not_covered(self, judgement: Judgement) -> Iterator[Reason]:
        """Why the label does not help, if it may be there."""
        names = Names(result.device for part in judgement.parts for result in part.results)
        beyond = [(row.result, row.metric.name if row.metric else None) for row in self._unaccepted]
        beyond += [
            (one.result, one.metric) for one in judgement.loosened if not judgement.may_loosen
        ]
        metrics = list(dict.fromkeys(names.case(*one) for one in beyond))
        if metrics and any(consent.unread for consent in self._findings.consents.values()):
            yield Code.LABEL_UNREAD()
        elif metrics and self._labels:
            named, more = metrics[:_NAMED_METRICS], len(metrics[_NAMED_METRICS:])
            yield Code.LABEL_OUTGROWN(metrics=named, more=more)


def with_reasons(judgement: Judgement, reasons: Sequence[Reason]) -> Judgement:
    """A copy whose report begins with these too."""
    first, *rest = judgement.parts
    first = first.model_copy(update={"reasons": [*reasons, *first.reasons]})
    return replace(judgement, parts=(first, *rest))


def _gravest(judgement: Judgement, parts: list[Part]) -> Part:
    """The part whose baseline a reader is likeliest to want."""
    worst = {id(row.result) for row in judgement.comparisons if row.verdict is judgement.conclusion}
    return max(parts, key=lambda part: any(id(one) in worst for one in part.judged.results))
