"""Base's own config is found wherever base comes from, and under an old name too."""

import pytest

from tests.user import reports

BASES = ["bundle", "build", "checkout"]


def base_with(project, kind, *keys, line=None):
    """Return the options that compare with it."""
    project.program(line or reports(100.1), name="old/bench")
    project.config(*keys, name="old/devbench.yml")
    if kind == "checkout":
        return "--base-dir", "old"
    project.store_baseline("--config", "old/devbench.yml")
    if kind == "build":
        (project.root / "base/results.json").unlink()
    return "--baseline", "base"


def status(project, *options):
    return project.devbench("run", "--format", "json", *options).report["status"]


@pytest.mark.parametrize("kind", BASES)
def test_a_raised_threshold_hides_no_slowdown(project, kind):
    base = base_with(project, kind)
    project.program(reports(150.1))
    project.config("threshold: 90%")
    ran = project.devbench("run", *base)
    assert "threshold rose from 3% to 90%" in ran.prose
    assert "1 Regression" in ran.prose


def test_a_threshold_that_is_typed_holds_for_both_sides(project):
    base = base_with(project, "bundle")
    project.program(reports(110.1))
    project.config()
    assert status(project, *base, "--threshold", "90%") == "passed"


def test_a_statistic_that_both_sides_ask_for_is_no_loosening(project):
    asked = "metrics: {decode: {statistic: min}}"
    base = base_with(project, "build", asked)
    project.program(reports(100.2))
    project.config(asked)
    assert status(project, *base) == "passed"


def test_a_metric_that_heads_config_no_longer_reads_is_dropped(project):
    load, decode = r"load: {regex: 'load (\d+)', unit: ms}", r"x: {regex: 'x (\d+)', unit: ms}"
    base = base_with(project, "bundle", f"metrics: {{{load}, {decode}}}", line="echo load 1 x 1")
    project.program("echo load 9 x 1")
    project.config(f"metrics: {{{decode}}}")
    assert status(project, *base) == "not-checked"


@pytest.mark.parametrize("kind", BASES)
def test_a_benchmark_that_was_only_renamed_is_still_compared(project, kind):
    base = base_with(project, kind)
    project.program(reports(150.1))
    project.write("devbench.yml", "devices: host\nbenchmarks: {new: {binary: bench}}")
    report = project.devbench("run", "--format", "json", *base).report
    gating = [(row["benchmark"], row["verdict"]) for row in report["comparisons"] if row["gates"]]
    assert gating == [("new", "regressed")]


def test_one_with_other_args_is_new_and_the_old_one_was_dropped(project):
    base = base_with(project, "bundle")
    project.program(reports(150.1))
    project.write("devbench.yml", "devices: host\nbenchmarks: {new: {binary: bench, args: -x}}")
    report = project.devbench("run", "--format", "json", *base).report
    assert {row["verdict"] for row in report["comparisons"]} == {"new", "removed"}
