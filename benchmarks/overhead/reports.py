"""The time and memory of `devbench compare` and `devbench --help`, each beside its yardstick.

    .venv/bin/python benchmarks/overhead/reports.py

Every command is a fresh process, and they take turns, so that a busy spell falls on all alike.
A first round, which is not counted, compiles their bytecode as pip would have.
Exits with 1 if a target is missed.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

DEVBENCH = Path(sys.executable).with_name("devbench")
SIZES = (1_000, 10_000)
FORMATS = ("terminal", "markdown", "json", "html")
LAUNCHES = 40
ROUNDS = 3
PYPERF, HELP, SCIPY = "pyperf compare_to, 1,000", "devbench --help", "import scipy.stats"


def write_inputs(folder: Path, size: int) -> None:
    """The same numbers for both tools. One metric in twenty is 10% slower."""
    rng = random.Random(size)
    sides = {
        side: {
            f"kernel_{n}": [
                (1 + n % 97) / 1000 * (slowdown if n % 20 == 0 else 1) * rng.gauss(1, 0.02)
                for _ in range(LAUNCHES)
            ]
            for n in range(size)
        }
        for side, slowdown in (("base", 1), ("head", 1.1))
    }
    base, head = (result_of(sides[side]) for side in ("base", "head"))
    launches = [
        {"side": side, "turn": turn}
        for _ in range(LAUNCHES)
        for side, turn in zip(rng.sample(["base", "head"], 2), ("first", "second"), strict=True)
    ]
    pairs = head | {"base": {"metrics": base["metrics"]}, "launches": launches}
    for name, result in (("base", base), ("head", head), ("pairs", pairs)):
        (folder / f"{name}-{size}.json").write_text(json.dumps({"format": 2, "results": [result]}))
    for side, metrics in sides.items():
        benchmarks = [
            {"metadata": {"name": name}, "runs": [{"values": [value]} for value in values]}
            for name, values in metrics.items()
        ]
        suite = {"version": "1.0", "metadata": {"unit": "second"}, "benchmarks": benchmarks}
        (folder / f"pyperf-{side}-{size}.json").write_text(json.dumps(suite))


def result_of(metrics: dict[str, list[float]]) -> dict:
    return {
        "benchmark": "kernels",
        "device": {"id": "phone"},
        "metrics": [
            {"name": name, "unit": "s", "better": "lower", "launches": [[v] for v in values]}
            for name, values in metrics.items()
        ],
    }


def commands() -> dict[str, list]:
    pyperf = ["-m", "pyperf", "compare_to", "pyperf-base-1000.json", "pyperf-head-1000.json"]
    named = {PYPERF: [sys.executable, *pyperf]}
    for size in SIZES:
        files = f"base-{size}.json", f"head-{size}.json"
        for format in FORMATS:
            named[f"two files, {format}, {size:,}"] = [
                DEVBENCH,
                "compare",
                *files,
                "--format",
                format,
            ]
        named[f"pairs, terminal, {size:,}"] = [DEVBENCH, "compare", f"pairs-{size}.json"]
    return named | {HELP: [DEVBENCH, "--help"], SCIPY: [sys.executable, "-c", SCIPY]}


def cost(command: list, folder: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak megabytes."""
    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e6


def targets(names: list[str]) -> list[tuple[str, str, float, bool]]:
    """What is held against what, the greatest ratio allowed, and whether memory is bound too."""
    small = [name for name in names if name.endswith(" 1,000") and name != PYPERF]
    return [
        *((name, PYPERF, 1, False) for name in small),
        *((name.replace("1,000", "10,000"), name, 11, True) for name in small),
        (HELP, SCIPY, 0.35, False),
    ]


def main() -> int:
    named = commands()
    runs = {name: [] for name in named}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        # A child's peak memory starts at its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_inputs, [folder] * len(SIZES), SIZES))
        for name, command in named.items():
            if "10,000" not in name:
                cost(command, folder)
        for _ in range(ROUNDS):
            for name, command in named.items():
                runs[name].append(cost(command, folder))
    costs = {name: [median(each) for each in zip(*runs[name], strict=True)] for name in named}

    print("| command | clock | CPU | memory |\n| --- | --: | --: | --: |")
    for name, (clock, cpu, memory) in costs.items():
        print(f"| {name} | {clock:.2f} s | {cpu:.2f} s | {memory:.0f} MB |")
    print("\n| command | against | clock | CPU | memory | target |\n|---|---|--:|--:|--:|---|")
    missed = 0
    for name, yardstick, most, with_memory in targets(list(named)):
        clock, cpu, memory = (a / b for a, b in zip(costs[name], costs[yardstick], strict=True))
        held = clock <= most and (memory <= most or not with_memory)
        missed += not held
        ratios = f"{clock:.2f}× | {cpu:.2f}× | {memory:.2f}×"
        print(f"| {name} | {yardstick} | {ratios} | {most}×: {'holds' if held else 'MISSED'} |")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
