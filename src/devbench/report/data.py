"""JSON for programs: the report, and `results.json`. No key is ever renamed or removed."""

import json
import math
from typing import Any

from pydantic_core import to_json

from devbench.judge import Comparison, Judgement
from devbench.report.causes import Causes
from devbench.report.context import Context
from devbench.report.wording import cause_and_remedy, failure_sentence, phrase, sentence
from devbench.results.model import Failure, Measured, Result, Results
from devbench.results.reasons import Effect, Reason
from devbench.system.masking import masked_json

_Json = dict[str, Any]
_STOPPED = {"failed": "failure", "unavailable": "failure", "identical": None}
"""Format 1's word for an ending, where it differs."""
_SAMPLES = {"__all__": {"metrics": True, "base": {"metrics"}}}
_BULK: _Json = {"results": _SAMPLES, "baseline": {"results": _SAMPLES}, "history": True}
"""These go from the models straight to text, which is many times quicker than through lists."""


def document(judgement: Judgement, context: Context) -> str:
    """One comparison a line, so that it can be read and searched as text too."""
    causes = Causes(judgement)
    written = (_comparison(row) | {"grew": causes.grew(row)} for row in judgement.comparisons)
    rows = ",\n".join(f"  {json.dumps(row)}" for row in written)
    rows = masked_json(rows)
    return f'{{"conclusion": "{judgement.conclusion}",\n "comparisons": [\n{rows}\n]}}\n'


def _comparison(row: Comparison) -> dict[str, object]:
    result, metric = row.result, row.metric
    return {
        "benchmark": result.benchmark,
        "params": result.params,
        "rank": result.rank,
        "device": result.device.model or result.device.id,
        "metric": metric.name if metric else None,
        "verdict": row.verdict,
        "evidence": row.evidence,
        "pairs": row.pairs,
        "change": _finite(row.change),
        "low": _finite(row.low),
        "high": _finite(row.high),
        "device_id": result.device.id,
        "unit": metric.unit if metric else None,
        "base": _finite(row.base),
        "head": _finite(row.head),
        "gates": row.gates,
        "notes": [sentence(note) for note in row.notes],
        "reason": row.reason.code if row.reason else None,
        "cause": _cause(row),
    }


def _cause(row: Comparison) -> str | None:
    failure = row.result.failure
    if failure and failure.reason == row.reason:
        return failure_sentence(failure)
    return sentence(row.reason) if row.reason else None


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def results_json(results: Results) -> str:
    """The model, each reason's `text`, and the keys of format 1, for programs that read those."""
    written = results.model_dump(mode="json", exclude_none=True, exclude=_BULK)
    if results.history:
        written["history"] = results.history
    _add_notes(written, results.reasons)
    if results.no_baseline:
        _add_text(written["no_baseline"], results.no_baseline)
        written["no_baseline"] |= _problem(results.no_baseline)
    for entry, result in zip(written["results"], results.results, strict=True):
        _add_result(entry, result)
    if results.baseline:
        stored = written["baseline"]["results"]
        for entry, result in zip(stored, results.baseline.results, strict=True):
            _add_result(entry, result)
    return masked_json(to_json(written, exclude_none=True, inf_nan_mode="null").decode()) + "\n"


def _add_result(written: _Json, result: Result) -> None:
    _add_side(written, result)
    if result.base:
        _add_side(written["base"], result.base)
    for entry, failure in zip(written["flaky"], result.flaky, strict=True):
        _add_cause(entry, failure)
    _add_notes(written, result.reasons)
    ending = result.state.ending
    derived = {
        "order": result.order,
        "conditions": [one["condition"] for one in written["launches"] if "condition" in one],
        "stopped": ending and _STOPPED.get(ending, ending),
        "identical": result.identical,
        "unpaired": result.unpaired and sentence(result.unpaired),
        "unavailable": result.unavailable and _problem(result.unavailable),
    }
    written |= {key: value for key, value in derived.items() if value is not None}


def _add_side(written: _Json, side: Measured) -> None:
    written["metrics"] = side.metrics
    if side.failure:
        _add_cause(written["state"]["failure"], side.failure)
        written["failure"] = written["state"]["failure"]
    if side.state.fault:
        _add_text(written["state"]["fault"], side.state.fault)


def _add_cause(written: _Json, failure: Failure) -> None:
    _add_text(written["reason"], failure.reason)
    written["cause"] = phrase(failure.reason)


def _add_notes(written: _Json, reasons: list[Reason]) -> None:
    written["notes"] = []
    for entry, reason in zip(written["reasons"], reasons, strict=True):
        _add_text(entry, reason)
        if Effect.UNPAIRS not in reason.code.effect:
            written["notes"].append(entry["text"])


def _add_text(written: _Json, reason: Reason) -> None:
    """A release that does not know the reason shows these words."""
    written["text"] = sentence(reason)
    for name, fact in reason.facts.items():
        if isinstance(fact, Reason):
            _add_text(written["facts"][name], fact)


def _problem(reason: Reason) -> _Json:
    cause, remedy = cause_and_remedy(reason)
    return {"cause": cause, "remedy": remedy}
