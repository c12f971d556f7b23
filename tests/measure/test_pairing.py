import json
import random
from itertools import pairwise

import pytest

from devbench.devices.protocol import Exit
from tests.measure.scripted import (
    CRASH,
    ScriptedPhone,
    measured,
    only_result,
    order,
    printed,
    verdicts,
)


def slower(call):
    return (130 if call.side == "head" else 100) + call.number % 3 * 0.1


def test_a_clear_slowdown_stops_after_the_twelve_pairs_of_a_cheap_case(tmp_path):
    judgement = measured(ScriptedPhone(slower), tmp_path)
    assert verdicts(judgement) == {("a", "t"): "regressed"}
    assert (only_result(judgement).pairs, only_result(judgement).state.ending) == (12, "decided")


def test_a_quiet_unchanged_case_costs_twelve_pairs_where_they_are_cheap(tmp_path):
    phone = ScriptedPhone(lambda call: 100 + len(phone.calls) % 3 * 0.01)
    assert verdicts(measured(phone, tmp_path)) == {("a", "t"): "unchanged"}
    assert len(phone.calls) == 24


def test_the_coin_is_fair_has_no_pattern_and_is_recorded(tmp_path):
    phone = ScriptedPhone(slower)
    firsts = order(only_result(measured(phone, tmp_path, launches=400)))
    assert firsts == [call.side for call in phone.calls[::2]]
    assert all(a.side != b.side for a, b in zip(phone.calls[::2], phone.calls[1::2], strict=True))
    assert 170 < firsts.count("base") < 230
    assert 170 < sum(a != b for a, b in pairwise(firsts)) < 230


def test_the_seed_replays_the_coin(tmp_path):
    def coins(seed):
        return order(only_result(measured(ScriptedPhone(slower), tmp_path, launches=30, seed=seed)))

    assert coins(1) == coins(1) != coins(2)


def test_drift_is_not_charged_to_head(tmp_path):
    """With every launch slower than the last, a fixed order would always alarm."""
    alarms = 0
    for seed in range(40):
        phone = ScriptedPhone(None)
        phone.program = lambda call, phone=phone: 100 * 1.04 ** len(phone.calls)
        alarms += measured(phone, tmp_path, seed=seed).conclusion == "regressed"
    assert alarms <= 1


def test_warm_ups_are_stored_but_not_tested(tmp_path):
    """A slow first launch is left out on both sides, and kept in the raw data."""
    phone = ScriptedPhone(lambda call: 300 if call.number == 0 else 100.01)
    result = only_result(measured(phone, tmp_path, {"a": {"warmup": 1}}, launches=3))
    assert [trial.design for trial in result.trials] == ["warm-up", "pair", "pair", "pair"]
    assert [launch.samples for launch in result.trials[0].launches] == [{"t": [300]}] * 2
    assert result.metrics[0].launches == result.base.metrics[0].launches == [[100.01]] * 3


def test_a_failed_launch_retries_its_whole_pair_and_is_flaky(tmp_path):
    def program(call):
        return CRASH if (call.side, call.number) == ("head", 1) else 100 + call.number

    result = only_result(measured(ScriptedPhone(program), tmp_path, launches=3))
    assert result.metrics[0].launches == result.base.metrics[0].launches == [[100], [102], [103]]
    assert [(failure.side, failure.exit_status) for failure in result.flaky] == [("head", 139)]
    assert "SIGSEGV" in next(tmp_path.iterdir()).read_text()


@pytest.mark.parametrize(
    ("crashing", "verdict"),
    [({"head"}, "failed"), ({"base", "head"}, "broken"), ({"base"}, "incomparable")],
)
def test_timings_before_a_crash_are_discarded_and_the_side_is_named(tmp_path, crashing, verdict):
    """ "head crashed" differs from "base crashes too"; neither gives a number."""
    judgement = measured(ScriptedPhone(lambda c: CRASH if c.side in crashing else 100), tmp_path)
    assert verdicts(judgement) == {("a", None): verdict}
    result = only_result(judgement)
    assert not any([1] in m.launches for side in (result, result.base) for m in side.metrics)
    assert not result.flaky


def test_head_is_still_measured_when_base_fails(tmp_path):
    phone = ScriptedPhone(lambda call: CRASH if call.side == "base" else 100)
    assert len(only_result(measured(phone, tmp_path)).metrics[0].launches) == 10


def test_one_stray_crash_of_base_does_not_excuse_head(tmp_path):
    phone = ScriptedPhone(lambda call: CRASH if call.side == "head" or call.number == 2 else 100)
    assert measured(phone, tmp_path).conclusion == "failed"


def test_a_head_that_crashes_every_other_time_has_failed(tmp_path):
    phone = ScriptedPhone(lambda c: CRASH if c.side == "head" and c.number % 2 == 0 else 100.01)
    assert measured(phone, tmp_path).conclusion == "failed"


def test_a_program_that_is_as_flaky_on_base_is_not_blamed_on_head(tmp_path):
    rng = random.Random(1)
    phone = ScriptedPhone(lambda call: CRASH if rng.random() < 0.1 else 100)
    judgement = measured(phone, tmp_path, {"a": {"retries": 9}}, launches=100)
    assert judgement.conclusion == "unchanged"
    assert {failure.side for failure in only_result(judgement).flaky} == {"base", "head"}


@pytest.mark.parametrize("seed", range(4))
def test_a_head_gone_silent_has_failed_and_is_not_timed(tmp_path, seed):
    phone = ScriptedPhone(lambda call: 100 if call.side == "base" else Exit(0, seconds=0.001))
    assert verdicts(measured(phone, tmp_path, seed=seed)) == {("a", None): "failed"}


def test_a_stray_crash_of_base_does_not_let_a_silent_head_be_timed(tmp_path):
    def program(call):
        if call.side == "head":
            return Exit(0, seconds=0.001)
        return CRASH if call.number == 0 else 100

    assert verdicts(measured(ScriptedPhone(program), tmp_path)) == {("a", None): "failed"}


@pytest.mark.parametrize(
    ("failing", "verdict"), [({1}, "unchanged"), (range(14), "failed"), (range(16), "failed")]
)
def test_an_entry_that_fails_once_is_flaky_and_one_that_keeps_failing_has_failed(
    tmp_path, failing, verdict
):
    def program(call):
        entry = {"run_type": "iteration", "iterations": 1, "real_time": 1.01, "time_unit": "ms"}
        error = {"error_occurred": True, "error_message": "no window"}
        fails = call.side == "head" and call.number in failing
        rows = [entry | {"name": "ok"}, entry | {"name": "ui"} | (error if fails else {})]
        return Exit(0, stdout=json.dumps({"context": {}, "benchmarks": rows}).encode())

    judgement = measured(ScriptedPhone(program), tmp_path, launches=16)
    assert verdicts(judgement) == {("a", "ok"): "unchanged", ("a", "ui"): verdict}
    assert len(only_result(judgement).flaky) == (verdict == "unchanged")


def test_output_that_no_reader_knows_is_timed(tmp_path):
    phone = ScriptedPhone(lambda call: Exit(0, stdout=b"hello", seconds=slower(call) / 1000))
    assert verdicts(measured(phone, tmp_path)) == {("a", "wall time"): "regressed"}


def test_a_result_file_that_is_missing_is_not_replaced_by_wall_time(tmp_path):
    phone = ScriptedPhone(lambda call: Exit(0, seconds=1))
    judgement = measured(phone, tmp_path, {"a": {"results": "out.json"}}, paired=False)
    assert "out.json" in only_result(judgement).failure.reason.facts["places"]


def test_a_metric_that_comes_and_goes_keeps_its_pairs_aligned(tmp_path):
    def program(call):
        return printed(t=1, gc=call.number) if call.number in (1, 3) else printed(t=1)

    result = only_result(measured(ScriptedPhone(program), tmp_path, launches=5))
    assert result.metrics[1].launches == result.base.metrics[1].launches == [[], [1], [], [3], []]


def test_a_unit_that_changes_between_launches_is_converted(tmp_path):
    seconds = Exit(0, stdout=b'{"metric": "t", "value": 1.5, "unit": "s"}')
    phone = ScriptedPhone(lambda call: seconds if call.number else 900)
    result = only_result(measured(phone, tmp_path, paired=False, launches=2))
    assert result.metrics[0].launches == [[900], [1500]]


def test_a_slow_rank_is_named(tmp_path):
    phone = ScriptedPhone(lambda call: [printed(t=100.01), printed(t=slower(call))])
    judgement = measured(phone, tmp_path, {"a": {"ranks": 2}})
    assert verdicts(judgement) == {("a rank 0", "t"): "unchanged", ("a rank 1", "t"): "regressed"}


def test_the_rank_that_died_is_blamed_not_the_one_that_was_stopped(tmp_path):
    stopped = Exit(137, "was stopped", bystander=True)
    phone = ScriptedPhone(
        lambda call: [stopped, CRASH] if call.side == "head" else [printed(t=1)] * 2
    )
    assert verdicts(measured(phone, tmp_path, {"a": {"ranks": 2}})) == {
        ("a rank 1", None): "failed"
    }
