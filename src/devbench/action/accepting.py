"""The label `devbench-accept`, which covers the regressions that the comment showed.

A size is the logarithm of a ratio, so that slower and less frequent are alike, and sizes add up.
"""

import hashlib
import json
import math
from collections.abc import Iterable
from contextlib import suppress

from devbench.github.api import Api, ApiError
from devbench.github.comment import OTHERS, LastVerdict, Sizes
from devbench.judge import Comparison, Judgement
from devbench.results.stored import Stored
from devbench.results.verdict import Finding

LABEL = "devbench-accept"
EVERYTHING: Sizes = {OTHERS: None}

_SCALE, _SLACK = 1.25, 0.02
"""How far past the size that was shown a size is still about the same: 30% covers 41%."""
_MOST_SIZES = 120
"""Two such lists fit in the room that a comment has beside its verdict."""


class Consent(Stored):
    """What the label on one pull request covers."""

    accepted: Sizes | None = None
    """None where it has no label."""
    labelling: int | None = None
    """The id of the event that added the label."""


def consent_of(api: Api, number: int, record: LastVerdict | None) -> Consent:
    """What a label that is on covers. `record` is None where no comment can keep one."""
    if record is None:
        return Consent(accepted=EVERYTHING)
    labelling = record.labelling
    with suppress(ApiError):
        labelling = api.last_labelling(number, LABEL)
    added_again = record.labelling not in (None, labelling)
    fresh = record.accepted is None or added_again
    return Consent(accepted=record.shown if fresh else record.accepted, labelling=labelling)


def worse(judgement: Judgement) -> list[Comparison]:
    """The rows that the label can cover."""
    return judgement.where(lambda verdict: verdict.finding is Finding.WORSE)


def sizes_of(rows: Iterable[Comparison]) -> Sizes:
    """The largest by name, and the rest as one."""
    named = sorted(((_size(row.change), _key(row)) for row in rows), reverse=True)
    listed = [*named[:_MOST_SIZES], *((size, OTHERS) for size, _ in named[_MOST_SIZES:][:1])]
    return {key: round(size, 3) if math.isfinite(size) else None for size, key in listed[::-1]}


def covers(allowed: Iterable[Sizes], row: Comparison) -> bool:
    """Whether the row is no larger than about what these allow together, or only by noise."""
    key = _key(row)
    limits = [one.get(key, one.get(OTHERS)) for one in allowed if key in one or OTHERS in one]
    if not limits or None in limits:
        return bool(limits)
    limit = sum(filter(None, limits))
    if row.low is not None and row.high is not None:
        least = 0.0 if row.low <= 0 <= row.high else min(_size(row.low), _size(row.high))
        if least <= limit and _size(row.change) <= 2 * limit:
            return True
    return _size(row.change) <= limit * _SCALE + _SLACK


def _size(change: float | None) -> float:
    return math.inf if change is None or change <= -1 else abs(math.log1p(change))


def _key(row: Comparison) -> str:
    """By the device's model, as a re-run may get its twin."""
    name = [row.result.key, row.result.device.model, row.metric.name if row.metric else None]
    return hashlib.sha256(json.dumps(name).encode()).hexdigest()[:8]
