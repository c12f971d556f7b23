"""The report as JSON, for programs. Keys may be added; none is ever renamed or removed."""

import json
import math

from devbench.judge.judgement import Comparison, Judgement
from devbench.report.context import Context


def document(judgement: Judgement, context: Context) -> str:
    """One comparison a line, so that it can be read and searched as text too."""
    rows = ",\n".join(f"  {json.dumps(_comparison(row))}" for row in judgement.comparisons)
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
        "notes": row.notes,
    }


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None
