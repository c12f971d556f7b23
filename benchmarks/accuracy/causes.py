"""How often the report names the one function of ten that was made slower, with the real `perf`.

    scripts/rig perf phones
    scripts/isolated .venv/bin/python -m benchmarks.accuracy.causes [--device android] [--runs 20]

On `android` the device is a test phone. Exits with 1 if a row is right in under 19 runs of 20;
or, with `--busy`, if a wrong cause is ever stated.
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
from benchmarks.accuracy.neighbour import busy_neighbour
from devbench.results.bundle import open_bundle
from devbench.results.reasons import Code
from tests.rig.needs import ROOT
from tests.rig.phones import Lab

_RIG = ROOT / ".rig" / "perf"
_TARGET = 19 / 20
_NOTHING, _NO_PROFILE = "nothing", "no profile"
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
    profiles = open_bundle(out).results.results[0].profiles
    if any(Code.NOT_ON_CPU() in profile.reasons for profile in profiles):
        return "not on the CPU"
    sampled = len(list(out.glob("profiles/*/*.speedscope.json"))) == 2
    return _NOTHING if sampled else f"{_NO_PROFILE}, `{row.verdict}`"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=("host", "android"), default="host")
    parser.add_argument("--runs", type=int, default=20, help="for each row")
    parser.add_argument("--busy", action="store_true", help="share one core with a busy neighbour")
    parser.add_argument("--row", action="append", choices=_CASES, help="default: all")
    options = parser.parse_args()
    missed = False
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["DEVBENCH_CACHE_DIR"] = str(scratch / "cache")
        if options.busy:
            stack.enter_context(busy_neighbour())
        if options.device == "android":
            lab = stack.enter_context(Lab(ROOT / ".rig/phones", scratch))
            os.environ.update(lab.env)
            lab.phone().let_sample()
        os.environ["PATH"] = f"{_RIG / 'bin'}{os.pathsep}{os.environ['PATH']}"
        print("| the slower function | right | otherwise |\n| --- | --: | --- |")
        for name in options.row or _CASES:
            head, keys, expected = _CASES[name]
            folder = Path(tempfile.mkdtemp(dir=scratch))
            runs = range(options.runs)
            found = Counter(named_first(folder, head, keys, options.device) for _ in runs)
            right = found.pop(expected, 0)
            wrong = [what for what in found if not what.startswith((_NOTHING, _NO_PROFILE))]
            missed |= bool(wrong) if options.busy else right < _TARGET * options.runs
            otherwise = "; ".join(f"{what}: {count}" for what, count in found.items())
            print(f"| {name} | {right} of {options.runs} | {otherwise} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
