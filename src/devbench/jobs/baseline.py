"""What a results file keeps of its base, so that it can be judged with nothing else at hand."""

from collections.abc import Iterable, Sequence

from devbench.jobs.options import Base, RunOptions
from devbench.judge import Comparison, judge
from devbench.measure.bases import BaseSource, FromBuild, FromCheckout, Itself
from devbench.results.history import Entry, History, Line, merge
from devbench.results.model import Baseline, Result, Results
from devbench.results.verdict import Evidence, Verdict
from devbench.suite import Suite, expand


def base_source(base: Base | None, suite: Suite) -> BaseSource | None:
    if base is None:
        return None
    if base.itself:
        return Itself()
    if base.checkout:
        return FromCheckout(base.checkout, suite)
    return FromBuild(base.bundle.build) if base.bundle and base.bundle.build else None


def describe_baseline(
    base: Base, source: BaseSource | None, suite: Suite, options: RunOptions, head: list[Result]
) -> Baseline:
    """Only what this run stands for: a benchmark that another job measures was not removed."""
    measured = {_identity(r.benchmark, r.params) for r in head}
    elsewhere = {_identity(v.name, v.params) for v in expand(suite)} - measured

    def in_scope(benchmark: str, params: dict[str, str]) -> bool:
        return (
            _identity(benchmark, params) not in elsewhere
            and (not options.only or benchmark in options.only)
            and (not options.shard or options.shard.holds(benchmark, params))
        )

    bundle = base.bundle
    defined = source.variants() if source else []
    stored = bundle.results.results if bundle and bundle.results else []
    still_there = suite.config.benchmarks.keys() - {result.benchmark for result in head}
    names = (name for name, params in defined if in_scope(name, params) and name not in still_there)
    return Baseline(
        commit=base.commit or (bundle.commit if bundle else None),
        distance=base.distance,
        merge_base=base.merge_base,
        pinned=base.pinned,
        benchmarks=list(dict.fromkeys(names)),
        results=as_stored(r for r in stored if in_scope(r.benchmark, r.params)),
    )


def _identity(benchmark: str, params: dict[str, str]) -> tuple[object, ...]:
    return benchmark, *sorted(params.items())


def as_stored(results: Iterable[Result]) -> list[Result]:
    """A baseline's own numbers, without those of the base that it was paired with in its day."""
    return [r.model_copy(update={"base": None, "order": [], "flaky": []}) for r in results]


def with_own_entry(results: Results, recent: Sequence[str]) -> History | None:
    """The history that a new baseline carries: that of its ancestors, and then itself."""
    if results.commit is None:
        return results.history
    entry = Entry(
        commit=results.commit,
        time=results.created,
        base=results.baseline.commit if results.baseline else None,
    )
    rows = judge(results).comparisons
    own = History(entries=[entry], lines=[line for r in rows if (line := _line(r, entry.commit))])
    earlier = [results.history] if results.history else []
    known = [e.commit for history in earlier for e in history.entries]
    # A re-run keeps its place among the commits that followed it.
    order = (
        known
        if entry.commit in known
        else [*(c for c in recent if c != entry.commit), entry.commit]
    )
    return merge([own, *earlier], order)


def _line(row: Comparison, commit: str) -> Line | None:
    if row.metric is None or row.head is None:
        return None
    # An identical payload is no step at all, and so says nothing of the luck of a build.
    change = width = None
    if row.evidence == Evidence.EXACT:
        change, width = row.change, 0.0
    elif row.evidence == Evidence.PAIRED and row.low is not None and row.high is not None:
        change, width = row.change, row.high - row.low
    result = row.result
    return Line(
        benchmark=result.benchmark,
        params=result.params,
        rank=result.rank,
        device=result.device.id,
        model=result.device.model,
        os=result.device.os,
        definition=result.definition,
        metric=row.metric.name,
        unit=row.metric.unit,
        better=row.metric.better,
        levels=[row.head],
        changes=[change],
        widths=[None if change is None else width],
        regressed=[commit] if row.verdict == Verdict.REGRESSED else [],
    )
