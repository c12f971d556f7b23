"""The label `devbench-accept`, which covers the regressions that the comment showed.

A size is the logarithm of a ratio, so that slower and less frequent are alike, and sizes add up.
"""

import hashlib
import json
import math
from collections.abc import Iterable

from devbench.github.comment import OTHERS, LastVerdict, Sizes
from devbench.judge import Comparison, Judgement
from devbench.results.stored import Stored
from devbench.results.verdict import Finding

LABEL = "devbench-accept"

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
    unread: bool = False
    """GitHub did not say, so it covers nothing for now."""

    def noted_in(self, record: LastVerdict, old: LastVerdict) -> LastVerdict:
        """`record`, which is to replace `old`, with this consent.

        A label that was not read may be there. It is then held to what had been shown before.
        """
        kept = old.shown if old.accepted is None else old.accepted
        accepted = kept if self.unread else self.accepted
        return record.model_copy(update={"accepted": accepted, "labelling": self.labelling})


def worse(judgement: Judgement) -> list[Comparison]:
    """The rows that the label can cover."""
    return judgement.where(lambda verdict: verdict.finding is Finding.WORSE)


def shown_by(judgement: Judgement) -> Sizes:
    """All that the label could cover: the largest rows by name, the rest as one, and any bar."""
    named = sorted(((_size(row.change), _key(row)) for row in worse(judgement)), reverse=True)
    listed = [*named[:_MOST_SIZES], *((size, OTHERS) for size, _ in named[_MOST_SIZES:][:1])]
    sizes = {key: round(size, 3) if math.isfinite(size) else None for size, key in listed[::-1]}
    return sizes | ({_loosening(judgement): None} if judgement.loosened else {})


def covers_loosening(allowed: Iterable[Sizes], judgement: Judgement) -> bool:
    """Whether just these checks were accepted, loosened just so far."""
    return bool(judgement.loosened) and any(_loosening(judgement) in one for one in allowed)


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
    return _digest([row.result.key, row.result.device.model, row.metric and row.metric.name])[:8]


def _loosening(judgement: Judgement) -> str:
    checks = (
        [one.result.key, one.metric, one.reason.model_dump_json()] for one in judgement.loosened
    )
    return _digest(sorted(set(map(_digest, checks))))[:16]


def _digest(name: object) -> str:
    return hashlib.sha256(json.dumps(name).encode()).hexdigest()
