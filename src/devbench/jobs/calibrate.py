"""Pairing head with itself in each way that its devices allow, to find the quietest."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from devbench.jobs.request import Base, Request
from devbench.jobs.run import Observer, run_suite
from devbench.judge import calibrate
from devbench.judge.calibration import Way
from devbench.results.model import Results
from devbench.suite import Suite

PAIRS = 20
"""Enough to know the noise to within about a fifth."""


def measure_ways(request: Request, observer: Observer, *, only_configured: bool) -> list[Way]:
    """The config's own way comes first. The others are tried only if that gave a scatter."""
    own = _measure_noise(request, _Naming(observer, "as configured"))
    ways = [Way("as configured", {}, {}, own)]
    if only_configured or own.cancelled or not calibrate(own):
        return ways
    has_android = any(result.device.kind == "android" for result in own.results)
    for name, suite in _suites(request.suite, has_android=has_android):
        if suite.config == request.suite.config:
            ways[0] = replace(ways[0], name=f"{name}, as configured")
        elif not ways[-1].results.cancelled:
            results = _measure_noise(replace(request, suite=suite), _Naming(observer, name))
            ways.append(Way(name, *_changes(request.suite, suite), results))
    return ways


def _measure_noise(request: Request, observer: Observer) -> Results:
    """The results are no baseline and no verdict, so no bundle is kept."""
    settings = replace(request.settings, profiles=False)
    if settings.launches is None:
        settings = replace(settings, launches=PAIRS, budget_cuts_launches=True)
    with tempfile.TemporaryDirectory(prefix="devbench-calibrate-") as folder:
        itself = replace(request, settings=settings)
        return run_suite(itself, Base(itself=True), Path(folder), observer, None)


def _suites(suite: Suite, *, has_android: bool) -> Iterator[tuple[str, Suite]]:
    """The later ways are pinned too, to the config's own cores if it names any."""

    def with_clocks(suite: Suite, *, steady: bool) -> Suite:
        return replace(suite, config=suite.config.model_copy(update={"fixed_performance": steady}))

    plain = with_clocks(suite, steady=False).with_binaries(cpus=None, interleave=False)
    own = (one.cpus for one in suite.config.benchmarks.values() if one.cpus)
    pinned = plain.with_binaries(cpus=next(own, "cluster"))
    yield "plain", plain
    if suite.has_binary:
        yield "pinned", pinned
        yield "interleaved", pinned.with_binaries(interleave=True)
    if has_android:
        yield "steady clocks", with_clocks(pinned, steady=True)


def _changes(old: Suite, new: Suite) -> tuple[dict[str, object], dict[str, dict[str, object]]]:
    """The keys that differ: the suite's own, and those of each benchmark."""
    was, now = (one.config.model_dump(by_alias=True, warnings=False) for one in (old, new))
    olds, news = was.pop("benchmarks"), now.pop("benchmarks")

    def differing(was: dict[str, object], now: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in now.items() if value != was[key]}

    return differing(was, now), {name: differing(olds[name], news[name]) for name in news}


class _Naming(Observer):
    """Says which way is being measured, and nothing of verdicts: the builds are equal."""

    def __init__(self, observer: Observer, way: str) -> None:
        self._observer, self._way = observer, way

    def progress(self, device: str, done: int, total: int, activity: str) -> None:
        self._observer.progress(device, done, total, f"{self._way}: {activity}")
