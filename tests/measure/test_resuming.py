"""A later attempt goes on from the launches of an earlier one."""

import pytest

from devbench.devices.protocol import CancelledError, Exit
from tests.measure.scripted import CRASH, ScriptedPhone, measured, only_result, order, printed
from tests.measure.test_chase import FOUR, MINUTE, program


def test_what_was_decided_costs_no_launch_and_no_device(tmp_path):
    first = measured(ScriptedPhone(program("c")), tmp_path, FOUR)
    phone = ScriptedPhone(program(""))
    again = measured(phone, tmp_path, FOUR, earlier=first)
    assert (phone.calls, phone.restored) == ([], False)
    assert [(r.verdict, r.change) for r in again.comparisons] == [
        (r.verdict, r.change) for r in first.comparisons
    ]


def test_what_was_not_decided_gets_more_time(tmp_path):
    def attempt(earlier):
        phone = ScriptedPhone(program("a"), seconds=MINUTE)
        return measured(phone, tmp_path, budget=360, earlier=earlier)

    first = attempt(None)
    second = attempt(first)
    assert (first.conclusion, second.conclusion) == ("suspect", "regressed")
    assert (only_result(second).attempts, len(only_result(second).launches)) == (2, 9)


def test_a_re_run_of_fewer_cases_wins_no_alpha_back(tmp_path):
    """Eight pairs prove a slowdown of the only metric, but not of one among twenty."""

    def slow(benchmarks, launches, earlier=None):
        phone = ScriptedPhone(program("a"))
        return measured(phone, tmp_path, benchmarks, launches=launches, earlier=earlier)

    assert slow(None, 8).conclusion == "regressed"
    first = slow({name: {} for name in "abcdefghijklmnopqrst"}, 1)
    second = slow(None, 4, first)
    assert slow(None, 8, second).conclusion == "suspect"


def test_the_same_seed_does_not_toss_the_same_coins_again(tmp_path):
    first = measured(ScriptedPhone(program("")), tmp_path, launches=20)
    again = measured(ScriptedPhone(program("")), tmp_path, launches=40, earlier=first)
    coins = order(only_result(again))
    assert coins[:20] == order(only_result(first)) != coins[20:]


@pytest.mark.parametrize(
    "changes",
    [
        {"benchmarks": {"a": {"args": "-t 8"}}},
        {"benchmarks": {"a": {"env": {"THREADS": "8"}}}},
        {"benchmarks": {"a": {"metrics": {"t": {"threshold": "9%"}}}}},
        {"config": {"setup": "stop"}},
        {"threshold": 0.1},
    ],
)
def test_another_question_starts_from_nothing(tmp_path, changes):
    first = measured(ScriptedPhone(program("a")), tmp_path)
    again = measured(ScriptedPhone(program("")), tmp_path, earlier=first, **changes)
    assert (again.conclusion, only_result(again).attempts) == ("unchanged", 1)


def test_a_failure_is_tried_anew_and_its_trials_are_kept(tmp_path):
    first = measured(ScriptedPhone(lambda call: CRASH if call.side == "head" else 100), tmp_path)
    again = measured(ScriptedPhone(program("")), tmp_path, earlier=first)
    assert (first.conclusion, again.conclusion) == ("failed", "unchanged")
    kept = only_result(first).trials
    assert only_result(again).trials[: len(kept)] == kept


def test_a_case_of_ranks_that_timed_out_as_a_whole_can_pass_in_a_re_run(tmp_path):
    hang, sound = [Exit(None, "timed out", timed_out=True)] * 2, [printed(t=1.5)] * 2
    ranks = {"a": {"ranks": 2}}
    phone = ScriptedPhone(lambda call: hang if call.side == "head" else sound)
    first = measured(phone, tmp_path, ranks)
    again = measured(ScriptedPhone(lambda call: sound), tmp_path, ranks, earlier=first, launches=9)
    assert (len(first.comparisons), first.conclusion) == (1, "failed")
    assert [result.rank for result in again.parts[0].results] == [0, 1]
    assert not again.count({"failed"})


def test_a_cancel_keeps_its_launches_but_not_its_verdict(tmp_path):
    def cancelled(call):
        if call.number == 4:
            raise CancelledError
        return 200 if call.side == "head" else 100

    first = measured(ScriptedPhone(cancelled), tmp_path)
    phone = ScriptedPhone(program("a"))
    again = measured(phone, tmp_path, earlier=first)
    assert first.parts[0].cancelled
    assert (again.conclusion, again.parts[0].cancelled) == ("regressed", False)
    assert only_result(again).pairs == 4 + len(phone.calls) / 2
