"""Waiting for a cap on the clocks, which comes long before Android's thermal status rises."""

from devbench.results.model import Condition
from tests.measure.scripted import ScriptedPhone, measured
from tests.rig.phones.heat import Heat


def warming(seconds, watts, celsius):
    """A Pixel 8, and the temperature and the steps of cap at which each of its launches began."""
    heat, starts, then = Heat(celsius=celsius), [], [0.0]

    def state(now):
        heat.advance(now - then[0], 0)
        then[0] = now
        return Condition(temperature=heat.celsius, thermal_status=heat.status, capped=heat.step > 0)

    def program(call):
        starts.append((heat.celsius, heat.step))
        heat.advance(seconds, watts)
        then[0] = phone.time
        return 100.5

    phone = ScriptedPhone(program, seconds={"a": seconds}, state=state)
    return phone, starts


def test_a_pixel_8_caps_from_37_degrees_to_35_and_tells_only_from_39():
    heat = Heat(celsius=37.5)
    heat.advance(30, 9.5 / 4)
    assert (round(heat.clock, 1), heat.status) == (0.6, 0)
    heat.advance(60, 0)
    assert (round(heat.celsius), heat.step) == (35, 6)
    heat.advance(60, 0)
    assert heat.clock == 1


def test_no_launch_of_a_pair_starts_capped_and_later_ones_keep_clear_of_the_knee(tmp_path):
    phone, starts = warming(30, 3.5, 35)
    measured(phone, tmp_path, launches=10, budget=3600)
    assert [step for _, step in starts] == [0] * 20
    assert max(celsius for celsius, _ in starts[10:]) < 36.3


def test_short_launches_wait_once_for_a_cap_that_is_slow_to_lift_and_then_go_on(tmp_path):
    phone, starts = warming(1, 2.4, 37.5)
    measured(phone, tmp_path, launches=20)
    assert starts[-1][1] == 6
    assert round(phone.time - len(starts)) == 10


def test_a_cap_is_not_waited_for_on_a_cool_phone_or_where_the_config_says_so(tmp_path):
    for celsius, config in ((29, {}), (38, {"max-temperature": False})):
        state = Condition(temperature=celsius, capped=True)
        phone = ScriptedPhone(lambda call: 1.5, state=lambda now, state=state: state)
        measured(phone, tmp_path, config=config, launches=3)
        assert phone.time == 6


def test_each_soak_starts_about_as_cool_as_the_run_did(tmp_path):
    phone, starts = warming(60, 1.5, 29)
    measured(phone, tmp_path, {"a": {"soak": "1m"}}, launches=3, budget=3600)
    assert max(celsius for celsius, _ in starts[::2]) <= 31 < starts[-1][0]
