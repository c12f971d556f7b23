"""Judging results that are already there."""

from devbench.jobs.read import BENCHMARK
from devbench.judge import Judgement, judge
from devbench.results.model import Baseline, Results


def compare(base: Results | None, head: Results, threshold: float | None = None) -> Judgement:
    """With no `base`, head is judged against whatever it was measured with."""
    head = against(base, head) if base else head
    return judge(with_threshold(head, threshold) if threshold else head)


def against(base: Results, head: Results) -> Results:
    """Head with `base` as its baseline. Pairs still count if they were run with that base."""
    base, head = _named_like(base, head), _named_like(head, base)
    payloads = {(result.key, result.payload) for result in base.results if result.payload}
    results = []
    for result in head.results:
        its_base = result.payload if result.identical else result.base and result.base.payload
        if (result.key, its_base) not in payloads:
            result = result.alone()
        results.append(result)
    baseline = Baseline(commit=base.commit, results=[result.alone() for result in base.results])
    history = base.history or head.history
    update = {"results": results, "baseline": baseline, "no_baseline": None, "history": history}
    return head.model_copy(update=update)


def _named_like(results: Results, other: Results) -> Results:
    """Saved output has no benchmark's name. Held against one case, it takes that one's."""
    cases = {result.key[:2]: result for result in other.results}
    if len(cases) != 1 or any(result.benchmark != BENCHMARK for result in results.results):
        return results
    (case,) = cases.values()
    name = {"benchmark": case.benchmark, "params": case.params}
    renamed = [result.model_copy(update=name) for result in results.results]
    return results.model_copy(update={"results": renamed})


def with_threshold(head: Results, threshold: float) -> Results:
    """Judge every metric by this threshold. It is no edit of the config, so base gets it too."""
    head = head.model_copy(deep=True)
    for result in [*head.results, *(head.baseline.results if head.baseline else [])]:
        for metric in [*result.metrics, *(result.base.metrics if result.base else [])]:
            metric.policy.threshold = threshold
    return head
