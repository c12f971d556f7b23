"""The report as JSON, for programs. No key is ever renamed or removed."""

import json
import math

from devbench.judge import Comparison, Judgement
from devbench.report.causes import Causes
from devbench.report.context import Context
from devbench.report.wording import failure_sentence, sentence
from devbench.system.masking import masked_json


def document(judgement: Judgement, context: Context) -> str:
    """One comparison a line, so that it can be read and searched as text too."""
    causes = Causes(judgement)
    written = (_comparison(row) | {"grew": causes.grew(row)} for row in judgement.comparisons)
    rows = ",\n".join(f"  {json.dumps(row)}" for row in written)
    rows = masked_json(rows)
    outcome = f'"conclusion": "{judgement.conclusion}", "status": "{judgement.status}"'
    return f'{{{outcome},\n "comparisons": [\n{rows}\n]}}\n'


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
        "device_ids": [device.id for device in result.devices],
        "margin": row.margin,
        "limit": row.limit,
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
