"""Whether ten times the metrics, cases, samples or libraries cost at most twelve times as much.

    .venv/bin/python -m benchmarks.overhead.growth [WORD]...

Words choose rows. Each cost is the CPU time of a fresh fork that has imported all of devbench, so
no start-up hides the growth. The two sizes take turns. It needs `cc`, and exits with 1 on a miss.
"""

import gc
import hashlib
import importlib
import json
import multiprocessing
import os
import pkgutil
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from statistics import median

import devbench
from benchmarks.overhead import profiles
from devbench.cli import main as devbench_main
from tests.measure.scripted import ScriptedPhone, measured

ROUNDS, MOST, MOST_OF_HASHING = 3, 12, 10
Work = Callable[[], object]


def command(words: str) -> Work:
    def run() -> None:
        try:
            devbench_main(words.split())
        except SystemExit as ending:
            if ending.code:
                raise

    return run


def write_program(metrics: int, slowdown: float = 1) -> None:
    """One metric in twenty is slower by `slowdown`."""
    line = r"{\"metric\":\"m%d\",\"value\":%f,\"unit\":\"ms\"}\n"
    loop = f'for(i=0;i<{metrics};i++)printf "{line}",i,(100+rand())*(i%20?1:{slowdown})'
    Path("bench").write_text(f"#!/bin/sh\nexec awk -v s=$$ 'BEGIN{{srand(s);{loop}}}'\n")
    Path("bench").chmod(0o755)


def baseline_run(metrics: int) -> Work:
    write_program(metrics)
    return command("run --device host --launches 3 -- ./bench")


def paired_run(metrics: int) -> Work:
    """With the stopping rule, as a pull request's."""
    write_program(metrics)
    suite = {"devices": "host", "benchmarks": {"b": {"binary": "bench", "profile": "never"}}}
    Path("devbench.yml").write_text(json.dumps(suite))
    cost(command("run --launches 3 --out base"))
    write_program(metrics, 1.2)
    return command("run --baseline base --budget 10h")


def scheduling(cases: int) -> Work:
    """On a scripted phone, since the cost of starting programs would hide that of choosing them."""
    rng = random.Random(0)
    phone = ScriptedPhone(lambda _call: rng.gauss(100, 1))
    benchmarks = {f"b{n}": {} for n in range(cases)}
    return lambda: measured(phone, Path("logs"), benchmarks, budget=60 * cases)


def comparison(cases: int) -> Work:
    rng = random.Random(0)
    for side, slowdown in (("base", 1), ("head", 1.2)):
        results = []
        for n in range(cases):
            launches = [[rng.gauss(100, 1) * (1 if n % 20 else slowdown)] for _ in range(10)]
            metric = {"name": "t", "unit": "ms", "better": "lower", "launches": launches}
            results.append({"benchmark": f"b{n}", "device": {"id": "phone"}, "metrics": [metric]})
        Path(f"{side}.json").write_text(json.dumps({"format": 2, "results": results}))
    return command("compare base.json head.json")


def profile(times: int) -> Work:
    recorded = profiles.recordings(times)
    return lambda: profiles.explained(recorded)


def write_libraries(count: int) -> None:
    """An installed program that loads a fifth of the libraries around it, each of 1 MB."""
    for folder in ("bin", "lib"):
        Path(folder).mkdir()
    Path("one.c").write_text("const char filling[1 << 20] = {1};")
    Path("main.c").write_text("int main(void) { return 0; }")
    subprocess.run(["cc", "-shared", "-fPIC", "one.c", "-o", "one.so"], check=True)
    for n in range(count):
        Path(f"lib/libpart{n}.so").write_bytes(Path("one.so").read_bytes() + str(n).encode())
    needed = (f"-lpart{n}" for n in range(0, count, 5))
    link = "-Llib", "-Wl,--no-as-needed,-rpath,$ORIGIN/../lib", *needed
    subprocess.run(["cc", "main.c", "-o", "bin/bench", *link], check=True)


def init(libraries: int) -> Work:
    write_libraries(libraries)
    return command("init --force --device host -- bin/bench")


def hashing(libraries: int) -> Work:
    write_libraries(libraries)
    return lambda: [hashlib.sha256(path.read_bytes()).digest() for path in Path("lib").iterdir()]


def tenfold(make: Callable[[int], Work], usual: int) -> tuple[Callable, Callable, int]:
    return lambda: make(usual), lambda: make(10 * usual), MOST


ROWS = {
    "baseline run, 1,600 and 16,000 metrics": tenfold(baseline_run, 1600),
    "paired run, 300 and 3,000 metrics": tenfold(paired_run, 300),
    "paired run, 20 and 200 cases": tenfold(scheduling, 20),
    "`compare`, 300 and 3,000 cases": tenfold(comparison, 300),
    "profile, 100,000 and 1,000,000 samples": tenfold(profile, 1),
    "`init`, 35 and 350 libraries": tenfold(init, 35),
    "hashing 350 libraries, and `init`": (lambda: hashing(350), lambda: init(350), MOST_OF_HASHING),
}


def cost(work: Work) -> float:
    """Seconds of devbench's own CPU, without those of the programs that it launches."""
    forks = multiprocessing.get_context("fork")
    seconds = forks.Value("d")

    def measure() -> None:
        with Path("output.txt").open("w") as output:
            for stream in (1, 2):
                os.dup2(output.fileno(), stream)
        gc.set_threshold(1_000_000)  # As the command line does.
        started = time.process_time()
        work()
        seconds.value = time.process_time() - started

    child = forks.Process(target=measure)
    child.start()
    child.join()
    if child.exitcode:
        sys.exit(Path("output.txt").read_text())
    return seconds.value


def costs(*makers: Callable[[], Work]) -> list[float]:
    with tempfile.TemporaryDirectory() as top:
        os.environ["DEVBENCH_CACHE_DIR"] = f"{top}/cache"
        folders, works = [tempfile.mkdtemp(dir=top) for _ in makers], []
        for folder, make in zip(folders, makers, strict=True):
            with chdir(folder):
                works.append(make())
        taken = [[] for _ in makers]
        for _ in range(ROUNDS):
            for folder, work, seconds in zip(folders, works, taken, strict=True):
                with chdir(folder):
                    seconds.append(cost(work))
    return [*map(median, taken)]


def main(words: list[str]) -> int:
    for module in pkgutil.walk_packages(devbench.__path__, "devbench."):
        if not module.name.endswith(("__main__", "supervisor")):
            with suppress(ImportError):  # An extra that is not installed.
                importlib.import_module(module.name)
    missed = 0
    print("| work | first | second | ratio | at most |\n| --- | --: | --: | --: | --- |")
    for name, (small, large, most) in ROWS.items():
        if all(word in name for word in words):
            first, second = costs(small, large)
            missed += (ratio := second / first) > most
            verdict = f"{most}{', MISSED' * (ratio > most)}"
            print(
                f"| {name} | {first:.2f} s | {second:.2f} s | {ratio:.1f} | {verdict} |", flush=True
            )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
