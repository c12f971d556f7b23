"""Both sides' call trees as one, cut down to the boxes that can be seen."""

import heapq
from itertools import count

import numpy as np

from devbench.profiles.stack_table import StackTable
from devbench.profiles.stacks import Stacks
from devbench.results.profile import MOST_BOXES, FlameGraph

_ROOT = "all"


def flame_graph(base: Stacks, head: Stacks) -> FlameGraph | None:
    """Keep the widest boxes. The time of those that are left out stays in their callers'."""
    if not base.samples and not head.samples:
        return None
    table, weights, turn = StackTable(base, head), (base.weight, head.weight), count()
    whole = [side.samples.total() * side.weight for side in (base, head)]
    waiting = [(0.0, next(turn), _ROOT, -1, whole, 0, np.arange(len(table.depths)))]
    kept: list[tuple[str, int, list[float]]] = []
    while waiting and len(kept) < MOST_BOXES:
        _, _, name, caller, seconds, depth, rows = heapq.heappop(waiting)
        rows = rows[table.depths[rows] > depth]
        callees, which = np.unique(table.functions[table.starts[rows] + depth], return_inverse=True)
        times = (table.samples(rows, which, len(callees)) * weights).tolist()
        shares = np.split(rows[np.argsort(which)], np.cumsum(np.bincount(which)))
        for callee, time, share in zip(callees, times, shares, strict=False):
            box = table.names[callee], len(kept), time, depth + 1, share
            heapq.heappush(waiting, (-max(time), next(turn), *box))
        kept.append((name, caller, seconds))
    return FlameGraph(
        names=[name for name, _, _ in kept],
        callers=[caller for _, caller, _ in kept],
        base=[float(f"{seconds[0]:.4g}") for _, _, seconds in kept],
        head=[float(f"{seconds[1]:.4g}") for _, _, seconds in kept],
    )
