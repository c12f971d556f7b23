"""Judging results that are already there."""

import re
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.jobs.read import BENCHMARK, read_bytes, read_outputs
from devbench.judge import Judgement, judge
from devbench.readers import MAX_BYTES, decode
from devbench.results import stored
from devbench.results.bundle import RESULTS, open_bundle
from devbench.results.model import Baseline, Results


def compare(base: Results | None, head: Results, threshold: float | None = None) -> Judgement:
    """With no `base`, head is judged against whatever it was measured with."""
    head = against(base, head) if base else head
    return judge(with_threshold(head, threshold) if threshold else head)


def open_results(path: Path, reader: str | None = None) -> Results:
    """A bundle, a results file, or any output that a reader knows."""
    if path.is_dir():
        if results := open_bundle(path).results:
            return results
        raise DevbenchError(
            f"{path} has a build but no {RESULTS}. "
            f"To measure against it, use `devbench run --baseline {path}`."
        )
    data = read_bytes(path)
    text = decode(data)
    if reader or not _is_a_results_file(text):
        return read_outputs([(path, data)], reader)
    if len(data) > MAX_BYTES:
        return stored.load(Results, path)
    return stored.parse(Results, text, str(path))


def _is_a_results_file(text: str) -> bool:
    """Told without parsing, so that one which is cut short, or newer, is named as that."""
    if not text.lstrip().startswith("{") or not re.search(r'"format"\s*:\s*\d', text):
        return False
    return bool(re.match(r'\s*\{\s*"format"', text) or re.search(r'"results"\s*:\s*\[', text))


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
