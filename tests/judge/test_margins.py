"""A pass is earned: it rules out a margin, which main's noise sets and head never widens."""

import math
import random

import pytest

from devbench.judge import judge
from devbench.judge.margins import MARGINS
from devbench.report import headline
from devbench.results.history import Entry, History, Line
from devbench.results.model import DeviceInfo
from devbench.results.reasons import Code
from tests.judge.build import PHONE, metric, noisy, only, paired, result, results, trial, tried

NOISES = 0.005, 0.06, 0.09, 0.12, 0.16, 1


def swinging(noise, count=10):
    """Launches that lie this log ratio apart."""
    return [100 * math.exp(noise * (place % 2)) for place in range(count)]


def history(noise, **fields):
    line = Line(
        benchmark="llama",
        metric="decode",
        unit="ms",
        levels=[100],
        changes=[None],
        gaps={"main": [noise, -noise] * 10},
        **{"device": PHONE.id} | fields,
    )
    return History(entries=[Entry(commit="main")], lines=[line])


def quiet(name="llama", pairs=8, head=100, **policy):
    sides = noisy(100, pairs, seed=name), noisy(head, pairs, seed=f"{name}'s head")
    return paired(*(metric(side, **policy) for side in sides), benchmark=name)


def wild(name, **policy):
    sides = (metric(swinging(1, 8)[::way], **policy) for way in (1, -1))
    return paired(*sides, benchmark=name)


SOURCES = {
    "history": lambda noise: results(quiet(pairs=3), history=history(noise), launches=3),
    "baseline": lambda noise: results(
        quiet(pairs=3), stored=[result(metric(swinging(noise)))], launches=3
    ),
    "base's own launches": lambda noise: results(paired(swinging(noise), [100] * 10), launches=3),
}


@pytest.mark.parametrize("source", SOURCES)
def test_more_noise_on_main_gives_a_wider_margin_and_at_last_none(source):
    *margins, last = (only(SOURCES[source](noise)).margin for noise in NOISES)
    known = [margin for margin in margins if margin]
    assert (known[0], last) == (MARGINS[0], None)
    assert known == sorted(known)
    assert {MARGINS[0]} < set(known) <= set(MARGINS)


def test_history_counts_before_the_baseline_and_only_that_of_these_phones():
    def margin(**fields):
        noisy_once = [result(metric(swinging(1)))]
        return only(results(quiet(), stored=noisy_once, history=history(0.005, **fields))).margin

    assert (margin(), margin(device="another phone")) == (MARGINS[0], None)


def test_more_time_or_more_phones_give_a_finer_margin():
    def margin(budget, twins=0):
        others = [DeviceInfo(id=str(it)) for it in range(twins)]
        case = tried([trial(base=100, head=100, seconds=60)] * 2, twins=others)
        return only(results(case, history=history(0.1), budget=budget)).margin

    assert margin(360) > margin(360, twins=4) == margin(1800)


@pytest.mark.parametrize("past", [None, history(0.005)], ids=["no history", "history"])
def test_a_noisy_head_widens_no_margin_and_gets_no_pass(past):
    head = [100 * math.exp(0.5 * (-1) ** place) for place in range(8)]
    judgement = judge(results(paired(noisy(100, 8), head), history=past))
    assert (judgement.margin, judgement.status) == (MARGINS[0], "undecided")


def test_a_slow_head_takes_no_time_from_the_margin():
    def margin(seconds):
        pair = trial(head=100, base=100, seconds=60)
        pair.launches[0].seconds = seconds
        return only(results(tried([pair] * 2), history=history(0.1), budget=1800)).margin

    assert margin(600) == margin(60)


def test_a_pass_names_its_margin_and_counts_what_it_checked_less_closely():
    part = results(quiet("a"), quiet("b"), quiet("c"))
    assert headline(judge(part)) == "✅ No Regression Over 10%"
    part.results += [wild("d"), quiet("e", margin=0.2)]
    judgement = judge(part)
    assert [row.result.benchmark for row in judgement.less_closely] == ["d", "e"]
    assert judgement.comparisons[3].reason.code is Code.TOO_NOISY_TO_CHECK
    assert headline(judgement).startswith("✅ No Regression Over 10% (2 noisy metrics")


@pytest.mark.parametrize(("too_noisy", "status"), [(2, "passed"), (3, "undecided")])
def test_with_more_than_a_third_too_noisy_there_is_no_pass(too_noisy, status):
    cases = ((wild if place < too_noisy else quiet)(str(place)) for place in range(6))
    assert judge(results(*cases)).status == status


def test_a_margin_that_the_user_set_excuses_nothing():
    judgement = judge(results(quiet("a"), quiet("b"), quiet("c"), wild("d", margin=0.1)))
    assert (judgement.status, judgement.comparisons[3].margin) == ("undecided", 0.1)


def test_a_margin_under_the_threshold_is_ruled_out_too():
    def status(head):
        return judge(results(quiet(pairs=30, head=head, margin=0.02))).status

    assert (status(100), status(102.5)) == ("passed", "undecided")


def test_a_metric_that_is_too_noisy_to_check_can_still_be_convicted():
    base = swinging(1, 20)
    row = only(results(paired(base, [3 * value for value in base]), launches=3))
    assert (row.verdict, row.margin) == ("regressed", None)


def test_one_pair_passes_only_where_mains_noise_is_known():
    assert judge(results(quiet(pairs=1))).status == "undecided"
    assert judge(results(quiet(pairs=1), history=history(0.005))).status == "passed"


@pytest.mark.parametrize("pairs", [1, 3])
@pytest.mark.parametrize("head", [130, 500])
def test_many_cleared_metrics_do_not_outvote_one_that_looks_plainly_slower(head, pairs):
    sides = ([metric(noisy(100, 6, seed=2 * it + k), str(it)) for it in range(150)] for k in (0, 1))
    many = paired(*sides)
    statuses = [judge(results(many, quiet("one", pairs, it))).status for it in (100, head)]
    assert statuses[0] == "passed" != statuses[1]


def test_a_head_that_is_slow_now_and_then_gets_no_pass():
    head = [value * (1.5 if place % 4 == 1 else 1) for place, value in enumerate(noisy(100, 12))]
    judgement = judge(results(paired(noisy(100, 12, seed=1), head)))
    assert judgement.status == "undecided"
    assert judgement.comparisons[0].reason.code is Code.SLOW_NOW_AND_THEN


def test_strays_of_both_sides_are_the_phones_and_withhold_no_pass():
    base, head = noisy(100, 24), noisy(100, 24, seed=1)
    base[12] = base[19] = head[10] = head[15] = 150
    assert judge(results(paired(base, head))).status == "passed"


@pytest.mark.parametrize(("head", "status"), [(100, "passed"), (108, "undecided")])
def test_stored_numbers_beside_pairs_must_rule_out_their_margin_too(head, status):
    alone = result(metric(noisy(head, 3, noise=0.01)), benchmark="alone")
    old = result(metric(noisy(100, 3, noise=0.01, seed=1)), benchmark="alone")
    assert judge(results(quiet(), alone, stored=[old])).status == status


def test_noise_under_a_floor_is_no_noise_on_main_either():
    """Main drops no frame or one, and only five count."""
    drops = metric([0, 1] * 5, unit="", at_least=5)
    assert judge(results(paired(drops, drops), stored=[result(drops)])).status == "passed"


@pytest.mark.parametrize("threshold", [1e-6, 0.001, 0.03, 0.2])
def test_whatever_the_threshold_a_slowdown_of_the_margin_seldom_passes(threshold):
    rng, passed = random.Random(0), 0
    for _ in range(100):
        slower = 1 + max(0.3, 2 * threshold)
        sides = (noisy(level, 4, noise=0.25, seed=rng.random()) for level in (1, slower))
        case = paired(*(metric(side, threshold=threshold) for side in sides))
        passed += judge(results(case)).status == "passed"
    assert passed <= 3
