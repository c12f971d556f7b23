"""Like phones share one queue and one verdict, and whatever befalls one costs only its time."""

import threading
import time
from collections import Counter

import pytest

from devbench.devices.protocol import CancelledError, DeviceError, LostInLaunchError, Problem
from devbench.measure.case import Observer
from devbench.report import headline
from tests.measure.scripted import CRASH, ScriptedPhone, codes, measured, only_result
from tests.measure.test_blame import HANG
from tests.measure.test_chase import program
from tests.measure.test_pairing import slower
from tests.rig.phones.ports import wait_until

PATIENCE = 30
"""Seconds after which a wait that should have ended fails its test."""


def steady(call):
    return 100.5


def together(*programs, **each):
    """A phone for each program. Their first launches are all under way at once."""
    met = threading.Barrier(len(programs), timeout=PATIENCE)

    def make(id, launch):
        def run(call):
            if len(phone.calls) == 1:
                met.wait()
            return launch(call)

        phone = ScriptedPhone(run, id=id, **{key: value[id] for key, value in each.items()})
        return phone

    return [make(id, launch) for id, launch in zip("ABC", programs, strict=False)]


def unplugged(call):
    raise DeviceError("It was unplugged.", "Check the cable.", transient=True)


def until_cancelled(phone):
    assert phone.cancelled.wait(PATIENCE)
    raise CancelledError


def test_like_phones_share_one_queue_and_one_row(tmp_path):
    phones = together(slower, slower, slower)
    judgement = measured(phones, tmp_path, launches=12)
    result = only_result(judgement)
    assert (judgement.conclusion, result.pairs) == ("regressed", 12)
    assert [device.id for device in result.devices] == ["A", "B", "C"]
    for phone in phones:
        own = (trial for trial in result.trials if trial.device == phone.id)
        assert [one.side for trial in own for one in trial.launches] == [
            call.side for call in phone.calls
        ]


def test_a_pair_stays_on_one_phone_so_twins_may_differ_in_speed(tmp_path):
    phones = together(lambda call: 100.5, lambda call: 150.5, lambda call: 300.5)
    assert headline(measured(phones, tmp_path)).startswith("✅")


@pytest.mark.parametrize(
    ("third", "config", "pools"),
    [
        ({"os": "Android 16"}, {}, ["AB", "C"]),
        ({"model": "Pixel 9"}, {}, ["AB", "C"]),
        ({}, {"pool": False}, ["A", "B", "C"]),
    ],
)
def test_unlike_phones_are_kept_apart(tmp_path, third, config, pools):
    phones = [ScriptedPhone(steady, id=id) for id in "AB"]
    phones.append(ScriptedPhone(steady, id="C", **third))
    (part,) = measured(phones, tmp_path, config=config, launches=2).parts
    assert ["".join(it.id for it in result.devices) for result in part.results] == pools
    assert {result.pairs for result in part.results} == {2}


def test_trials_are_stored_in_the_order_in_which_they_began(tmp_path):
    begun, overtaken = threading.Event(), threading.Event()

    def held(call):
        begun.set()
        assert overtaken.wait(PATIENCE)
        return 100.5

    def quick(call):
        if call.number == 3:
            overtaken.set()
        return 100.5

    late = ScriptedPhone(quick, id="B", before_session=lambda _: begun.wait(PATIENCE))
    result = only_result(measured([ScriptedPhone(held, id="A"), late], tmp_path, launches=5))
    assert [trial.device for trial in result.trials] == list("ABBBB")


def test_a_lost_phone_costs_a_note_and_is_not_waited_for(tmp_path):
    phones = together(steady, unplugged)
    phones[1].recover = lambda: until_cancelled(phones[1])
    judgement = measured(phones, tmp_path)
    assert headline(judgement).startswith("✅")
    (note,) = judgement.parts[0].reasons
    assert (note.code, note.facts["device"]) == ("twin-left-out", "Pixel 8 (B)")
    assert {trial.device for trial in only_result(judgement).trials} == {"A"}


def test_a_leased_phone_costs_a_note_and_is_not_waited_for(tmp_path):
    phones = [ScriptedPhone(steady, id="A", before_session=until_cancelled), ScriptedPhone(steady)]
    judgement = measured(phones, tmp_path)
    assert headline(judgement).startswith("✅")
    assert codes(judgement.parts[0]) == ["twin-not-free"]


def test_every_case_ends_though_a_leased_phone_was_the_last_on_it(tmp_path):
    phones = [ScriptedPhone(steady, id=id) for id in "ABC"]
    phones[2].before_session = until_cancelled
    phones[1].before_session = lambda _: wait_until(lambda: phones[0].restored, "A to finish")
    benchmarks = {"a": {"devices": ["A", "C"]}, "b": {"devices": ["B", "C"]}}
    (part,) = measured(phones, tmp_path, benchmarks).parts
    assert [result.state.ending for result in part.results] == ["decided"] * 2


def test_a_model_stays_while_another_may_still_give_it_a_lead(tmp_path):
    phones = together(steady, steady, model={"A": "Pixel 8", "B": "Pixel 9"})
    stayed = []

    def dawdle(call):
        time.sleep(0.02)
        stayed.append(not phones[0].restored)
        return 0.001

    phones[1].seconds = {"a": dawdle}
    measured(phones, tmp_path)
    assert set(stayed) == {True}


def test_progress_is_whole_only_when_a_phone_is_done(tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(Observer, "progress", lambda _, *facts: said.append(facts))
    measured(ScriptedPhone(steady), tmp_path, {"a": {}, "b": {}})
    assert [activity for _, done, total, activity in said if done == total] == ["done"]


def test_a_leased_phone_is_waited_for_when_its_twin_is_lost(tmp_path):
    gone = threading.Event()

    def full(call):
        gone.set()
        raise DeviceError("It is full.", "Make room.")

    leased = ScriptedPhone(slower, id="B", before_session=lambda _: gone.wait(PATIENCE))
    judgement = measured([ScriptedPhone(full), leased], tmp_path)
    assert (judgement.conclusion, codes(judgement.parts[0])) == ("regressed", ["twin-left-out"])


def test_with_all_phones_lost_a_case_is_unavailable(tmp_path):
    def lost_later(call):
        return unplugged(call) if call.number else 100.5

    judgement = measured(together(lost_later, lost_later, lost_later), tmp_path)
    assert judgement.conclusion == "unavailable"
    assert only_result(judgement).unavailable.facts["cause"] == "It was unplugged."


def test_a_phone_that_cannot_run_base_does_not_hide_that_its_twin_was_lost(tmp_path):
    judgement = measured(together(lambda call: CRASH, unplugged), tmp_path)
    assert not headline(judgement).startswith("✅")
    assert only_result(judgement).state.ending in ("unavailable", "failed")


def test_a_cancel_ends_all_phones_and_is_no_pass(tmp_path):
    def cancelled(call):
        if call.number:
            raise CancelledError
        return 100.5

    phones = together(cancelled, cancelled, cancelled)
    judgement = measured(phones, tmp_path)
    assert (judgement.parts[0].cancelled, only_result(judgement).pairs) == (True, 3)
    assert judgement.conclusion == "unavailable"
    assert all(phone.restored for phone in phones)


def test_a_bug_on_one_phone_is_not_made_up_for_by_its_twins(tmp_path):
    judgement = measured(together(steady, lambda call: 1 / 0), tmp_path)
    assert only_result(judgement).unavailable.code == "bug"


def reboots(call):
    raise LostInLaunchError(Problem("It rebooted."))


@pytest.mark.parametrize("head", [lambda call: CRASH, reboots])
def test_a_head_that_fails_on_one_phone_has_failed(tmp_path, head):
    phones = together(steady, lambda call: head(call) if call.side == "head" else 100.5, steady)
    assert measured(phones, tmp_path).conclusion == "failed"


def test_a_phone_on_which_both_sides_crash_is_named_and_its_twin_answers(tmp_path):
    judgement = measured(together(slower, lambda call: CRASH), tmp_path)
    result = only_result(judgement)
    assert (judgement.conclusion, result.state.ending) == ("regressed", "decided")
    assert codes(result) == ["fails-on-twin"]


def test_heads_timeouts_add_up_over_the_pool(tmp_path):
    def hangs_once(call):
        return HANG if (call.side, call.number) == ("head", 0) else 100.5

    judgement = measured(together(hangs_once, hangs_once), tmp_path)
    assert codes(only_result(judgement)) == ["head-hangs"]
    assert not headline(judgement).startswith("✅")


def test_any_phone_of_the_pool_goes_on_from_an_earlier_attempt(tmp_path):
    first = measured(ScriptedPhone(slower, id="A"), tmp_path, launches=4)
    again = measured(ScriptedPhone(slower, id="B"), tmp_path, launches=12, earlier=first)
    assert Counter(trial.device for trial in only_result(again).trials) == {"A": 4, "B": 8}
    assert again.conclusion == "regressed"


def test_a_slowdown_on_one_model_alone_is_found(tmp_path):
    phones = together(steady, slower, model={"A": "Pixel 8", "B": "Pixel 9"})
    rows = [row for row in measured(phones, tmp_path).comparisons if row.gates]
    assert [row.verdict for row in rows] == ["unchanged", "regressed"]


@pytest.mark.parametrize("until_known", [False, True])
@pytest.mark.parametrize("factor", [1, 1.15])
def test_a_noisy_run_is_never_left_undecided_while_there_is_time(tmp_path, factor, until_known):
    for seed in range(3):
        phone = ScriptedPhone(program("a", factor, noise=0.06, seed=seed))
        judgement = measured(phone, tmp_path, seed=seed, until_known=until_known)
        assert phone.time < 1200
        assert headline(judgement).startswith("✅" if factor == 1 else "❌")
