"""Which functions take longer in head, by more than two profiles of one build would differ.

Three things make such profiles differ, and a function must outgrow them all:

- sampling: a function's count of samples is about Poisson, or varies by more if its launches show
  so, as when the sampler falls in step with a loop;
- drift: one launch runs faster than another as a whole, as the other functions show;
- scatter: caches and neighbours do not slow all functions alike, as the others show too.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from statistics import NormalDist, median, stdev
from typing import TypeVar

from devbench.profiles.stacks import Stack, Stacks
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

_Key = TypeVar("_Key")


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
        self._base_weight = base.weight or head.weight
        self._head_weight = head.weight or base.weight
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
        shared = {name for name, time in self._inclusive(set).items() if self._is_shared(time)}
        path = cache(lambda stack: ("", *(name for name in stack if name in shared)))
        lone = {
            call
            for call, time in self._inclusive(lambda stack: set(pairwise(path(stack)))).items()
            if not self._is_shared(time) and max(time.base, time.head) >= _CALL_SAMPLES
        }

        def last_shared_callee(stack: Stack) -> str:
            calls = reversed(list(pairwise(path(stack))))
            return next((callee for caller, callee in calls if (caller, callee) not in lone), "")

        rises: dict[str, float] = defaultdict(float)
        for name, group in self._grown(lambda stack: path(stack)[-1]).items():
            rises[self._named(name, group)] += self._rise(group.total)
        remaining: dict[str, float] = defaultdict(float)
        for name, group in self._grown(last_shared_callee).items():
            risen = (member for member, time in group.members.items() if self._rise(time) > 0)
            for member in {name, *risen}:
                remaining[member] += self._rise(group.total)
        own = self._inclusive(lambda stack: stack[-1:])
        growths = []
        for name, rise in rises.items():
            (base, head), kept = self._seconds(own[name]), min(rise, remaining[name])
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

    def _grown(self, group_of: Callable[[Stack], str]) -> dict[str, _Group]:
        """Group the samples, and return the groups that grew beyond the noise."""
        groups: dict[str, _Group] = defaultdict(_Group)
        for side, stacks in enumerate((self._base, self._head)):
            for number, launch in enumerate(stacks.launches):
                for stack, count in launch.items():
                    group = groups[group_of(stack)]
                    group.by_launch[side][number] += count
                    group.total.add(side, count)
                    group.members[stack[-1]].add(side, count)
        seconds = {name: self._seconds(group.total) for name, group in groups.items()}
        fewest = {name: min(group.total.base, group.total.head) for name, group in groups.items()}
        witnesses = {
            name: math.log(seconds[name][1] / seconds[name][0])
            for name, count in Counter(fewest).most_common(_MOST_WITNESSES)
            if count >= _WITNESS_SAMPLES
        }
        candidates = sum(max(both) >= self._least for both in seconds.values())
        z = NormalDist().inv_cdf(1 - _FALSE_NAMES / max(1, candidates))
        return {
            name: group
            for name, group in groups.items()
            if self._rise(group.total) >= self._least
            and self._is_beyond_noise(group, [r for n, r in witnesses.items() if n != name], z)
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

    def _inclusive(self, keys: Callable[[Stack], Iterable[_Key]]) -> dict[_Key, _Time]:
        """The samples of each key: those of all the stacks that give it."""
        times: dict[_Key, _Time] = defaultdict(_Time)
        for side, stacks in enumerate((self._base, self._head)):
            for stack, count in stacks.samples.items():
                for key in keys(stack):
                    times[key].add(side, count)
        return times

    def _is_shared(self, time: _Time) -> bool:
        seconds = self._seconds(time)
        return min(seconds) >= _ABSENT * max(seconds)

    def _seconds(self, time: _Time) -> tuple[float, float]:
        return time.base * self._base_weight, time.head * self._head_weight

    def _rise(self, time: _Time) -> float:
        base, head = self._seconds(time)
        return head - base

    def _sampling_noise(self, time: _Time) -> float:
        base, head = self._seconds(time)
        return math.sqrt(base * self._base_weight + head * self._head_weight)
