"""The wall time that devbench gives a 50 ms program on the host, beside hyperfine's.

    python benchmarks/overhead/host.py [--rounds N]

Needs `cc` and `hyperfine` on PATH. Each round times the program once in every way, in a shuffled
order, so that drift and neighbours weigh on all alike. Exits with 1 if a median is off by over 2%.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from devbench.devices import host
from devbench.devices.protocol import Command, Preparation
from devbench.results.payload import LocalPayload, Payload

TOLERANCE = 0.02
# It spins by the clock, so that what differs is the cost of starting and reaping it.
PROGRAM = """
#include <time.h>
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}
int main(void) {
  for (double end = now() + 0.05; now() < end;) {}
}
"""


def by_hyperfine(program):
    export = program.with_suffix(".json")
    options = ["--shell=none", "--runs=1", "--style=none", f"--export-json={export}"]
    subprocess.run(["hyperfine", *options, program], check=True, capture_output=True)
    return json.loads(export.read_text())["results"][0]["times"][0]


def by_devbench(staged, *counters):
    (launch,) = staged.launch(Command(counters=frozenset(counters)))
    assert launch.failure is None, launch.failure
    return launch.seconds


def measure(folder, rounds):
    """For each way, the times that it gave, and the times that it took to give them."""
    program = folder / "spin"
    subprocess.run(["cc", "-O2", "-xc", "-", "-o", program], input=PROGRAM, text=True, check=True)
    device = host.discover()[0].connect()
    with device.session(Preparation()):
        payload = Payload(program="spin")
        staged = device.stage(LocalPayload(payload, {}, folder, originals={"spin": program}))
        ways = {
            "hyperfine": lambda: by_hyperfine(program),
            "devbench": lambda: by_devbench(staged),
            "devbench, with memory": lambda: by_devbench(staged, "memory"),
        }
        given, taken = ({name: [] for name in ways} for _ in range(2))
        order = random.Random(0)
        for _ in range(rounds):
            for name in order.sample(list(ways), len(ways)):
                start = time.perf_counter()
                given[name].append(ways[name]())
                taken[name].append(time.perf_counter() - start)
    return given, taken


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=100)
    rounds = max(parser.parse_args().rounds, 2)
    for tool in ("cc", "hyperfine"):
        if not shutil.which(tool):
            sys.exit(f"This needs {tool} on PATH.")
    with tempfile.TemporaryDirectory() as folder:
        given, taken = measure(Path(folder), rounds)
    reference = statistics.median(given["hyperfine"])
    print("| Timed by | Median | Quartiles | Against hyperfine | A launch takes |")
    print("| --- | --: | --: | --: | --: |")
    errors = []
    for name, seconds in given.items():
        low, median, high = (1000 * value for value in statistics.quantiles(seconds))
        errors.append(median / 1000 / reference - 1)
        whole = 1000 * statistics.median(taken[name])
        cells = f"{median:.2f} ms | {low:.2f} to {high:.2f} | {errors[-1]:+.2%} | {whole:.0f} ms"
        print(f"| {name} | {cells} |")
    return int(max(map(abs, errors)) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
