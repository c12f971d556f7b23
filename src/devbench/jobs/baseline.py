"""What a results file keeps of its base, so that it can be judged with nothing else at hand."""

from devbench.devices.selection import PHONES
from devbench.jobs.request import Base, Request, Settings
from devbench.judge.margins import quiet_margin
from devbench.payloads.bases import BaseSource, FromBuild, FromCheckout, Itself, OtherValue
from devbench.payloads.collecting import Checkout, Collector
from devbench.payloads.pinning import Pins
from devbench.results.model import Baseline, DeviceInfo, Result
from devbench.results.reasons import Code, Reason
from devbench.suite import Only, Suite, expand
from devbench.system.errors import DevbenchError


def base_source(base: Base | None, suite: Suite, pins: Pins | None = None) -> BaseSource | None:
    if base is None:
        return None
    if base.itself:
        return Itself()
    if base.varied:
        collector = Collector(Checkout(suite.root), pins)
        return OtherValue(base.varied.name, base.varied.first, collector)
    if base.checkout:
        return FromCheckout(base.checkout, suite, pins, own_config=base.own_config)
    # Artifacts are found by their commit, and two runners may each have built it differently.
    if base.path and base.bundle and not base.bundle.halves_agree:
        raise DevbenchError(
            f"The results in {base.path} are not of the build beside them, so it is not known "
            f"which of the two is base. Store it again, with `devbench run --out {base.path}`."
        )
    return FromBuild(base.bundle.build) if base.bundle and base.bundle.build else None


def describe_baseline(
    base: Base,
    source: BaseSource | None,
    stored: list[Result],
    request: Request,
    head: list[Result],
) -> Baseline:
    """Keep what this run stands for: a benchmark that another job measures was not removed."""
    suite, selection = request.suite, request.selection
    measured = {_identity(r.benchmark, r.params) for r in head}
    elsewhere = {_identity(v.name, v.params) for v in expand(suite)} - measured
    only = Only(suite, selection.only)

    def in_scope(benchmark: str, params: dict[str, str], device: DeviceInfo | None = None) -> bool:
        return (
            _identity(benchmark, params) not in elsewhere
            and only.holds(benchmark, params, device)
            and (not selection.shard or selection.shard.holds(benchmark, params))
        )

    defined = source.variants() if source else []
    still_there = suite.config.benchmarks.keys() - {result.benchmark for result in head}
    names = (name for name, params in defined if in_scope(name, params) and name not in still_there)
    known = {
        "commit": base.baseline.commit or (base.bundle.commit if base.bundle else None),
        "benchmarks": list(dict.fromkeys(names)),
        "results": [r.alone() for r in stored if in_scope(r.benchmark, r.params, r.device)],
    }
    return base.baseline.model_copy(update=known)


def _identity(benchmark: str, params: dict[str, str]) -> tuple[object, ...]:
    return benchmark, *sorted(params.items())


def stored_results(base: Base | None, settings: Settings) -> list[Result]:
    """A threshold or a margin that was typed is no edit of head's, so base allows it too."""
    stored = base.results.results if base and base.results else []
    if settings.in_workflow or not (settings.threshold or settings.margin):
        return stored
    stored = [result.model_copy(deep=True) for result in stored]
    for policy in (metric.policy for result in stored for metric in result.metrics):
        policy.threshold = max(policy.threshold, settings.threshold or 0.0)
        if settings.margin and settings.margin > quiet_margin(policy):
            policy.margin = settings.margin
    return stored


def missing_phones(baseline: Baseline, head: list[Result]) -> list[Reason]:
    """Name base's phones that this run did not ask for, as on another runner."""
    cases = {result.key[:2] for result in head}
    stored = (r for r in baseline.results if r.metrics and r.key[:2] in cases)
    return [
        Code.PHONE_MISSING(model=one.device.model, id=one.device.id)
        for one in stored
        if one.device.kind in PHONES and not any(ours.shares_phones_with(one) for ours in head)
    ]
