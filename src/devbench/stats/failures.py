"""The test behind `failed`: whether head fails more often than base does.

It is a likelihood ratio: a mixture of the ways in which head may be at fault, over the one failure
rate that best explains both sides. If the sides do share a rate, that is at most a martingale
(universal inference: Wasserman, Ramdas and Balakrishnan 2020), so it ever reaches 1/α with a
chance of at most α.
"""

import math
from dataclasses import dataclass

_FAULTS = ((0.5, 0.99, 0.0), (0.25, 0.35, 0.0), (0.15, 0.67, 0.0), (0.1, 0.99, 0.2))
"""The weight of each, head's failure rate, and base's."""
_FLAKIEST = 0.2
"""With no other side to judge by, a sound program is taken to fail at most this often."""
_WORTH_CHASING = 0.05
_MOST_LAUNCHES = 80


@dataclass(slots=True)
class Record:
    """How one side's launches went."""

    launches: int = 0
    failures: int = 0
    streak: int = 0
    """The failures since it last passed."""

    def add(self, *, failed: bool) -> None:
        self.launches += 1
        self.failures += failed
        self.streak = self.streak + 1 if failed else 0

    @property
    def passes(self) -> int:
        return self.launches - self.failures


def evidence(base: Record, head: Record) -> float:
    """The e-value against both sides failing alike. It proves head's fault at 1/α."""
    shared = (base.failures + head.failures) / max(base.launches + head.launches, 1)
    alike = _log_likelihood(base, shared) + _log_likelihood(head, shared)
    logs = (
        math.log(weight) + _log_likelihood(head, ours) + _log_likelihood(base, theirs) - alike
        for weight, ours, theirs in _FAULTS
    )
    return sum(math.exp(min(log, 700)) for log in logs)


def is_worth_chasing(base: Record, head: Record) -> bool:
    """Whether more launches are likely enough to prove head's failures its fault."""
    in_reach = head.failures > 0 and head.launches < _MOST_LAUNCHES
    return in_reach and evidence(base, head) >= _WORTH_CHASING


def improbable_streak(alpha: float) -> int:
    """So many failures in a row come from a sound program with a chance of at most `alpha`."""
    return math.ceil(math.log(alpha) / math.log(_FLAKIEST))


def _log_likelihood(record: Record, rate: float) -> float:
    total = 0.0
    for count, chance in ((record.failures, rate), (record.passes, 1 - rate)):
        if count:
            total += count * math.log(chance) if chance else -math.inf
    return total
