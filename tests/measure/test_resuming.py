"""A later attempt goes on from the launches of an earlier one."""

import pytest

from devbench.devices.protocol import CancelledError
from tests.measure.scripted import CRASH, ScriptedPhone, measured, only_result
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


def test_alpha_that_was_lost_stays_lost(tmp_path):
    """Over all attempts, the debts and so the stakes never pass the device's α."""
    judgement = None
    for seed in range(6):
        phone = ScriptedPhone(program("", noise=0.2, seed=seed), seconds=MINUTE)
        judgement = measured(phone, tmp_path, FOUR, earlier=judgement)
        bets = [one.metrics[0].bets_on_worse for one in judgement.parts[0].results]
        assert sum(one.debt for one in bets if one) <= 0.01 * (1 + 1e-9)
    assert sum(one.debt for one in bets if one) > 0.009


def test_the_same_seed_does_not_toss_the_same_coins_again(tmp_path):
    first = measured(ScriptedPhone(program("")), tmp_path, launches=20)
    order = only_result(measured(ScriptedPhone(program("")), tmp_path, launches=40, earlier=first))
    assert order.order[:20] == only_result(first).order != order.order[20:]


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


def test_failed_never_carries(tmp_path):
    first = measured(ScriptedPhone(lambda call: CRASH if call.side == "head" else 100), tmp_path)
    again = measured(ScriptedPhone(program("")), tmp_path, earlier=first)
    assert (first.conclusion, again.conclusion) == ("failed", "unchanged")


def test_a_cancel_keeps_its_launches_but_not_its_verdict(tmp_path):
    def cancelled(call):
        if call.number == 4:
            raise CancelledError
        return 200 if call.side == "head" else 100

    first = measured(ScriptedPhone(cancelled), tmp_path)
    phone = ScriptedPhone(program("a"))
    again = measured(phone, tmp_path, earlier=first)
    assert first.parts[0].cancelled
    assert (again.conclusion, again.parts[0].cancelled, len(phone.calls)) == ("regressed", False, 8)
