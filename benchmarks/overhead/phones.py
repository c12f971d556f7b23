"""What devbench adds to bare adb, on the test phones.

    scripts/rig phones act
    scripts/isolated .venv/bin/python -m benchmarks.overhead.phones [PART]...

The parts are launches, staging, phones and pool.

The two sides of each ratio take turns, and their medians are compared. It takes about ten
minutes and 4 GB of memory for the phones' disks. Exits with 1 if a target is missed.

devbench starts from bytecode, as it does once pip has installed it. A first run, which is not
counted, compiles that; a shell that forbids bytecode would add a second to every start.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from devbench.jobs.request import Provenance, Request, Selection, Settings
from devbench.jobs.run import Observer, run_suite
from devbench.results.bundle import open_bundle
from devbench.suite import load_suite
from tests.rig.needs import ROOT
from tests.rig.phones import Lab

ROUNDS = 3
LAUNCHES = 200
MB = 10**6
MODEL_BYTES = 1000 * MB
WAITS = """
#include <benchmark/benchmark.h>
#include <unistd.h>
static void Wait(benchmark::State& state) {
  for (auto _ : state) usleep(state.range(0) * 1000);
}
BENCHMARK(Wait)->Arg(400)->Arg(600)->Iterations(1)->UseRealTime();
BENCHMARK_MAIN();
"""


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(ours, theirs):
    """The median of what each returns."""
    seconds = {ours: [], theirs: []}
    for number in range(ROUNDS):
        for side in (ours, theirs) if number % 2 else (theirs, ours):
            seconds[side].append(side())
    return statistics.median(seconds[ours]), statistics.median(seconds[theirs])


def write_suite(folder, script, **settings):
    (folder / "bench").write_text(f"#!/system/bin/sh\n{script}\n")
    (folder / "bench").chmod(0o755)
    config = {"benchmarks": {"bench": {"binary": "bench", **settings}}, "pool": False}
    (folder / "devbench.yml").write_text(json.dumps(config))


def devbench_run(folder, launches, phones):
    """The whole command, from Python's start to the report. Returns its peak memory in bytes."""
    devices = [f"--device={phone.serial}" for phone in phones]
    command = [Path(sys.executable).with_name("devbench"), "run", f"--launches={launches}"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([*command, *devices], cwd=folder, stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status != 0:
        sys.exit((folder / "log").read_text())
    results = open_bundle(folder / "devbench-out").results.results
    if [len(result.conditions) for result in results] != [launches] * len(phones):
        sys.exit(f"Not every launch was made: {(folder / 'log').read_text()}")
    return usage.ru_maxrss * 1024


def launches(lab, folder):
    phone = lab.phone()
    write_suite(folder, "exec sleep 0.1")
    shutil.copy(folder / "bench", phone.tmp)
    devbench_run(folder, 1, [phone])

    def bare_loop():
        for _ in range(LAUNCHES):
            phone.shell("/data/local/tmp/bench")

    ours, bare = in_turns(
        lambda: timed(lambda: devbench_run(folder, LAUNCHES, [phone])), lambda: timed(bare_loop)
    )
    (result,) = open_bundle(folder / "devbench-out").results.results
    if not all(launch.capped is False for launch in result.launches):
        sys.exit("The clocks were not read around every launch.")
    yield f"{LAUNCHES} launches: {ours:.1f} s, adb shell {bare:.1f} s", ours / bare, 1.15


class StagingClock(Observer):
    def __init__(self):
        self.started = self.seconds = None

    def progress(self, device, done, total, activity):
        if activity.endswith("staging"):
            self.started = time.perf_counter()
        elif self.started and not self.seconds:
            self.seconds = time.perf_counter() - self.started


def loopback_bytes():
    """All that crossed the namespace's only network: once to the server, and again to the phone."""
    lines = Path("/proc/net/dev").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.split()[0] == "lo:")


def staging(lab, folder):
    phone, model = lab.phone(), folder / "model.bin"
    with model.open("wb") as file:
        for _ in range(MODEL_BYTES // MB):
            file.write(os.urandom(MB))
    write_suite(folder, "true", resources={"model": model.name})
    devbench_run(folder, 1, [phone])  # From here on, the runner knows the model's hash.

    def stage():
        clock, suite = StagingClock(), load_suite(folder / "devbench.yml")
        request = Request(
            suite,
            Selection(devices=(phone.serial,)),
            Settings(launches=1),
            Provenance(workspace=folder),
        )
        results = run_suite(request, None, folder / "out", clock)
        if not results.results[0].conditions:
            sys.exit(f"Nothing was launched: {results.results[0]}")
        return clock.seconds

    def on_an_empty_phone(work):
        phone.shell("rm -rf /data/local/tmp/*")
        return work()

    def adb_push():
        lab.adb("-s", phone.address, "push", "-q", model, "/data/local/tmp/")

    first, bare = in_turns(
        lambda: on_an_empty_phone(stage), lambda: on_an_empty_phone(lambda: timed(adb_push))
    )
    yield f"first push of 1 GB: {first:.2f} s, adb push {bare:.2f} s", first / bare, 2.0
    memory = on_an_empty_phone(lambda: devbench_run(folder, 1, [phone]))
    yield "  peak memory of that run, in MB", memory / MB, 200
    before = loopback_bytes()
    again = statistics.median(stage() for _ in range(ROUNDS))
    yield f"staging it again: {again:.3f} s", again / first, 0.05
    # The smallest packet of a push is 64 KiB, and crosses twice.
    yield "  all traffic of that run, in kB", (loopback_bytes() - before) / ROUNDS / 1000, 131


def phones(lab, folder):
    four = [lab.phone() for _ in range(4)]
    write_suite(folder, "exec sleep 0.5")
    devbench_run(folder, 1, four)
    many, one = in_turns(
        lambda: timed(lambda: devbench_run(folder, 20, four)),
        lambda: timed(lambda: devbench_run(folder, 20, four[:1])),
    )
    yield f"4 phones: {many:.1f} s, 1 phone {one:.1f} s", many / one, 1.25


def write_waiting_suite(folder):
    """Two builds of a Google Benchmark program that only waits, and so needs no core of its own."""
    rig = ROOT / ".rig/act"
    library = rig / "workloads/libbenchmark.so.1"
    benchmark = {"binary": "bench", "resources": {"library": library.name}, "matrix": {"n": [1, 2]}}
    for side, level in ((folder / "base", "-O1"), (folder, "-O2")):
        side.mkdir(exist_ok=True)
        shutil.copy(library, side)
        compiler = ["c++", level, "-I", rig / "conda/include", "-xc++", "-", "-xnone", library]
        subprocess.run([*compiler, "-o", side / "bench"], input=WAITS, text=True, check=True)
        (side / "devbench.yml").write_text(json.dumps({"benchmarks": {"wait": benchmark}}))


def pool(lab, folder):
    three = [lab.phone() for _ in range(3)]
    write_waiting_suite(folder)

    def verdict(phones, *args):
        command = [Path(sys.executable).with_name("devbench"), "run", "--base-dir=base", *args]
        command += [f"--device={phone.serial}" for phone in phones]
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if not (args or ran.stdout.startswith("✅")):
            sys.exit(ran.stdout + ran.stderr)

    verdict(three, "--launches=3")
    many, one = in_turns(
        lambda: timed(lambda: verdict(three)), lambda: timed(lambda: verdict(three[:1]))
    )
    yield f"a verdict on 3 like phones: {many:.1f} s, on 1 {one:.1f} s", many / one, 0.45


def main():
    parts = {part.__name__: part for part in (launches, staging, phones, pool)}
    missed = False
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch, Lab(ROOT / ".rig/phones", scratch) as lab:
            folder = Path(scratch, "project")
            folder.mkdir()
            os.environ.update(
                lab.env,
                DEVBENCH_CACHE_DIR=f"{scratch}/cache",
                PYTHONPYCACHEPREFIX=f"{scratch}/bytecode",
                PYTHONDONTWRITEBYTECODE="",
            )
            for what, figure, target in parts[name](lab, folder):
                missed |= figure > target
                verdict = "MISSED" if figure > target else "holds"
                print(f"{what:<52} {figure:8.3f}  at most {target:<5} {verdict}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
