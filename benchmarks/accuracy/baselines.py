"""The history that the target branch would carry when each simulated pull request is opened."""

from benchmarks.accuracy import product
from benchmarks.accuracy.draws import Draws
from devbench.judge import MOST_PAIRS

_TAKES = 4


class Pushes:
    """Each push was paired with the one before it, by devbench itself.

    To save time, each step of each benchmark is measured four times, and then reused.
    """

    def __init__(self, *, rebuilt: bool) -> None:
        """`rebuilt` blames every difference between sittings on the binary."""
        self._rebuilt = rebuilt
        self._measured = {}

    def histories(self, draws: Draws):
        sittings = draws.earlier()
        base, head, coins = draws.pairs(MOST_PAIRS)
        for request, benchmarks in enumerate(draws.benchmarks):
            changes, widths = [[] for _ in benchmarks], [[] for _ in benchmarks]
            for old, new in zip(sittings[:-1, request], sittings[1:, request], strict=True):
                for place, benchmark in enumerate(benchmarks):
                    key = benchmark, old, new, request % _TAKES
                    if key not in self._measured:
                        levels = draws.noise.levels[benchmark]
                        step = self._rebuilt * (levels[new] - levels[old])
                        at = request, [place]
                        launches = base[at], head[at] + step, coins[at]
                        self._measured[key] = self._measure(*launches)
                    change, width = self._measured[key]
                    changes[place].append(change)
                    widths[place].append(width)
            yield product.history_of([[None] * len(row) for row in changes], changes, widths)

    @staticmethod
    def _measure(base, head, coins):
        (row,) = product.judged(base, head, coins)
        return row.change, row.high - row.low
