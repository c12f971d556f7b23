import math
import re

import pytest

from devbench.judge import budget_outlook, calibrate
from devbench.judge.calibration import Way
from devbench.judge.forecast import Forecast
from devbench.report.calibration import render_calibration
from devbench.results.model import ALPHA, DeviceInfo
from devbench.suite import load_suite
from tests.judge.build import metric, noisy, only, paired, results
from tests.rig.phones import lab  # noqa: F401
from tests.user import reports


def itself(noise, name="decode", seconds=200, count=20, **fields):
    sides = (metric(noisy(100, count, noise=noise, seed=seed), name) for seed in (0, 1))
    return paired(*sides, seconds=seconds, **fields)


def rendered(*measured, inline=False, **fields):
    part = results(*measured, **fields)
    part.reasons += budget_outlook(part)
    return render_calibration([Way("as configured", {}, {}, part)], inline=inline)


def test_it_reports_the_noise_floor_of_a_noisy_phone():
    """Launches vary by 5%, so pairs do by 7%."""
    (row,) = calibrate(results(itself(0.05, count=200, seconds=2000), budget=600))
    assert row.scatter == pytest.approx(0.07, abs=0.01)
    assert 0.03 < row.smallest < 0.05
    assert row.margin == 0.1


def test_a_forecast_is_what_the_judge_then_needs():
    losses = [math.log(one) for one in noisy(1, 200, noise=0.04)]
    pairs = Forecast(losses, threshold=0.03, metrics=1).pairs_to_prove(0.06, ALPHA)

    def proved(count):
        heads = (noisy(106, count, noise=0.04, seed=seed) for seed in range(30))
        sides = ((metric([100] * count), metric(it, threshold_is_set=True)) for it in heads)
        return sum(only(results(paired(*each))).verdict == "regressed" for each in sides)

    assert proved(pairs // 2) < 15 < proved(pairs)


@pytest.mark.parametrize(
    ("noise", "seconds", "wins"), [(0.01, 200, True), (0.05, 200, False), (0.02, 9000, False)]
)
def test_a_way_wins_only_if_it_is_clearly_quieter_and_quicker(noise, seconds, wins):
    keys = {"llama": {"cpus": "cluster", "interleave": True}}
    own = Way("plain", {}, {}, results(itself(0.06), budget=12000))
    other = Way("interleaved", {}, keys, results(itself(noise, seconds=seconds), budget=12000))
    text = render_calibration([own, other])
    assert ("winner is interleaved" in text) == wins
    assert text.endswith('"llama":\n    cpus: cluster\n    interleave: true\n') == wins


def test_other_cases_on_the_device_take_from_the_budget():
    def smallest(device):
        other = itself(0.01, benchmark="other", seconds=9000, device=DeviceInfo(id=device))
        return calibrate(results(itself(0.03), other, budget=600))[0].smallest

    assert smallest("R5CT1") > 1.3 * smallest("another")


def test_quiet_metrics_need_no_settings():
    assert "suits this noise." in rendered(itself(0.005), budget=1200)


def test_an_inline_benchmark_gets_inputs_not_config():
    text = rendered(itself(0.08, seconds=6000), budget=1200, inline=True)
    assert "\nconfirm: " in text
    assert "benchmarks:" not in text


def test_the_settings_load_as_config_whatever_the_names(project):
    name = 'p50: "cold" #1 \x1b[31m😀\u2028'
    slow = itself(0.005, benchmark="slow", seconds=6000, device=DeviceInfo(id="other"))
    cases = itself(2, name), itself(0.08, params={"size": "9"}), slow
    text = rendered(*cases, budget=1200)
    assert "\x1b" not in text
    pasted = text.partition("config:\n")[2].replace("    metrics:", "    binary: b\n    metrics:")
    config = load_suite(project.write("devbench.yml", pasted)).config
    metrics = config.benchmarks["llama"].metrics
    assert config.confirm >= 10 * 300
    assert metrics[name].gate is False
    assert "decode" not in metrics


def test_the_command_pairs_head_with_itself_and_leaves_no_files(project):
    project.program('echo >> "$1"', reports(5), reports(4096, "memory", "B"))
    project.config(f"args: {project.root}/launches")
    ran = project.devbench("calibrate", "--launches", "3", "--as-configured")
    assert ran.status == 0, ran.err
    assert '"memory": {exact: true}' in ran.out
    assert "5.00 ms" in ran.prose
    assert (project.root / "launches").read_text() == "\n" * 6
    assert not (project.root / "devbench-out").exists()


def test_the_command_tries_each_way_on_a_phone(project, lab):  # noqa: F811
    lab.phone()
    project.program(reports("10.$RANDOM"))
    ran = project.devbench("calibrate", "--launches", "3", "--device", "android", "--", "./bench")
    ways = re.findall(r"^ +([a-z, ]+?) +3 +[\d.]+%", ran.out, re.MULTILINE)
    assert ways == ["plain, as configured", "pinned", "interleaved", "steady clocks"]
    assert "too few turns" in ran.prose


def test_the_command_shows_a_crash(project):
    project.program("echo no model >&2", "exit 3")
    project.config("retries: 0")
    ran = project.devbench("calibrate")
    assert ran.status == 1
    assert "exited with status 3" in ran.prose
    assert "no model" in ran.prose


def test_the_command_keeps_to_the_budget(project):
    project.program("sleep 0.1")
    ran = project.devbench("calibrate", "--device", "host", "--budget", "0.3s", "--", "./bench")
    assert "raise `budget`" in ran.prose
