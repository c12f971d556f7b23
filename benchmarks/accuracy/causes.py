"""How often the report names the one function of ten that was made slower, with the real `perf`.

    scripts/rig perf phones
    scripts/isolated .venv/bin/python -m benchmarks.accuracy.causes [--device android] [--runs 20]

On `android` the device is a test phone. Exits with 1 if a row is right in under 19 runs of 20.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import devbench
from tests.rig.needs import ROOT
from tests.rig.phones import Lab

_RIG = ROOT / ".rig" / "perf"
_TARGET = 19 / 20
_NOTHING = "nothing"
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
    "equal builds, `profile: always`": ("base", {"profile": "always"}, _NOTHING),
}


def named_first(folder, head, keys, device):
    """Pair two builds. A run that took no profile is not one that named nothing."""
    keys = {"binary": "work", "libraries": "lib*.so*", "args": "500"} | keys
    for side, build in (("old", "base"), ("new", head)):
        shutil.copytree(_RIG / build, folder / side, dirs_exist_ok=True)
        config = {"devices": device, "budget": "1m", "benchmarks": {"engine": keys}}
        (folder / side / "devbench.yml").write_text(json.dumps(config))
    out = Path(tempfile.mkdtemp(dir=folder))
    results = devbench.run(folder / "new" / "devbench.yml", base_dir=folder / "old", out=out)
    (row,) = (row for row in devbench.compare(results).comparisons if row.gates)
    if row.grew:
        return row.grew[0]["name"]
    sampled = len(list(out.glob("profiles/*/*.speedscope.json"))) == 2
    return _NOTHING if sampled else f"no profile, `{row.verdict}`"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=("host", "android"), default="host")
    parser.add_argument("--runs", type=int, default=20, help="for each row")
    options = parser.parse_args()
    missed = False
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["DEVBENCH_CACHE_DIR"] = str(scratch / "cache")
        if options.device == "android":
            lab = stack.enter_context(Lab(ROOT / ".rig/phones", scratch))
            os.environ.update(lab.env)
            lab.phone().let_sample()
        os.environ["PATH"] = f"{_RIG / 'bin'}{os.pathsep}{os.environ['PATH']}"
        print("| the slower function | right | otherwise |\n| --- | --: | --- |")
        for name, (head, keys, expected) in _CASES.items():
            folder = Path(tempfile.mkdtemp(dir=scratch))
            runs = range(options.runs)
            found = Counter(named_first(folder, head, keys, options.device) for _ in runs)
            right = found.pop(expected, 0)
            missed |= right < _TARGET * options.runs
            otherwise = "; ".join(f"{what}: {count}" for what, count in found.items())
            print(f"| {name} | {right} of {options.runs} | {otherwise} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
