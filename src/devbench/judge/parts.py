"""Judging a whole suite: sharing out α, and gathering each result's verdicts."""

from collections.abc import Iterator

from devbench.judge.baseline import StoredResults, removed_cases
from devbench.judge.case import Case, judge_case
from devbench.judge.creep import creep
from devbench.judge.history import Past
from devbench.judge.judgement import Judgement
from devbench.judge.loosened import loosened
from devbench.judge.matchup import Clock
from devbench.judge.pairs import launch_count
from devbench.judge.values import ROUNDING
from devbench.results.model import ALPHA, Results


def judge(*parts: Results) -> Judgement:
    """The verdicts on one suite at one commit, from the results of each of its parts."""
    cases = [case for part in parts for case in _cases(part, len(parts))]
    judged = [(row, case.past) for case in cases for row in judge_case(case)]
    rows = (*(row for row, _ in judged), *removed_cases(parts))
    crept = tuple(remark for row, past in judged if (remark := creep(row, past)))
    return Judgement(parts, rows, loosened(cases, rows), crept)


def _cases(part: Results, parts: int) -> Iterator[Case]:
    stored, past, clocks = StoredResults(part), Past(part), _clocks(part)
    for result, alpha in zip(part.results, shares(part, parts), strict=True):
        clock = clocks[result.device.id]
        yield Case(result, part.baseline, stored.like(result), alpha, clock, past)


def shares(part: Results, parts: int = 1) -> list[float]:
    """Each result's share of α: what its file claims, cut down to what this part may spend."""
    allowed = ALPHA / max(parts, part.parts)
    claimed = [result.alpha or allowed / len(part.results) for result in part.results]
    total = sum(claimed)
    if total <= allowed * (1 + ROUNDING):
        return claimed
    return [share * allowed / total for share in claimed]


def _clocks(part: Results) -> dict[str, Clock]:
    # The ranks of a case are launched together, so their time counts once.
    cases = {(result.key[:2], result.device.id): result for result in part.results}
    clocks: dict[str, Clock] = {}
    for (_, device), result in cases.items():
        clock, seconds = clocks.get(device, Clock()), result.seconds or 0.0
        pair = seconds / max(launch_count(result), 1) if result.stopped == "budget" else 0.0
        clocks[device] = Clock(clock.spent + seconds, clock.round + pair)
    return clocks
