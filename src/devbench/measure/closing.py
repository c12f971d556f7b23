"""What a device does with the budget that is left once nothing is worth chasing.

The chase weighs each metric by itself. Two things are worth more launches only in view of the
whole run: the last few metrics that keep it from passing, and a second look at what was cleared
soonest. Like the chase, both rest only on the past, so they leave the promise whole.
"""

from collections.abc import Sequence

from devbench.measure.pairing import CaseRun
from devbench.stats.schedule import Step

_SECOND_LOOK_PAIRS = 4
"""Three pairs miss a head that is slow in one launch of four in 42% of runs, and four in 32%."""
_SECOND_LOOK_SHARE = 0.09
"""Of the time that the chase took. With what it turns up, that comes to about a tenth."""


class Closing:
    """The last launches of one device."""

    def __init__(self, cases: Sequence[CaseRun]) -> None:
        self._cases = cases
        self._chase_seconds: float | None = None

    def next(self, budget: float) -> tuple[CaseRun, Step] | None:
        """What to launch with so many seconds left, if anything."""
        spent = sum(case.seconds for case in self._cases)
        if self._chase_seconds is None:
            self._chase_seconds = spent
        allowance = (1 + _SECOND_LOOK_SHARE) * self._chase_seconds - spent
        cases = [case for case in self._cases if case.paired and not case.state]
        return _towards_a_pass(cases, budget) or _second_look(cases, min(budget, allowance))


def _towards_a_pass(cases: Sequence[CaseRun], seconds: float) -> tuple[CaseRun, Step] | None:
    """It takes every metric to pass, so go on only if all that are missing look within reach."""
    needs = [(*need, case) for case in cases if (need := case.need_to_pass())]
    if not needs or sum(cost for cost, _, _ in needs) > seconds:
        return None
    # The dearest is the likeliest to slip out of reach, which spares the others' launches.
    _, step, case = max(needs, key=lambda need: need[0])
    return case, step


def _second_look(cases: Sequence[CaseRun], seconds: float) -> tuple[CaseRun, Step] | None:
    """A head that is slow only now and then gives no hint until one of its slow launches."""
    due = (
        case
        for case in cases
        if 2 * case.pace.whole <= seconds and case.fewest_pairs_cleared < _SECOND_LOOK_PAIRS
    )
    case = min(due, key=lambda case: case.pace.whole, default=None)
    return (case, Step()) if case else None
