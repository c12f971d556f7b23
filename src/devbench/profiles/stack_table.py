"""Both sides' stacks as columns of numbers.

A walk over objects for each call costs more a step as a profile outgrows the processor's caches.
"""

from collections import defaultdict
from itertools import count

import numpy as np
from numpy.typing import NDArray

from devbench.profiles.stacks import Stacks

Numbers = NDArray[np.intp]


class StackTable:
    """A row is one stack of one launch. The rows' frames lie end to end, each outermost first."""

    def __init__(self, base: Stacks, head: Stacks) -> None:
        numbers: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        functions, rows = [np.empty(0, np.intp)], [np.empty((4, 0), np.intp)]
        for side, stacks in enumerate((base, head)):
            renumbered = np.array([numbers[name] for name in stacks.functions], np.intp)
            for number, launch in enumerate(stacks.launches):
                functions.append(renumbered[np.frombuffer(b"".join(launch), np.uintc)])
                depths = np.fromiter(map(len, launch), np.intp) // np.uintc().itemsize
                counts = np.fromiter(launch.values(), np.intp)
                rows.append(np.array(np.broadcast_arrays(side, number, counts, depths)))
        self.names = list(numbers)
        """Of the functions, by number. The first is empty, and stands for none."""
        self.functions: Numbers = np.concatenate(functions)
        """Of each frame."""
        self.sides, self.launches, self.counts, self.depths = np.hstack(rows)
        self.starts: Numbers = np.cumsum(self.depths) - self.depths
        """Each row's first frame."""
        self.rows: Numbers = np.repeat(np.arange(len(self.depths)), self.depths)
        """Of each frame."""

    def samples(self, rows: Numbers, keys: Numbers, size: int) -> Numbers:
        """Base's and head's samples for each of `size` keys, where each of `rows` has a key."""
        sums = np.bincount(2 * keys + self.sides[rows], self.counts[rows], 2 * size)
        return sums.astype(np.intp).reshape(size, 2)

    def inclusive(self, rows: Numbers, keys: Numbers, size: int) -> Numbers:
        """As `samples`, but a row that has a key several times counts once for it."""
        pairs = np.sort(rows * size + keys)
        return self.samples(*np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], size), size)

    def innermost(self, frames: Numbers) -> Numbers:
        """The function of each row's last frame among these, which are in order; or 0."""
        last = frames[np.diff(self.rows[frames], append=-1) != 0]
        functions = np.zeros(len(self.depths), np.intp)
        functions[self.rows[last]] = self.functions[last]
        return functions
