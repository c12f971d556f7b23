"""Replay real noise as pull requests, and print how each rule fares. Rates are in per cent.

python -m benchmarks.accuracy ../shared/noise/data   # the tables of docs/statistics.md
python -m benchmarks.accuracy mine.csv               # suite,benchmark,session,launch,value
"""

import argparse
from pathlib import Path

from benchmarks.accuracy import datasets, studies
from benchmarks.accuracy.draws import Draws
from benchmarks.accuracy.tally import print_table

_BATCH = 200
# Each study, with the known data sets that it is put to; None for all.
_STUDIES = {
    "pairs": (studies.pairs, None),
    "cut-short": (studies.cut_short, ("Pixel", "OnePlus", "Pixel 4a start-up", "Pixel, dense")),
    "stored": (studies.stored, ("Pixel", "OnePlus", "M1", "M1, hot")),
    "build-noise": (studies.build_noise, ("M1", "Xeon")),
    "history-cost": (studies.history_cost, ("Pixel",)),
}


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of known data sets, or any CSV")
    parser.add_argument("--requests", type=int, default=4000, help="pull requests for each cell")
    parser.add_argument("--study", action="append", choices=_STUDIES, help="default: all")
    parser.add_argument("--only", action="append", metavar="NAME", help="a data set, or a suite")
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args(argv)
    if options.requests < 1 or options.seed < 0:
        parser.error("--requests must be positive, and --seed not negative")
    known = options.data.is_dir()
    try:
        found = datasets.KNOWN if known else datasets.in_file(options.data)
        folder = options.data if known else options.data.parent
        noises = {it: it.load(folder) for it in found if it.name in (options.only or [it.name])}
    except (OSError, ValueError) as error:
        parser.error(f"cannot use {options.data}: {error}")
    if not noises:
        parser.error(f"no data set is chosen; there are: {'; '.join(it.name for it in found)}")
    print(f"# {options.requests} pull requests a cell, seed {options.seed}")
    for study, usual in (_STUDIES[name] for name in options.study or _STUDIES):
        wanted = [it for it in noises if not (known and usual) or options.only or it.name in usual]
        rows = (study(it.name, _batches(it, noises[it], options)) for it in wanted)
        print_table(study.__doc__, (row for each in rows for row in each))


def _batches(dataset, noise, options):
    for start in range(0, options.requests, _BATCH):
        size = min(_BATCH, options.requests - start)
        yield Draws(noise, size, [options.seed, start], hot=dataset.hot)


if __name__ == "__main__":
    main()
