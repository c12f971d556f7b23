import pytest

from devbench.judge import calibrate
from devbench.report.calibration import render_calibration
from devbench.results.model import DeviceInfo
from devbench.suite import load_suite
from tests.judge.build import metric, noisy, paired, results
from tests.user import reports


def itself(noise, name="decode", seconds=200, count=20, **fields):
    sides = (metric(noisy(100, count, noise=noise, seed=seed), name) for seed in (0, 1))
    return paired(*sides, seconds=seconds, **fields)


def test_it_reports_the_noise_floor_of_a_noisy_phone():
    """Launches vary by 5%, so pairs do by 7%."""
    (row,) = calibrate(results(itself(0.05, count=200, seconds=2000), budget=600))
    assert row.deviation == pytest.approx(0.07, abs=0.01)
    assert 0.03 < row.smallest < 0.05
    assert 600 < row.seconds < 1200
    assert row.threshold == 0.05


def test_other_cases_on_the_device_take_from_the_budget():
    def smallest(device):
        other = itself(0.01, benchmark="other", seconds=9000, device=DeviceInfo(id=device))
        return calibrate(results(itself(0.03), other, budget=600))[0].smallest

    assert smallest("R5CT1") > 1.3 * smallest("another")


def test_quiet_metrics_need_no_settings():
    assert "suit this noise." in render_calibration(results(itself(0.005), budget=1200))


def test_an_inline_benchmark_gets_inputs_not_config():
    text = render_calibration(results(itself(0.08), budget=1200), inline=True)
    assert "\nthreshold: " in text
    assert "benchmarks:" not in text


def test_the_settings_load_as_config_whatever_the_names(project):
    name = 'p50: "cold" #1 \x1b[31m😀\u2028'
    slow = itself(0.005, benchmark="slow", seconds=6000, device=DeviceInfo(id="other"))
    cases = itself(0.08, name), itself(1, params={"size": "9"}), slow
    text = render_calibration(results(*cases, budget=1200))
    assert "\x1b" not in text
    pasted = text.partition("config:\n")[2].replace("    metrics:", "    binary: b\n    metrics:")
    config = load_suite(project.write("devbench.yml", pasted)).config
    metrics = config.benchmarks["llama"].metrics
    assert config.budget >= 10 * 300
    assert metrics[name].threshold > 0.05
    assert metrics["decode"].gate is False


def test_the_command_pairs_head_with_itself_and_leaves_no_files(project):
    project.program('echo >> "$1"', reports(5), reports(4096, "memory", "B"))
    project.config(f"args: {project.root}/launches")
    ran = project.devbench("calibrate", "--launches", "3")
    assert ran.status == 0, ran.err
    assert '"memory": {exact: true}' in ran.out
    assert "5.00 ms" in ran.prose
    assert (project.root / "launches").read_text() == "\n" * 6
    assert not (project.root / "devbench-out").exists()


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
