"""The verdicts on what a case computed, which must be what base computes.

Base's first value is the reference. Head's values and base's later ones are held against it alike,
so an output that merely wavers differs on both sides, and convicts nobody.
"""

from collections.abc import Iterator

from devbench.judge.judgement import Comparison
from devbench.results.model import Metric, OutputCheck, Result
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Evidence, Verdict
from devbench.stats.failures import Record, evidence


def compare_outputs(result: Result, stored: Result | None, alpha: float) -> Iterator[Comparison]:
    """A row for each output. `stored` has base's, where base was not launched."""
    earlier = {check.name: check for check in stored.outputs} if stored else {}
    for check in result.outputs:
        old, (base, head) = earlier.get(check.name), output_records(result, check.name)
        if old and check.digest:
            verdict, *notes = _against_stored(check, old)
        else:
            verdict, *notes = _paired(check, base, head, alpha)
        yield Comparison(
            result,
            Metric(name=check.name),
            verdict,
            Evidence.EXACT if verdict.compared else None,
            # An output that says nothing of head blames nobody, and withholds no pass.
            gates=not base.failures,
            notes=tuple(notes),
            is_output=True,
        )


def output_records(result: Result, name: str) -> tuple[Record, Record]:
    """How often each side's output was held against base's first, and how often it differed."""
    records = {"base": Record(), "head": Record()}
    for launch in result.launches:
        if name in launch.differs:
            records[launch.side].add(failed=launch.differs[name])
    return records["base"], records["head"]


def _paired(
    check: OutputCheck, base: Record, head: Record, alpha: float
) -> tuple[Verdict, *tuple[Reason, ...]]:
    difference = [check.difference] if check.difference else []
    if base.failures:
        return Verdict.INCONCLUSIVE, Code.OUTPUT_WAVERS()
    if not head.launches:
        gave_one = check.digest or check.value
        return (Verdict.NEW,) if gave_one else (Verdict.INCOMPARABLE, Code.OUTPUT_MISSING())
    if not head.failures:
        return (Verdict.UNCHANGED,)
    if evidence(base, head) * alpha >= 1:
        return Verdict.REGRESSED, *difference
    seldom = Code.OUTPUT_SELDOM_DIFFERS(differing=head.failures, launches=head.launches)
    return Verdict.INCONCLUSIVE if head.passes else Verdict.SUSPECT, *[*difference, seldom]


def _against_stored(check: OutputCheck, old: OutputCheck) -> tuple[Verdict, *tuple[Reason, ...]]:
    """Only a hash of base's is stored, and no launch can confirm a difference."""
    if check.digest == old.digest:
        return (Verdict.UNCHANGED,)
    verdict = Verdict.INCOMPARABLE if check.tolerant else Verdict.SUSPECT
    return verdict, Code.OUTPUT_CHANGED(base=old.value, head=check.value), Code.NEEDS_BASE_BUILD()
