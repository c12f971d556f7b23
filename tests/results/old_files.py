"""Holding an opened file against the JSON that an older release wrote."""

import json

from devbench.results import stored
from devbench.results.model import Results


def leaves(node, path=()):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, (*path, key))
    else:
        yield path, node


def assert_whole(then, now):
    """Every sample and failure of each side, and the history; and it is written without loss."""
    for old, new in zip(then["results"], now.results, strict=True):
        for side, measured in ("head", old), ("base", old.get("base", {})):
            for metric in measured.get("metrics", ()):
                _assert_same_samples(metric, side, new)
        failures = [(it.side, it.exit_status, it.log_tail) for it in new.flaky]
        assert failures == [
            (it.get("side", "head"), it.get("exit_status"), it.get("log_tail", ""))
            for it in old.get("flaky", ())
        ]
        assert bool(new.failure) == ("failure" in old)
    written = stored.dump(now)
    history = json.loads(written).get("history")
    assert set(leaves(then.get("history"))) <= set(leaves(history))
    assert stored.parse(Results, written, "results.json") == now


def _assert_same_samples(metric, side, result):
    def samples(trials):
        launches = (one for trial in trials for one in trial.launches if one.side == side)
        return [one.samples[metric["name"]] for one in launches if metric["name"] in one.samples]

    opened = {one.name: one for one in (result if side == "head" else result.base).metrics}
    assert opened[metric["name"]].launches == metric["launches"]
    warm_ups = samples(trial for trial in result.trials if trial.design == "warm-up")
    assert warm_ups == metric.get("warmups", [])
    filtered = samples(trial for trial in result.trials if trial.entries)
    assert filtered == [*metric.get("filtered", {}).values()]
