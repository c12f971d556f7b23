"""Which functions take longer in head, by more than two profiles of one build would differ.

Three things make such profiles differ, and a function must outgrow them all:

- sampling: a function's count of samples is about Poisson;
- drift: one launch runs faster than another as a whole, as the other functions show;
- scatter: caches and neighbours do not slow all functions alike, as the others show too.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import NormalDist, median

from devbench.profiles.stacks import Stack, Stacks
from devbench.results.profile import Growth, largest

_FALSE_NAMES = 0.01
"""The share of profiles in which sampling alone may name a function."""
_WITNESS_SAMPLES = 25
"""On each side. A function with as many shows how fast the launch ran."""
_MOST_WITNESSES = 30
_ABSENT = 0.02
"""A function with less than this of its time on the other side counts as absent from this one."""
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Expectation:
    """What the timed launches showed."""

    deviation: float
    """How much one launch differs from the next, as the standard deviation of the logarithm."""
    is_slower: bool
    """If so, something did grow, and the only question is what."""
    least: float
    """The smallest growth worth naming, as a fraction of base's CPU time."""


@dataclass
class _Time:
    """A function's own samples on each side."""

    base: int = 0
    head: int = 0


class Difference:
    """Compares two sides' own time by function, for one unit of work."""

    def __init__(self, base: Stacks, head: Stacks, expected: Expectation) -> None:
        self._base, self._head, self._expected = base, head, expected
        self._base_weight = base.weight or head.weight
        self._head_weight = head.weight or base.weight
        self._drift = expected.deviation * math.sqrt(1 / base.launches + 1 / head.launches)
        self._groups = self._grouped()
        self._totals = {
            name: _Time(sum(t.base for t in group.values()), sum(t.head for t in group.values()))
            for name, group in self._groups.items()
        }
        fewest = {name: min(time.base, time.head) for name, time in self._totals.items()}
        self._witnesses = {
            name: math.log(
                self._seconds(self._totals[name])[1] / self._seconds(self._totals[name])[0]
            )
            for name, count in Counter(fewest).most_common(_MOST_WITNESSES)
            if count >= _WITNESS_SAMPLES
        }

    def grew(self) -> list[Growth]:
        """The functions that grew beyond the noise, largest growth first."""
        least = self._expected.least * self._base_weight * self._base.samples.total()
        candidates = sum(max(self._seconds(time)) >= least for time in self._totals.values())
        z = NormalDist().inv_cdf(1 - _FALSE_NAMES / max(1, candidates))
        return largest(
            self._growth(name)
            for name, time in self._totals.items()
            if self._rise(time) >= least and self._is_beyond_noise(name, z)
        )

    def most_growth(self) -> float:
        """The most that the whole CPU time can have grown by, in seconds."""
        whole = _Time(self._base.samples.total(), self._head.samples.total())
        # With no samples at all, three would have been no surprise.
        spread = self._sampling_noise(_Time(whole.base, whole.head + 2))
        return self._rise(whole) + 2 * spread

    def _is_beyond_noise(self, name: str, z: float) -> bool:
        time = self._totals[name]
        base, head = self._seconds(time)
        others = [ratio for other, ratio in self._witnesses.items() if other != name]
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
        noise = math.hypot(z * self._sampling_noise(time), doubt * scatter * expected)
        return head - expected > noise

    def _growth(self, name: str) -> Growth:
        """Name a group's growth by the member whose own is most like it."""
        group, rise = self._groups[name], self._rise(self._totals[name])
        risen = [member for member, time in group.items() if self._rise(time) >= rise / 2]
        member = min(risen, key=lambda one: abs(self._rise(group[one]) - rise), default=name)
        head = self._seconds(group[member] if risen else self._totals[name])[1]
        return Growth(name=member, base=max(0, head - rise), head=head)

    def _grouped(self) -> dict[str, dict[str, _Time]]:
        """Put each function that only one side has with its nearest caller that both have.

        The time of one that was renamed, inlined or split off then stays within its group.
        """
        base = _inclusive(self._base.samples, self._base_weight)
        head = _inclusive(self._head.samples, self._head_weight)
        shared = {
            name
            for name in base.keys() & head.keys()
            if min(base[name], head[name]) >= _ABSENT * max(base[name], head[name])
        }
        groups: dict[str, dict[str, _Time]] = defaultdict(lambda: defaultdict(_Time))

        def time_of(stack: Stack) -> _Time:
            return groups[next((name for name in reversed(stack) if name in shared), "")][stack[-1]]

        for stack, count in self._base.samples.items():
            time_of(stack).base += count
        for stack, count in self._head.samples.items():
            time_of(stack).head += count
        return groups

    def _seconds(self, time: _Time) -> tuple[float, float]:
        return time.base * self._base_weight, time.head * self._head_weight

    def _rise(self, time: _Time) -> float:
        base, head = self._seconds(time)
        return head - base

    def _sampling_noise(self, time: _Time) -> float:
        base, head = self._seconds(time)
        return math.sqrt(base * self._base_weight + head * self._head_weight)


def _inclusive(samples: Counter[Stack], weight: float) -> dict[str, float]:
    """Each function's time, with that of its callees."""
    seconds: dict[str, float] = defaultdict(float)
    for stack, count in samples.items():
        for name in set(stack):
            seconds[name] += count * weight
    return seconds
