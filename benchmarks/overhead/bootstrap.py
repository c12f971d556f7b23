"""The action's set-up on a warm runner, against its cold set-up with pip.

    .venv/bin/python benchmarks/overhead/bootstrap.py

The cold runs download from the package index. The warm runs are in a namespace with no network,
so this needs Linux. Exits with 1 if a warm run takes more than 5% of a cold one.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BOOTSTRAP = Path(__file__).resolve().parents[2] / "scripts" / "bootstrap"
NO_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]
ROUNDS = 3
WARM_RUNS = 5
TARGET = 0.05


def seconds(runner: Path, prefix: list[str]) -> float:
    """One run of the step, with only the runner's own programs on PATH."""
    settings = [
        f"PATH={runner / 'bin'}",
        f"RUNNER_TOOL_CACHE={runner / 'tool-cache'}",
        f"GITHUB_OUTPUT={os.devnull}",
    ]
    started = time.perf_counter()
    command = [*prefix, "env", *settings, "bash", BOOTSTRAP]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def new_runner(folder: Path, installer: str) -> Path:
    programs = {name: shutil.which(name) for name in ("bash", "dirname", "uname")}
    programs["python3"] = sys.executable
    if installer == "uv":
        programs["uv"] = str(Path(sys.executable).with_name("uv"))
    (folder / "bin").mkdir()
    for name, program in programs.items():
        (folder / "bin" / name).symlink_to(program)
    return folder


def main() -> int:
    times: dict[str, list[float]] = {"cold, pip": [], "cold, uv": [], "warm": []}
    for installer in ["pip", "uv"] * ROUNDS:
        with tempfile.TemporaryDirectory() as folder:
            runner = new_runner(Path(folder), installer)
            times[f"cold, {installer}"].append(seconds(runner, []))
            times["warm"] += [seconds(runner, NO_NETWORK) for _ in range(WARM_RUNS)]

    print("| set-up | median | range | runs |\n| --- | --: | --: | --: |")
    for name, runs in times.items():
        median = statistics.median(runs)
        print(f"| {name} | {median:.2f} s | {min(runs):.2f} to {max(runs):.2f} s | {len(runs)} |")
    ratio = statistics.median(times["warm"]) / statistics.median(times["cold, pip"])
    print(f"\nWarm, with no network, is {ratio:.1%} of cold with pip. The target is {TARGET:.0%}.")
    return 0 if ratio <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
