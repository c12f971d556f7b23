"""A simulated phone under devbench's own scheduler, readers and judge, on a simulated clock."""

import contextlib
import json
import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from devbench.devices.protocol import Attached, Exit
from devbench.devices.selection import Target
from devbench.judge import judge
from devbench.measure.case import Case, Observer, Settings
from devbench.measure.lab import measure
from devbench.measure.resuming import with_earlier, with_questions
from devbench.payloads.bases import BasePayload
from devbench.results.model import ALPHA, Baseline, Condition, DeviceInfo, Metric, Result, Results
from devbench.results.payload import LocalPayload, Payload
from devbench.suite import expand, suite_from

DEVICE = DeviceInfo(id="phone", kind="android")
AMPLE = 1e9
"""A budget, in seconds, that never runs out."""
_FILTER_START = 5
"""The seconds that a filtered launch takes beside those of its entries."""
_NO_LOGS = Path(os.devnull)
_CRASH = Exit(139, "was killed by SIGSEGV")


@dataclass(frozen=True)
class Shape:
    """A suite. Its metrics are numbered through all its cases, and named by their number."""

    cases: int
    metrics: int
    """Of each case."""
    seconds: float
    """For one whole launch."""
    filtered: bool = False
    statistic: tuple[str, ...] = ()

    def __len__(self):
        return self.cases * self.metrics


SUITES = {"A": Shape(4, 2, 60), "B": Shape(20, 3, 10), "C": Shape(1, 200, 200, filtered=True)}


class Phone:
    """`program(side, metrics)` gives the value or samples of each metric, or None for a crash."""

    def __init__(self, shape, program):
        self.shape, self.program = shape, program
        self.time, self.launches = 0.0, 0

    def now(self):
        return self.time

    def sleep(self, seconds, _interrupt):
        self.time += seconds

    def session(self, _preparation):
        return contextlib.nullcontext([])

    def stage(self, payload):
        case, side = payload.payload.program.split()
        return _Staged(self, int(case), side)

    def condition(self):
        return Condition()


class _Staged:
    folder = "/payload"

    def __init__(self, phone, case, side):
        self.resources = {}
        self._phone, self._side = phone, side
        self._metrics = range(case * phone.shape.metrics, (case + 1) * phone.shape.metrics)

    def launch(self, command):
        phone, metrics, seconds = self._phone, self._metrics, self._phone.shape.seconds
        if command.args:
            metrics = [int(entry) for entry in command.args[-1].split(",")]
            seconds = _FILTER_START + seconds * len(metrics) / len(self._metrics)
        phone.time += seconds
        phone.launches += 1
        values = phone.program(self._side, metrics)
        if values is None:
            return [_CRASH]
        lines = (
            json.dumps({"metric": str(metric), "value": sample, "unit": "ms"})
            for metric, value in zip(metrics, values, strict=True)
            for sample in (value if isinstance(value, list) else [value])
        )
        return [Exit(0, stdout="\n".join(lines).encode())]


def play(phone, seed, *, stored=None, earlier=None, history=None, **settings):
    """Run one pull request, and return its judgement.

    `stored` has the baseline's launches of each metric; `earlier` is the judgement of an attempt
    to go on from; `settings` are those of `Settings`.
    """
    suite, plain = _cases(phone.shape)
    attached = Attached(DEVICE, "phone", "ready", lambda: phone)
    kept = [_stored(phone.shape, case, stored) for case in range(len(plain))] if stored else []
    cases = [
        replace(case, target=Target(DEVICE, attached), stored=tuple(kept[number : number + 1]))
        for number, case in enumerate(plain)
    ]
    if earlier:
        cases = with_earlier(cases, earlier.parts[0].results, asked=True)
    settings = Settings(seed=seed, clock=phone, profiles=False, **settings)
    results, notes = measure(cases, suite.config, settings, _NO_LOGS, Observer())
    budget, confirm = settings.time(suite.config)
    times = {"budget": budget, "confirm": confirm, "rule": "chase"}
    baseline = Baseline(results=kept)
    return judge(
        Results(results=results, reasons=notes, baseline=baseline, history=history, **times)
    )


def gating(judgement):
    """Each gating row of a metric, by the metric's name."""
    return {row.metric.name: row for row in judgement.comparisons if row.gates and row.metric}


def _stored(shape, case, launches):
    metrics = [
        Metric(
            name=str(number), unit="ms", better="lower", launches=[[v] for v in launches[number]]
        )
        for number in range(case * shape.metrics, (case + 1) * shape.metrics)
    ]
    return Result(benchmark=str(case), device=DEVICE, metrics=metrics)


@cache
def _cases(shape):
    keys = {"filter": "{entries}"} if shape.filtered else {}
    if shape.statistic:
        keys["metrics"] = {"*": {"statistic": list(shape.statistic)}}
    benchmarks = {str(case): {"binary": "program", **keys} for case in range(shape.cases)}
    suite = suite_from({"benchmarks": benchmarks}, Path())
    cases = [
        Case(
            variant,
            Target(DEVICE, None),
            _payload(f"{variant.name} head"),
            BasePayload(_payload(f"{variant.name} base"), "1"),
            ALPHA / shape.cases,
        )
        for variant in expand(suite)
    ]
    return suite, with_questions(cases, Settings())


def _payload(name):
    return LocalPayload(Payload(program=name), {}, Path())
