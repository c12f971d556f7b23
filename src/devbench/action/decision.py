"""What the verdicts come to, given `fail-on` and the labels: for the job, and for the reader."""

from collections.abc import Sequence
from dataclasses import replace

from devbench.action import accepting
from devbench.action.accepting import EVERYTHING, Consent
from devbench.action.findings import Handover
from devbench.action.gathering import Part
from devbench.action.inputs import Inputs
from devbench.action.job import Ruling, context_of
from devbench.github.comment import Alarm, LastVerdict
from devbench.github.workflow import Event
from devbench.judge import Comparison, Judgement
from devbench.report import Context, has_news, headline
from devbench.report.names import Names
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Finding, Verdict, parse_fail_on

_NAMED_METRICS = 3


class JobDecision:
    def __init__(
        self, findings: Handover, inputs: Inputs, event: Event, reasons: Sequence[Reason] = ()
    ) -> None:
        """`reasons` are what the report is to say beside the results' own."""
        self._findings, self._inputs, self._event = findings, inputs, event
        judgement = findings.judgement()
        self._labels = [c.accepted for c in findings.consents.values() if c.accepted is not None]
        self._worse = accepting.worse(judgement)
        self._unaccepted = [row for row in self._worse if not accepting.covers(self._labels, row)]
        fail_on = parse_fail_on(inputs.fail_on)
        accepted = {id(row) for row in self._worse} - {id(row) for row in self._unaccepted}
        self._failing = judgement.fails(fail_on, lambda row: id(row) in accepted)
        self._acceptable = not judgement.fails(
            fail_on, lambda row: row.verdict.finding is Finding.WORSE
        )
        outgrown = [self._outgrown(judgement)] if self._labels and self._unaccepted else []
        self.judgement = with_reasons(judgement, [*outgrown, *reasons])

    @property
    def context(self) -> Context:
        findings = self._findings
        context = context_of(self._event, _gravest(self.judgement, findings.parts).outcome)
        some_accepted = len(self._unaccepted) < len(self._worse)
        context = replace(context, accepted=some_accepted and not self.regressions)
        if self._event.relays or self._inputs.role == "measure":
            return context
        can_label = bool(findings.consents) and not self._labels and not findings.failure
        return replace(
            context,
            fail_on=self._inputs.fail_on,
            fails=bool(findings.failure or self._failing),
            label_helps=self._failing and self._acceptable and can_label,
        )

    @property
    def regressions(self) -> list[Comparison]:
        """The proved ones that no label covers."""
        return [row for row in self._unaccepted if row.verdict is Verdict.REGRESSED]

    @property
    def is_news(self) -> bool:
        return has_news(self.judgement) or bool(self._findings.failure)

    @property
    def title(self) -> str:
        return headline(self.judgement, self.context)

    @property
    def ruling(self) -> Ruling:
        by_verdicts = Ruling(exit_status=1 if self._failing else 0, title=self.title)
        return self._findings.failure or by_verdicts

    def record(self, consent: Consent) -> LastVerdict:
        """What the comment on a pull request with this consent is to remember."""
        shown = accepting.sizes_of(self._worse)
        alarm = Alarm.SUSPECTED if self._unaccepted else Alarm.NONE
        if self._failing or self.regressions or self.judgement.count([Verdict.FAILED]):
            alarm = Alarm.PROVED
        accepted = shown if consent.accepted == EVERYTHING else consent.accepted
        return LastVerdict(alarm=alarm, shown=shown, accepted=accepted, labelling=consent.labelling)

    def _outgrown(self, judgement: Judgement) -> Reason:
        names = Names(result.device for part in judgement.parts for result in part.results)
        rows = self._unaccepted[:_NAMED_METRICS]
        metrics = [names.case(row.result, row.metric.name if row.metric else None) for row in rows]
        return Code.LABEL_OUTGROWN(metrics=metrics, more=len(self._unaccepted) - len(rows))


def with_reasons(judgement: Judgement, reasons: Sequence[Reason]) -> Judgement:
    """A copy whose report begins with these too."""
    first, *rest = judgement.parts
    first = first.model_copy(update={"reasons": [*reasons, *first.reasons]})
    return replace(judgement, parts=(first, *rest))


def _gravest(judgement: Judgement, parts: list[Part]) -> Part:
    """The part whose baseline a reader is likeliest to want."""
    worst = {id(row.result) for row in judgement.comparisons if row.verdict is judgement.conclusion}
    return max(parts, key=lambda part: any(id(one) in worst for one in part.judged.results))
