"""What a profile of 100,000 samples a side adds to a report, in time and in size.

.venv/bin/python benchmarks/overhead/profiles.py
"""

import random
import time
from pathlib import Path

from devbench.judge import judge
from devbench.profiles.difference import Expectation, ProfileDifference
from devbench.profiles.flame import flame_graph
from devbench.profiles.recording import Frame, Sample, SampledStacks
from devbench.profiles.stacks import Stacks
from devbench.profiles.symbols import Symbols
from devbench.report import render
from devbench.results import stored
from devbench.results.model import DeviceInfo, Launch, Measured, Metric, Result, Results, Trial
from devbench.results.payload import LocalPayload, Payload
from devbench.results.profile import Profile

SAMPLES, FUNCTIONS, STACKS, DEPTH = 100_000, 5_000, 20_000, 20


def recordings(times: int = 1) -> list[SampledStacks]:
    """`times` as many samples, functions and stacks, with stacks no deeper."""
    rng, stacks = random.Random(0), []
    for first in range(0, times * FUNCTIONS, FUNCTIONS):
        numbers = range(first, first + FUNCTIONS)
        frames = [
            Frame("/bench", 64 * n, f"_ZN6engine12kernel_{n:05}IfEEvPKT_PS1_m") for n in numbers
        ]
        tree = [(frames[0],)]
        while len(tree) < STACKS:
            tree.append((rng.choice(frames), *rng.choice(tree)[1 - DEPTH :]))
        stacks += tree
    weights = [1 / place for place in range(1, STACKS + 1)] * times
    sides = (rng.choices(stacks, weights, k=times * SAMPLES) for _ in range(2))
    return [
        SampledStacks([Sample(n / 1e3, 1e-3, it) for n, it in enumerate(side)]) for side in sides
    ]


def report_size(profiles: list[Profile]) -> tuple[int, int]:
    base, head = (Metric(name="t", unit="s", better="lower") for _ in range(2))
    result = Result(benchmark="b", device=DeviceInfo(id="phone"), metrics=[head], profiles=profiles)
    result.base = Measured(metrics=[base])
    pair = [Launch(side="base", samples={"t": [1]}), Launch(side="head", samples={"t": [2]})]
    for _ in range(9):
        result.add(Trial(design="pair", device="phone", launches=pair))
    results = Results(results=[result])
    return len(render(judge(results), "html")), len(stored.dump(results))


def explained(recorded: list[SampledStacks]) -> Profile:
    base, head = (Stacks(Symbols(LocalPayload(Payload(program="b"), {}, Path()))) for _ in range(2))
    for stacks, recording in zip((base, head), recorded, strict=True):
        stacks.add(recording)
        stacks.speedscope("side")
    grew = ProfileDifference(base, head, Expectation(0.01, True, 0.015)).grew()
    return Profile(metrics=["t"], grew=grew, flame_graph=flame_graph(base, head))


def main() -> None:
    recorded, without = recordings(), report_size([])
    started = time.process_time()
    sizes = report_size([explained(recorded)])
    page, results = ((size - other) / 1000 for size, other in zip(sizes, without, strict=True))
    seconds = time.process_time() - started
    print(f"{seconds:.1f} s of CPU; {page:.0f} kB more page, {results:.0f} kB more results.json")


if __name__ == "__main__":
    main()
