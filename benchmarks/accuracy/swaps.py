"""False alarms on an unchanged app, when a launch's time depends on the installs before it.

python -m benchmarks.accuracy.swaps   # the table of docs/apps.md
"""

import math
import random

from devbench.judge.paired import sequential_test, verdict_of
from devbench.results.model import Metric
from devbench.results.verdict import Verdict

RUNS = 4000
NOISE = 0.02
PHONES = [(0, 0), (0.05, 0), (0.2, 0), (0.02, 0.02), (0.05, 0.05), (0.2, 0.2)]
"""How much slower a launch is after an install, and as the first of its pair."""


def run(rng, after_install, going_first, *, always_install):
    """Whether it is called regressed, and the pairs that it took."""
    test = sequential_test(Metric(name="start", unit="ms", better="lower", launches=[]), 0.01)
    installed = None
    while test.decision is None:
        times = {}
        for place, side in enumerate(rng.sample(["base", "head"], 2)):
            slower = after_install * (always_install or side != installed)
            slower += going_first * (place == 0)
            times[side], installed = 400 * math.exp(slower + rng.gauss(0, NOISE)), side
        test.add(times["base"], times["head"])
    return verdict_of(test) is Verdict.REGRESSED, test.pairs


def main():
    print("| After an install | Going first | Swapping as needed | Always installing |")
    print("| --: | --: | --: | --: |")
    for phone in PHONES:
        cells = [f"{effect:.0%}" for effect in phone]
        for always_install in (False, True):
            rng = random.Random(2026)
            runs = [run(rng, *phone, always_install=always_install) for _ in range(RUNS)]
            alarms, pairs = (sum(column) / RUNS for column in zip(*runs, strict=True))
            cells.append(f"{alarms:.1%} in {pairs:.0f} pairs")
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
