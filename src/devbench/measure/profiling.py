"""After measuring: launching each side of what got slower under a profiler, to say why.

Nothing here is timed, changes a verdict or fails a run.
"""

import math
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from devbench.devices.exits import ResultPatterns
from devbench.devices.protocol import Device, DeviceError, Exit
from devbench.judge import Comparison, Judgement, is_timed, launch_value
from devbench.measure.case import Clock
from devbench.measure.case_run import CaseRun
from devbench.measure.launching import Launcher
from devbench.measure.outcome import Outcome
from devbench.payloads.guarding import FileChangedError
from devbench.profiles.difference import FEWEST_LAUNCHES, Expectation, ProfileDifference
from devbench.profiles.flame import flame_graph
from devbench.profiles.loop import Loop
from devbench.profiles.recording import ProfilerError, SampledStacks
from devbench.profiles.stacks import Stacks
from devbench.results.bundle import PROFILES
from devbench.results.model import Result, Side
from devbench.results.profile import Profile
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor
from devbench.results.verdict import Finding
from devbench.stats.estimate import median
from devbench.system.errors import DevbenchError
from devbench.system.masking import masked_data

BUDGET_SHARE = 0.2
"""How far profiling may pass the budget. The worst slowdown has its two launches in any case."""
_MOST_SUBJECTS = 3
_SAMPLES = 4000
"""What one launch aims at."""
_HERTZ = 25, 4000
_LOOKS = 1500, 3000, 6000, 12000
"""A short program is launched again until it has so many samples; and for more, while what
is named leaves most of the slowdown unexplained."""
_MOST_ROUNDS = 25
_HOPELESS = 30
"""With fewer samples than this in a launch, more launches would not make enough."""
_SLIGHT = 0.05
"""A growth of less than this share of the slowdown is no cause."""
_MOST_TIMED = 0.5
"""A worse rate shows no more growth of a launch's CPU time than this: some of it is not timed."""
_FLAT = 0.25
"""CPU time is flat if it is shown to have grown by less than this share of the slowdown."""
_MOST_STRETCH = 10
"""On a busy device, a second of CPU time may take so many seconds."""
_MUCH_IS_NAMELESS = 0.1
_SIDES: tuple[Side, Side] = "base", "head"


@dataclass(frozen=True)
class Slowdown:
    """What one pair of profiles explains: rows of one rank, which one entry or all of them give."""

    case: CaseRun
    result: Result
    launcher: Launcher
    entry: str | None
    rows: list[Comparison]

    @property
    def is_slower(self) -> bool:
        return self.rows[0].verdict.finding is Finding.WORSE

    @property
    def is_proved(self) -> bool:
        return self.rows[0].is_proved_slower

    @property
    def seconds(self) -> float:
        return self.case.task.pace.of(1) if self.entry else self.case.task.pace.whole

    def explain(self, profile: Profile) -> None:
        profile.metrics = [row.metric.name for row in self.rows if row.metric]
        self.result.profiles.append(profile)


class _NoProfileError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def profile(
    slowdowns: Sequence[Slowdown],
    device: Device,
    bundle: Path,
    time: tuple[Clock, float],
    say: Callable[[str], None],
) -> None:
    """Profile the worst few slowdowns, within so many seconds; and whatever asks for it always."""
    clock, seconds = time
    deadline = clock.now() + seconds
    for place, subject in enumerate(slowdowns):
        fits = place < _MOST_SUBJECTS and clock.now() + 2 * subject.seconds <= deadline
        if place and not fits and subject.case.case.variant.benchmark.profile != "always":
            subject.explain(Profile(metrics=[], reasons=[Code.NO_TURN_TO_PROFILE()]))
            continue
        say(f"{subject.case.case.variant.label}: profiling")
        subject.explain(_Session(subject, bundle).run(device, lambda: deadline - clock.now()))


def subjects(judgement: Judgement, cases: Sequence[CaseRun], phone: str) -> list[Slowdown]:
    """What this phone is to profile of these cases, the worst first."""
    owners = {
        (result.key, result.device.id): (case, result)
        for case in cases
        if case.task.paired and case.case.variant.benchmark.profile != "never"
        for result in case.results
    }
    rows = (
        row for row in judgement.comparisons if (row.result.key, row.result.device.id) in owners
    )
    found: dict[tuple[int, str | None], Slowdown] = {}
    for row in sorted(
        (row for row in rows if row.gates), key=lambda it: (it.verdict.order, -it.loss)
    ):
        (case, result), metric = owners[row.result.key, row.result.device.id], row.metric
        if not (
            metric and row.pairs and (is_timed(metric) or metric.unit in ("J", "instructions"))
        ):
            continue
        slower = row.verdict.finding is Finding.WORSE
        explained = any(metric.name in one.metrics for one in result.profiles)
        if explained or not (slower or case.case.variant.benchmark.profile == "always"):
            continue
        alone = slower and case.filters and Code.ONLY_IN_WHOLE_LAUNCHES() not in row.notes
        entry = metric.entry if alone else None
        subject = found.setdefault(
            (id(result), entry), Slowdown(case, result, case.launchers[phone], entry, [])
        )
        if not subject.rows or subject.is_slower == slower:
            subject.rows.append(row)
    return list(found.values())


def _in_seconds(unit: str) -> float | None:
    return factor(unit, "s") or factor(unit, "s/op")


class _Session:
    """The profiled launches of one subject."""

    def __init__(self, subject: Slowdown, bundle: Path) -> None:
        self._subject, self._launcher = subject, subject.launcher
        self._case = case = subject.case.case
        self._keep = tuple(map(case.variant.fill, case.variant.benchmark.keep))
        self._bundle = bundle
        rank = "" if subject.result.rank is None else f"-rank-{subject.result.rank}"
        self._stem = f"{PROFILES}/{subject.case.log.stem}{rank}-{len(subject.result.profiles) + 1}"
        self._stacks = {side: Stacks(self._launcher.symbols[side]) for side in _SIDES}
        self._values: dict[Side, list[float]] = {side: [] for side in _SIDES}
        """Of the slowest metric, in the profiled launches."""
        self._profile = Profile(metrics=[])
        self._is_mixed = False
        self._has_kept = False

    def run(self, device: Device, seconds_left: Callable[[], float]) -> Profile:
        profile = self._profile
        try:
            if not self._launcher.is_staged:
                self._launcher.stage(device, paired=True)
            if self._launcher.has("base") and self._launcher.is_staged:
                self._sample(seconds_left)
                self._compare()
        except _NoProfileError as error:
            profile.reasons.append(error.reason)
        except DeviceError as error:
            problem = error.problem
            profile.reasons.append(Code.PROFILER_FAILED(cause=problem.cause, remedy=problem.remedy))
        except (DevbenchError, FileChangedError) as error:
            profile.reasons.append(Code.PROFILER_FAILED(cause=str(error), remedy=""))
        if self._keep and not self._has_kept:
            profile.reasons.append(Code.NOTHING_KEPT(patterns=list(self._keep)))
        return profile

    def _sample(self, seconds_left: Callable[[], float]) -> None:
        seconds, attached = self._subject.seconds, self._case.targets[0].attached
        hertz = round(min(max(_SAMPLES / max(seconds, 1e-3), _HERTZ[0]), _HERTZ[1]))
        try:
            if not (attached and attached.can_profile):
                raise _NoProfileError(Code.NO_PROFILER())
            is_slower = self._subject.is_slower
            looks = list(_LOOKS if is_slower else _LOOKS[:1])
            for rounds in range(1, _MOST_ROUNDS + 1):
                for side in _SIDES:
                    self._launch(side, hertz)
                counts = [one.samples.total() for one in self._stacks.values()]
                if not looks or min(counts) >= looks[0]:
                    looks = [look for look in looks if look > min(counts)]
                    is_last = not looks and (rounds >= FEWEST_LAUNCHES or not is_slower)
                    if self._is_mixed or is_last or self._is_explained():
                        return
                if max(counts) < _HOPELESS or seconds_left() < 2 * seconds:
                    return
        except ProfilerError as error:
            raise _NoProfileError(
                Code.PROFILER_FAILED(cause=error.cause, remedy=error.remedy)
            ) from None
        finally:
            # A runtime's own trace needs no profiler.
            if self._keep and not self._stacks["head"].launches:
                with suppress(_NoProfileError):
                    for side in _SIDES:
                        self._launch(side, None)

    def _launch(self, side: Side, hertz: int | None) -> None:
        entry, launcher = self._subject.entry, self._launcher
        files = (*launcher.files, *self._keep)
        exits = launcher.launch(side, [entry] if entry else [], profile=hertz, files=files)
        exits = [self._without_kept(side, rank, one) for rank, one in enumerate(exits)]
        outcome = launcher.read({side: exits}, paired=True)[side]
        if outcome.failure:
            failed = Code.PROFILED_LAUNCH_FAILED(side=side, failure=outcome.failure.reason)
            raise _NoProfileError(failed)
        self._values[side] += self._value(outcome)
        process = outcome.processes.get(self._subject.result.rank, exits[0])
        if process.recording:
            self._stacks[side].add(process.recording, self._loop(outcome, process.recording))

    def _value(self, outcome: Outcome) -> Iterator[float]:
        metric, reading = (
            self._subject.rows[0].metric,
            outcome.readings.get(self._subject.result.rank),
        )
        for series in reading.series if reading else ():
            if (
                metric
                and series.name == metric.name
                and (scale := factor(series.unit, metric.unit))
            ):
                samples = [sample for process in series.processes for sample in process]
                yield from filter(None, [launch_value(samples, series.unit, scale)])

    def _without_kept(self, side: Side, rank: int, process: Exit) -> Exit:
        """Put what `keep` matched in the bundle, and leave the rest to be read as results."""
        kept = set(ResultPatterns(self._keep, rank).among(process.files))
        for name in sorted(kept):
            self._has_kept = True
            self._write(
                f"{side}/" + re.sub(r"[^\w.=-]+|^\.", "_", name)[-100:], process.files[name]
            )
        unread = kept - set(ResultPatterns(self._launcher.files, rank).among(kept))
        return replace(process, files={n: d for n, d in process.files.items() if n not in unread})

    def _loop(self, outcome: Outcome, recording: SampledStacks) -> Loop | None:
        """How much work a tool did that runs for a fixed time, and so does less when slower."""
        reading = outcome.readings.get(self._subject.result.rank)
        if not (reading and reading.iterations):
            return None
        self._is_mixed |= len(reading.iterations) > 1
        name, count = next(iter(reading.iterations.items()))
        series = next(one for one in reading.series if one.name == name)
        scale = _in_seconds(series.unit)
        samples = [sample for process in series.processes for sample in process]
        each = launch_value(samples, series.unit, scale) if scale else None
        if self._is_mixed or not (count or each):
            return None
        self._profile.per_iteration = True
        if each and not count:
            return Loop(sum(sample.seconds for sample in recording.samples) / each or 1.0)
        return Loop(count, count * each if each else None, reading.repetitions[name])

    def _difference(self) -> ProfileDifference:
        row = self._subject.rows[0]
        assert row.metric is not None
        # A 95% interval is about four standard errors wide, and a pair has two launches' noise.
        deviation = ((row.high or 0.0) - (row.low or 0.0)) / 4 * math.sqrt(row.pairs / 2)
        base, head = self._stacks.values()
        slight = _SLIGHT * self._slowdown() / base.cost if base.cost else 0.0
        least = max(row.metric.policy.threshold / 2, slight)
        return ProfileDifference(base, head, Expectation(deviation, self._subject.is_proved, least))

    def _slowdown(self) -> float:
        """How many seconds more one unit of work takes in head, at the least."""
        stacks = self._stacks["base"]

        def seconds(row: Comparison) -> float:
            if row.metric and row.base and row.head and (scale := _in_seconds(row.metric.unit)):
                return (row.head - row.base) * scale
            return min(row.loss, _MOST_TIMED) * stacks.cost

        return max(0.0, min(map(seconds, self._subject.rows)))

    def _on_the_cpu(self) -> float:
        """By how many seconds the CPU time would have grown at the least, if it were the cause.

        Waiting for a core stretches the slowdown and the whole alike, so their ratio still tells.
        """
        slowdown = self._slowdown()
        alike = min(row.loss for row in self._subject.rows) * self._stacks["base"].cost
        return min(slowdown, max(alike, slowdown / _MOST_STRETCH))

    def _is_explained(self) -> bool:
        return sum(one.rise for one in self._difference().grew()) > self._on_the_cpu() / 2

    def _is_off_the_cpu(self, difference: ProfileDifference) -> bool:
        """Whether a proved slowdown came again in these launches, while CPU time stayed flat."""
        row, (bases, heads) = self._subject.rows[0], self._values.values()
        if bases and heads:
            again = replace(row, base=median(bases), head=median(heads)).loss
            if again < _FLAT * row.loss:
                return False
        return self._subject.is_proved and difference.most_growth() <= _FLAT * self._on_the_cpu()

    def _compare(self) -> None:
        profile, (base, head) = self._profile, self._stacks.values()
        subject = self._subject
        profile.flame_graph = flame_graph(base, head)
        for side, stacks in self._stacks.items():
            if stacks.samples:
                title = f"{subject.result.label}, {side}"
                self._write(f"{side}.speedscope.json", stacks.speedscope(title).encode())
        if self._is_mixed:
            profile.reasons.append(Code.PROFILE_OF_ALL_ENTRIES())
            return
        if not (base.launches and head.launches):
            raise _NoProfileError(Code.NO_PROFILER())
        difference = self._difference()
        profile.grew = difference.grew()
        if not profile.grew:
            placed = Code.GROWTH_NOT_PLACED(samples=base.samples.total() + head.samples.total())
            slower = Code.NOT_ON_CPU() if self._is_off_the_cpu(difference) else placed
            profile.reasons.append(slower if subject.is_slower else Code.NOTHING_GREW())
        profile.reasons += self._missing_symbols()

    def _missing_symbols(self) -> Iterator[Reason]:
        assert self._case.base is not None
        blamed = {growth.name for growth in self._profile.grew}
        payloads = self._case.base.local, self._case.head
        for (side, stacks), local in zip(self._stacks.items(), payloads, strict=True):
            much = _MUCH_IS_NAMELESS * stacks.samples.total()
            own = {posixpath.basename(path) for path in local.payload.files}
            # The kernel's `[vdso]`, and code that was made as it ran, lie in no file.
            real = (file for file in stacks.nameless if re.match(r"/[^/]", file))
            counts = {posixpath.basename(file): stacks.nameless[file] for file in real}
            files = sorted(
                name
                for name, count in counts.items()
                if f"[{name}]" in blamed
                or (count > much and (name in own or local.payload.kind == "apk"))
            )
            if files and local.symbols:
                yield Code.SYMBOLS_DO_NOT_MATCH(side=side, files=files[:5])
            elif files:
                yield Code.NO_SYMBOLS(side=side, files=files[:5])

    def _write(self, name: str, data: bytes) -> None:
        path = f"{self._stem}/{name}"
        with suppress(UnicodeDecodeError):
            data = masked_data(data.decode()).encode()
        with suppress(OSError):
            (self._bundle / path).parent.mkdir(parents=True, exist_ok=True)
            (self._bundle / path).write_bytes(data)
            self._profile.files = list(dict.fromkeys([*self._profile.files, path]))
