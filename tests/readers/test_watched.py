"""No slowdown of a time that a tool prints is a pass, and one slowdown is one row."""

import pytest

from devbench.judge import is_timed, judge
from devbench.measure.recording import new_metric
from devbench.results.model import Launch, Trial
from tests.judge.build import PHONE, metric, noisy, paired, results, tried
from tests.measure.scripted import ScriptedPhone, measured, printed
from tests.readers.examples import OUTPUTS, read
from tests.readers.test_misread import paired as launched

# The times that may be three times as long in a pass.
LET_PASS = {
    ("hyperfine.2.json", "pack system"): "it is zero, and so is three times that",
    ("pytorch-observer.txt", "ID_0_Conv_conv1 latency"): "it grows by under 3% of the whole net",
}


def judged(reading, slower=(), pairs=4):
    def samples(series, is_slow):
        values = [value for process in series.processes for value in process]
        if not is_slow:
            return values
        # A frame's overrun is what it took less its deadline, and so may be negative.
        return [it / 3 if series.better == "higher" else it + 2 * abs(it) for it in values]

    def launch(side):
        slow = slower if side == "head" else ()
        given = {one.name: samples(one, one.name in slow) for one in reading.series}
        return Launch(side=side, samples=given)

    launches = [launch("base"), launch("head")]
    trials = [Trial(design="pair", device=PHONE.id, launches=launches) for _ in range(pairs)]
    return judge(results(tried(trials, *map(new_metric, reading.series))))


@pytest.mark.parametrize("name", OUTPUTS)
def test_no_time_is_three_times_as_long_in_a_pass(name):
    reading = read(OUTPUTS[name])
    assert judged(reading).status == "passed"
    times = [one.name for one in reading.series if is_timed(new_metric(one))]
    passed = {time for time in times if judged(reading, [time]).status == "passed"}
    assert times
    assert passed == {time for file, time in LET_PASS if file == name}


@pytest.mark.parametrize(
    ("name", "slower", "counted"),
    [
        ("whisper-cpp.txt", "time", "encode time, decode time"),
        ("whisper-cpp.txt", "total", "total time"),
        ("flutter.json", "build", "average_frame_build_time_millis"),
        ("androidx.json", "scroll frame", "Macro.scroll frameDurationCpuMs"),
        ("litert-lm.txt", "fi", "prefill"),
        ("tflite.txt", "", "inference"),
        ("google-benchmark.json", "BM_Copy", "BM_Copy/64"),
    ],
)
def test_a_slowdown_that_several_metrics_show_counts_once(name, slower, counted):
    reading = read(OUTPUTS[name])
    slow = [one.name for one in reading.series if slower in one.name and one.better]
    judgement = judged(reading, slow, pairs=20)
    rows = judgement.where(lambda verdict: verdict.moved)
    assert (judgement.status, ", ".join(row.metric.name for row in rows)) == ("regressed", counted)


@pytest.mark.parametrize(
    ("level", "keys", "status"),
    [
        (300, {}, "suspect"),
        (140, {}, "suspect"),
        (115, {}, "passed"),
        (300, {"gate": False}, "passed"),
        (300, {"gate": True}, "regressed"),
        (300, {"at_least": 500}, "passed"),
        (300, {"unit": "MB"}, "passed"),
    ],
)
def test_a_secondary_time_counts_only_if_it_is_much_worse(level, keys, status):
    def side(load, seed):
        secondary = metric(noisy(load, seed=seed), "load", headline=False, **keys)
        return [metric(noisy(50, seed=seed + 1)), secondary]

    assert judge(results(paired(side(100, 0), side(level, 2)))).status == status


def test_a_secondary_time_that_looks_much_worse_is_launched_until_it_is_proved(tmp_path):
    base = OUTPUTS["llama-perf.txt"]
    (load,) = (line for line in base.splitlines() if "load time" in line)
    judgement = launched(tmp_path, base, base.replace(load, load.rpartition("=")[0] + "= 99000 ms"))
    (row,) = judgement.where(lambda verdict: verdict.moved)
    assert (judgement.status, row.metric.name) == ("suspect", "load time")


def test_a_metric_that_the_user_lets_pass_takes_those_that_repeat_it_along(tmp_path):
    table = "Benchmark Time CPU Iterations\nBM_A {0} ns {0} ns 9\nBM_B 500 ns 500 ns 9\n"
    keys = {"metrics": {"BM_A": {"gate": False}}}
    assert launched(tmp_path, table.format(100), table.format(300), **keys).status == "passed"


@pytest.mark.parametrize(
    ("head", "better", "pairs", "status"),
    [
        ([100, 5000, 100, 5000, 100], "lower", 2, "not-checked"),
        ([100, 100, 100, 300, 100], "lower", 6, "not-checked"),
        ([100, 2, 100, 2, 100], "higher", 3, "not-checked"),
        ([100] * 39 + [5000], "lower", 6, "not-checked"),
        ([100, 100, 100, 120, 100], "lower", 6, "passed"),
    ],
)
def test_a_few_samples_have_a_tail_too(head, better, pairs, status):
    sides = (metric([it] * pairs, better=better) for it in ([100] * len(head), head))
    assert judge(results(paired(*sides))).status == status


def test_a_counter_that_the_device_never_gives_is_no_pass(tmp_path):
    phone = ScriptedPhone(lambda call: printed(t=100))
    judgement = measured(phone, tmp_path, {"a": {"counters": ["energy"]}}, launches=4)
    assert (judgement.status, [one.code for one in judgement.doubts]) == (
        "not-checked",
        ["never-counted"],
    )
