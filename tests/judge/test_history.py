import math
import random

import pytest

from devbench.jobs.history import with_own_entry
from devbench.judge import judge
from devbench.report import render
from devbench.results.history import Entry, History, Line
from devbench.results.model import Baseline, DeviceInfo, Varied
from devbench.results.reasons import Code
from tests.judge.build import PHONE, metric, noisy, only, paired, result, results

LUCKY = [0.04, -0.03, -0.02, 0.04, -0.04, 0.01, 0.03, -0.03]


def history(changes, *, width=0.01, levels=None, **fields):
    """A first baseline at 100, and then these steps."""
    if levels is None:
        levels = [
            100 * math.prod(1 + it for it in changes[:end]) for end in range(len(changes) + 1)
        ]
    line = Line(
        benchmark="llama",
        device=PHONE.id,
        metric="decode",
        levels=levels,
        changes=[None, *changes],
        widths=[None, *[width] * len(changes)],
        **{"unit": "ms"} | fields,
    )
    entries = [Entry(commit=f"c{it}", base=f"c{it - 1}") for it in range(len(levels))]
    return History(entries=entries, lines=[line])


def after(past, change, **fields):
    level = past.lines[0].levels[-1]
    sides = noisy(level, noise=0.001), noisy(level * (1 + change), noise=0.001, seed=1)
    return results(paired(*sides), history=past, **fields)


def creep(past, change=0.0, **fields):
    return [remark.reason.facts for remark in judge(after(past, change, **fields)).creep]


def test_a_change_within_the_luck_of_a_build_is_suspect():
    row = only(after(history(LUCKY), 0.06))
    assert (row.verdict, row.reason.code) == ("suspect", Code.BUILD_NOISE)
    assert only(after(history(LUCKY), 0.15)).verdict == "regressed"


@pytest.mark.parametrize(
    "past",
    [
        history(LUCKY, width=0.2),
        history([0.001, 0.3, -0.002, 0.001, 0.002, -0.001, 0.001]),
    ],
    ids=["the phone's noise", "one real step"],
)
def test_history_that_shows_no_luck_excuses_nothing(past):
    assert only(after(past, 0.06)).verdict == "regressed"


@pytest.mark.parametrize(
    "past",
    [
        history([]),
        history([0.0] * 4),
        history([None] * 9, levels=[100] * 10),
        history(LUCKY, definition="other"),
        history(LUCKY, os="Android 9"),
    ],
    ids=["none", "four steps", "equal builds", "another definition", "another OS"],
)
def test_until_history_has_five_steps_a_proved_change_under_8_per_cent_is_suspect(past):
    row = only(after(past, 0.075))
    assert (row.verdict, row.reason.code) == ("suspect", Code.BUILD_NOISE_UNKNOWN)
    assert row.is_proved_slower
    said = render(judge(after(past, 0.075)), "markdown")
    assert ("the luck of this build" in said, "not proved" in said) == (True, False)
    assert only(after(past, 0.085)).verdict == "regressed"


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({}, "suspect"),
        ({"unit": "J"}, "suspect"),
        ({"threshold_is_set": True}, "regressed"),
        ({"exact": True}, "regressed"),
        ({"unit": "B"}, "regressed"),
        ({"unit": "instructions"}, "regressed"),
    ],
)
def test_assumed_luck_yields_to_a_users_threshold_and_spares_no_count(settings, verdict):
    sides = (metric(noisy(level, noise=0.001), **settings) for level in (100, 105))
    assert only(results(paired(*sides))).verdict == verdict


def test_two_settings_of_one_build_have_no_luck():
    case = paired(noisy(100), noisy(105, seed=1))
    assert only(results(case, varied=Varied(name="threads", first="4"))).verdict == "regressed"
    case.payload = case.base.payload = "one hash"
    assert only(results(case)).verdict == "regressed"


def pushed(commit, past, phones, noise=0.005):
    """A push's results as they are stored, with its own entry in their history."""
    case = paired(noisy(100, noise=noise), noisy(100, noise=noise, seed=1), device=phones[0])
    case.twins = phones[1:]
    part = results(case, commit=commit, history=past, launches=3)
    return part.model_copy(update={"history": with_own_entry(part, [])})


def test_what_a_serial_stored_carries_on_under_its_pool_and_serves_any_phone_of_it():
    ours, twin = (DeviceInfo(id=serial, pool="S23") for serial in (PHONE.id, "twin"))
    pooled = pushed("new", history(LUCKY), [twin, ours]).history
    (line,) = pooled.lines
    assert (line.pool, line.changes[1:-1]) == ("S23", LUCKY)
    for pool, code in ("S23", Code.BUILD_NOISE), ("Pixel", Code.BUILD_NOISE_UNKNOWN):
        later = after(pooled, 0.06)
        later.results[0].device = DeviceInfo(id="bought since", pool=pool)
        assert only(later).reason.code is code


def test_a_pushs_own_noise_sets_the_next_runs_margin_and_never_its_own():
    wild = pushed("wild", pushed("calm", None, [PHONE]).history, [PHONE], noise=1)
    assert only(wild).margin == 0.1
    wilder = pushed("wilder", wild.history, [PHONE], noise=1)
    assert only(pushed("next", wilder.history, [PHONE])).margin is None


def test_no_history_excuses_a_huge_change():
    assert only(after(history([1.0, -0.5] * 5), 0.3)).verdict == "regressed"


def test_a_push_does_not_learn_from_its_own_entry():
    past = history([0.02] * 4 + [0.04])
    assert only(after(past, 0.04)).reason.code is Code.BUILD_NOISE
    assert only(after(past, 0.04, commit="c5")).reason.code is Code.BUILD_NOISE_UNKNOWN


@pytest.mark.parametrize(
    ("drift", "head", "without", "learned"),
    [(0.001, 106, "inconclusive", "suspect"), (0.08, 112, "suspect", "inconclusive")],
)
def test_stored_numbers_learn_how_far_a_level_drifts(drift, head, without, learned):
    part = results(result(metric(noisy(head))), stored=[result(metric(noisy(100, seed=1)))])
    assert only(part).verdict == without
    part.history = history([], levels=noisy(100, 10, noise=drift))
    assert only(part).verdict == learned


def test_small_steps_that_add_up_are_named():
    (facts,) = creep(history([0.0] * 10 + [0.005] * 10))
    assert 0.05 <= facts["change"] < 0.06
    assert facts["since"] == "c10"


def test_heads_own_step_counts():
    past = history([0.0, 0.0, 0.011, 0.011])
    assert not creep(past, 0.0)
    assert creep(past, 0.011)


def test_one_large_step_is_not_creep_nor_does_it_hide_any():
    assert not creep(history([0.001] * 5 + [0.08] + [0.001] * 5))
    assert not creep(history([0.001] * 10), 0.08)
    (facts,) = creep(history([0.005] * 5 + [0.08] + [0.005] * 5))
    assert 0.05 <= facts["change"] < 0.06


def test_creep_that_was_mended_is_not_named():
    assert not creep(history([0.005] * 10 + [-0.05]))


def test_steps_that_the_levels_do_not_bear_out_are_not_creep():
    assert not creep(history([0.005] * 10, levels=[100] * 11))


def test_overlapping_pushes_do_not_count_a_step_twice():
    past = history([0.0, 0.02, 0.021], levels=[100, 100, 102, 102.1], width=0.002)
    assert creep(past)
    past.entries[3].base = "c1"
    assert not creep(past)


def test_commits_after_the_merge_base_are_not_this_pull_requests_history():
    assert not creep(history([0.0] * 5 + [0.005] * 10), baseline=Baseline(commit="c5"))


def test_a_falling_rate_creeps():
    past = history([-0.005] * 10, unit="t/s")
    rate = metric([past.lines[0].levels[-1]] * 3, unit="t/s", better="higher")
    assert judge(results(paired(rate, rate), history=past)).creep


@pytest.mark.parametrize(("step", "fewest", "most"), [(0.0, 0, 1), (0.004, 90, 100)])
def test_creep_is_told_from_noise(step, fewest, most):
    """Steps from three pairs that vary by 1%, and levels that drift by 1%."""
    rng, named = random.Random(0), 0
    for _ in range(100):
        changes = [rng.gauss(step, 0.01 / math.sqrt(3)) for _ in range(60)]
        levels = [100 * (1 + step) ** it * rng.gauss(1, 0.01) for it in range(61)]
        named += bool(creep(history(changes, levels=levels, width=0.05)))
    assert fewest <= named <= most
