"""One simulated phone under all of `measure`, for studies that need its readers or its blame."""

import contextlib
import json
import os
from functools import cache
from pathlib import Path

from devbench.devices.protocol import Attached, Exit
from devbench.devices.selection import Target
from devbench.judge import judge
from devbench.measure.case import Case, Observer, Settings
from devbench.measure.lab import measure
from devbench.payloads.bases import BasePayload
from devbench.results.model import Condition, DeviceInfo, Results
from devbench.results.payload import LocalPayload, Payload
from devbench.suite import expand, suite_from

_DEVICE = DeviceInfo(id="phone", kind="android")
_NO_LOGS = Path(os.devnull)
_CRASH = Exit(139, "was killed by SIGSEGV")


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
        self._metrics = phone.shape.metrics_of(case)

    def launch(self, _command):
        phone, metrics = self._phone, self._metrics
        phone.time += phone.shape.seconds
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


def play(phone, seed, budget):
    """Run one pull request, and return its judgement."""
    suite = _suite(phone.shape)
    target = Target(_DEVICE, Attached(_DEVICE, "phone", "ready", lambda: phone))
    cases = [
        Case(
            it, [target], _payload(f"{it.name} head"), BasePayload(_payload(f"{it.name} base"), "1")
        )
        for it in expand(suite)
    ]
    part = Results(results=[], budget=budget)
    settings = Settings(seed=seed, clock=phone, profiles=False, budget=budget)
    part.results, part.reasons = measure(cases, part, suite.config, settings, _NO_LOGS, Observer())
    return judge(part)


@cache
def _suite(shape):
    """It sets its threshold, so that every proof counts although there is no history."""
    keys = {"metrics": {"*": {"statistic": list(shape.statistic)}}} if shape.statistic else {}
    benchmarks = {str(case): {"binary": "program", **keys} for case in range(shape.cases)}
    return suite_from({"threshold": "3%", "benchmarks": benchmarks}, Path())


def _payload(name):
    return LocalPayload(Payload(program=name), {}, Path())
