"""Where a slower metric's time went: its operators that grew, or else its profile's functions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from devbench.judge import Comparison, Judgement
from devbench.report import numbers
from devbench.report.escape import one_line
from devbench.report.names import NAME_LIMIT
from devbench.report.wording import sentence
from devbench.results.profile import Growth, Profile, largest
from devbench.results.units import factor
from devbench.results.verdict import Finding, Verdict

_SHOWN = 3
_ALIKE = 1.25
"""Two times within this factor read as one."""


@dataclass(frozen=True)
class Breakdown:
    """What stands under a row, as plain text."""

    measure: str
    """What its times are, such as "own CPU time in a launch"."""
    lines: tuple[tuple[str, str], ...]
    """The name of each that grew most, and its time on both sides."""
    notes: tuple[str, ...]


class Causes:
    """Finds what grew for each row of one judgement."""

    def __init__(self, judgement: Judgement) -> None:
        self._operators: dict[tuple[int, str], list[Comparison]] = defaultdict(list)
        self._unlike: set[int] = set()
        """The profiles whose CPU time is far from a time that they explain."""
        for row in judgement.comparisons:
            if (profile := profile_of(row)) and row.gates and _is_unlike(row, profile):
                self._unlike.add(id(profile))
            if row.metric and row.metric.operator_of:
                self._operators[id(row.result), row.metric.operator_of].append(row)

    def grew(self, row: Comparison) -> list[dict[str, object]] | None:
        """For JSON: in the metric's own unit if that is a time, and else in milliseconds."""
        profile = profile_of(row)
        found = self._grown_operators(row) or (profile.grew if profile else [])
        if not found or not row.metric:
            return None
        unit = row.metric.unit if factor("s", row.metric.unit) else "ms"
        scale = factor("s", unit) or 1
        return [
            {"name": one.name, "base": one.base * scale, "head": one.head * scale, "unit": unit}
            for one in found
        ]

    def breakdown(self, row: Comparison) -> Breakdown | None:
        if operators := self._grown_operators(row):
            return Breakdown("time by operator", _lines(operators), ())
        if profile := profile_of(row):
            notes = tuple(one_line(sentence(reason)) for reason in profile.reasons)
            if profile.grew and id(profile) in self._unlike:
                notes = (*_whole_cpu_time(profile), *notes)
            return Breakdown(f"own {measure_of(profile)}", _lines(profile.grew), notes)
        return None

    def _grown_operators(self, row: Comparison) -> list[Growth]:
        if not row.metric or row.verdict.finding is not Finding.WORSE:
            return []
        grown, added, lost = [], [], 0.0
        for operator in self._operators.get((id(row.result), row.metric.name), ()):
            if (growth := _growth(operator)) is None:
                continue
            if operator.verdict is Verdict.NEW:
                added.append(growth)
            elif operator.verdict is Verdict.REMOVED:
                lost += growth.base
            elif operator.verdict.finding is Finding.WORSE or (operator.low or 0) > 0:
                grown.append(growth)
        # Operators that only took the place of others, renamed or fused, are no cause.
        if sum(growth.head for growth in added) > lost * (1 + row.metric.policy.threshold):
            grown += added
        whole = _growth(row)
        return largest(grown, beside=whole.rise if whole else 0)


def profile_of(row: Comparison) -> Profile | None:
    name = row.metric.name if row.metric else None
    return next((profile for profile in row.result.profiles if name in profile.metrics), None)


def measure_of(profile: Profile) -> str:
    return f"CPU time in {'an iteration' if profile.per_iteration else 'a launch'}"


def _is_unlike(row: Comparison, profile: Profile) -> bool:
    timed, graph = _growth(row), profile.flame_graph
    return bool(timed and graph and not timed.base / _ALIKE <= graph.base[0] <= timed.base * _ALIKE)


def _whole_cpu_time(profile: Profile) -> Iterator[str]:
    if graph := profile.flame_graph:
        base, head = numbers.quantities(graph.base[0], graph.head[0], "s")
        yield (
            f"All {measure_of(profile)} was {base} → {head}. Unlike the time that was measured, "
            "it leaves out waiting, and counts every thread and any untimed work."
        )


def with_subjects(named: Iterable[tuple[str, Breakdown | None]]) -> list[tuple[str, Breakdown]]:
    """Say each breakdown once, however many rows it explains."""
    subjects: dict[Breakdown, list[str]] = defaultdict(list)
    for subject, breakdown in named:
        if breakdown:
            subjects[breakdown].append(subject)
    return [
        (
            first + (f" and {numbers.counted(len(others), 'other metric')}" if others else ""),
            breakdown,
        )
        for breakdown, (first, *others) in subjects.items()
    ]


def _growth(row: Comparison) -> Growth | None:
    """A row's two values in seconds, if they are times."""
    scale = factor(row.metric.unit, "s") if row.metric else None
    if not row.metric or not scale:
        return None
    base, head = (value * scale if value and value > 0 else 0.0 for value in (row.base, row.head))
    return Growth.model_construct(name=row.metric.name, base=base, head=head)


def _lines(grew: Sequence[Growth]) -> tuple[tuple[str, str], ...]:
    return tuple((one_line(one.name, NAME_LIMIT), _times(one)) for one in grew[:_SHOWN])


def _times(growth: Growth) -> str:
    base, head = numbers.quantities(growth.base, growth.head, "s")
    return f"{base if growth.base else 'none'} → {head} (+{numbers.quantity(growth.rise, 's')})"
