"""How fast each cluster of cores ran during a launch, and whether a cap held it back."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from devbench.devices.android.hardware import Core
from devbench.devices.android.shell import invocation
from devbench.devices.cores import ranges

_Pace = Literal["flat out", "on a plateau", "at a new limit"]
_LINE = re.compile(r"^(uptime|core|limit|\d+)(?: (\d+(?:\.\d+)?).*)?$", re.MULTILINE)


@dataclass
class ClusterState:
    limit: int | None = None
    """The most that it may run at, in kHz."""
    ticks: dict[int, int] = field(default_factory=dict)
    """How long it has run at each frequency in kHz, in hundredths of a second since boot."""


@dataclass
class Snapshot:
    """The clusters at one moment, each by its first core."""

    uptime: float | None
    clusters: defaultdict[int, ClusterState] = field(
        default_factory=lambda: defaultdict(ClusterState)
    )


def parse_snapshots(text: str) -> list[Snapshot]:
    """Read what `scripts/read_clocks.sh` has gathered, once or more."""
    snapshots: list[Snapshot] = []
    cluster = ClusterState()
    for key, value in _LINE.findall(text):
        if key == "uptime":
            snapshots.append(Snapshot(float(value) if value else None))
        elif not snapshots or not value.isdecimal():
            continue
        elif key == "core":
            cluster = snapshots[-1].clusters[int(value)]
        elif key == "limit":
            cluster.limit = int(value)
        else:
            cluster.ticks[int(key)] = int(value)
    return snapshots


class Clocks:
    """Compares each launch's clocks with what the phone allowed earlier in the session.

    A limit below the hardware's is no cap by itself: some phones always have one, and so does
    fixed-performance mode.
    """

    def __init__(self, cores: Mapping[int, Core]) -> None:
        clusters = {core.cluster or (number,) for number, core in cores.items() if core.top_khz}
        self._names = {cluster[0]: f"cpu{ranges(cluster)}" for cluster in sorted(clusters)}
        self._ceilings = {first: cores.get(first, Core()).limit_khz for first in self._names}
        self._flat_out: dict[Hashable, set[int]] = {}
        """For each workload, the clusters that it first kept at their ceilings."""

    @property
    def script(self) -> str:
        """Adds a snapshot to the shell's variable `clocks`."""
        return invocation("read_clocks", *map(str, self._names))

    def means(self, before: Snapshot, after: Snapshot) -> dict[str, float]:
        """Return each cluster's mean frequency between two snapshots, in Hz."""
        return {
            name: round(sum(khz * ticks for khz, ticks in spent.items()) / total) * 1000.0
            for first, name in self._names.items()
            if (spent := _spent(before.clusters[first], after.clusters[first]))
            and (total := sum(spent.values()))
        }

    def is_limited(self, now: Snapshot) -> bool | None:
        """Tell whether any cluster's limit is lower than it has been; None if none is shown."""
        lower = [
            limit < (ceiling or 0)
            for first, ceiling in self._ceilings.items()
            if (limit := now.clusters[first].limit)
        ]
        return any(lower) if lower else None

    def capped(self, workload: Hashable, before: Snapshot, after: Snapshot) -> bool | None:
        """Tell whether a cap hit any cluster, or None if none shows its limit or its states."""
        spent = {one: _spent(before.clusters[one], after.clusters[one]) for one in self._names}
        limits = {
            one: [it.clusters[one].limit or 0 for it in (before, after) if it.clusters[one].limit]
            for one in self._names
        }
        if not (told := [first for first in self._names if spent[first] or limits[first]]):
            return None
        paces = {first: self._pace(first, spent[first], limits[first]) for first in told}
        usual = self._flat_out.setdefault(workload, set())
        flat_out = {first for first in told if paces[first] == "flat out"}
        # Idle time counts in a state too, so a cluster that the work has left can look held down.
        held_down = [first for first in usual if paces.get(first) == "on a plateau"]
        has_moved = bool(flat_out - usual)
        if not usual:
            usual |= flat_out
        return "at a new limit" in paces.values() or (bool(held_down) and not has_moved)

    def _pace(self, first: int, spent: Mapping[int, int], limits: list[int]) -> _Pace | None:
        if limits:
            self._ceilings[first] = max(self._ceilings[first] or 0, *limits)
        top = _highest_state(spent, self._ceilings[first] or max(spent))
        if limits and (allowed := _highest_state(spent, min(limits))) < top:
            # A cap on a cluster that never came up to it has slowed nothing.
            reached = not spent or any(ticks for khz, ticks in spent.items() if khz >= allowed)
            return "at a new limit" if reached else None
        # A cap that came and went, or cannot be read, shows as a plateau below the ceiling.
        plateau = next((khz for khz in spent if 2 * spent[khz] > sum(spent.values())), None)
        if plateau == top:
            return "flat out"
        return "on a plateau" if plateau is not None and min(spent) < plateau < top else None


def _spent(before: ClusterState, after: ClusterState) -> dict[int, int]:
    """The ticks at each frequency in between; none if the table was missing or was reset."""
    spent = {khz: ticks - before.ticks.get(khz, 0) for khz, ticks in after.ticks.items()}
    return spent if before.ticks and min(spent.values(), default=0) >= 0 else {}


def _highest_state(states: Mapping[int, int], limit: int) -> int:
    """A limit need not be one of the frequencies that a cluster has."""
    return max((khz for khz in states if khz <= limit), default=limit)
