"""`devbench run` on a test phone, as a user would call it."""

import shutil

import pytest
from ruamel.yaml import YAML

from tests.rig.needs import ROOT
from tests.rig.phones.apps import App, Benchmarks

EXAMPLE = ROOT / "examples/macrobenchmark/devbench.yml"
COLD_START = "com.example.app/com.example.ui.MainActivity TotalTime"
STARTUP = "Benchmarks.startup timeToInitialDisplayMs"
SLOW_AT_FIRST = "[ -e $data/db ] || ((ms *= 3)); : > $data/db"


def store_baseline(project):
    ran = project.devbench("run", "--out", "base", "--launches", "1")
    assert ran.status == 0, ran.out + ran.err


def test_a_slower_apk_is_regressed_by_cold_start_and_by_macrobenchmark(project, android):
    """Base has the lower version code, and another key.

    https://github.com/NativePHP/mobile-air/pull/200
    https://github.com/kushiemoon-dev/FLACidal-Mobile/pull/11
    """
    shutil.copy(EXAMPLE, project.root)
    paths = YAML(typ="safe").load(EXAMPLE)["benchmarks"]["macrobenchmark"]

    def build(**app):
        App(**app, code=SLOW_AT_FIRST).write(project.root / paths["apk"])
        Benchmarks(key=app["key"]).write(project.root / paths["test-apk"])

    build(version=1, key="one runner's", ms=400)
    store_baseline(project)
    build(version=2, key="another's", ms=480)
    ran = project.against_baseline("--fail-on", "regressed")
    assert ran.status == 1, ran.out + ran.err
    for metric in (COLD_START, STARTUP):
        row = ran.row(metric)
        assert (row["verdict"], row["evidence"]) == ("regressed", "paired")
        assert 0.19 < row["change"] < 0.21
    assert (android.installed, android.running) == ([], [])


def test_a_failed_test_is_named_while_the_others_keep_their_numbers(project, android):
    """https://github.com/android/performance-samples/issues/268"""
    project.write("devbench.yml", "benchmarks: {app: {apk: app.apk, test-apk: tests.apk}}")
    android.quirk("keeps-files")
    App().write(project.root / "app.apk")
    passing = "macro startup com.example.app"
    Benchmarks(code=f"{passing}; macro scroll com.example.app").write(project.root / "tests.apk")
    store_baseline(project)
    Benchmarks(code=f"{passing}; failing scroll 'No list'").write(project.root / "tests.apk")
    ran = project.against_baseline()
    assert ran.status == 1
    verdicts = {row["metric"]: row["verdict"] for row in ran.report["comparisons"]}
    assert (verdicts["Benchmarks.scroll"], verdicts[STARTUP]) == ("failed", "unchanged")
    assert "Benchmarks.scroll timeToInitialDisplayMs" not in verdicts


def test_a_crash_at_start_is_failed_with_the_log(project, android):
    project.write("devbench.yml", "benchmarks: {app: {apk: app.apk, retries: 0}}")
    App().write(project.root / "app.apk")
    store_baseline(project)
    App(code="crash 'java.lang.IllegalStateException: no cart'").write(project.root / "app.apk")
    ran = project.devbench("run", "--baseline", "base", "--format", "markdown")
    assert ran.status == 1
    assert "crashed" in ran.out
    assert "MainActivity.onCreate(MainActivity.kt:12)" in ran.out


@pytest.mark.parametrize(
    ("keys", "message"),
    [("env: {A: b}", "-e NAME VALUE"), ("activity: .Main, test-apk: t.apk", "not with test-apk")],
)
def test_keys_that_cannot_work_for_an_app_are_bad_input(project, keys, message):
    project.write("devbench.yml", f"benchmarks: {{app: {{apk: app.apk, {keys}}}}}")
    ran = project.devbench("run")
    assert ran.status == 2
    assert message in ran.err
