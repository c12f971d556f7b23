"""What `judge` concludes: a comparison for each metric, and remarks beside them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low
from typing import Self

from devbench.judge.limits import Crossing
from devbench.results.model import EarlierRegression, Metric, Result, Results, Varied
from devbench.results.reasons import Code, Effect, Reason
from devbench.results.verdict import Evidence, FailOn, Status, Verdict
from devbench.stats.estimate import fraction, log_ratio

_MOST_TOO_NOISY = 1 / 3
"""With a larger share of its metrics too noisy to check, a run does not pass."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """The verdict on one metric of one result, or on the whole result if `metric` is None."""

    result: Result
    metric: Metric | None
    """Head's; base's if it was removed; one with no launches for an entry that only failed."""
    verdict: Verdict
    evidence: Evidence | None = None
    gates: bool = True
    """Whether it counts in the status: as its metric does, but see `secondary`."""
    base_metric: Metric | None = None
    """What it was compared with, in base's own unit."""
    pairs: int = 0
    """How many pairs the verdict rests on."""
    launches: int = 0
    """How many launches: more than twice that, where a coin chose single ones."""
    base: float | None = None
    """Base's typical launch, in `metric`'s unit."""
    head: float | None = None
    change: float | None = None
    """Head over base, minus one; None where base is zero or absent."""
    low: float | None = None
    """With `high`, the 95% interval of `change`."""
    high: float | None = None
    notes: tuple[Reason, ...] = ()
    """What qualifies the verdict, what could have been found, and what would settle it."""
    reason: Reason | None = None
    """What explains the verdict: a failure or a fault, which `notes` does not repeat; a caveat
    that changed the verdict; or else the first note."""
    margin: float | None = None
    """The slowdown that a pass rules out, as a fraction; None if it is too noisy to check."""
    looks_slower: bool = False
    """It is `inconclusive`, and likely enough to be slower that it withholds a pass."""
    is_in_question: bool = False
    """Its pairs rule out neither its earlier regression, nor that it crossed its limit."""
    crossing: Crossing = Crossing.WITHIN
    """Where it stands to its `limit`."""
    is_output: bool = False
    """It is of an output, not of a number."""

    def __post_init__(self) -> None:
        if self.reason is None and self.notes:
            object.__setattr__(self, "reason", self.notes[0])

    @property
    def limit(self) -> float | None:
        """The worst value allowed, in `metric`'s unit."""
        return self.metric.policy.limit if self.metric else None

    @property
    def loss(self) -> float:
        """The estimated change as a fraction, above zero if for the worse."""
        if not self.metric or self.base is None or self.head is None:
            return 0.0
        sign = -1 if self.metric.better == "higher" else 1
        return fraction(sign * log_ratio(self.base, self.head))

    @property
    def is_worrying(self) -> bool:
        """Whether it gates and looks slower, by more than any margin that it has."""
        return self.gates and self.looks_slower and self.loss > (self.margin or 0.0)

    @property
    def is_proved_slower(self) -> bool:
        """Whether head's build is, be it only by as much as the luck of a build might explain."""
        maybe_luck = self.reason and self.reason.code is Code.BUILD_NOISE_UNKNOWN
        return self.verdict is Verdict.REGRESSED or bool(maybe_luck)

    @property
    def is_too_noisy(self) -> bool:
        """Whether main's own noise excuses it from a pass. It can still be `regressed`."""
        is_open = self.verdict is Verdict.INCONCLUSIVE and self.evidence is Evidence.PAIRED
        return is_open and self.margin is None

    @property
    def is_unchecked(self) -> bool:
        """A new, removed or broken benchmark is not, nor is one whose `version` was raised."""
        code = self.reason.code if self.reason else None
        unmatched = self.verdict is Verdict.INCOMPARABLE and code is not Code.VERSION_CHANGED
        return unmatched or self.verdict is Verdict.UNAVAILABLE or code is Code.NAME_VARIES

    def amended(self, verdict: Verdict, caveat: Reason) -> Self:
        """A copy with one more note, which becomes its reason if it changes the verdict."""
        reason = self.reason if verdict is self.verdict else caveat
        return replace(self, verdict=verdict, notes=(*self.notes, caveat), reason=reason)

    def overruled(self, verdict: Verdict, reason: Reason) -> Self:
        """A copy with another verdict, to which the notes so far do not apply."""
        return replace(self, verdict=verdict, notes=(reason,), reason=reason)


@dataclass(frozen=True, slots=True)
class Remark:
    """Something about one metric that is not a verdict."""

    result: Result
    metric: str | None
    reason: Reason


@dataclass(frozen=True)
class Judgement:
    """The verdicts on one suite at one commit."""

    parts: tuple[Results, ...]
    comparisons: tuple[Comparison, ...]
    """In the order of the results."""
    loosened: tuple[Remark, ...] = ()
    """Where head asks less of itself than base did. It is judged by base's settings there."""
    creep: tuple[Remark, ...] = ()
    """Metrics whose small steps on the target branch add up past their threshold."""
    is_clear: bool = False
    """Of the metrics that have pairs: none looks slower, and their margins are ruled out."""
    fixed: tuple[EarlierRegression, ...] = ()
    """What regressed at an earlier push, and whose size is now ruled out."""
    not_ruled_out: tuple[EarlierRegression, ...] = ()
    """The rest of those, be they regressed again, undecided or not measured."""
    may_loosen: bool = False
    """Whether somebody has accepted all that is `loosened`. Until then, that withholds a pass."""

    @cached_property
    def status(self) -> Status:
        """What the run comes to. Nothing else decides on a pass."""
        for verdict in (Verdict.FAILED, Verdict.REGRESSED, Verdict.SUSPECT):
            if self.count([verdict]):
                return Status(verdict.value)
        if self.is_unchecked:
            return Status.NOT_CHECKED
        rows = [row for row in self.timed if row.verdict.compared]
        unbounded = any(
            row.verdict is Verdict.INCONCLUSIVE and row.margin is None and not row.is_too_noisy
            for row in rows
        )
        passes = self.is_clear and not (unbounded or self.is_too_noisy or self.not_ruled_out)
        return Status.PASSED if passes else Status.UNDECIDED

    @property
    def is_unchecked(self) -> bool:
        """Whether something was not measured or not compared, whatever else was found."""
        if self.doubts or (self.loosened and not self.may_loosen):
            return True
        return not self.compared or any(row.is_unchecked for row in self.timed)

    def fails(
        self, fail_on: FailOn, is_accepted: Callable[[Comparison], bool] = lambda row: False
    ) -> bool:
        """Whether the run comes to anything in `fail_on`, apart from the rows that are accepted.

        A graver finding does not hide that something was not checked. A suspect is undecided too.
        """
        found: set[Verdict | Status] = {
            row.verdict for row in self.comparisons if row.gates and not is_accepted(row)
        }
        if self.is_unchecked:
            found.add(Status.NOT_CHECKED)
        if self.status is Status.UNDECIDED or Verdict.SUSPECT in found:
            found.add(Status.UNDECIDED)
        return not found.isdisjoint(fail_on)

    @cached_property
    def timed(self) -> list[Comparison]:
        """The gating rows, but for the payload's size, which alone says nothing."""
        rows = (row for row in self.comparisons if row.gates)
        return [row for row in rows if not (row.metric and row.metric.is_payload_size)]

    @property
    def is_too_noisy(self) -> bool:
        """Whether too many of the metrics that have pairs are too noisy to check."""
        paired = (row for row in self.timed if row.evidence is Evidence.PAIRED)
        rows = [row for row in paired if not (row.metric and row.metric.follows)]
        return sum(row.is_too_noisy for row in rows) > _MOST_TOO_NOISY * len(rows)

    @cached_property
    def margin(self) -> float | None:
        """That of the typical metric, which a pass names; None if nothing was measured."""
        rows = [row for row in self.timed if row.margin and row.verdict.compared]
        noisy = [row for row in rows if row.evidence is not Evidence.EXACT]
        return median_low(row.margin or 0.0 for row in noisy or rows) if rows else None

    @property
    def less_closely(self) -> list[Comparison]:
        """The metrics that a pass checks to a wider margin than it names, or not at all."""
        named = self.margin or 0.0
        return [row for row in self.timed if row.is_too_noisy or (row.margin or 0.0) > named]

    @property
    def conclusion(self) -> Verdict:
        """The gravest gating verdict. With none, nothing was cleared either."""
        verdicts = (row.verdict for row in self.comparisons if row.gates)
        return min(verdicts, key=lambda verdict: verdict.order, default=Verdict.INCONCLUSIVE)

    @property
    def compared(self) -> bool:
        """Whether any gating metric, the payload's size apart, was held against base."""
        return any(row.verdict.compared for row in self.timed)

    @property
    def varied(self) -> Varied | None:
        """Set where the sides are settings of one build, which makes it a question and no gate."""
        return next((part.varied for part in self.parts if part.varied), None)

    @property
    def doubts(self) -> list[Reason]:
        """Why even cleared metrics are no pass: base was not base, or the work was not the same."""
        reasons = [
            reason
            for part in self.parts
            for said in (part.reasons, *(result.reasons for result in part.results))
            for reason in said
            if Effect.WITHHOLDS in reason.code.effect
        ]
        baselines = [part.baseline for part in self.parts if part.baseline]
        reasons += [Code.OLDER_BASELINE(commits=one.distance) for one in baselines if one.distance]
        return list(dict.fromkeys(reasons))

    def where(self, predicate: Callable[[Verdict], bool]) -> list[Comparison]:
        """The gating comparisons whose verdict satisfies `predicate`."""
        return [row for row in self.comparisons if row.gates and predicate(row.verdict)]

    def count(self, verdicts: Collection[Verdict]) -> int:
        """How many gating comparisons have one of these verdicts."""
        return sum(row.gates and row.verdict in verdicts for row in self.comparisons)
