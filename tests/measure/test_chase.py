"""Where the phone's minutes go: screening, leads, filters, single launches and `confirm`."""

import random
from collections import Counter

import pytest

from devbench.devices.protocol import Exit
from devbench.jobs.history import with_own_entry
from devbench.judge import budget_outlook
from devbench.report import headline, sentence
from tests.measure.scripted import (
    CRASH,
    ScriptedPhone,
    codes,
    measured,
    only_result,
    only_row,
    printed,
    verdicts,
)

FOUR = {name: {} for name in "abcd"}
MINUTE = dict.fromkeys(FOUR, 60)
ENTRIES = [f"e{number}" for number in range(40)]
FILTERED = {"a": {"filter": "--only={entries}"}}


def program(slow, factor=2.0, noise=0.005, seed=0):
    rng = random.Random(seed)

    def run(call):
        is_slow = call.side == "head" and call.benchmark in slow
        return 100 * rng.lognormvariate(0, noise) * (factor if is_slow else 1)

    return run


def with_entries(is_slow):
    """A program of 40 entries of a second each. `is_slow(call)` says if e7 is, in head."""
    rng = random.Random(0)

    def run(call):
        values = {name: 100 * rng.lognormvariate(0, 0.005) for name in call.entries or ENTRIES}
        if call.side == "head" and "e7" in values and is_slow(call):
            values["e7"] *= 1.3
        return printed(**values)

    return ScriptedPhone(run, seconds={"a": lambda call: len(call.entries or ENTRIES)})


def test_after_one_pair_of_everything_the_time_goes_to_what_looks_slower(tmp_path):
    phone = ScriptedPhone(program("c"), seconds=MINUTE)
    judgement = measured(phone, tmp_path, FOUR)
    assert "".join(call.benchmark for call in phone.calls[:15]) == "aabbccddccccccc"
    assert verdicts(judgement)["c", "t"] == "regressed"
    assert phone.time <= 1200


def test_four_cases_of_a_minute_that_are_all_twice_as_slow_are_proved_in_the_budget(tmp_path):
    judgement = measured(ScriptedPhone(program("abcd"), seconds=MINUTE), tmp_path, FOUR)
    assert judgement.conclusion == "regressed"
    assert set(verdicts(judgement).values()) <= {"regressed", "suspect", "inconclusive"}


def test_a_coin_is_tossed_for_each_launch_only_when_few_still_fit(tmp_path):
    def designs(budget):
        phone = ScriptedPhone(program("a"), seconds=MINUTE)
        judgement = measured(phone, tmp_path, budget=budget)
        assert judgement.conclusion == "regressed"
        return Counter(trial.design for trial in only_result(judgement).trials)

    few = designs(720)
    assert (few["pair"], few["single"] >= 5) == (1, True)
    assert set(designs(6000)) == {"pair"}


def test_the_side_of_a_single_launch_is_the_coins_and_not_the_turns(tmp_path):
    sides = []
    for seed in range(40):
        phone = ScriptedPhone(program("a"), seconds=MINUTE)
        measured(phone, tmp_path, budget=540, seed=seed)
        sides.append([call.side for call in phone.calls[2:]])
    switches = [a != b for run in sides for a, b in zip(run, run[1:], strict=False)]  # noqa: RUF007
    assert 0.4 < sum(switches) / len(switches) < 0.6


def test_with_no_lead_left_it_goes_on_clearing(tmp_path):
    phone = ScriptedPhone(program("c"))
    judgement = measured(phone, tmp_path, FOUR)
    assert Counter(verdicts(judgement).values()) == {"unchanged": 3, "regressed": 1}
    assert {result.state.ending for result in judgement.parts[0].results} == {"decided"}


def test_confirm_is_spent_on_a_lead_and_on_nothing_else(tmp_path):
    def run(slow, confirm):
        phone = ScriptedPhone(program(slow), seconds=MINUTE)
        return measured(phone, tmp_path, FOUR, budget=480, confirm=confirm), phone

    assert run("c", None)[0].conclusion != "regressed"
    judgement, phone = run("c", 2400)
    assert judgement.conclusion == "regressed"
    assert {call.benchmark for call in phone.calls[8:]} == {"c"}
    assert run("", 2400)[1].time == 480


def test_a_lead_that_time_cut_short_is_suspect_and_names_the_confirm_that_settles_it(tmp_path):
    phone = ScriptedPhone(program("a"), seconds=MINUTE)
    row = only_row(measured(phone, tmp_path, budget=420))
    assert (row.verdict, codes(row)) == ("suspect", ["looks-worse", "needs-confirm"])
    confirm = row.notes[-1].facts["seconds"]
    assert measured(phone, tmp_path, budget=420, confirm=confirm).conclusion == "regressed"


def test_one_cleared_metric_does_not_make_the_title_green(tmp_path):
    phone = ScriptedPhone(program("b", 1.3), seconds={"b": 500})
    title = headline(measured(phone, tmp_path, {"a": {}, "b": {}}))
    assert title.startswith("❔")


def test_only_the_doubtful_entries_are_launched_and_stay_out_of_the_stored_numbers(tmp_path):
    phone = with_entries(lambda call: True)
    judgement = measured(phone, tmp_path, FILTERED, budget=240)
    assert verdicts(judgement)["a", "e7"] == "regressed"
    chase = [call.entries for call in phone.calls if call.entries][:7]
    assert ["e7" in entries and len(entries) <= 8 for entries in chase] == [True] * 7
    stored = only_result(judgement).alone()
    whole = sum(call.side == "head" and not call.entries for call in phone.calls)
    assert [len(one.launches) for one in stored.reported] == [whole] * 40
    assert len(stored.launches) == whole


def test_both_sides_of_a_pair_get_the_same_filter(tmp_path):
    phone = with_entries(lambda call: True)
    trials = only_result(measured(phone, tmp_path, FILTERED, budget=2000)).trials
    assert any(trial.entries and trial.design == "pair" for trial in trials)
    asked = [trial.entries for trial in trials for _ in trial.launches]
    assert [call.entries for call in phone.calls] == asked


def test_a_lead_that_vanishes_under_a_filter_goes_back_to_whole_launches(tmp_path):
    phone = with_entries(lambda call: not call.entries)
    judgement = measured(phone, tmp_path, FILTERED, budget=2000)
    (row,) = judgement.where(lambda verdict: verdict == "regressed")
    assert (row.metric.name, codes(row)) == ("e7", ["only-in-whole-launches"])
    assert row.change == pytest.approx(0.3, abs=0.02)


def test_filter_false_launches_everything_whole(tmp_path):
    phone = with_entries(lambda call: True)
    measured(phone, tmp_path, {"a": {"filter": False}})
    assert not any(call.args for call in phone.calls)


def test_a_filter_that_the_program_rejects_blames_nobody(tmp_path):
    phone = with_entries(lambda call: True)
    whole = phone.program
    phone.program = lambda call: CRASH if call.entries else whole(call)
    judgement = measured(phone, tmp_path, FILTERED)
    result = only_result(judgement)
    assert (judgement.conclusion, codes(result), result.flaky) == (
        "regressed",
        ["filter-failed"],
        [],
    )


@pytest.mark.parametrize("settings", [{"gate": False}, {"exact": True}])
def test_only_a_gating_metric_that_needs_statistics_keeps_a_case_running(tmp_path, settings):
    phone = ScriptedPhone(program("a", noise=0))
    measured(phone, tmp_path, {"a": {"metrics": {"t": settings}}})
    assert len(phone.calls) == 6


def test_a_baseline_has_ten_launches_unless_all_are_exact(tmp_path):
    def launches(**keys):
        phone = ScriptedPhone(program(""))
        measured(phone, tmp_path, {"a": keys}, paired=False)
        return len(phone.calls)

    assert (launches(), launches(metrics={"t": {"exact": True}})) == (10, 3)


def test_a_baseline_run_says_what_the_budget_can_prove_and_its_advice_works(tmp_path):
    def outlook(seconds):
        phone = ScriptedPhone(program(""), seconds=dict.fromkeys(FOUR, seconds))
        (reason,) = budget_outlook(measured(phone, tmp_path, FOUR, paired=False).parts[0])
        return reason

    assert "can prove a change of about 3% or more" in sentence(outlook(10))
    short = outlook(120)
    assert "Set `confirm: " in sentence(short)
    phone = ScriptedPhone(program("b", 1.1), seconds=dict.fromkeys(FOUR, 120))
    assert measured(phone, tmp_path, FOUR, confirm=short.facts["confirm"]).conclusion == "regressed"


def test_a_pattern_whose_entry_a_filter_left_out_has_not_failed(tmp_path):
    def program(call):
        slow = call.side == "head"
        lines = (
            f"{name}={130 if slow and name == 'e1' else 100}" for name in call.entries or names
        )
        return Exit(0, stdout="\n".join(lines).encode())

    names = ENTRIES[:9]
    metrics = {name: {"regex": rf"{name}=(\d+)", "unit": "ms"} for name in names}
    phone = ScriptedPhone(program, seconds={"a": lambda call: 5 * len(call.entries or names)})
    judgement = measured(phone, tmp_path, {"a": FILTERED["a"] | {"metrics": metrics}})
    assert ["e1"] in [call.entries for call in phone.calls]
    assert (judgement.conclusion, only_result(judgement).flaky) == ("regressed", [])


def test_history_takes_no_level_from_filtered_launches(tmp_path):
    phone = with_entries(lambda call: True)
    whole = phone.program
    phone.program = lambda call: (
        printed(**dict.fromkeys(call.entries, 65 if call.side == "head" else 50))
        if call.entries
        else whole(call)
    )
    (part,) = measured(phone, tmp_path, FILTERED, budget=240).parts
    lines = with_own_entry(part.model_copy(update={"commit": "c0ffee"}), []).lines
    assert {line.metric: line.levels for line in lines}["e7"] == [pytest.approx(130, rel=0.02)]


def test_a_lone_noisy_metric_is_not_given_up_sooner_than_one_of_many(tmp_path):
    phones = (ScriptedPhone(program("a", 1.15, noise=0.1, seed=seed)) for seed in range(20))
    assert sum(measured(phone, tmp_path).conclusion == "regressed" for phone in phones) >= 18


def with_noises(noises, seed, slow=""):
    rng = random.Random(seed)

    def run(call):
        is_slow = call.side == "head" and call.benchmark in slow
        return 100 * rng.lognormvariate(0, noises[call.benchmark]) * (1.3 if is_slow else 1)

    return ScriptedPhone(run, seconds=dict.fromkeys(noises, 15))


def test_time_that_is_left_goes_to_a_gross_slowdown_of_a_metric_too_noisy_to_check(tmp_path):
    noises = {"a": 0.005, "b": 0.005, "c": 0.005, "d": 0.35}
    runs = [measured(with_noises(noises, seed, "d"), tmp_path, FOUR) for seed in range(20)]
    assert sum(run.status == "passed" for run in runs) <= 6


def test_no_time_goes_to_a_slowdown_under_the_margin_while_a_pass_is_open(tmp_path):
    def launches_of_quiet_cases(seed):
        phone = with_noises({"a": 0.025, "b": 0.025, "c": 0.025, "d": 1}, seed)
        measured(phone, tmp_path, FOUR, config={"margin": "20%"})
        return sum(call.benchmark != "d" for call in phone.calls)

    assert sum(map(launches_of_quiet_cases, range(5))) <= 5 * 24
