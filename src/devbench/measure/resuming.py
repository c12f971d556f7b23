"""Going on from an earlier attempt's launches, where it asked the very same question."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from devbench.judge.values import is_exact
from devbench.measure.case import Case, Settings
from devbench.payloads.blind_spots import named_code
from devbench.payloads.cache import sha256_of
from devbench.results.model import DEFAULT_THRESHOLD, Metric, Result


def with_questions(cases: Sequence[Case], settings: Settings, sources: str = "") -> list[Case]:
    """`sources` says what the two checkouts were built from, if that is known."""
    cases = [replace(case, sources=_sources(case, sources)) for case in cases]
    return [
        replace(case, question=_question(case, case.device.pool or case.device.id, settings))
        for case in cases
    ]


def with_earlier(
    cases: Sequence[Case], earlier: Sequence[Result], settings: Settings, *, asked: bool
) -> list[Case]:
    """Give each case its earlier trials. Unasked, all its code must be in its payloads."""
    answers: dict[str | None, list[Result]] = defaultdict(list)
    metrics = {(one.key, it.name) for one in earlier for it in one.reported if _was_tested(one, it)}
    among = max([len(metrics), *(one.earlier_metrics for one in earlier)])
    for result in earlier:
        if result.question and result.base and result.trials:
            answers[result.question].append(result.model_copy(update={"earlier_metrics": among}))

    def answer(case: Case) -> tuple[Result, ...]:
        """Its pool's; or else what one of its phones measured by itself."""
        if case.targets[0].problem:
            case = _as_it_was(case, earlier, settings)
        own = (_question(case, target.info.id, settings) for target in case.targets)
        found = next(filter(None, map(answers.get, chain([case.question], own))), ())
        return tuple(found) if asked or not case.sees_workspace else ()

    return [replace(case, earlier=answer(case)) for case in cases]


def _as_it_was(case: Case, earlier: Sequence[Result], settings: Settings) -> Case:
    """A phone that cannot be used tells neither its OS nor its pool, but the earlier run does."""
    known = (one.device for one in earlier if one.device.id == case.device.id)
    target = replace(case.targets[0], info=next(known, case.device))
    return with_questions([replace(case, targets=[target])], settings)[0]


def _sources(case: Case, checkouts: str) -> str:
    if not (case.base and case.sees_workspace):
        return ""
    named = (path for it in (case.base.local, case.head) for path in named_code(case.variant, it))
    return checkouts or " ".join(map(sha256_of, named))


def _was_tested(result: Result, metric: Metric) -> bool:
    return bool(result.base) and metric.gates and not is_exact(metric)


def _question(case: Case, device: str, settings: Settings) -> str | None:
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
        device,
        case.device.os,
        case.head.payload.digest,
        case.base.local.payload.digest,
        case.base.own and case.base.own.model_dump(),
        case.base.variant and case.base.variant.params,
        *sorted(case.metrics),
        *filter(None, [case.sources]),
    ]
    return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:32]
