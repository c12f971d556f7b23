"""Narrowing a run to the metrics that `only` names, on both sides."""

from collections.abc import Sequence
from dataclasses import replace

from devbench.measure.case import Case
from devbench.measure.recording import PAYLOAD_SIZE
from devbench.report import sentence
from devbench.results.model import Result
from devbench.results.reasons import Code, Reason
from devbench.suite import Only
from devbench.suite.only import is_wanted
from devbench.system.errors import DevbenchError


def narrow_stored(stored: Sequence[Result], only: Only) -> list[Result]:
    """A metric that was not asked for has not been removed."""

    def narrowed(result: Result) -> Result:
        names = _names(only, result, [one.name for one in result.outputs])
        kept = [
            one
            for one in result.metrics
            if one.is_payload_size or is_wanted(names, one.name, one.operator_of)
        ]
        return result.model_copy(update={"metrics": kept}) if names else result

    return list(map(narrowed, stored))


def narrow_cases(cases: Sequence[Case], only: Only) -> list[Case]:
    """Where base's results tell which cases have the metrics, the others are not launched."""
    cases = [
        replace(case, metrics=_names(only, case.new_result(), list(case.variant.benchmark.outputs)))
        for case in cases
    ]
    stored = {one.name for case in cases for result in case.stored for one in result.reported}
    return [
        case
        for case in cases
        if not (case.metrics and case.stored and case.metrics <= stored)
        or any(result.reported or result.has_failures for result in case.stored)
    ]


def without_unwanted(results: Sequence[Result], only: Only) -> tuple[list[Result], list[Reason]]:
    """Leave out the cases that turned out not to have the metrics. Raises if that leaves none."""
    notes = [Code.ONLY_MATCHED_NOTHING(text=text) for text in only.unmatched(results)]
    kept = [
        result
        for result in results
        if result.reported
        or result.has_failures
        or not result.measurements
        or not _names(only, result, [])
    ]
    if notes and not kept:
        raise DevbenchError("\n".join(map(sentence, notes)))
    return kept, notes


def _names(only: Only, result: Result, outputs: Sequence[str]) -> frozenset[str]:
    """An output and the payload's size are those of a whole case, so they narrow nothing."""
    names = only.metrics(result.benchmark, result.params, result.device)
    return names if names.isdisjoint([PAYLOAD_SIZE, *outputs]) else frozenset()
