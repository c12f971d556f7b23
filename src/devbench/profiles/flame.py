"""Both sides' call trees as one, cut down to the boxes that can be seen."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from devbench.profiles.stacks import Stacks
from devbench.results.profile import MOST_BOXES, FlameGraph

_ROOT = "all"


@dataclass(slots=True)
class _Box:
    seconds: list[float] = field(default_factory=lambda: [0.0, 0.0])
    """Base's and head's."""
    callees: dict[str, "_Box"] = field(default_factory=lambda: defaultdict(_Box))


def flame_graph(base: Stacks, head: Stacks) -> FlameGraph | None:
    """Keep the widest boxes. The time of those that are left out stays in their callers'."""
    if not base.samples and not head.samples:
        return None
    root = _Box()
    for side, stacks in enumerate((base, head)):
        weight = stacks.weight
        for stack, samples in stacks.samples.items():
            box = root
            box.seconds[side] += samples * weight
            for name in stack:
                box = box.callees[name]
                box.seconds[side] += samples * weight
    turn = count()
    waiting = [(0.0, next(turn), _ROOT, -1, root)]
    kept: list[tuple[str, int, _Box]] = []
    while waiting and len(kept) < MOST_BOXES:
        _, _, name, caller, box = heapq.heappop(waiting)
        for callee, inner in box.callees.items():
            heapq.heappush(waiting, (-max(inner.seconds), next(turn), callee, len(kept), inner))
        kept.append((name, caller, box))
    return FlameGraph(
        names=[name for name, _, _ in kept],
        callers=[caller for _, caller, _ in kept],
        base=[float(f"{box.seconds[0]:.4g}") for _, _, box in kept],
        head=[float(f"{box.seconds[1]:.4g}") for _, _, box in kept],
    )
