"""What a results file keeps of its base, so that it can be judged with nothing else at hand."""

from collections.abc import Iterator

from devbench.devices.selection import PHONES
from devbench.jobs.request import Base, Request
from devbench.payloads.bases import BaseSource, FromBuild, FromCheckout, Itself
from devbench.results.model import Baseline, Result
from devbench.results.reasons import Code, Reason
from devbench.suite import Suite, Variant, expand
from devbench.suite.policies import apply_policy


def base_source(base: Base | None, suite: Suite) -> BaseSource | None:
    if base is None:
        return None
    if base.itself:
        return Itself()
    if base.checkout:
        return FromCheckout(base.checkout, suite)
    return FromBuild(base.bundle.build) if base.bundle and base.bundle.build else None


def describe_baseline(
    base: Base, source: BaseSource | None, request: Request, head: list[Result]
) -> Baseline:
    """Keep what this run stands for: a benchmark that another job measures was not removed."""
    suite, selection = request.suite, request.selection
    measured = {_identity(r.benchmark, r.params) for r in head}
    elsewhere = {_identity(v.name, v.params) for v in expand(suite)} - measured

    def in_scope(benchmark: str, params: dict[str, str]) -> bool:
        return (
            _identity(benchmark, params) not in elsewhere
            and (not selection.only or benchmark in selection.only)
            and (not selection.shard or selection.shard.holds(benchmark, params))
        )

    defined = source.variants() if source else []
    stored = base.results.results if base.results else []
    if isinstance(source, FromCheckout) and source.suite:
        stored = list(_from_pairs(source.suite, head, request.settings.threshold))
    still_there = suite.config.benchmarks.keys() - {result.benchmark for result in head}
    names = (name for name, params in defined if in_scope(name, params) and name not in still_there)
    known = {
        "commit": base.baseline.commit or (base.bundle.commit if base.bundle else None),
        "benchmarks": list(dict.fromkeys(names)),
        "results": [r.alone() for r in stored if in_scope(r.benchmark, r.params)],
    }
    return base.baseline.model_copy(update=known)


def _identity(benchmark: str, params: dict[str, str]) -> tuple[object, ...]:
    return benchmark, *sorted(params.items())


def _from_pairs(suite: Suite, head: list[Result], threshold: float | None) -> Iterator[Result]:
    """A checkout stored nothing, but its config tells by which policy it would have been judged."""
    for result in head:
        if result.base and result.base.metrics and result.benchmark in suite.config.benchmarks:
            own = result.model_copy(update=dict(result.base.model_copy(deep=True)))
            for metric in own.metrics:
                apply_policy(Variant(suite, result.benchmark, result.params), metric, threshold)
            yield own


def missing_phones(baseline: Baseline, head: list[Result]) -> list[Reason]:
    """Under `devices: android`, a phone that has dropped off the bus leaves no other trace."""
    used = {result.device.id for result in head}
    cases = {result.key[:2] for result in head}
    phones = (r.device for r in baseline.results if r.metrics and r.key[:2] in cases)
    return [
        Code.PHONE_MISSING(model=phone.model, id=phone.id)
        for phone in phones
        if phone.kind in PHONES and phone.id not in used
    ]
