"""What a device launches with the budget that is left once nothing is worth chasing."""

import random
from collections import Counter

import pytest

from devbench.report import headline
from tests.measure.scripted import ScriptedPhone, measured, printed, verdicts

TWENTY = {f"b{number}": {} for number in range(20)}
CHASE_ONLY = {"metrics": frozenset("abcdefght")}
"""To name metrics is to ask about them, and not about the run as a whole."""


def noisy(seed, **deviations):
    """Both sides alike. A benchmark or entry that is not named barely varies."""
    rng = random.Random(seed)

    def program(call):
        return 100 * rng.lognormvariate(0, deviations.get(call.benchmark, 0.002))

    return ScriptedPhone(program)


def pairs_of(phone):
    return Counter(call.benchmark for call in phone.calls if call.side == "head")


def test_a_noisy_benchmark_that_alone_withholds_the_pass_is_measured_until_it_earns_it(tmp_path):
    def passing(**settings):
        runs = {seed: measured(noisy(seed, a=0.1), tmp_path, **settings) for seed in range(20)}
        return {seed for seed, judgement in runs.items() if headline(judgement).startswith("✅")}

    assert passing() > passing(**CHASE_ONLY)


def test_no_launch_goes_to_a_pass_that_another_benchmark_puts_out_of_reach(tmp_path):
    def pairs(**settings):
        phones = [noisy(seed, a=0.1, b=1.0) for seed in range(5)]
        for phone in phones:
            measured(phone, tmp_path, {"a": {}, "b": {}}, **settings)
        return [pairs_of(phone) for phone in phones]

    assert pairs() == pairs(**CHASE_ONLY)


def test_only_the_entries_that_withhold_the_pass_are_launched_for_it(tmp_path):
    def calls(seed, **settings):
        rng = random.Random(seed)

        def program(call):
            names = call.entries or "abcdefgh"
            return printed(**{n: rng.lognormvariate(4, 0.1 if n == "a" else 0.002) for n in names})

        phone = ScriptedPhone(program, {"a": lambda call: len(call.entries) or 8})
        measured(phone, tmp_path, {"a": {"filter": "--only={entries}"}}, **settings)
        return phone.calls

    chased = [len(calls(seed, **CHASE_ONLY)) for seed in range(10)]
    closing = [
        Counter(tuple(call.entries) for call in calls(seed)[count:])
        for seed, count in enumerate(chased)
    ]
    assert set().union(*closing) - {()} == {("a",)}
    assert max(launches[()] for launches in closing) <= 2  # The others' fourth pair.


def test_a_little_more_time_gives_a_fourth_pair_to_what_was_cleared_on_three(tmp_path):
    phone = noisy(0)
    assert headline(measured(phone, tmp_path, TWENTY)) == "✅ No Regressions"
    assert Counter(pairs_of(phone).values()) == {3: 15, 4: 5}


def test_a_slow_launch_in_that_pair_takes_the_clearing_back(tmp_path):
    phone = noisy(0)
    steady = phone.program
    phone.seconds = {"b7": 0.5}
    phone.program = lambda call: (
        steady(call) * (1.5 if (call.benchmark, call.side, call.number) == ("b7", "head", 3) else 1)
    )
    judgement = measured(phone, tmp_path, TWENTY)
    assert verdicts(judgement)["b7", "t"] == "inconclusive"
    assert not headline(judgement).startswith("✅")


@pytest.mark.parametrize("settings", [{"budget": 121}, {"launches": 3}])
def test_it_passes_neither_the_budget_nor_a_fixed_number_of_pairs(tmp_path, settings):
    phone = noisy(0)
    judgement = measured(phone, tmp_path, TWENTY, **settings)
    assert set(pairs_of(phone).values()) == {3}
    assert "budget" not in {result.state.ending for result in judgement.parts[0].results}
