"""Holding what each launch computed against base's first value. `judge.outputs` weighs that."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from devbench.judge.outputs import output_records
from devbench.measure.outcome import Outcome, Rank
from devbench.readers import Value, difference, digest, preview
from devbench.results.model import OutputCheck, Result, Side
from devbench.results.reasons import Code, Reason
from devbench.stats.failures import evidence, is_worth_chasing
from devbench.suite.config import Benchmark, OutputTolerance

_NOTHING = "nothing"


@dataclass
class _Watch:
    """One output of one rank."""

    check: OutputCheck
    tolerance: OutputTolerance
    first: dict[Side, Value | None] = field(default_factory=dict)
    """None where that launch did not give it."""

    def add(self, values: Mapping[Side, Value | None]) -> dict[Side, bool]:
        """Return, for each side that was held against base's first value, whether it differs."""
        check, head = self.check, values.get("head")
        if head is not None and "head" not in self.first:
            self.first["head"], check.value, check.digest = head, preview(head), digest(head)
        elif "base" not in values and self._differs(self.first.get("head"), head):
            check.digest = None
        if "base" not in values:
            return {}
        differs: dict[Side, bool] = {}
        if "base" in self.first:
            differs["base"] = self._differs(self.first["base"], values["base"]) is not None
            check.digest = None if differs["base"] else check.digest
        if (reference := self.first.setdefault("base", values["base"])) is not None:
            found = self._differs(reference, head)
            differs["head"], check.difference = found is not None, check.difference or found
        return differs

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

    def __init__(self, benchmark: Benchmark) -> None:
        self._declared = benchmark.outputs
        self._watches: dict[tuple[Rank, str], _Watch] = {}

    def needs_launch(self, results: Iterable[Result], alpha: float) -> bool:
        """Whether a difference is still to be confirmed."""
        records = (
            output_records(result, check.name)
            for result in results
            for check in result.outputs
            if check.difference
        )
        return any(
            not base.failures and is_worth_chasing(base, head) and evidence(base, head) * alpha < 1
            for base, head in records
        )

    def add(self, outcomes: Mapping[Side, Outcome], results: Iterable[Result]) -> None:
        """Take the last trial of these results: a pair, or a launch of a head that has no base."""
        for result in results:
            given = {side: outcome.outputs_of(result.rank) for side, outcome in outcomes.items()}
            if all(values is None for values in given.values()):
                continue
            known = {check.name for check in result.outputs}
            names = [*self._declared, *(name for one in given.values() for name in one or ())]
            result.outputs += [
                OutputCheck(name=it) for it in dict.fromkeys(names) if it not in known
            ]
            for check in result.outputs:
                values = {side: (one or {}).get(check.name) for side, one in given.items()}
                differs = self._watch(result.rank, check).add(values)
                for launch in result.trials[-1].launches:
                    if launch.side in differs:
                        launch.differs[check.name] = differs[launch.side]

    def _watch(self, rank: Rank, check: OutputCheck) -> _Watch:
        if (rank, check.name) not in self._watches:
            declared = self._declared.get(check.name)
            tolerance = declared.tolerance if declared else None
            check.tolerant = tolerance is not None
            self._watches[rank, check.name] = _Watch(check, tolerance or OutputTolerance())
        return self._watches[rank, check.name]
