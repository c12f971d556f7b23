"""The verdicts on what a case computed, which must be what base computes."""

from collections.abc import Iterator
from dataclasses import replace

from devbench.judge.judgement import Comparison
from devbench.results.model import Metric, OutputCheck, Result
from devbench.results.reasons import Code, Reason
from devbench.results.verdict import Evidence, Verdict


def compare_outputs(result: Result, stored: Result | None) -> Iterator[Comparison]:
    """A row for each output. `stored` has base's, where base was not launched."""
    earlier = {check.name: check for check in stored.outputs} if stored else {}
    for check in result.outputs:
        old = earlier.get(check.name)
        verdict, *notes = _against_stored(check, old) if old and check.digest else _paired(check)
        row = Comparison(result, Metric(name=check.name, launches=[]), verdict, is_output=True)
        evidence = Evidence.EXACT if verdict.compared else None
        # An output that says nothing of head blames nobody, and does not keep the title from ✅.
        yield replace(row, evidence=evidence, notes=tuple(notes), gates=check.state != "wavers")


def _paired(check: OutputCheck) -> tuple[Verdict, *tuple[Reason, ...]]:
    difference = [check.difference] if check.difference else []
    match check.state:
        case "same":
            return (Verdict.UNCHANGED,)
        case "changed":
            return Verdict.REGRESSED, *difference
        case "differs":
            always = check.differing == check.launches
            seldom = Code.OUTPUT_SELDOM_DIFFERS(differing=check.differing, launches=check.launches)
            return Verdict.SUSPECT if always else Verdict.INCONCLUSIVE, *[*difference, seldom]
        case "wavers":
            return Verdict.INCONCLUSIVE, Code.OUTPUT_WAVERS()
        case "missing":
            return Verdict.INCOMPARABLE, Code.OUTPUT_MISSING()
        case "alone":
            return (Verdict.NEW,)


def _against_stored(check: OutputCheck, old: OutputCheck) -> tuple[Verdict, *tuple[Reason, ...]]:
    """Only a hash of base's is stored, and no launch can confirm a difference."""
    if check.digest == old.digest:
        return (Verdict.UNCHANGED,)
    verdict = Verdict.INCOMPARABLE if check.tolerant else Verdict.SUSPECT
    return verdict, Code.OUTPUT_CHANGED(base=old.value, head=check.value), Code.NEEDS_BASE_BUILD()
