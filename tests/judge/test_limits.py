"""A head that crosses a limit regressed, whatever the threshold. Noise and main blame nobody."""

import json
import random
from pathlib import Path

import pytest

from devbench.jobs.history import with_own_entry
from devbench.judge import judge
from devbench.report import render, sentence
from devbench.results.model import DeviceInfo, Metric, State
from devbench.suite import expand, suite_from
from devbench.suite.policies import apply_policy
from devbench.system.errors import DevbenchError
from tests.judge.build import PHONE, metric, noisy, only, paired, result, results
from tests.measure.scripted import ScriptedPhone, codes, measured, only_result, only_row, printed


def run(tmp_path, base, head, *, noise=0.005, seed=0, budget=1200, **settings):
    rng, levels = random.Random(seed), {"base": base, "head": head}
    phone = ScriptedPhone(lambda call: levels[call.side] * rng.lognormvariate(0, noise))
    benchmarks = {"a": {"metrics": {"t": {"limit": "30ms", **settings}}}}
    return measured(phone, tmp_path, benchmarks, seed=seed, budget=budget)


@pytest.mark.parametrize("threshold", ["3%", "10%", "1000%"])
def test_crossing_it_is_a_regression_whatever_the_threshold(tmp_path, threshold):
    row = only_row(run(tmp_path, 29.7, 30.3, threshold=threshold))
    assert (row.verdict, codes(row)) == ("regressed", ["past-limit"])


def test_for_a_rate_it_is_the_least_allowed(tmp_path):
    assert run(tmp_path, 30.3, 29.7, better="higher").status == "regressed"
    assert run(tmp_path, 29.7, 30.3, better="higher").status == "passed"


def test_a_small_slowdown_that_stays_within_it_passes(tmp_path):
    judgement = run(tmp_path, 29, 29.6)
    assert (judgement.status, codes(only_row(judgement))) == ("passed", [])


def test_one_that_main_is_past_too_is_said_and_leaves_the_threshold_to_decide(tmp_path):
    judgement = run(tmp_path, 35, 35.6)
    assert judgement.status == "passed"
    assert sentence(only_row(judgement).reason) == "It is past its limit of 30 ms, and so is base."
    assert run(tmp_path, 35, 45).status == "regressed"


@pytest.mark.parametrize("seed", range(5))
def test_noise_on_the_limit_convicts_nobody(tmp_path, seed):
    assert run(tmp_path, 30, 30, noise=0.02, seed=seed).status == "passed"


def test_it_is_launched_until_its_side_is_known_and_is_no_pass_before(tmp_path):
    far, near = (run(tmp_path, level, level * 1.01, noise=0.02) for level in (20, 29.5))
    assert (far.status, near.status) == ("passed", "passed")
    assert only_row(near).pairs > 2 * only_row(far).pairs
    cut = run(tmp_path, 29.5, 29.5 * 1.015, noise=0.02, budget=16)
    assert (cut.status, codes(only_row(cut))[0]) == ("undecided", "near-limit")


def test_its_level_is_that_of_whole_launches(tmp_path):
    rng = random.Random(0)

    def program(call):
        level = 10 if call.entries else {"base": 29.7, "head": 30.3}[call.side]
        names = call.entries or ["t", *"uvwxyz"]
        return printed(**{name: level * rng.lognormvariate(0, 0.005) for name in names})

    phone = ScriptedPhone(program, seconds={"a": lambda call: 3 * len(call.entries or range(7))})
    keys = {"filter": "--only={entries}", "metrics": {"t": {"limit": "30ms"}}}
    judgement = measured(phone, tmp_path, {"a": keys}, budget=3000)
    assert [row.metric.name for row in judgement.where(lambda it: it == "regressed")] == ["t"]
    assert only_result(judgement).pairs < 60


@pytest.mark.parametrize(
    ("base", "head", "verdict", "notes"),
    [
        (199, 201, "regressed", ["past-limit"]),
        (199, 200, "unchanged", []),
        (201, 202, "unchanged", ["past-limit"]),
    ],
)
def test_an_exact_metric_needs_no_proof(base, head, verdict, notes):
    row = only(results(paired(*(metric([it], exact=True, limit=200) for it in (base, head)))))
    assert (row.verdict, codes(row)) == (verdict, notes)


@pytest.mark.parametrize(
    ("base", "head", "status"), [(28, 31, "suspect"), (29.8, 30.2, "undecided"), (20, 20, "passed")]
)
def test_stored_numbers_cannot_convict(base, head, status):
    policy = {"limit": 30, "threshold": 0.2}
    stored = [result(metric(noisy(base), **policy))]
    part = results(result(metric(noisy(head, seed=1), **policy)), stored=stored)
    assert judge(part).status == status


def test_it_is_said_of_a_metric_that_was_not_compared():
    past = metric([35], limit=30)
    assert codes(only(results(result(past)))) == ["past-limit"]
    identical = only(results(result(past, state=State(ending="identical"))))
    assert identical.reason.facts["main_too"]


def test_programs_and_the_history_are_told_the_limit():
    part = results(paired(metric(noisy(20)), metric(noisy(20), limit=30)), commit="abc")
    assert json.loads(render(judge(part), "json"))["comparisons"][0]["limit"] == 30
    assert with_own_entry(part, []).lines[0].limit == 30


def configured(limit, device=PHONE, **described):
    config = {"benchmarks": {"a": {"binary": "a", "metrics": {"heap": {"limit": limit}}}}}
    heap = Metric(name="heap", **{"unit": "kB", "better": "lower"} | described)
    notes = apply_policy(expand(suite_from(config, Path()))[0], heap, device)
    return heap, [note.code for note in notes]


@pytest.mark.parametrize(
    ("device", "limit"),
    [({"model": "Pixel 6a"}, 300_000), ({"alias": "old"}, 7), ({"model": "Pixel 8"}, 200_000)],
)
def test_the_first_pattern_that_matches_gives_the_limit_and_makes_it_gate(device, limit):
    limits = {"pixel 6*": "300MB", "old": 7, "*": "200 MB"}
    heap, notes = configured(limits, DeviceInfo(id="1", **device), headline=False)
    assert (heap.policy.limit, heap.gates, notes) == (limit, True, [])


def test_a_limit_that_cannot_be_checked_is_said():
    assert configured("30ms")[1] == ["limit-in-other-unit"]
    assert configured(3, better=None)[1] == ["limit-without-direction"]
    with pytest.raises(DevbenchError, match=r"heap\.limit: 'small' is not an amount"):
        configured("small")
