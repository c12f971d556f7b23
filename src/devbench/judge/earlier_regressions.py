"""What regressed at a pull request's last push: whether it is fixed, and what to remember."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from devbench.judge.judgement import Comparison, Judgement
from devbench.judge.values import worse_sign
from devbench.results.model import EarlierRegression, Result, Results
from devbench.results.reasons import Code
from devbench.results.verdict import Evidence, Finding, Verdict

MOST_REMEMBERED = 30
"""So many fit in a comment beside its verdict."""


def to_remember(judgement: Judgement) -> list[EarlierRegression]:
    """For the next push: what regressed now, largest first, then what is not yet settled."""
    commit = next((part.commit for part in judgement.parts if part.commit), None)
    rows = judgement.where(lambda verdict: verdict is Verdict.REGRESSED)
    now = [
        EarlierRegression(
            benchmark=row.result.benchmark,
            params=row.result.params,
            rank=row.result.rank,
            metric=row.metric.name,
            model=row.result.device.model,
            better=row.metric.better,
            change=row.change,
            commit=commit,
        )
        for row in sorted(rows, key=lambda row: -row.loss)
        if row.metric
    ]
    unique: dict[object, EarlierRegression] = {}
    for one in (*now, *judgement.not_ruled_out):
        unique.setdefault(one.key, one)
    return list(unique.values())[:MOST_REMEMBERED]


def settle(
    parts: Sequence[Results], rows: Sequence[Comparison]
) -> tuple[tuple[EarlierRegression, ...], tuple[EarlierRegression, ...]]:
    """Those that are fixed, and those that are not ruled out.

    One that can never be measured again is neither, as when its benchmark or its model is gone.
    """
    earlier = {one.key: one for part in parts for one in part.earlier_regressions}
    by_case: defaultdict[object, list[Comparison]] = defaultdict(list)
    for row in rows if earlier else ():
        by_case[row.result.key[:2], row.result.device.model].append(row)
    fixed, still_open = [], []
    for one in earlier.values():
        own = [row for row in by_case[one.key[0][:2], one.model] if _is_of(row, one)]
        if not own:
            measured = any(one.is_of(result) for part in parts for result in part.results)
            still_open += [one] * (not measured and any(map(one.is_of, _stored(parts))))
        elif not all(map(_is_gone, own)):
            if not all(_rules_out(row, one) for row in own):
                still_open.append(one)
            # A re-run that finds nothing has fixed nothing.
            elif not one.commit or all(part.commit != one.commit for part in parts):
                fixed.append(one)
    return tuple(fixed), tuple(still_open)


def _stored(parts: Sequence[Results]) -> Iterator[Result]:
    return (result for part in parts if part.baseline for result in part.baseline.results)


def _is_of(row: Comparison, earlier: EarlierRegression) -> bool:
    """A row of a whole case stands for each of its metrics and ranks."""
    return not row.metric or (row.metric.name, row.result.rank) == (earlier.metric, earlier.rank)


def _is_gone(row: Comparison) -> bool:
    redefined = row.reason is not None and row.reason.code is Code.VERSION_CHANGED
    return redefined or not row.gates or row.verdict in (Verdict.REMOVED, Verdict.NEW)


def _rules_out(row: Comparison, earlier: EarlierRegression) -> bool:
    if row.verdict.finding is Finding.WORSE or row.looks_slower:
        return False
    if row.evidence is Evidence.PAIRED and not row.is_output:
        return not row.is_in_question
    if row.evidence is Evidence.STORED and row.metric and earlier.size:
        worst = row.high if worse_sign(row.metric) > 0 else row.low
        bounded = worst is not None and worst > -1
        return bounded and worse_sign(row.metric) * math.log1p(worst or 0.0) < earlier.size
    return row.verdict.cleared
