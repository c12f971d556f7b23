"""The one queue from which all phones of a run take their trials."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from devbench.judge import Judgement, judge
from devbench.judge.evidence import TrialEvidence
from devbench.measure.case import Settings
from devbench.measure.case_run import CaseRun
from devbench.results.model import Results, State
from devbench.results.reasons import Code, Reason
from devbench.schedule import Scheduler, Step


class Dispatcher:
    """Holds the cases, their evidence and the scheduler, for one thread at a time."""

    def __init__(self, cases: Sequence[CaseRun], part: Results, settings: Settings) -> None:
        self._part = part
        self._cases = {case.task: case for case in cases}
        self._scheduler = Scheduler(
            list(self._cases),
            TrialEvidence(part),
            only=settings.metrics,
            sizes=settings.until_known,
        )
        self._changed = threading.Condition()
        self._present = {case: set(case.task.phones) for case in cases}
        """The phones that have not yet left each case."""
        self._served: set[CaseRun] = set()
        """The cases that some phone has given all that it could."""
        self._waiting: dict[str, Callable[[], None]] = {}
        for case in cases:
            self._scheduler.hear(case.task)

    def cases_of(self, phone: str) -> list[CaseRun]:
        return [case for case in self._cases.values() if phone in case.launchers]

    def has_work(self, phone: str, seconds: float) -> bool:
        with self._changed:
            return self._scheduler.next(phone, seconds) is not None

    def expect(self, phone: str, dismiss: Callable[[], None]) -> None:
        """Until it first asks for a trial, a phone is dismissed if its twins finish its work."""
        self._waiting[phone] = dismiss

    @contextmanager
    def changing(self, case: CaseRun) -> Iterator[None]:
        """For a block that uses a case."""
        with self._changed:
            yield
            self._scheduler.hear(case.task)

    @contextmanager
    def next(
        self, phone: str, seconds_left: Callable[[], float], check: Callable[[], None]
    ) -> Iterator[tuple[CaseRun, Step] | None]:
        """The step that is under way during the block; None when nothing more can come.

        It waits while other phones' trials could still give it work. `check` may raise meanwhile.
        """
        with self._changed:
            self._waiting.pop(phone, None)
            while True:
                check()
                self._skip_after_hangs(phone, left := seconds_left())
                if (chosen := self._scheduler.next(phone, left)) or not self._may_come(phone, left):
                    break
                self._changed.wait(0.2)
            if chosen:
                chosen[0].under_way.append(chosen[1])
        try:
            yield chosen and (self._cases[chosen[0]], chosen[1])
        finally:
            with self._changed:
                if chosen:
                    chosen[0].under_way.remove(chosen[1])
                self._changed.notify_all()

    def progress(self, phone: str) -> tuple[int, int]:
        """How many of a phone's cases have been screened, and how many it has."""
        with self._changed:
            cases = self.cases_of(phone)
            return sum(bool(case.state) or case.task.whole > 0 for case in cases), len(cases)

    def leave(self, phone: str, cases: Sequence[CaseRun], fault: Reason | None) -> list[CaseRun]:
        """Take a phone off these cases. Return those that it was the last to leave, now ended."""
        with self._changed:
            self._waiting.pop(phone, None)
            cases = [case for case in cases if phone in self._present[case]]
            for case in cases:
                self._present[case].discard(phone)
                if fault:
                    case.task.phones.discard(phone)
                elif phone in case.task.phones:
                    self._served.add(case)
            self._dismiss_the_idle()
            # After a bug of ours, no twin's numbers can be trusted to make up for it.
            is_ours = fault and fault.code is Code.BUG
            last = [case for case in cases if is_ours or not self._present[case]]
            unfinished = self._scheduler.unfinished() if last else set()
            for case in last:
                case.end(self._ending(case, fault, unfinished=case.task in unfinished))
            self._changed.notify_all()
            return last

    def judged(self, cases: Sequence[CaseRun]) -> Judgement | None:
        """The verdicts so far; None if none of these cases has anything to explain."""
        with self._changed:
            always = any(case.case.variant.benchmark.profile == "always" for case in cases)
            if not (always or self._scheduler.looks_slower([case.task for case in cases])):
                return None
            results = [result for case in self._cases.values() for result in case.results]
            return judge(self._part.model_copy(update={"results": results}))

    def _ending(self, case: CaseRun, fault: Reason | None, *, unfinished: bool) -> State:
        is_ours = fault and fault.code is Code.BUG
        if fault and (is_ours or (unfinished and case not in self._served)):
            return State.unavailable(fault)
        if unfinished:
            return State(ending="budget")
        return State(ending="launches" if self._part.launches else "decided")

    def _may_come(self, phone: str, left: float) -> bool:
        """Another model's trial can make a lead; and a twin's can end in a fault."""
        busy = (task for task in self._cases if task.under_way)
        return any(left > 0 or phone in task.phones for task in busy)

    def _dismiss_the_idle(self) -> None:
        for phone, dismiss in list(self._waiting.items()):
            cases = self.cases_of(phone)
            if all(case in self._served or case.state for case in cases):
                del self._waiting[phone]
                for case in cases:
                    self._present[case].discard(phone)
                dismiss()

    def _skip_after_hangs(self, phone: str, left: float) -> None:
        cases = self.cases_of(phone) if left < 0 else []
        if any(case.state and case.blames[phone].was_dear for case in cases):
            for case in cases:
                if not (case.is_screened or case.task.under_way):
                    case.end(State.unavailable(Code.NO_TURN_AFTER_HANG()))
