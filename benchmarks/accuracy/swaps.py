"""False alarms on an unchanged app, when a launch's time depends on the install before it.

python -m benchmarks.accuracy.swaps
"""

import math
import random

from benchmarks.accuracy.lab import AMPLE, Shape
from benchmarks.accuracy.phone import Phone, play
from devbench.results.verdict import Verdict

RUNS = 1000
NOISE = 0.02
PHONES = [(0, 0), (0.05, 0), (0.2, 0), (0.02, 0.02), (0.05, 0.05), (0.2, 0.2)]
"""How much slower a launch is after an install, and as the first of its pair."""


def run(rng, after_install, going_first, *, always_install):
    """Whether it is called regressed, and the launches and installs that it took."""
    installed, installs = None, 0

    def program(side, _metrics):
        nonlocal installed, installs
        install, installed = always_install or side != installed, side
        installs += install
        slower = after_install * install + going_first * (phone.launches % 2)
        return [400 * math.exp(slower + rng.gauss(0, NOISE))]

    phone = Phone(Shape(1, 1, 1), program)
    judgement = play(phone, rng.getrandbits(48), AMPLE)
    return judgement.conclusion is Verdict.REGRESSED, phone.launches, installs


def main():
    print("| After an install | Going first | Swapping as needed | Always installing |")
    print("| --: | --: | --: | --: |")
    for phone in PHONES:
        cells = [f"{effect:.0%}" for effect in phone]
        for always_install in (False, True):
            rng = random.Random(2026)
            runs = [run(rng, *phone, always_install=always_install) for _ in range(RUNS)]
            alarms, launches, installs = (sum(column) / RUNS for column in zip(*runs, strict=True))
            cells.append(f"{alarms:.1%}; {launches:.0f} launches, {installs:.0f} installs")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
