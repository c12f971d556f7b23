"""Replay noise as pull requests, and print how each rule fares. Rates are in per cent.

python -m benchmarks.accuracy               # the tables of the docs
python -m benchmarks.accuracy --synthetic   # on seeded noise, with no outside data
python -m benchmarks.accuracy mine.csv      # suite,benchmark,session,launch,value
python -m benchmarks.accuracy mine.csv --study lab --phones 5

The real data sets are in noise/data, in the folder that DEVBENCH_SAMPLES names (by default
../shared, beside the clone). Where it is not set and they are not there, the noise is synthetic.
"""

import argparse
import gc
from pathlib import Path

from benchmarks.accuracy import budgets, datasets, history, secondary, troubles
from benchmarks.accuracy.lab import Lab
from benchmarks.accuracy.tally import Runs, print_table

_PHONES = ("Pixel", "OnePlus", "Pixel 4a start-up")
# Each study; the known data sets that it is put to, or None for all; and its runs for each cell.
_STUDIES = {
    "lab": (budgets.lab, ("Pixel", "OnePlus"), 432),
    "known": (budgets.without_history, ("Pixel", "OnePlus"), 432),
    "confirm": (budgets.confirming, ("Pixel",), 432),
    "promise": (budgets.promise, ("Pixel",), 4000),
    "promise-of-a": (budgets.promise_of_a, None, 400),
    "stresses": (budgets.stresses, ("Pixel", "OnePlus"), 400),
    "ample": (budgets.ample, None, 36),
    "bisect": (budgets.bisection, _PHONES, 108),
    "crashes": (troubles.crashes, ("Pixel",), 400),
    "tails": (troubles.tails, ("Pixel", "Pixel 4a start-up"), 108),
    "now-and-then": (troubles.now_and_then, ("Pixel", "M1"), 108),
    "secondary": (secondary.secondary_times, ("Pixel", "OnePlus"), 144),
    "stored": (history.stored, ("Pixel", "OnePlus", "M1", "M1, hot"), 4000),
    "build-luck": (history.build_luck, ("M1", "Xeon"), 120),
    "build-noise": (history.build_noise, ("M1", "Xeon"), 80),
    "history-cost": (history.history_cost, ("Pixel",), 72),
}


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("data", nargs="?", type=Path, help="the real data sets' folder, or any CSV")
    source.add_argument("--synthetic", action="store_true", help="use no outside data")
    parser.add_argument("--requests", type=int, help="for each cell; default: as in the docs")
    parser.add_argument("--study", action="append", choices=_STUDIES, help="default: all")
    parser.add_argument("--only", action="append", metavar="NAME", help="a data set, or a suite")
    parser.add_argument("--phones", type=int, help="of the study `lab`; default: 1, and 3")
    parser.add_argument("--models", type=int, default=1, help="among which --phones are dealt out")
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args(argv)
    if (options.requests is not None and options.requests < 1) or options.seed < 0:
        parser.error("--requests must be positive, and --seed not negative")
    if not 1 <= options.models <= (1 if options.phones is None else options.phones):
        parser.error("--phones must be at least --models, and --models at least 1")
    labs = (Lab(options.phones, options.models),) if options.phones else (Lab(3), Lab(1), Lab(3, 3))
    data = None if options.synthetic else options.data or datasets.outside_folder()
    known = data is not None and data.is_dir()
    try:
        if data is None:
            found, folder = datasets.SYNTHETIC, None
        else:
            found, folder = (
                (datasets.KNOWN, data) if known else (datasets.in_file(data), data.parent)
            )
        noises = {it: it.load(folder) for it in found if it.name in (options.only or [it.name])}
    except (OSError, ValueError) as error:
        parser.error(f"cannot use {data}: {error}. To use no outside data, give --synthetic")
    if not noises:
        parser.error(f"no data set is chosen; there are: {'; '.join(it.name for it in found)}")
    print(f"# Seed {options.seed}")
    if data is None:
        print("# The noise is synthetic: see benchmarks/README.md for the real data sets")
    for study, usual, count in (_STUDIES[name] for name in options.study or _STUDIES):
        wanted = [it for it in noises if not (known and usual) or options.only or it.name in usual]
        size = options.requests or count
        rows = (study(Runs(it.name, noises[it], size, options.seed, it.hot, labs)) for it in wanted)
        print_table(f"{study.__doc__} ({size} a cell)", (row for each in rows for row in each))


if __name__ == "__main__":
    gc.set_threshold(100_000)  # As the command line does.
    main()
