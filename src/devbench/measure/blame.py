"""Whose fault failed launches are."""

from collections.abc import Mapping, Sequence

from devbench.measure.outcome import Outcome
from devbench.results.model import Side

Attempt = Mapping[Side, Outcome]

_CONVICTING_FAILURES = 7
"""Were both sides equally flaky, this many in a row would fall on head under 1% of the time."""
_PAIRS_TO_CONVICT = 20


def failing_sides(attempts: Sequence[Attempt]) -> dict[Side, Outcome]:
    """Given one pair's attempts, which all failed: the sides to blame, with a failed launch each.

    One stray crash of base does not excuse a head that crashes every time.
    """
    failures = _failures(attempts)
    mostly = {side: failed for side, failed in failures.items() if 2 * len(failed) > len(attempts)}
    return {side: failed[-1] for side, failed in (mostly or failures).items()}


def head_keeps_failing(attempts: Sequence[Attempt]) -> dict[Side, Outcome]:
    """Given all of a case's failed attempts: a head that fails too often, though retries pass."""
    failed = _of_head_alone(attempts)
    return {"head": failed[-1]} if len(failed) >= _CONVICTING_FAILURES else {}


def head_is_under_suspicion(attempts: Sequence[Attempt], pairs: int) -> bool:
    """Whether to run on, though the metrics are decided, to see if head's crashes repeat."""
    return len(_of_head_alone(attempts)) >= 2 and pairs < _PAIRS_TO_CONVICT


def entry_has_failed(failures: int, launches: int, failures_of_base: int | None) -> bool:
    """For an entry that the program reported as failed, beside others that passed.

    The others' numbers are good, so that the pair is not retried: later pairs stand for retries.
    `failures_of_base` is given for head, where there are pairs.
    """
    return failures >= launches or (failures >= _CONVICTING_FAILURES and failures_of_base == 0)


def _of_head_alone(attempts: Sequence[Attempt]) -> list[Outcome]:
    failures = _failures([attempt for attempt in attempts if "base" in attempt])
    return [] if "base" in failures else failures.get("head", [])


def _failures(attempts: Sequence[Attempt]) -> dict[Side, list[Outcome]]:
    failures: dict[Side, list[Outcome]] = {}
    for attempt in attempts:
        for side, outcome in attempt.items():
            if outcome.failure:
                failures.setdefault(side, []).append(outcome)
    return failures
