from devbench.devices.protocol import CancelledError, DeviceError
from devbench.report import sentence
from devbench.results.model import Condition
from tests.measure.scripted import CRASH, ScriptedPhone, measured, only_result, verdicts
from tests.measure.test_pairing import slower

THREE = {"a": {}, "b": {}, "c": {}}


def test_a_crash_is_found_even_when_the_budget_is_spent(tmp_path):
    phone = ScriptedPhone(lambda c: CRASH if (c.benchmark, c.side) == ("c", "head") else 100)
    assert verdicts(measured(phone, tmp_path, THREE, budget=1))["c", None] == "failed"


def test_a_pair_waits_for_the_phone_to_cool(tmp_path):
    """Throttling begins mid-run, and the next pair waits it out."""
    phone = ScriptedPhone(slower, state=lambda now: Condition(thermal_status=2 * (4 <= now < 60)))
    result = only_result(measured(phone, tmp_path))
    assert {condition.thermal_status for condition in result.conditions} == {0}
    assert 60 < result.seconds < 90


def test_a_phone_that_never_cools_is_waited_for_once_and_then_used(tmp_path):
    """The wait is bounded, and the report says what the phone was like."""
    phone = ScriptedPhone(slower, state=lambda now: Condition(temperature=50))
    judgement = measured(phone, tmp_path)
    assert judgement.conclusion == "regressed"
    assert round(phone.time - len(phone.calls)) == 180
    assert "at 50 °C" in sentence(judgement.parts[0].reasons[0])


def test_waiting_takes_no_more_than_three_quarters_of_the_budget(tmp_path):
    phone = ScriptedPhone(slower, state=lambda now: Condition(battery=5))
    assert measured(phone, tmp_path, budget=60).conclusion == "regressed"
    assert round(phone.time - len(phone.calls)) == 45


def test_a_phone_with_no_sensor_takes_the_cooldown_between_pairs(tmp_path):
    phone = ScriptedPhone(slower, state=lambda now: Condition(), cooldown=2)
    measured(phone, tmp_path, launches=3)
    assert phone.time == 6 + 2 * 2
    measured(phone, tmp_path, config={"cooldown": "7s"}, launches=3)
    assert phone.time == 10 + 6 + 2 * 7


def unplugged_when(when):
    def program(call):
        if when(call):
            raise DeviceError("It was unplugged.", "Check the cable.", transient=True)
        return slower(call)

    return program


def test_a_pair_that_is_cut_is_dropped_whole_and_run_again(tmp_path):
    """Neither side of the cut pair counts, and head is not blamed."""
    phone = ScriptedPhone(unplugged_when(lambda call: (call.side, call.number) == ("head", 2)))
    result = only_result(measured(phone, tmp_path, launches=4))
    assert len(result.metrics[0].launches) == len(result.base.metrics[0].launches) == 4
    assert (phone.recoveries, result.flaky, result.unavailable) == (1, [], None)


def test_a_phone_that_keeps_failing_is_unavailable_and_what_was_measured_is_kept(tmp_path):
    phone = ScriptedPhone(unplugged_when(lambda call: call.number >= 2))
    judgement = measured(phone, tmp_path)
    assert verdicts(judgement)["a", None] == "unavailable"
    assert len(only_result(judgement).metrics[0].launches) == 2
    assert (phone.recoveries, phone.restored) == (3, True)


def test_a_fault_of_one_case_spares_the_others(tmp_path):
    def program(call):
        if call.benchmark == "a":
            raise DeviceError("It is full.", "Make room.")
        return slower(call)

    judgement = measured(ScriptedPhone(program), tmp_path, {"a": {}, "b": {}})
    assert verdicts(judgement) == {("a", None): "unavailable", ("b", "t"): "regressed"}


def test_a_cancelled_run_never_reads_as_clean(tmp_path):
    def program(call):
        if call.number == 1:
            raise CancelledError
        return 100

    phone = ScriptedPhone(program)
    judgement = measured(phone, tmp_path)
    assert judgement.conclusion == "unavailable"
    assert judgement.parts[0].cancelled
    assert phone.restored


def test_a_bug_of_ours_is_reported_as_ours(tmp_path):
    judgement = measured(ScriptedPhone(lambda call: 1 / 0), tmp_path)
    assert only_result(judgement).unavailable.code == "bug"
