import random

import pytest

from devbench.judge import judge
from devbench.results.model import Baseline, State
from devbench.results.reasons import Code
from tests.judge.build import metric, noisy, only, paired, results, trial, tried, verdicts


def pairs(head, count=20, noise=0.005, **fields):
    sides = noisy(100, count, noise=noise), noisy(head, count, noise=noise, seed=1)
    return paired(*sides, **fields)


def steady(base, head, count=20, **settings):
    return results(paired(metric([base] * count, **settings), metric([head] * count, **settings)))


@pytest.mark.parametrize(
    ("head", "verdict", "count"),
    [(130, "regressed", 8), (110, "regressed", 9), (100, "unchanged", 3), (70, "improved", 8)],
)
def test_a_quiet_device_needs_few_pairs(head, verdict, count):
    row = only(results(pairs(head, count)))
    assert (row.verdict, row.evidence, row.pairs) == (verdict, "paired", count)
    assert row.low < head / 100 - 1 < row.high
    assert row.change == pytest.approx(row.head / row.base - 1)


def test_a_certain_change_under_the_threshold_is_unchanged():
    row = only(results(pairs(102, 40)))
    assert (row.verdict, row.pairs) == ("unchanged", 40)


def test_a_falling_rate_is_a_regression():
    row = only(steady(50, 40, unit="t/s", better="higher"))
    assert (row.verdict, row.change) == ("regressed", pytest.approx(-0.2))


def test_one_stray_launch_hides_no_regression():
    base = noisy(100, 30)
    base[4] = 1000
    row = only(results(paired(base, noisy(110, 30, seed=1))))
    assert (row.verdict, row.change) == ("regressed", pytest.approx(0.1, abs=0.01))


def test_agreeing_iterations_do_not_make_launches_agree():
    """Launches differ by 5%, and the 1,000 samples of each by 0.5%."""
    rng, within = random.Random(0), noisy(1, 1000)

    def launches():
        levels = noisy(100, 12, noise=0.05, seed=rng.random())
        return [[level * sample for sample in within] for level in levels]

    found = [only(results(paired(launches(), launches()))).verdict for _ in range(20)]
    assert "regressed" not in found


def test_repeating_samples_does_not_shrink_the_interval():
    """The launch is the unit."""
    base, head = noisy(100, noise=0.03), noisy(100, noise=0.03, seed=1)
    once = only(results(paired(base, head)))
    often = only(results(paired(*([[it] * 100 for it in side] for side in (base, head)))))
    assert (often.low, often.high) == (once.low, once.high)


def test_a_metric_that_does_not_gate_is_shown_and_costs_no_alpha():
    """It regresses, and the run passes."""
    base = [metric([100] * 8), metric([100] * 8, "p99", gate=False)]
    head = [metric([100] * 8), metric([130] * 8, "p99", gate=False)]
    judgement = judge(results(paired(base, head)))
    assert [(row.verdict, row.gates) for row in judgement.comparisons][1] == ("regressed", False)
    assert (judgement.conclusion, judgement.count(["regressed"])) == ("unchanged", 0)


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        (0.1, 0.13, "unchanged"),
        (0.1, 1.3, "regressed"),
        (100, 102, "unchanged"),
        (0, 0.4, "unchanged"),
        (0.13, 0.1, "unchanged"),
    ],
)
def test_a_change_must_pass_both_the_floor_and_the_threshold(base, head, verdict):
    """The floor is 1 ms."""
    assert only(steady(base, head, at_least=1)).verdict == verdict


def test_one_regression_outweighs_fifty_improvements():
    """Nothing is averaged."""
    base = [metric([100] * 16, str(it)) for it in range(51)]
    head = [metric([50 if it else 110] * 16, str(it)) for it in range(51)]
    judgement = judge(results(paired(base, head)))
    assert (judgement.conclusion, judgement.count(["improved"])) == ("regressed", 50)


def test_warm_ups_are_left_out():
    """They stay in the data."""
    cold = trial(base=100, head=300).model_copy(update={"design": "warm-up"})
    row = only(results(tried([cold] * 9 + [trial(base=100, head=100)] * 3)))
    assert (row.verdict, row.change, row.pairs) == ("unchanged", 0, 3)


def test_a_wide_interval_is_inconclusive_and_says_what_would_help():
    """The interval spans both zero and the threshold."""
    row = only(results(paired([100, 103, 99], [109, 95, 100], state=State(ending="budget"))))
    assert row.verdict == "inconclusive"
    assert row.low < 0 < 0.03 < row.high
    assert [note.code for note in row.notes] == [Code.TOO_NOISY, Code.OUT_OF_TIME]
    assert row.reason is row.notes[0]
    assert 0.03 < row.reason.facts["findable"] < 1


def test_a_tighter_margin_than_the_noise_allows_is_inconclusive():
    """Head against itself on a noisy phone."""

    def verdict(margin):
        sides = (metric(noisy(100, 12, noise=0.05, seed=it), margin=margin) for it in (0, 1))
        return only(results(paired(*sides, state=State(ending="decided")))).verdict

    assert (verdict(0.1), verdict(0.005)) == ("unchanged", "inconclusive")


def test_units_are_converted():
    """990 µs against 1.01 ms is 2%."""
    row = only(results(paired(metric([990] * 20, unit="µs"), metric([1.01] * 20))))
    assert (row.verdict, row.base) == ("unchanged", pytest.approx(0.99))
    assert row.change == pytest.approx(0.0202, abs=1e-4)


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        ("us", "µs", "unchanged"),
        ("μs", "us", "unchanged"),
        ("blips", "blips", "unchanged"),
        ("blips", "blops", "incomparable"),
        ("ms", "MB", "incomparable"),
    ],
)
def test_units_compare_only_within_their_kind(base, head, verdict):
    """Micro has three spellings, and an unknown unit one."""
    sides = metric([5] * 3, unit=base), metric([5] * 3, unit=head)
    assert only(results(paired(*sides))).verdict == verdict


def test_a_zero_base_has_levels_but_no_percentage():
    """0 to 0 is unchanged, and 0 to 5 can fail."""
    assert only(steady(0, 0)).verdict == "unchanged"
    row = only(steady(0, 5))
    assert (row.verdict, row.base, row.head, row.change) == ("regressed", 0, 5, None)


def test_a_negative_value_that_rises_is_worse_where_lower_is_better():
    row = only(steady(-10, -8, unit="dB"))
    assert (row.verdict, row.change) == ("regressed", pytest.approx(0.2))


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [(5, -1, "failed"), (-1, -1, "broken"), (-1, 5, "incomparable"), (5, -22, "incomparable")],
)
def test_an_error_code_is_no_improvement(base, head, verdict):
    assert only(steady(base, head)).verdict == verdict


def test_one_pair_claims_nothing():
    """One timing a side, or one that is not a number."""
    row = only(results(paired([100], [200], state=State(ending="launches"))))
    assert (row.verdict, row.change, row.low) == ("inconclusive", pytest.approx(1), None)
    assert row.notes[-1] == Code.NEEDS_LAUNCHES(change=pytest.approx(1), pairs=8)
    judgement = judge(results(paired([100], [float("nan")])))
    assert (judgement.conclusion, judgement.compared) == ("incomparable", False)


def test_a_huge_improvement_asks_whether_the_work_is_done():
    row = only(steady(54, 2))
    assert (row.verdict, row.notes) == ("improved", (Code.TOO_GOOD(),))
    assert not only(steady(54, 27)).notes


def test_equal_readings_of_a_coarse_timer_clear_nothing_at_first():
    assert only(results(paired([5, 6, 5], [5, 6, 5]))).verdict == "inconclusive"
    assert only(results(paired([500, 501, 500], [500, 501, 500]))).verdict == "unchanged"


def test_out_of_time_a_plain_slowdown_is_suspect_and_the_named_time_proves_it():
    trials = [trial(base=100, head=130, seconds=60)] * 3
    row = only(results(tried(trials, state=State(ending="budget"))))
    assert (row.verdict, row.notes[-1].code) == ("suspect", Code.NEEDS_CONFIRM)
    minutes = round(row.notes[-1].facts["seconds"] / 60)
    assert minutes <= 20
    more = [trial(head=130), trial(base=100)] * (minutes // 2)
    assert only(results(tried(trials + more))).verdict == "regressed"


def test_an_older_baseline_is_at_worst_suspect():
    row = only(results(pairs(130), baseline=Baseline(distance=2)))
    assert (row.verdict, row.notes) == ("suspect", (Code.OLDER_BASELINE(commits=2),))


def test_an_early_all_clear_does_not_outlast_later_pairs():
    base, head = noisy(100, 40), noisy(100, 3, seed=1) + noisy(120, 37, seed=2)
    assert only(results(paired(base[:3], head[:3]))).verdict == "unchanged"
    assert only(results(paired(base, head))).verdict == "regressed"


@pytest.mark.parametrize("head", [70, 100, 130])
def test_a_fixed_number_of_pairs_all_count_in_the_interval(head):
    assert only(results(pairs(head, 30, state=State(ending="launches")))).pairs == 30


def test_thousands_of_fixed_pairs_clear_a_very_noisy_metric():
    row = only(results(pairs(100, 2001, noise=0.3, state=State(ending="launches"))))
    assert (row.verdict, row.pairs) == ("unchanged", 2001)


def test_giving_up_does_not_waste_pairs_that_were_run_for_another_metric():
    head = [70, 120, 80, 110, 75, *noisy(130, 35)]
    assert (
        only(results(paired([100] * 5, head[:5], state=State(ending="decided")))).verdict
        == "inconclusive"
    )
    assert (
        only(results(paired([100] * 40, head, state=State(ending="decided")))).verdict
        == "regressed"
    )


def test_a_metric_that_comes_and_goes_is_judged_on_its_whole_pairs():
    row = only(results(paired([100, None, 100] * 10, [130, None, None] * 10)))
    assert (row.verdict, row.change) == ("regressed", pytest.approx(0.3))
    assert row.notes == (Code.SELDOM_REPORTED(pairs=10, of=30),)
    assert verdicts(results(paired([1, None], [None, 1]))) == {"decode": "incomparable"}


@pytest.mark.parametrize(
    ("head", "verdict"), [(100, "unchanged"), (130, "inconclusive"), (70, "inconclusive")]
)
def test_a_metric_with_no_direction_is_never_worse_or_better(head, verdict):
    row = only(steady(100, head, unit="", better=None))
    assert (row.verdict, row.gates) == (verdict, False)
