"""Going on from an earlier attempt's launches, where it asked the very same question."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from devbench.measure.case import Case, Settings
from devbench.results.model import DEFAULT_THRESHOLD, Result


def with_questions(cases: Sequence[Case], settings: Settings) -> list[Case]:
    return [replace(case, question=_question(case, settings)) for case in cases]


def with_earlier(cases: Sequence[Case], earlier: Sequence[Result], *, asked: bool) -> list[Case]:
    """Give each case what can be carried over. Unasked, all its code must be in its payloads."""
    answers: dict[str, list[Result]] = defaultdict(list)
    for result in earlier:
        if result.question:
            answers[result.question].append(result)
    return [
        replace(case, earlier=tuple(found))
        if (found := answers.get(case.question or ""))
        and all(map(_carries, found))
        and (asked or not case.sees_workspace)
        else case
        for case in cases
    ]


def _carries(result: Result) -> bool:
    """A failure is tried anew. Of a case that was cut short, the launches carry, and no verdict."""
    base = result.base
    if base is None or not result.launches or result.failure or base.failure:
        return False
    return result.errors.keys() <= base.errors.keys()


def _question(case: Case, settings: Settings) -> str | None:
    """Time, α and margins are left out: a larger budget, say, asks no new question."""
    if case.base is None or settings.debug:
        return None
    variant, config = case.variant, case.variant.suite.config
    described = [
        variant.name,
        variant.params,
        variant.benchmark.launch_keys(),
        settings.threshold or config.threshold or DEFAULT_THRESHOLD,
        config.device_keys(),
        case.device.id,
        case.device.os,
        case.head.payload.digest,
        case.base.local.payload.digest,
        case.base.own and case.base.own.model_dump(),
        case.base.variant and case.base.variant.params,
    ]
    return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:32]
