"""A pull request is judged by base's settings, and loosening them is no pass without the label."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from devbench.judge import judge
from devbench.results.model import Baseline, DeviceInfo
from devbench.suite import suite_from
from tests.judge.build import metric, noisy, only, paired, result, results
from tests.measure.scripted import ScriptedPhone, measured, only_row


def run(tmp_path, slowdown, old, new):
    rng, levels = random.Random(0), {"base": 100, "head": 100 * (1 + slowdown)}
    phone = ScriptedPhone(lambda call: levels[call.side] * rng.lognormvariate(0, 0.005))
    bases = suite_from({"benchmarks": {"a": {"binary": "a", "metrics": {"t": old}}}}, Path())
    return measured(phone, tmp_path, {"a": {"metrics": {"t": new}}}, bases=bases, budget=100)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ({}, {"threshold": "90%"}, "threshold-raised"),
        ({}, {"at-least": "1s"}, "floor-raised"),
        ({}, {"gate": False}, "gate-dropped"),
        ({}, {"better": "higher"}, "direction-changed"),
        ({"threshold": "90%", "limit": 110}, {"threshold": "90%", "limit": 200}, "limit-loosened"),
        ({"threshold": "90%", "limit": 110}, {"threshold": "90%"}, "setting-removed"),
    ],
)
def test_a_slowdown_is_chased_and_proved_by_bases_settings(tmp_path, old, new, said):
    slower = run(tmp_path, 0.5, old, new)
    assert (slower.status, [it.reason.code for it in slower.loosened]) == ("regressed", [said])
    innocent = run(tmp_path, 0, old, new)
    assert innocent.status == "not-checked"
    assert replace(innocent, may_loosen=True).status == "passed"


@pytest.mark.parametrize(
    ("old", "new", "margin", "status"),
    [
        ({}, {"margin": "50%"}, 0.1, "not-checked"),
        ({"margin": "5%"}, {}, 0.05, "not-checked"),
        ({"margin": "50%"}, {}, 0.1, "passed"),
        ({}, {"margin": "5%"}, 0.05, "passed"),
    ],
)
def test_the_closer_margin_holds(tmp_path, old, new, margin, status):
    judgement = run(tmp_path, 0, old, new)
    assert (only_row(judgement).margin, judgement.status) == (margin, status)


def test_a_stricter_setting_holds_at_once(tmp_path):
    judgement = run(tmp_path, 0.2, {"threshold": "50%"}, {"threshold": "5%"})
    assert (judgement.status, judgement.loosened) == ("regressed", ())


def slower(**policy):
    return paired(metric(noisy(100), **policy), metric(noisy(130, seed=1), **policy))


def test_heads_own_settings_are_kept_for_the_next_baseline():
    part = results(slower(threshold=0.9), stored=[result(metric([100]))])
    assert only(part).verdict == "regressed"
    assert part.results[0].metrics[0].policy.threshold == 0.9


def test_another_models_limit_is_not_this_ones():
    other = result(metric([100], limit=110), device=DeviceInfo(id="2", model="Pixel 8"))
    assert not judge(results(slower(), stored=[other])).loosened


def test_a_pinned_base_sets_no_bar():
    baseline = Baseline(pinned="v1", results=[result(metric([100]))])
    assert judge(results(slower(threshold=0.9), baseline=baseline)).loosened == ()
