"""Holding what head computes against what base does, launch by launch.

Base's first value is the reference. Head's later values and base's own are held against it alike,
so an output that merely wavers differs on both sides, and convicts no more often than noise does.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from devbench.measure.outcome import Outcome, Rank
from devbench.readers import Value, difference, digest, preview
from devbench.results.model import OutputCheck, Result, Side
from devbench.results.reasons import Code, Reason
from devbench.stats.bank import Bank
from devbench.stats.failures import Record, evidence, is_worth_chasing
from devbench.suite.config import Benchmark, OutputTolerance

_SHARE_OF_ALPHA = 0.25
_NOTHING = "nothing"


@dataclass
class _Watch:
    """One output of one rank."""

    check: OutputCheck
    tolerance: OutputTolerance
    first: dict[Side, Value | None] = field(default_factory=dict)
    """None where that launch did not give it."""

    @property
    def records(self) -> tuple[Record, Record]:
        return Record(self.check.base_launches), Record(self.check.launches, self.check.differing)

    def add(self, values: Mapping[Side, Value | None], alpha: float) -> None:
        check, head = self.check, values.get("head")
        if head is not None and "head" not in self.first:
            self.first["head"], check.value, check.digest = head, preview(head), digest(head)
        elif "base" not in values and self._differs(self.first.get("head"), head):
            check.digest = None
        if check.state in ("changed", "wavers"):
            return
        if "base" in values:
            self._add_pair(values["base"], head, alpha)
        elif head is not None and check.state == "missing":
            check.state = "alone"

    def _add_pair(self, base: Value | None, head: Value | None, alpha: float) -> None:
        check = self.check
        if "base" in self.first:
            check.base_launches += 1
        reference = self.first.setdefault("base", base)
        if self._differs(reference, base):
            check.state, check.digest = "wavers", None
        elif reference is None:
            check.state = "alone" if "head" in self.first else "missing"
        else:
            found = self._differs(reference, head)
            check.launches += 1
            check.differing += found is not None
            check.difference = check.difference or found
            proved = evidence(*self.records) * alpha >= 1
            check.state = "changed" if proved else "differs" if check.differing else "same"

    def _differs(self, base: Value | None, head: Value | None) -> Reason | None:
        if base is None or head is None:
            texts = [_NOTHING if value is None else preview(value) for value in (base, head)]
            return None if base is head else Code.OUTPUT_CHANGED(base=texts[0], head=texts[1])
        found = difference(base, head, self.tolerance.relative, self.tolerance.absolute)
        if found is None:
            return None
        if found.kind != "number":
            return Code.OUTPUT_CHANGED(base=found.base, head=found.head)
        return Code.OUTPUT_OFF(
            base=found.base,
            head=found.head,
            index=list(found.index),
            error=found.error,
            differing=found.differing,
            size=found.size,
        )


class OutputWatch:
    """Follows the outputs of one case, in its whole launches."""

    def __init__(self, benchmark: Benchmark, alpha: float, bank: Bank) -> None:
        """A case that has outputs takes their part of its `alpha` out of the `bank`."""
        self._declared = benchmark.outputs
        self._asked, self._bank = alpha * _SHARE_OF_ALPHA, bank
        self._alpha: float | None = None
        self._watches: dict[tuple[Rank, str], _Watch] = {}

    @property
    def needs_launch(self) -> bool:
        """Whether a difference is still to be confirmed."""
        differing = (watch for watch in self._watches.values() if watch.check.state == "differs")
        return bool(self._alpha) and any(is_worth_chasing(*watch.records) for watch in differing)

    def take_over(self, results: Iterable[Result]) -> None:
        for result in results:
            for check in result.outputs:
                self._watch(result, check)

    def add(self, outcomes: Mapping[Side, Outcome], results: Iterable[Result]) -> None:
        """Take a pair, or a launch of a head that has no base."""
        for result in results:
            given = {side: outcome.outputs_of(result.rank) for side, outcome in outcomes.items()}
            if all(values is None for values in given.values()):
                continue
            names = [*self._declared, *(name for one in given.values() for name in one or ())]
            for name in dict.fromkeys(names):
                if (result.rank, name) not in self._watches:
                    result.outputs.append(OutputCheck(name=name, state="missing"))
                    self._watch(result, result.outputs[-1])
            for check in result.outputs:
                values = {side: (one or {}).get(check.name) for side, one in given.items()}
                share = (self._alpha or 0.0) / len(self._watches)
                self._watches[result.rank, check.name].add(values, share)

    def _watch(self, result: Result, check: OutputCheck) -> None:
        if self._alpha is None:
            self._alpha = self._bank.withdraw(self._asked)
        declared = self._declared.get(check.name)
        tolerance = declared.tolerance if declared else None
        check.tolerant = tolerance is not None
        self._watches[result.rank, check.name] = _Watch(check, tolerance or OutputTolerance())
