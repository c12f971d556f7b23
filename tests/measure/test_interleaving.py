"""When pairs run in turns, and when they go back to plain ones."""

import json
import random
from dataclasses import replace

import pytest

from devbench.devices.protocol import Exit, Turns
from devbench.devices.turns import TurnsRefusedError
from devbench.results.verdict import Verdict
from tests.measure.scripted import CRASH, ScriptedPhone, measured, only_result, only_row, printed
from tests.user import notes


def run(tmp_path, program, keys=(), **settings):
    benchmarks = {"a": {"interleave": True, "profile": "never", **dict(keys)}}
    judgement = measured(ScriptedPhone(program), tmp_path, benchmarks, **settings)
    return judgement, only_result(judgement)


def designs(result):
    return "".join(trial.design[0] for trial in result.trials)


def working(head=100):
    rng = random.Random(0)
    return lambda call: (head if call.side == "head" else 100) * (1 + call.in_turns) + rng.random()


def test_one_plain_pair_gives_the_level_and_the_coin_gives_each_first_turn(tmp_path):
    judgement, result = run(tmp_path, working(head=110))
    row = only_row(judgement)
    assert (row.verdict, round(row.base, -1), round(row.change, 2)) == (Verdict.REGRESSED, 100, 0.1)
    assert designs(result) == "p" + "i" * 11
    assert {trial.launches[0].side for trial in result.trials[1:]} == {"base", "head"}
    assert "interleaved" not in notes(result)


def test_main_stores_three_plain_launches(tmp_path):
    _, result = run(tmp_path, working(), stores_numbers=True)
    assert designs(result).startswith("pppi")
    assert len(result.alone().trials) == 3


def test_a_short_sleep_that_turns_would_hide_is_proved_in_plain_pairs(tmp_path):
    def program(call):
        sleeps = call.side == "head"
        if not call.in_turns:
            return 100 + 5 * sleeps + call.number % 3 / 10
        return replace(printed(t=200 + 5 * sleeps), turns=Turns(1000, int(sleeps)))

    judgement, result = run(tmp_path, program, {"threshold": "3%"})
    assert designs(result) == "pii" + "p" * 11
    assert only_row(judgement).change == pytest.approx(0.05, abs=0.002)
    assert only_row(judgement).verdict is Verdict.REGRESSED
    assert "head sleeps or reads" in notes(result)


@pytest.mark.parametrize(("waits", "goes_on"), [(1, True), (5, False)])
def test_both_sides_may_wait_a_little(tmp_path, waits, goes_on):
    _, result = run(tmp_path, lambda _: replace(printed(t=100), turns=Turns(100, waits)))
    assert designs(result).endswith("i") == goes_on


def samples(values):
    lines = (json.dumps({"metric": "t", "value": value, "unit": "ms"}) for value in values)
    return Exit(0, stdout="\n".join(lines).encode(), turns=Turns(1000, 0))


def refused(call):
    if call.in_turns:
        raise TurnsRefusedError("it uses /dev/kgsl-3d0")
    return 100


@pytest.mark.parametrize(
    ("program", "keys", "said"),
    [
        (lambda call: CRASH if call.in_turns and call.side == "head" else 100, {}, "failed beside"),
        (lambda _: replace(printed(t=50), turns=Turns(5, 0)), {}, "too few turns"),
        (lambda _: samples([1] * 500), {}, "too few turns"),
        (lambda call: samples([6, 6 + 10 * call.in_turns] * 5), {}, "t spans too few turns"),
        (refused, {}, "/dev/kgsl-3d0"),
        (lambda _: 100, {"counters": ["energy"]}, "`counters: energy`"),
        (lambda _: samples([5] * 20), {"metrics": {"t": {"statistic": "p90"}}}, "a percentile"),
        (lambda _: 100, {"metrics": {"t": {"limit": "1s"}}}, "a limit"),
    ],
)
def test_what_turns_would_spoil_gets_all_its_pairs_plain_and_no_blame(
    tmp_path, program, keys, said
):
    judgement, result = run(tmp_path, program, keys, launches=5)
    assert designs(result).count("p") == 5
    assert designs(result).count("i") <= 1
    assert said in notes(result)
    assert {row.verdict for row in judgement.comparisons if row.gates} == {Verdict.UNCHANGED}
    assert not result.flaky


def test_a_secondary_percentile_that_looks_slower_is_chased_in_plain_pairs(tmp_path):
    def program(call):
        most = 400 if call.side == "head" else 150
        return Exit(0, stdout=f"  net  min = 90.00  max = {most}.00  avg = 100.00\n".encode())

    _, result = run(tmp_path, program)
    assert "ip" in designs(result)
    assert len(result.trials) < 30


def test_a_crash_that_turns_first_meet_is_still_found(tmp_path):
    _, result = run(tmp_path, lambda call: CRASH if call.side == "head" and call.number else 100)
    assert result.failure


def test_a_later_attempt_does_not_try_again(tmp_path):
    def program(_call):
        return replace(printed(t=100), turns=Turns(100, 50))

    earlier, _ = run(tmp_path, program, launches=3)
    _, result = run(tmp_path, program, launches=5, earlier=earlier)
    assert designs(result) == "pipppp"
