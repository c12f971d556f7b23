"""How often the report names the one function of ten that was made slower, with the real `perf`.

scripts/isolated .venv/bin/python -m benchmarks.accuracy.causes [RUNS]   # after scripts/rig
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import devbench

_RIG = Path(__file__).parents[2] / ".rig" / "perf"
_GOOGLE = {
    "binary": "google",
    "args": "--benchmark_min_time=0.05 --benchmark_format=json",
    "metrics": {"*": {"gate": False}, "BM_infer cpu_time": {"gate": True}},
}
# Head's build, its config beside the usual, and the function that should be named first.
_CASES = {
    "not the hottest": ("slower", {}, "engine::normalize"),
    "in a shared library": ("slower-library", {}, "engine::quantize"),
    "in Google Benchmark": ("slower", _GOOGLE, "engine::normalize"),
    "equal builds, `profile: always`": ("base", {"profile": "always"}, None),
}


def named_first(folder, head, keys, device):
    keys = {"binary": "work", "libraries": "lib*.so*", "args": "500"} | keys
    for side, build in (("old", "base"), ("new", head)):
        shutil.copytree(_RIG / build, folder / side, dirs_exist_ok=True)
        config = {"devices": device, "budget": "1m", "benchmarks": {"engine": keys}}
        (folder / side / "devbench.yml").write_text(json.dumps(config))
    results = devbench.run(folder / "new" / "devbench.yml", base_dir=folder / "old")
    (row,) = (row for row in devbench.compare(results).comparisons if row.gates)
    return row.grew[0]["name"] if row.grew else None


def main(runs=20, device="host"):
    os.environ["PATH"] = f"{_RIG / 'bin'}{os.pathsep}{os.environ['PATH']}"
    print("| the slower function | right |\n| --- | --: |")
    for name, (head, keys, expected) in _CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            found = [named_first(Path(folder), head, keys, device) for _ in range(int(runs))]
        print(f"| {name} | {found.count(expected)} of {runs} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
