"""Soaks, on a scripted phone."""

from devbench.measure.case import Observer
from devbench.report import sentence
from devbench.results.model import Condition
from tests.measure import scripted
from tests.measure.scripted import CRASH, ScriptedPhone, codes, measured, only_result

SOAK = {"a": {"soak": "5m"}}


def slow_to_cool(seconds):
    """Head is slower, and the phone is throttled for so long after any launch."""
    ended = [-seconds]

    def program(call):
        ended[0] = phone.time
        return 130.5 if call.side == "head" else 100.5

    def state(now):
        return Condition(thermal_status=int(now < ended[0] + seconds))

    phone = ScriptedPhone(program, seconds={"a": 30}, state=state)
    return phone


def test_the_budget_that_is_advised_has_room_to_cool_before_every_soak(tmp_path):
    advice, *_ = measured(slow_to_cool(240), tmp_path, SOAK).parts[0].reasons
    judgement = measured(slow_to_cool(240), tmp_path, SOAK, budget=advice.facts["needed"])
    assert (judgement.conclusion, codes(judgement.parts[0])) == ("regressed", [])
    assert "after its own side had run for 5 min" in sentence(only_result(judgement).reasons[0])


def test_the_warning_counts_warm_ups_and_what_an_earlier_attempt_did(tmp_path):
    def warned(benchmarks, **settings):
        judgement = measured(slow_to_cool(0), tmp_path, benchmarks, **settings)
        return judgement, "soak-too-long" in codes(judgement.parts[0])

    assert not warned(SOAK, budget=3600)[1]
    assert warned({"a": {"soak": "5m", "warmup": 1}}, budget=3600)[1]
    first, at_first = warned(SOAK, budget=2100)
    assert at_first
    assert not warned(SOAK, budget=2100, earlier=first)[1]


def test_progress_does_not_go_on_saying_that_it_waits(tmp_path, monkeypatch):
    said, phone = {}, slow_to_cool(10)
    monkeypatch.setattr(Observer, "progress", lambda *it: said.update({len(phone.calls): it[-1]}))
    measured(phone, tmp_path, SOAK, launches=1)
    assert said[len(phone.calls) // 2] == "a: pair 1"


def test_a_crash_says_how_far_into_the_soak_it_came(tmp_path):
    phone = ScriptedPhone(lambda call: CRASH if (call.side, call.number) == ("head", 19) else 1.5)
    result = only_result(measured(phone, tmp_path, {"a": {"soak": "30s", "retries": 0}}))
    assert "SIGSEGV, in launch 20 of a soak" in sentence(result.failure.reason)


def test_only_the_launch_that_counts_is_traced_and_each_statistic_is_plotted(tmp_path, monkeypatch):
    asked, launch = [], scripted._Staged.launch
    monkeypatch.setattr(
        scripted._Staged, "launch", lambda it, call: asked.append(call.counters) or launch(it, call)
    )
    keys = {"soak": "2s", "counters": "energy", "metrics": {"t": {"statistic": "max"}}}
    phone = ScriptedPhone(lambda call: 1.5)
    result = only_result(measured(phone, tmp_path, {"a": keys}, paired=False, launches=1))
    assert asked == [set(), set(), {"energy"}]
    assert result.launches[0].soak[0].values == {"t": 1.5, "t max": 1.5}
