"""`failed` needs proof: crashes, hangs, and a phone that goes down."""

import json
import random

import pytest

from devbench.devices.protocol import Exit, LostInLaunchError, Problem
from devbench.report import headline
from devbench.results.invocation import Invocation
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

HANG = Exit(None, "timed out after 10m", timed_out=True)
TWENTY = {f"b{number}": {} for number in range(20)}
OWN = Invocation(arguments=["-t4"])
NEW_ARGS = {"a": {"args": "-t8"}}


def test_both_sides_crashing_one_launch_in_five_convicts_nobody(tmp_path):
    rng = random.Random(1)
    for seed in range(4):
        phone = ScriptedPhone(lambda call: CRASH if rng.random() < 0.2 else 100)
        assert set(verdicts(measured(phone, tmp_path, TWENTY, seed=seed)).values()) == {"unchanged"}


def test_a_crash_of_head_alone_is_chased_beyond_the_budget(tmp_path):
    phone = ScriptedPhone(lambda c: CRASH if c.side == "head" and c.number % 3 == 0 else 100)
    judgement = measured(phone, tmp_path, budget=1)
    assert (judgement.conclusion, codes(only_result(judgement))) == ("failed", ["head-fails-more"])


def test_one_stray_crash_is_let_go(tmp_path):
    phone = ScriptedPhone(lambda c: CRASH if (c.side, c.number) == ("head", 1) else 100)
    assert measured(phone, tmp_path).conclusion == "unchanged"
    assert len(phone.calls) < 30


def test_with_no_retries_the_first_crash_is_final(tmp_path):
    phone = ScriptedPhone(lambda call: CRASH if call.side == "head" else 100)
    assert measured(phone, tmp_path, {"a": {"retries": 0}}).conclusion == "failed"
    assert len(phone.calls) == 2


def test_a_failing_base_is_tried_again_alone(tmp_path):
    phone = ScriptedPhone(lambda call: CRASH if call.side == "base" else 100)
    measured(phone, tmp_path, launches=1)
    *retries, last = (call.side for call in phone.calls[2:])
    assert (set(retries), last) == ({"base"}, "head")
    assert len(retries) <= 6


def test_a_head_that_hangs_everywhere_takes_two_timeouts(tmp_path):
    slow = dict.fromkeys(TWENTY, lambda call: 600 if call.side == "head" else 1)
    phone = ScriptedPhone(lambda call: HANG if call.side == "head" else 100, seconds=slow)
    judgement = measured(phone, tmp_path, TWENTY)
    assert sum(call.side == "head" for call in phone.calls) == 2
    assert headline(judgement) == "❌ 1 Failure"
    assert judgement.count(["unavailable"]) == 19


def test_one_timeout_convicts_nobody(tmp_path):
    phone = ScriptedPhone(lambda call: HANG if (call.side, call.number) == ("head", 0) else 100)
    assert measured(phone, tmp_path).conclusion == "unchanged"


def test_two_timeouts_of_a_head_that_also_passes_are_no_pass_even_after_a_re_run(tmp_path):
    phone = ScriptedPhone(lambda c: HANG if c.side == "head" and c.number in (1, 2) else 100)
    first = measured(phone, tmp_path)
    again = measured(ScriptedPhone(lambda call: 100), tmp_path, earlier=first)
    for judgement in (first, again):
        assert codes(only_result(judgement)) == ["head-hangs"]
        assert not headline(judgement).startswith(("✅", "❌"))


def test_a_program_that_fails_whenever_it_is_second_in_a_pair_ends_as_broken(tmp_path):
    def program(call):
        rested.append(phone.time - 1 > rested[0])
        rested[0] = phone.time
        return 100 if rested[-1] else CRASH

    rested = [-1]
    phone = ScriptedPhone(program, cooldown=5)
    assert measured(phone, tmp_path, budget=1).conclusion == "broken"


def test_sides_that_both_hang_are_a_broken_trunk(tmp_path):
    phone = ScriptedPhone(lambda call: HANG)
    assert (measured(phone, tmp_path).conclusion, len(phone.calls)) == ("broken", 4)


@pytest.mark.parametrize(
    ("guilty", "verdict"),
    [({"head"}, "failed"), ({"base"}, "incomparable"), ({"base", "head"}, "unavailable")],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_side_that_alone_reboots_the_phone_is_blamed(tmp_path, guilty, verdict, seed):
    def program(call):
        if call.side in guilty:
            raise LostInLaunchError(Problem("It rebooted.", "Check its battery."))
        return 100

    phone = ScriptedPhone(program)
    assert only_row(measured(phone, tmp_path, seed=seed)).verdict == verdict
    assert phone.recoveries <= 9


def test_a_phone_that_reboots_once_under_head_blames_nobody(tmp_path):
    def program(call):
        if (call.side, call.number) == ("head", 1):
            raise LostInLaunchError(Problem("It rebooted."))
        return 100

    judgement = measured(ScriptedPhone(program), tmp_path)
    assert (judgement.conclusion, codes(judgement.parts[0])) == ("unchanged", ["device-came-back"])


@pytest.mark.parametrize(
    ("failing", "verdict"), [(range(1), "inconclusive"), (range(99), "failed")]
)
def test_an_entry_that_fails_in_the_only_pair_is_launched_again_alone(tmp_path, failing, verdict):
    def program(call):
        entry = {"run_type": "iteration", "iterations": 1, "real_time": 1.01, "time_unit": "ms"}
        error = {"error_occurred": True, "error_message": "no window"}
        fails = call.side == "head" and call.number in failing
        rows = [entry | {"name": name} for name in ("a", "b", "c")]
        rows.append(entry | {"name": "ui"} | (error if fails else {}))
        return Exit(0, stdout=json.dumps({"context": {}, "benchmarks": rows}).encode())

    phone = ScriptedPhone(program)
    found = verdicts(measured(phone, tmp_path, budget=1))["a", "ui"]
    assert (found == "failed") == (verdict == "failed")
    assert {call.args for call in phone.calls[2:]} == {("--benchmark_filter=^(ui|a)$",)}


def test_names_that_change_with_each_launch_are_no_loosened_check_and_no_pass(tmp_path):
    phone = ScriptedPhone(lambda call: printed(t=100, **{f"run{len(phone.calls)}": 1}))
    judgement = measured(phone, tmp_path)
    assert not judgement.loosened
    assert headline(judgement).startswith("⚠️ Not Checked")


def test_a_slowdown_that_comes_from_new_args_is_suspect(tmp_path):
    phone = ScriptedPhone(lambda call: 100 if call.args == ("-t4",) else 300)
    row = only_row(measured(phone, tmp_path, NEW_ARGS, own=OWN))
    assert (row.verdict, row.base, row.head) == ("suspect", 100, 300)
    assert codes(row) == ["slower-with-new-args"]


def test_new_args_that_cost_nothing_are_unchanged(tmp_path):
    phone = ScriptedPhone(lambda call: 100)
    assert measured(phone, tmp_path, NEW_ARGS, own=OWN).conclusion == "unchanged"
    assert sum(call.args == ("-t4",) for call in phone.calls) == 3


@pytest.mark.parametrize(("head", "verdict"), [(300, "suspect"), (CRASH, "failed")])
def test_a_base_that_rejects_heads_args_falls_back_on_its_own(tmp_path, head, verdict):
    def program(call):
        return head if call.side == "head" else 100 if call.args == ("-t4",) else CRASH

    row = only_row(measured(ScriptedPhone(program), tmp_path, NEW_ARGS, own=OWN))
    assert row.verdict == verdict
    assert verdict == "failed" or (row.base, row.head) == (100, 300)
