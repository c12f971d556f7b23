"""Which functions take longer in head, by more than two profiles of one build would differ.

Three things make such profiles differ, and a function must outgrow them all:

- sampling: a function's count of samples is about Poisson, or varies by more if its launches show
  so, as when the sampler falls in step with a loop;
- drift: one launch runs faster than another as a whole, as the other functions show;
- scatter: caches and neighbours do not slow all functions alike, as the others show too.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import NormalDist, median, stdev

import numpy as np
from numpy.typing import NDArray

from devbench.profiles.stack_table import Numbers, StackTable
from devbench.profiles.stacks import Stacks
from devbench.results.profile import Growth, largest

_FALSE_NAMES = 0.01
"""The share of profiles in which sampling alone may name a function."""
_WITNESS_SAMPLES = 25
"""On each side. A function with as many shows how fast the launch ran."""
_MOST_WITNESSES = 30
_ABSENT = 0.02
"""A function with less than this of its time on the other side counts as absent from this one."""
_CALL_SAMPLES = 10
"""A call with fewer may be absent from the other side by chance."""
_MAD_TO_DEVIATION = 1.4826
FEWEST_LAUNCHES = 3
"""On each side. So many show how the CPU time itself varies, which a busy device disturbs less."""
_SURE = NormalDist().inv_cdf(0.99)
_SURE_OF_A_FEW = 3.75
"""The same quantile of Student's t, for the fewest launches."""


@dataclass(frozen=True)
class Expectation:
    """What the timed launches showed."""

    deviation: float
    """How much one launch differs from the next, as the standard deviation of the logarithm."""
    is_slower: bool
    """Whether that is proved. If so, something did grow, and the only question is what."""
    least: float
    """The smallest growth worth naming, as a fraction of base's CPU time."""


@dataclass
class _Time:
    """A count of samples on each side."""

    base: int = 0
    head: int = 0

    def add(self, side: int, count: int) -> None:
        if side:
            self.head += count
        else:
            self.base += count


@dataclass
class _Group:
    """A function, with those whose time is counted with its own."""

    members: dict[str, _Time] = field(default_factory=lambda: defaultdict(_Time))
    total: _Time = field(default_factory=_Time)
    by_launch: tuple[Counter[int], ...] = field(default_factory=lambda: (Counter(), Counter()))


class ProfileDifference:
    """Compares two sides' own time by function, for one unit of work."""

    def __init__(self, base: Stacks, head: Stacks, expected: Expectation) -> None:
        self._base, self._head, self._expected = base, head, expected
        self._table = table = StackTable(base, head)
        self._running: Numbers = table.functions[table.starts + table.depths - 1]
        """The function of each row whose own time it is."""
        self._base_weight = base.weight or head.weight
        self._head_weight = head.weight or base.weight
        self._weights = np.array([self._base_weight, self._head_weight])
        self._sizes = [[launch.total() for launch in side.launches] for side in (base, head)]
        self._drift = expected.deviation * math.sqrt(sum(1 / len(side) for side in self._sizes))
        self._leeway = _SURE * self._drift * base.cost
        """The seconds by which drift may have shrunk the growth of the whole."""
        if min(len(base.costs), len(head.costs)) >= FEWEST_LAUNCHES:
            errors = (stdev(side.costs) / math.sqrt(len(side.costs)) for side in (base, head))
            self._leeway = _SURE_OF_A_FEW * math.hypot(*errors)
            self._drift = min(self._drift, self._leeway / base.cost if base.cost else math.inf)
        self._least = expected.least * self._base_weight * base.samples.total()

    def grew(self) -> list[Growth]:
        """The functions that grew beyond the noise, largest growth first.

        A function that only one side has is counted with its nearest caller that both have, so the
        time of one that was renamed, inlined or split off stays within its group. But a compiler
        inlines call by call. So a growth must also remain when a call that only one side makes is
        counted with its caller.
        """
        table, size = self._table, len(self._table.names)
        is_shared = self._are_shared(table.inclusive(table.rows, table.functions, size))
        frames = np.flatnonzero(is_shared[table.functions])
        rows, callees = table.rows[frames], table.functions[frames]
        callers = np.where(np.diff(rows, prepend=-1), 0, np.roll(callees, 1))
        distinct, calls = np.unique(callers * size + callees, return_inverse=True)
        times = table.inclusive(rows, calls, len(distinct))
        is_lone = ~self._are_shared(times) & (times.max(axis=1) >= _CALL_SAMPLES)

        rises: dict[str, float] = defaultdict(float)
        for name, group in self._grown(table.innermost(frames)).items():
            rises[self._named(name, group)] += self._rise(group.total)
        remaining: dict[str, float] = defaultdict(float)
        for name, group in self._grown(table.innermost(frames[~is_lone[calls]])).items():
            risen = (member for member, time in group.members.items() if self._rise(time) > 0)
            for member in {name, *risen}:
                remaining[member] += self._rise(group.total)
        own = self._totals(self._running)
        growths = []
        for name, rise in rises.items():
            base, head = (own[table.names.index(name)] * self._weights).tolist()
            kept = min(rise, remaining[name])
            head = max(head, base + kept)
            base = 0.0 if math.isclose(head, kept) else head - kept
            growths.append(Growth(name=name, base=base, head=head))
        return largest(growths)

    def most_growth(self) -> float:
        """The most that the whole CPU time can have grown by, in seconds."""
        whole = _Time(self._base.samples.total(), self._head.samples.total())
        # With no samples at all, three would have been no surprise.
        spread = self._sampling_noise(_Time(whole.base, whole.head + 2))
        return self._rise(whole) + max(_SURE * spread, self._leeway)

    def _grown(self, group_of: Numbers) -> dict[str, _Group]:
        """Given the function that each row is counted with, those that grew beyond the noise."""
        table, totals = self._table, self._totals(group_of)
        seconds, fewest = totals * self._weights, totals.min(axis=1)
        witnesses = {
            table.names[number]: math.log(seconds[number, 1] / seconds[number, 0])
            for number in np.argsort(-fewest, kind="stable")[:_MOST_WITNESSES]
            if fewest[number] >= _WITNESS_SAMPLES
        }
        candidates = int(np.sum(totals.any(axis=1) & (seconds.max(axis=1) >= self._least)))
        z = NormalDist().inv_cdf(1 - _FALSE_NAMES / max(1, candidates))
        risen = (seconds[:, 1] - seconds[:, 0] >= self._least)[group_of]
        columns = group_of, self._running, table.sides, table.launches, table.counts
        groups: dict[str, _Group] = defaultdict(_Group)
        for number, running, side, launch, count in np.column_stack(columns)[risen].tolist():
            group = groups[table.names[number]]
            group.by_launch[side][launch] += count
            group.total.add(side, count)
            group.members[table.names[running]].add(side, count)
        return {
            name: group
            for name, group in groups.items()
            if self._is_beyond_noise(group, [r for n, r in witnesses.items() if n != name], z)
        }

    def _is_beyond_noise(self, group: _Group, others: list[float], z: float) -> bool:
        """`others` are the logarithms of the other witnesses' ratios of head to base."""
        base, head = self._seconds(group.total)
        doubt = 1 if self._expected.is_slower else z
        if len(others) >= 3:
            typical = median(others)
            # More than a launch can drift is a change, though every function shares it.
            least = -3 * self._drift if self._expected.is_slower else 0.0
            drift = min(max(typical, least), 3 * self._drift)
            scatter = _MAD_TO_DEVIATION * median(abs(ratio - typical) for ratio in others)
            scatter = min(scatter, self._drift)
        else:
            drift, scatter = 0, self._drift
        if not self._expected.is_slower:
            scatter = max(scatter, self._drift)
        else:
            doubt = 2 if len(others) >= 3 else 1
        expected = base * math.exp(drift)
        sampling = self._sampling_noise(group.total) * math.sqrt(self._dispersion(group))
        return head - expected > math.hypot(z * sampling, doubt * scatter * expected)

    def _dispersion(self, group: _Group) -> float:
        """How many times more its share varies between launches than sampling makes it, or 1."""
        squares, freedom = 0.0, 0
        for counts, sizes in zip(group.by_launch, self._sizes, strict=True):
            if counts:
                share = counts.total() / sum(sizes)
                due = {number: share * size for number, size in enumerate(sizes) if size}
                squares += sum((counts[number] - n) ** 2 / n for number, n in due.items())
                freedom += len(due) - 1
        return max(1.0, squares / freedom) if freedom else 1.0

    def _named(self, name: str, group: _Group) -> str:
        """Name a group's growth by the member whose own is most like it."""
        rise = self._rise(group.total)
        rises = {member: self._rise(time) for member, time in group.members.items()}
        risen = [member for member in rises if rises[member] >= rise / 2]
        otherwise = name or max(rises, key=rises.__getitem__)
        return min(risen, key=lambda member: abs(rises[member] - rise), default=otherwise)

    def _totals(self, function_of: Numbers) -> Numbers:
        """Each function's samples on each side, given the one that each row is counted with."""
        return self._table.samples(np.arange(len(function_of)), function_of, len(self._table.names))

    def _are_shared(self, samples: Numbers) -> NDArray[np.bool_]:
        seconds = samples * self._weights
        return np.asarray(seconds.min(axis=1) >= _ABSENT * seconds.max(axis=1))

    def _seconds(self, time: _Time) -> tuple[float, float]:
        return time.base * self._base_weight, time.head * self._head_weight

    def _rise(self, time: _Time) -> float:
        base, head = self._seconds(time)
        return head - base

    def _sampling_noise(self, time: _Time) -> float:
        base, head = self._seconds(time)
        return math.sqrt(base * self._base_weight + head * self._head_weight)
