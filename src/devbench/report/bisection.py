"""What `devbench bisect` says: each step as it is taken, and what it found."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from devbench.judge import Comparison, Judgement
from devbench.report import json_report, terminal
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.numbers import counted
from devbench.report.rows import change_of
from devbench.report.wording import sentence
from devbench.results.reasons import Code
from devbench.results.verdict import Verdict

_MOST_LISTED = 12
_NAMED = {
    "confirmed": "confirmed against its parent",
    "alone": "as no other commit of the proved range changed the build",
}
_WHY = {
    "skipped": "The commits before the last could not be built or measured.",
    "noise": "The noise allows no narrower range, or the slowdown came in steps that are each too "
    "small to prove. Run the same command again for more launches, or raise `--budget`.",
}


class Revision(NamedTuple):
    hash: str
    subject: str

    def __str__(self) -> str:
        return f"{self.hash[:7]} {one_line(self.subject, 70)}".strip()


@dataclass(frozen=True)
class Culprit:
    """One commit that made something worse, or a range of which one did."""

    commits: Sequence[Revision]
    why: str
    """`confirmed` or `alone`; or what kept a range from being narrowed: `skipped`, or `noise`."""
    judgement: Judgement
    """Across the whole range."""


@dataclass(frozen=True)
class Bisected:
    good: Revision
    bad: Revision
    ends: Judgement
    findings: Sequence[Culprit]
    skipped: Sequence[Revision]
    builds: int


def starting(commits: Sequence[Revision]) -> str:
    steps = counted(math.ceil(math.log2(len(commits) - 1)), "step")
    return (
        f"{counted(len(commits) - 1, 'commit')}: about {steps}, once the ends are shown to differ."
    )


def step(commits: Sequence[Revision], good: int, bad: int, rows: Sequence[Comparison]) -> str:
    worst = min(rows, key=lambda row: (row.verdict.order, -row.loss))
    size = f" ({change})" if (change := change_of(worst)) else ""
    return (
        f"{commits[bad].hash[:7]} against {commits[good].hash[:7]}, "
        f"{counted(bad - good, 'commit')} before it: {worst.verdict}{size}."
    )


def stepping_over(commit: Revision, cause: str) -> str:
    return f"Stepping over {commit.hash[:7]}. {one_line(cause, 300)}"


def why_not_compared(judgement: Judgement) -> str:
    reasons = (row.reason for row in judgement.comparisons if row.reason)
    return sentence(next(reasons, Code.NO_METRIC()))


def text(found: Bisected) -> str:
    return "".join(f"{block}\n\n" for block in _blocks(found)).rstrip("\n") + "\n"


def _blocks(found: Bisected) -> Iterator[str]:
    if not found.findings:
        yield (
            f"{found.bad.hash[:7]} is not proved worse than {found.good.hash[:7]}, so there is "
            "nothing to search for."
        )
        yield terminal.text(found.ends, Context()).rstrip()
    if len(found.findings) > 1:
        yield f"{len(found.findings)} changes share the blame."
    for finding in found.findings:
        commits = finding.commits
        yield terminal.text(_only_worse(finding.judgement), Context()).rstrip()
        if finding.why in _NAMED:
            yield f"The culprit, {_NAMED[finding.why]}:\n  {commits[0]}"
        else:
            listed = [f"  {commit}" for commit in commits[:_MOST_LISTED]]
            listed += [f"  … up to {commits[-1]}"] if len(commits) > _MOST_LISTED else []
            heading = f"It lies within {counted(len(commits), 'commit')}. {_WHY[finding.why]}"
            yield "\n".join([heading, *listed])
    if found.skipped:
        yield f"Stepped over: {', '.join(commit.hash[:7] for commit in found.skipped)}."


def _only_worse(judgement: Judgement) -> Judgement:
    """The other metrics were not chased, and their rows would only be in the way."""
    rows = [
        row
        for row in judgement.comparisons
        if row.verdict is Verdict.REGRESSED
        and (row.gates or (row.metric and row.metric.operator_of))
    ]
    return Judgement(judgement.parts, tuple(rows))


def document(found: Bisected) -> str:
    def comparisons(judgement: Judgement) -> object:
        return json.loads(json_report.document(judgement, Context()))["comparisons"]

    findings = [
        {
            "commits": [commit.hash for commit in finding.commits],
            "state": finding.why,
            "comparisons": comparisons(_only_worse(finding.judgement)),
        }
        for finding in found.findings
    ]
    suspects = (commit.hash for finding in found.findings for commit in finding.commits)
    written = {
        "good": found.good.hash,
        "bad": found.bad.hash,
        "culprits": list(dict.fromkeys(suspects)),
        "exact": bool(findings) and all(one.why in _NAMED for one in found.findings),
        "findings": findings,
        "skipped": [commit.hash for commit in found.skipped],
        "builds": found.builds,
        "comparisons": comparisons(found.ends),
    }
    return json.dumps(written, indent=1) + "\n"
