"""Phones whose launches are a function, each on a clock that only they and pauses move."""

import contextlib
import json
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

from devbench.devices.protocol import Attached, Exit, Turns
from devbench.devices.selection import Target
from devbench.jobs.assignment import pools
from devbench.judge import judge
from devbench.measure.case import Case, Observer, Settings
from devbench.measure.lab import measure
from devbench.measure.resuming import with_earlier, with_questions
from devbench.payloads.bases import BasePayload
from devbench.results.model import Baseline, Condition, DeviceInfo, Results
from devbench.results.payload import LocalPayload, Payload
from devbench.suite import expand, suite_from

CRASH = Exit(139, "was killed by SIGSEGV", stdout=b'{"metric": "t", "value": 1, "unit": "ms"}')
_thread = threading.local()


def printed(**values):
    lines = [json.dumps({"metric": name, "value": v, "unit": "ms"}) for name, v in values.items()]
    return Exit(0, stdout="\n".join(lines).encode(), seconds=0.1)


@dataclass
class Call:
    benchmark: str
    side: str
    number: int
    """How many launches of this side of this benchmark came before."""
    args: tuple = ()
    in_turns: bool = False

    @property
    def entries(self):
        """Those that `filter: --only={entries}` asks for; none in a whole launch."""
        return [e for arg in self.args if arg.startswith("--only=") for e in arg[7:].split(",")]


@dataclass
class ScriptedPhone:
    program: object
    """From a `Call` to a value of the metric t, or a launch, or one for each rank."""
    seconds: dict = field(default_factory=dict)
    """For one launch of each benchmark, or a function of its `Call`. Default: 1."""
    state: object = lambda now: Condition(temperature=30)
    cooldown: float = 0.0
    can_profile: bool = False
    id: str = "R5CT1"
    model: str = "Pixel 8"
    os: str = "Android 15"
    before_session: object = lambda phone: None
    """It may wait, as for a lease, or raise."""
    time: float = 0.0
    calls: list = field(default_factory=list)
    recoveries: int = 0
    restored: bool = False
    cancelled: threading.Event = field(default_factory=threading.Event)

    def target(self):
        info = DeviceInfo(id=self.id, model=self.model, kind="android", os=self.os)
        attached = Attached(info, self.id, "ready", lambda: self, cooldown=self.cooldown)
        return Target(info, replace(attached, can_profile=self.can_profile))

    @contextlib.contextmanager
    def session(self, preparation):
        _thread.phone = self
        self.before_session(self)
        try:
            yield []
        finally:
            self.restored = True

    def stage(self, payload):
        return _Staged(self, *payload.payload.program.split("."))

    def condition(self):
        return self.state(self.time)

    def recover(self):
        self.recoveries += 1

    def cancel(self):
        self.cancelled.set()


class _Clock:
    """The time of the phone that the calling thread serves."""

    def now(self):
        return _thread.phone.time if hasattr(_thread, "phone") else 0.0

    def sleep(self, seconds, interrupt):
        _thread.phone.time += seconds


@dataclass
class _Staged:
    phone: ScriptedPhone
    benchmark: str
    side: str
    resources: dict = field(default_factory=dict)
    launches: int = 0
    folder: str = "/payload"

    def launch_in_turns(self, command, other, its_command):
        exits = self.launch(command, in_turns=True) + other.launch(its_command, in_turns=True)
        return [replace(one, turns=one.turns or Turns(100, 0)) for one in exits]

    def launch(self, command, *, in_turns=False):
        call = Call(self.benchmark, self.side, self.launches, command.args, in_turns)
        self.launches += 1
        self.phone.calls.append(call)
        seconds = self.phone.seconds.get(self.benchmark, 1)
        self.phone.time += seconds(call) if callable(seconds) else seconds
        made = self.phone.program(call)
        return (
            made
            if isinstance(made, list)
            else [made if isinstance(made, Exit) else printed(t=made)]
        )


def measured(
    phones,
    logs,
    benchmarks=None,
    *,
    paired=True,
    config=None,
    own=None,
    earlier=None,
    regressed=(),
    bases=None,
    **settings,
):
    """Measure for real, with only the phone or the list of phones scripted; return the judgement.

    `own` is base's own invocation, and `earlier` the judgement of an attempt to go on from.
    `regressed` is what did at the last push, and `bases` is base's own suite.
    """
    entries = {name: {"binary": name, **keys} for name, keys in (benchmarks or {"a": {}}).items()}
    suite = suite_from({"benchmarks": entries, **(config or {})}, Path())
    targets = [phone.target() for phone in (phones if isinstance(phones, list) else [phones])]
    cases = [
        Case(
            variant,
            pool,
            _payload(f"{variant.name}.head"),
            BasePayload(_payload(f"{variant.name}.base"), "1", own=own) if paired else None,
            bases_config=bases and replace(variant, suite=bases),
        )
        for variant in expand(suite)
        for pool in pools(_chosen(targets, variant.benchmark.devices), suite.config, [])[0]
    ]
    settings = replace(Settings(seed=1, clock=_Clock()), **settings)
    cases = with_questions(cases, settings)
    if earlier:
        stored = Results.model_validate_json(earlier.parts[0].model_dump_json())
        cases = with_earlier(cases, stored.results, settings, asked=False)
    budget, confirm = settings.time(suite.config)
    part = Results(
        results=[],
        budget=budget,
        confirm=confirm or None,
        launches=settings.launches,
        earlier_regressions=list(regressed),
        baseline=Baseline(benchmarks=list(entries)) if paired else None,
    )
    part.results, part.reasons = measure(cases, part, suite.config, settings, logs, Observer())
    return judge(part)


def _chosen(targets, ids):
    return [target for target in targets if not ids or target.info.id in ids]


def _payload(name):
    return LocalPayload(Payload(program=name), {}, Path())


def verdicts(judgement):
    return {
        (row.result.label, row.metric and row.metric.name): row.verdict
        for row in judgement.comparisons
        if row.gates
    }


def only_result(judgement):
    (result,) = judgement.parts[0].results
    return result


def order(result):
    """The side that went first in each pair."""
    return [trial.launches[0].side for trial in result.measurements if trial.design == "pair"]


def only_row(judgement):
    (row,) = [row for row in judgement.comparisons if row.gates]
    return row


def codes(holder):
    """The codes of a row's notes, or of a result's or a part's reasons."""
    return [one.code for one in (holder.reasons if hasattr(holder, "reasons") else holder.notes)]
