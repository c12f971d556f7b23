"""Interleaved pairs against plain ones, with real programs, on the host and on a test phone.

    scripts/rig phones act
    scripts/isolated .venv/bin/python -m benchmarks.interleaving [--llama-bench PATH] [PART]...

The parts are scatter, sizes, waits and alarms. Exits with 1 if a target is missed.
"""

import argparse
import math
import os
import random
import statistics
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from functools import partial
from itertools import count, product
from pathlib import Path

from benchmarks.accuracy.neighbour import start_neighbour
from benchmarks.interleaving.programs import LAYERS, google_benchmark, llama_bench
from devbench.jobs.request import Base, Provenance, Request, Selection, Settings
from devbench.jobs.run import Observer, run_suite
from devbench.judge import judge
from devbench.judge.forecast import Forecast
from devbench.judge.values import launch_value, typical, worse_sign
from devbench.report import sentence
from devbench.results.model import ALPHA, Results
from devbench.results.reasons import Code
from devbench.results.verdict import Verdict
from devbench.suite import load_suite
from tests.rig.needs import ROOT
from tests.rig.phones import Lab

_PAIRS_OF_A_RUN = 30
_RUNS_OF_A_WAIT = 10


class Bench:
    def __init__(self, folder, devices, options):
        self.devices, self.options = devices, options
        self._folders = (folder / str(number) for number in count())
        self.programs = {"Google Benchmark": google_benchmark}
        if options.llama_bench:
            self.programs["llama-bench"] = partial(llama_bench, program=options.llama_bench)
        self.equal_builds = []
        """Each run of them that was interleaved throughout."""

    def build(self, program, threads=1, **planted):
        return self.programs[program](next(self._folders), threads, **planted)

    def run(self, device, base, head, *, both_ways=False, **settings):
        """With `both_ways`, plain and interleaved pairs alternate, as two benchmarks of one run."""
        request = Request(
            load_suite(head / "devbench.yml"),
            Selection(() if both_ways else ("turns",), (self.devices[device],)),
            Settings(profiles=False, **settings),
            Provenance(workspace=head),
        )
        against = Base(itself=True) if base is head else Base(checkout=base)
        results = run_suite(request, against, next(self._folders), Observer(), None)
        if any(one.has_failures or one.unavailable for one in results.results):
            sys.exit(f"It did not run: {[one.state for one in results.results]}")
        return results


def pairs_of(result, design):
    """The loss and the seconds of each."""
    metric, found = next(one for one in result.reported if one.gates), []
    for trial in (one for one in result.measurements if one.design == design):
        of = {it.side: launch_value(it.samples[metric.name], metric.unit) for it in trial.launches}
        loss = worse_sign(metric) * math.log(of["head"] / of["base"])
        found.append((loss, sum(launch.seconds for launch in trial.launches)))
    return found


def refusal(result):
    return next((sentence(it) for it in result.reasons if it.code is Code.NOT_INTERLEAVED), None)


def seconds_to_answers(pairs):
    losses, seconds = zip(*pairs, strict=True)
    forecast = Forecast(losses, threshold=0.03, metrics=1)
    counts = forecast.pairs_to_pass(0.1), forecast.pairs_to_prove(0.05, ALPHA)
    return [f"{it * statistics.fmean(seconds):.0f} s" if it else "never" for it in counts]


def scatter(bench):
    for threads, program in product(bench.options.threads, bench.programs):
        build = bench.build(program, threads)
        for device in bench.devices:
            results = bench.run(device, build, build, both_ways=True, launches=bench.options.pairs)
            turns, plain = results.results
            what = f"{program}, {threads} thread(s), {device}"
            if why := refusal(turns):
                yield f"{what}: {why}", False
                continue
            bench.equal_builds.append(results)
            ways = pairs_of(plain, "pair"), pairs_of(turns, "interleaved")
            wide, narrow = (math.sqrt(statistics.fmean(x * x for x, _ in way)) for way in ways)
            passes, proofs = map(" → ".join, zip(*map(seconds_to_answers, ways), strict=True))
            figures = f"{wide:.1%} → {narrow:.1%}; a pass {passes}; a proof of 5% {proofs}"
            yield f"{what}: scatter {figures}", narrow <= wide / 2


def sizes(bench):
    planted = {"Google Benchmark": {"work": 1.5}, "llama-bench": {"layers": LAYERS * 3 // 2}}
    for program in bench.programs:
        base, head = bench.build(program), bench.build(program, **planted[program])
        for device in bench.devices:
            results = bench.run(device, base, head, both_ways=True, launches=bench.options.pairs)
            turns, plain = results.results
            what = f"{program} with half as much work again, {device}"
            if why := refusal(turns):
                yield f"{what}: {why}", False
                continue
            ways = pairs_of(plain, "pair"), pairs_of(turns, "interleaved")
            (old, its_error), (new, error) = map(_size, ways)
            figures = f"plain {old:.1%} ± {its_error:.1%}, interleaved {new:.1%} ± {error:.1%}"
            yield f"{what}: {figures}", abs(new - old) <= old / 5


def _size(pairs):
    """With its standard error."""
    losses = [loss for loss, _ in pairs]
    mean, error = statistics.fmean(losses), statistics.stdev(losses) / math.sqrt(len(losses))
    return math.expm1(mean), math.exp(mean) * error


def waits(bench):
    base = bench.build("Google Benchmark")
    (plain,) = bench.run("host", base, base, launches=1).results
    fifth = round(typical(next(one for one in plain.reported if one.gates)) / 5)
    for what, planted in {"sleep": {"sleep_ms": fifth}, "read": {"reads": 2000}}.items():
        head = bench.build("Google Benchmark", **planted)
        for device in bench.devices:
            runs = [bench.run(device, base, head, budget=45) for _ in range(_RUNS_OF_A_WAIT)]
            noticed = sum(bool(refusal(one.results[0])) for one in runs)
            verdicts = Counter(map(_verdict, runs))
            change = statistics.median(_row(one).change for one in runs)
            figures = (
                f"{change:.0%} slower; {_listed(verdicts)}; {noticed} went back to plain pairs"
            )
            yield f"a {what} in head, {device}: {figures}", not verdicts[Verdict.UNCHANGED]


def alarms(bench):
    build = bench.build("Google Benchmark")
    for device in bench.devices:
        runs = [bench.run(device, build, build, budget=30) for _ in range(bench.options.runs)]
        bench.equal_builds += [one for one in runs if not refusal(one.results[0])]
        verdicts = Counter(map(_verdict, runs))
        seconds = statistics.median(one.results[0].seconds for one in runs)
        holds = verdicts[Verdict.REGRESSED] <= math.ceil(ALPHA * len(runs))
        yield f"equal builds, {device}: {_listed(verdicts)}, in a median of {seconds:.0f} s", holds
    coin = random.Random(0)
    replays = (_tossed_again(coin.choice(bench.equal_builds), coin) for _ in range(1000))
    verdicts = Counter(map(_verdict, replays))
    holds = verdicts[Verdict.REGRESSED] <= ALPHA * verdicts.total()
    yield f"their pairs, with the coins tossed again: {_listed(verdicts)}", holds


def _tossed_again(results, coin):
    """Each value stays with the first turn or the second, as it would between equal builds."""
    result = results.results[0].model_dump()
    first, *rest = result["trials"]
    result["trials"] = [first]
    for trial in coin.choices(rest, k=_PAIRS_OF_A_RUN):
        sides = zip(trial["launches"], coin.sample(["base", "head"], 2), strict=True)
        result["trials"].append(trial | {"launches": [it | {"side": side} for it, side in sides]})
    return Results.model_validate({"results": [result], "launches": _PAIRS_OF_A_RUN})


def _row(results):
    return next(row for row in judge(results).comparisons if row.gates)


def _verdict(results):
    return _row(results).verdict


def _listed(verdicts):
    return ", ".join(f"{times} {verdict.value}" for verdict, times in verdicts.most_common())


def _neighbours(stack, cores):
    for core in sorted(os.sched_getaffinity(0))[:cores]:
        neighbour = stack.enter_context(start_neighbour(rate=2))
        stack.callback(neighbour.kill)
        os.sched_setaffinity(neighbour.pid, {core})


def main():
    parts = {part.__name__: part for part in (scatter, sizes, waits, alarms)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--llama-bench", type=Path, help="as conda-forge's llama.cpp installs it")
    parser.add_argument("--pairs", type=int, default=40, help="of each way")
    parser.add_argument("--runs", type=int, default=150, help="of equal builds, on each device")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--busy", action="store_true", help="the machine has its own neighbours")
    options, missed = parser.parse_args(), False
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        lab = stack.enter_context(Lab(ROOT / ".rig/phones", scratch))
        os.environ.update(lab.env, DEVBENCH_CACHE_DIR=f"{scratch}/cache")
        phone = lab.phone(in_memory=False)  # So that a read waits for a disk.
        bench = Bench(Path(scratch, "work"), {"host": "host", "phone": phone.serial}, options)
        if not options.busy:
            _neighbours(stack, max(options.threads))
        for name in options.parts:
            for what, holds in parts[name](bench):
                missed |= not holds
                print(f"{what}  {'holds' if holds else 'MISSED'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
