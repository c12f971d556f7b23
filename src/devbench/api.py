"""The public Python API. Its types are views, so that the stored model stays free to grow."""

import json
import os
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, overload

from devbench.jobs import saved_results
from devbench.jobs.request import (
    Provenance,
    Request,
    Resumption,
    Selection,
    local_base,
    parse_settings,
)
from devbench.jobs.run import Observer, require_a_measurement, run_and_store, run_suite
from devbench.jobs.saved_results import open_results
from devbench.judge import Judgement
from devbench.report import render, sentence
from devbench.results import model
from devbench.suite import load_suite, suite_from
from devbench.system.errors import DevbenchError
from devbench.system.git import clean_commit

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    better: Literal["lower", "higher"] | None
    launches: list[list[float]]
    """The samples of each launch, in run order."""

    @property
    def median(self) -> float:
        """The median of the launches' medians."""
        return statistics.median(statistics.median(launch) for launch in self.launches if launch)


@dataclass(frozen=True)
class Result:
    """One rank of one case."""

    benchmark: str
    params: dict[str, str]
    rank: int | None
    device: str
    """Its model."""
    device_id: str
    metrics: dict[str, Metric]
    """By name. Empty if the program failed."""
    error: str | None
    """Why the program failed, or why the device could not be used."""
    _stored: model.Result = field(repr=False, compare=False)
    _run: model.Results = field(repr=False, compare=False)


@dataclass(frozen=True)
class Comparison:
    """One verdict, with the keys of `--format json`."""

    benchmark: str
    params: dict[str, str]
    rank: int | None
    device: str
    device_id: str
    metric: str | None
    unit: str | None
    verdict: str
    evidence: str | None
    gates: bool
    pairs: int
    base: float | None
    head: float | None
    change: float | None
    low: float | None
    high: float | None
    notes: list[str]
    reason: str | None = None
    cause: str | None = None
    grew: list[dict[str, Any]] | None = None
    margin: float | None = None
    device_ids: list[str] = field(default_factory=list)
    limit: float | None = None


@dataclass(frozen=True)
class Report:
    conclusion: str
    """The gravest gating verdict."""
    comparisons: list[Comparison]
    _judgement: Judgement = field(repr=False, compare=False)

    @property
    def status(self) -> str:
        """What the run comes to, as its title says, such as `passed` or `undecided`."""
        return self._judgement.status.value

    def render(self, format: Literal["terminal", "markdown", "json", "html"] = "terminal") -> str:
        if format not in ("terminal", "markdown", "json", "html"):
            raise DevbenchError(
                f"{format!r} is not a format. Use terminal, markdown, json or html."
            )
        return render(self._judgement, format)


Side = StrPath | Result | Sequence[Result]


def run(
    config: StrPath | Mapping[str, Any] = "devbench.yml",
    *,
    only: str | Sequence[str] = (),
    devices: str | Sequence[str] = (),
    baseline: StrPath | None = None,
    base_dir: StrPath | None = None,
    launches: int | None = None,
    threshold: str | None = None,
    budget: str | None = None,
    out: StrPath | None = None,
    confirm: str | None = None,
    resume: StrPath | None = None,
    margin: str | None = None,
) -> list[Result]:
    """Measure a suite, and return one result for each case and rank, in the config's order.

    `config` is a file, or a mapping with the same keys whose paths are relative to the working
    directory. The other arguments are the options of `devbench run`; with no `out`, no bundle is
    kept. Raises `DevbenchError` for bad input, and `NoDeviceError` if no device could be used.
    """
    if launches is not None and (type(launches) is not int or launches < 1):
        raise DevbenchError(f"launches: {launches!r} is not a whole number above zero.")
    suite = suite_from(config, Path()) if isinstance(config, Mapping) else load_suite(Path(config))
    selection = Selection(
        only=(only,) if isinstance(only, str) else tuple(only),
        devices=(devices,) if isinstance(devices, str) else tuple(devices),
    )
    settings = parse_settings(
        threshold=threshold, margin=margin, budget=budget, confirm=confirm, launches=launches
    )
    origin = Provenance(commit=clean_commit(suite.root))
    resumption = Resumption(Path(resume), asked=True) if resume else None
    request = Request(suite, selection, settings, origin, resumption)
    base = local_base(Path(baseline) if baseline else None, Path(base_dir) if base_dir else None)
    if out is None:
        with tempfile.TemporaryDirectory(prefix="devbench-") as scratch:
            results = run_suite(request, base, Path(scratch), Observer(), None)
    else:
        results = run_and_store(request, base, Path(out), Observer())
    if results.cancelled:
        raise KeyboardInterrupt
    require_a_measurement(results)
    return _views(results)


def read(path: StrPath, *more: StrPath, reader: str | None = None) -> list[Result]:
    """Open a bundle or a results file; or read saved output, each file one launch or more."""
    return _views(open_results(Path(path), *map(Path, more), reader=reader))


@overload
def compare(
    head: Side, /, *, threshold: str | None = None, margin: str | None = None
) -> Report: ...
@overload
def compare(
    base: Side | None, head: Side, *, threshold: str | None = None, margin: str | None = None
) -> Report: ...
def compare(
    base: Side | None,
    head: Side | None = None,
    *,
    threshold: str | None = None,
    margin: str | None = None,
) -> Report:
    """Judge head against base. Each is a path that `read` opens, or what `run` or `read` returned.

    A head that was measured against a base needs no other.
    """
    *bases, last = [_results(side) for side in (base, head) if side is not None] or [_results(())]
    settings = parse_settings(threshold=threshold, margin=margin)
    judgement = saved_results.compare(
        bases[0] if bases else None, last, settings.threshold, settings.margin
    )
    rows = [_comparison(row) for row in json.loads(render(judgement, "json"))["comparisons"]]
    return Report(judgement.conclusion.value, rows, judgement)


def _comparison(row: dict[str, Any]) -> Comparison:
    return Comparison(**{key.name: row[key.name] for key in fields(Comparison)})


def _views(results: model.Results) -> list[Result]:
    return [
        Result(
            benchmark=result.benchmark,
            params=dict(result.params),
            rank=result.rank,
            device=result.device.model or result.device.id,
            device_id=result.device.id,
            metrics={
                metric.name: Metric(metric.name, metric.unit, metric.better, metric.launches)
                for metric in result.metrics
                if any(metric.launches) and not result.failure
            },
            error=_error(result),
            _stored=result,
            _run=results,
        )
        for result in results.results
    ]


def _error(result: model.Result) -> str | None:
    if result.failure:
        return f"{sentence(result.failure.reason)}\n{result.failure.log_tail}".rstrip()
    if result.unavailable:
        return sentence(result.unavailable)
    return "\n".join(f"{name}: {message}" for name, message in result.errors.items()) or None


def _results(side: Side) -> model.Results:
    if isinstance(side, str | os.PathLike):
        return open_results(Path(side))
    views = [side] if isinstance(side, Result) else side
    if len({id(view._run) for view in views}) != 1:
        raise DevbenchError("A side is the results of one call to run() or read(): all, or some.")
    whole, chosen = views[0]._run, {view._stored.key for view in views}
    baseline = whole.baseline
    if baseline and len(views) < len(whole.results):
        # What the caller left out was not removed.
        stored = [result for result in baseline.results if result.key in chosen]
        baseline = baseline.model_copy(update={"results": stored, "benchmarks": []})
    return whole.model_copy(update={"results": [v._stored for v in views], "baseline": baseline})
