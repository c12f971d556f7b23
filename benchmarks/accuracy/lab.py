"""Simulated phones under devbench's own scheduler and judge, each on a clock of its own.

It stands in for `measure` alone: it tosses the coin, makes up each launch's numbers, and appends a
case's trials in the order in which they began, however they end.
"""

import heapq
import math
from collections import deque
from dataclasses import dataclass, field
from itertools import count

from devbench.judge import judge
from devbench.judge.evidence import TrialEvidence
from devbench.results.model import (
    DeviceInfo,
    Failure,
    Launch,
    Measured,
    Metric,
    Result,
    Results,
    State,
    Trial,
)
from devbench.results.reasons import Code
from devbench.schedule import Scheduler, Task

BUDGET = 1200.0
AMPLE = 4 * 3600.0
"""A budget that leaves 20 benchmarks of a second over 300 pairs each."""
FILTER_START = 5
"""The seconds that a filtered launch takes beside those of its entries."""
_CRASH = Code.CRASHED(how="was killed by SIGSEGV")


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
    secondary: int = 0
    """So many of each case's metrics, its last, do not gate."""

    def __len__(self):
        return self.cases * self.metrics

    def metrics_of(self, case):
        return range(case * self.metrics, (case + 1) * self.metrics)


SUITES = {"A": Shape(4, 2, 60), "B": Shape(20, 3, 10), "C": Shape(1, 200, 200, filtered=True)}


@dataclass(frozen=True)
class Lab:
    """Some phones, dealt out among some models."""

    phones: int = 1
    models: int = 1
    unlike: bool = False
    """Twins differ by up to 10% in speed, and twofold in noise."""
    lost_after: float = math.inf
    """The seconds after which the last phone is lost."""
    timed: bool = False
    """A launch's length follows its first value."""

    def __str__(self):
        if self.models > 1:
            return f"{self.phones} phones of {self.models} models"
        return f"{self.phones} like phones" if self.phones > 1 else "1 phone"

    def model_of(self, phone):
        return phone % self.models

    def pool(self, model):
        return [
            DeviceInfo(id=str(phone), model=f"model {model}", kind="android", pool=f"pool {model}")
            for phone in range(model, self.phones, self.models)
        ]


@dataclass
class _Case:
    result: Result
    task: Task
    metrics: range
    open: deque = field(default_factory=deque)


def play(request, *, budget=BUDGET, confirm=None, earlier=None, only=()):
    """Run one pull request. Return its judgement, and each phone's minutes.

    `earlier` is the judgement of an attempt to go on from, and `only` as in `Scheduler`.
    """
    part = Results(results=[], budget=budget, confirm=confirm, **request.past())
    results = earlier.parts[0].results if earlier else _new_results(request)
    cases = {}
    for result in results:
        case = _case(request.shape, result)
        cases[case.task] = case
    scheduler = Scheduler(list(cases), TrialEvidence(part), only=only)
    for task in cases:
        scheduler.hear(task)
    minutes = _Clock(request, scheduler, cases, budget).run()
    unfinished = scheduler.unfinished()
    for task, case in cases.items():
        case.result.state = State(ending="budget" if task in unfinished else "decided")
    return judge(part.model_copy(update={"results": results})), minutes


def gating(judgement):
    """The gating rows of each metric, one for each model, by the metric's name."""
    rows = {}
    for row in judgement.comparisons:
        if row.gates and row.metric:
            rows.setdefault(row.metric.name, []).append(row)
    return rows


def _new_results(request):
    shape, lab = request.shape, request.lab

    def metrics(case):
        names = map(str, shape.metrics_of(case))
        entry = shape.filtered or None
        gating = shape.metrics - shape.secondary
        return [
            Metric(name=it, unit="ms", better="lower", entry=entry and it, headline=n < gating)
            for n, it in enumerate(names)
        ]

    return [
        Result(
            benchmark=str(case),
            device=lab.pool(model)[0],
            twins=lab.pool(model)[1:],
            metrics=metrics(case),
            base=Measured(metrics=metrics(case)),
        )
        for case in range(shape.cases)
        for model in range(lab.models)
    ]


def _case(shape, result):
    task = Task(
        {device.id for device in result.devices},
        results=[result],
        attempt=result.attempts + bool(result.trials),
        can_narrow_to=lambda _entries: True,
    )
    task.pace.entries = shape.metrics if shape.filtered else 1
    for trial in result.trials:
        task.count(trial)
    return _Case(result, task, shape.metrics_of(int(result.benchmark)))


class _Clock:
    def __init__(self, request, scheduler, cases, budget):
        self._request, self._scheduler, self._cases = request, scheduler, cases
        self._budget, self._now = budget, 0.0
        self._endings, self._order = [], count()

    def run(self):
        lab = self._request.lab
        idle, busy_until = list(range(lab.phones)), [0.0] * lab.phones
        while True:
            idle = [phone for phone in idle if not self._begin(phone)]
            if not self._endings:
                return [seconds / 60 for seconds in busy_until]
            self._now, _, phone, case, slot = heapq.heappop(self._endings)
            busy_until[phone] = self._now
            case.task.under_way.remove(slot["step"])
            if phone == lab.phones - 1 and self._now >= lab.lost_after:
                case.open.remove(slot)
                for task in self._cases:
                    task.phones.discard(str(phone))
            else:
                slot["has ended"] = True
                case.task.count(slot["trial"])
                idle.append(phone)
            while case.open and case.open[0].get("has ended"):
                case.result.add(case.open.popleft()["trial"])
            self._scheduler.hear(case.task)

    def _begin(self, phone):
        if not (chosen := self._scheduler.next(str(phone), self._budget - self._now)):
            return False
        (task, step), request = chosen, self._request
        case, shape = self._cases[task], request.shape
        metrics = [*map(int, step.entries)] or case.metrics
        seconds = FILTER_START * bool(step.entries) + shape.seconds * len(metrics) / shape.metrics
        sides = ["head", "base"] if request.coin.getrandbits(1) else ["base", "head"]
        launches = []
        for side in sides[: 1 if step.design == "single" else 2]:
            values = request.launch(phone, side, metrics)
            took = seconds * (values[0] if values and request.lab.timed else 1)
            samples = {str(it): [value] for it, value in zip(metrics, values or (), strict=False)}
            failure = None if values else Failure(reason=_CRASH, side=side)
            launches.append(Launch(side=side, samples=samples, failure=failure, seconds=took))
        trial = Trial(
            design=step.design,
            device=str(phone),
            attempt=task.attempt,
            entries=list(step.entries),
            launches=launches,
        )
        slot = {"number": next(self._order), "step": step, "trial": trial}
        case.open.append(slot)
        task.under_way.append(step)
        end = self._now + sum(launch.seconds for launch in launches)
        heapq.heappush(self._endings, (end, slot["number"], phone, case, slot))
        return True
