"""The one queue from which all phones of a run take their trials."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from devbench.judge import Judgement, judge
from devbench.judge.evidence import TrialEvidence
from devbench.measure.case import Outlook, Settings
from devbench.measure.case_run import CaseRun
from devbench.results.model import Results, State
from devbench.results.reasons import Code, Reason
from devbench.schedule import Scheduler, Step


class Dispatcher:
    """Holds the cases, their evidence and the scheduler, for one thread at a time."""

    def __init__(self, cases: Sequence[CaseRun], part: Results, settings: Settings) -> None:
        self._part, self._evidence = part, TrialEvidence(part)
        self._cases = {case.task: case for case in cases}
        self._scheduler = Scheduler(
            list(self._cases),
            self._evidence,
            only=settings.metrics,
            sizes=settings.until_known,
        )
        self._changed = threading.Condition()
        self._present = {case: set(case.task.phones) for case in cases}
        """The phones that have not yet left each case, until the last one has."""
        self._served: set[CaseRun] = set()
        """The cases that some phone has given all that it could."""
        self._faults: dict[CaseRun, Reason] = {}
        """Why the last phone that failed a case did so."""
        self._waiting: dict[str, Callable[[], None]] = {}
        """The phones that cannot launch yet, each with a way to dismiss it."""
        self._idle: set[str] = set()
        """The phones for which there was no trial, since the last one ended."""
        for case in cases:
            self._scheduler.hear(case.task)

    def cases_of(self, phone: str) -> list[CaseRun]:
        return [case for case in self._cases.values() if phone in case.launchers]

    def has_work(self, phone: str, seconds: float) -> bool:
        with self._changed:
            return self._scheduler.next(phone, seconds) is not None

    def expect(self, phone: str, dismiss: Callable[[], None]) -> None:
        """Until it next asks for a trial, a phone is dismissed if its twins finish its work."""
        with self._changed:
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
                if chosen := self._scheduler.next(phone, left):
                    chosen[0].under_way.append(chosen[1])
                    self._idle.discard(phone)
                    break
                self._idle.add(phone)
                if not self._may_come(phone, left):
                    break
                self._changed.wait(0.2)
        try:
            yield chosen and (self._cases[chosen[0]], chosen[1])
        finally:
            with self._changed:
                if chosen:
                    chosen[0].under_way.remove(chosen[1])
                    self._idle.clear()
                self._changed.notify_all()

    def progress(self, phone: str) -> tuple[int, int]:
        """How many of a phone's cases have been screened, but never all; and how many it has."""
        with self._changed:
            cases = self.cases_of(phone)
            screened = sum(bool(case.state) or case.task.whole > 0 for case in cases)
            return min(screened, len(cases) - 1), len(cases)

    def outlook(self, seconds_left: float) -> Outlook:
        with self._changed:
            cases = self._cases.values()
            failed = [
                one.case.variant.label
                for one in cases
                if one.state and one.state.ending == "failed"
            ]
            if not self._evidence.tracks:
                return Outlook(seconds_left, failed)
            slower, leads = ([one.head.name for one in it] for it in self._scheduler.so_far())
            return Outlook(seconds_left, failed, slower, leads, is_compared=True)

    def leave(self, phone: str, cases: Sequence[CaseRun], fault: Reason | None) -> list[CaseRun]:
        """Take a phone off these cases. Return all that no phone is left on, now ended."""
        with self._changed:
            self._waiting.pop(phone, None)
            self._changed.notify_all()
            for case in cases:
                if phone not in self._present.get(case, ()):
                    continue
                self._present[case].discard(phone)
                if fault:
                    case.task.phones.discard(phone)
                    self._faults[case] = fault
                    self._idle.clear()
                elif phone in case.task.phones:
                    self._served.add(case)
            if fault and fault.code is Code.BUG:
                # No twin's numbers can be trusted to make up for it.
                for case in cases:
                    if self._present.pop(case, None) is not None:
                        case.end(State.unavailable(fault))
            self._dismiss_the_needless()
            last = [case for case, phones in self._present.items() if not phones]
            unfinished = self._scheduler.unfinished() if last else set()
            for case in last:
                case.end(self._ending(case, unfinished=case.task in unfinished))
                del self._present[case]
            return last

    def judged(self, cases: Sequence[CaseRun]) -> Judgement | None:
        """The verdicts so far; None if none of these cases has anything to explain."""
        with self._changed:
            always = any(case.case.variant.benchmark.profile == "always" for case in cases)
            if not (always or self._scheduler.looks_slower([case.task for case in cases])):
                return None
            results = [result for case in self._cases.values() for result in case.results]
            return judge(self._part.model_copy(update={"results": results}))

    def _ending(self, case: CaseRun, *, unfinished: bool) -> State:
        if unfinished and case in self._faults and case not in self._served:
            return State.unavailable(self._faults[case])
        if unfinished:
            return State(ending="budget")
        return State(ending="launches" if self._part.launches else "decided")

    def _may_come(self, phone: str, left: float) -> bool:
        """Another model's trial can make a lead; and a twin's can end in a fault."""
        has_time = left + (self._part.confirm or 0.0) > 0
        return any(
            has_time or phone in case.task.phones
            for case, phones in self._present.items()
            for other in phones - self._idle
            if other not in self._waiting or self._has_to_answer(other, case)
        )

    def _has_to_answer(self, phone: str, case: CaseRun) -> bool:
        """Whether it has a failure to follow up, as when a launch may have taken it down."""
        return not case.state and case.task.follow_up(phone) is not None

    def _dismiss_the_needless(self) -> None:
        for phone, dismiss in list(self._waiting.items()):
            cases = [case for case in self.cases_of(phone) if phone in self._present.get(case, ())]
            if all(
                case.state or (case in self._served and not self._has_to_answer(phone, case))
                for case in cases
            ):
                del self._waiting[phone]
                for case in cases:
                    self._present[case].discard(phone)
                dismiss()

    def _skip_after_hangs(self, phone: str, left: float) -> None:
        cases = self.cases_of(phone) if left < 0 else []
        if any(case.state and case.blames[phone].was_dear for case in cases):
            for case in cases:
                if not (case.is_screened or case.task.under_way):
                    why = "It was not launched, as another benchmark's failures used up the budget."
                    case.end(State.unavailable(Code.NO_TURN(text=why)))
