"""Real runs of an unchanged host benchmark against its own build, beside a busy neighbour.

python -m benchmarks.accuracy.neighbour [RUNS [PAIRS]]
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from devbench.jobs.request import Base, Provenance, Request, Selection, Settings
from devbench.jobs.run import Observer, run_suite, store_build
from devbench.judge import judge
from devbench.results.bundle import Bundle
from devbench.suite import inline_suite

_BENCHMARK = """\
#!/bin/sh
i=0
while [ $i -lt 5000 ]; do i=$((i + 1)); done
"""
_NEIGHBOUR = """\
import os, random, sys, time
rate = float(sys.argv[1])
parent = os.getppid()
while os.getppid() == parent:
    until = time.monotonic() + random.expovariate(rate)
    while time.monotonic() < until:
        pass
    time.sleep(random.expovariate(rate))
"""


def start_neighbour(rate):
    """It turns busy or idle so many times a second. Let each spell last about as long as a launch,
    so that one launch of a pair is often hit alone."""
    return subprocess.Popen([sys.executable, "-c", _NEIGHBOUR, str(rate)])


@contextmanager
def busy_neighbour():
    if hasattr(os, "sched_setaffinity"):
        # One core for everything: a neighbour with a core of its own would disturb little.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    neighbour = start_neighbour(rate=30)
    try:
        yield
    finally:
        neighbour.kill()
        neighbour.wait()


def main(runs=50, launches=None):
    with busy_neighbour(), tempfile.TemporaryDirectory() as folder:
        rows = list(_runs(Path(folder), runs, launches))
    verdicts = Counter(row.verdict.value for row in rows)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    print(f"{fmean(row.pairs for row in rows):.1f} pairs a run")


def _runs(folder, runs, launches):
    program = folder / "count"
    program.write_text(_BENCHMARK)
    program.chmod(0o755)
    suite = inline_suite(str(program), [], (), ())
    request = Request(
        suite,
        Selection(devices=("host",)),
        Settings(launches=launches),
        Provenance(workspace=folder),
    )
    base = Base(bundle=Bundle(None, store_build(request, folder / "base")))
    for _ in range(runs):
        results = run_suite(request, base, folder / "out", Observer())
        yield from (row for row in judge(results).comparisons if row.gates)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
