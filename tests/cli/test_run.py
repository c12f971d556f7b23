"""`devbench run` on the host, with real processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from devbench.report import sentence
from tests.user import reports


@pytest.fixture
def baseline(project):
    """A stored baseline whose program reports 100.1 ms."""
    project.program(reports(100.1))
    project.config()
    project.store_baseline()
    return project


def test_a_slower_build_regresses_and_fails_the_run_only_if_asked(baseline):
    baseline.program(reports(130.13))
    ran = baseline.against_baseline()
    assert (ran.status, ran.report["conclusion"]) == (0, "regressed")
    assert (ran.row()["evidence"], ran.row()["change"]) == ("paired", pytest.approx(0.3))
    assert baseline.against_baseline("--fail-on", "failed,regressed").status == 1
    assert baseline.against_baseline("--threshold", "100%").row()["verdict"] == "unchanged"


def test_the_results_alone_give_the_same_verdicts_again(baseline):
    baseline.program(reports(130.1))
    measured = baseline.against_baseline().report
    assert (
        baseline.devbench("compare", "base", "devbench-out", "--format", "json").report == measured
    )
    shutil.rmtree("base")
    assert baseline.devbench("compare", "devbench-out", "--format", "json").report == measured


def test_pairs_with_one_base_are_no_evidence_against_another(baseline):
    baseline.program(reports(130.1))
    baseline.against_baseline()
    baseline.program(reports(130.1), "# another build")
    baseline.devbench("run", "--out", "other")
    row = baseline.devbench("compare", "other", "devbench-out", "--format", "json").row()
    assert (row["evidence"], row["change"]) == ("stored", pytest.approx(0))


def test_a_crash_fails_the_run_and_shows_the_logs_tail(baseline):
    baseline.program(reports(1), "echo 'out of tensors' >&2", "exit 7")
    ran = baseline.devbench("run", "--baseline", "base")
    assert ran.status == 1
    assert "status 7" in ran.prose
    assert "out of tensors" in ran.prose


def test_a_hang_is_a_failure(baseline):
    baseline.program("sleep 100")
    baseline.config("timeout: 2s", "retries: 0")
    assert baseline.against_baseline().report["conclusion"] == "failed"


def test_base_runs_with_heads_arguments(project):
    project.program(reports("$1.1"))
    project.config("args: 100")
    project.store_baseline()
    project.config("args: 50")
    project.program(reports("$(($1 * 2)).1"))
    row = project.against_baseline().row()
    assert (row["verdict"], row["base"]) == ("regressed", pytest.approx(50.1))


@pytest.mark.parametrize("results_too", [True, False])
def test_a_new_version_is_incomparable(baseline, results_too):
    if not results_too:
        (baseline.root / "base/results.json").unlink()
    baseline.program(reports(500))
    baseline.config("version: 2")
    assert baseline.against_baseline().row(None)["verdict"] == "incomparable"
    assert "changed from 1 to 2" in baseline.devbench("compare", "devbench-out").prose


def test_a_build_alone_is_a_full_baseline(baseline):
    (baseline.root / "base/results.json").unlink()
    baseline.program(reports(130.1))
    assert baseline.against_baseline().row()["verdict"] == "regressed"


def test_a_changed_model_that_no_artifact_holds_is_paired_from_the_cache(project, monkeypatch):
    project.program(reports('$(cat "$1")'))
    project.config("args: '{model}'", "resources: {model: {path: model.bin, store: false}}")
    project.write("model.bin", "100.1")
    project.store_baseline()
    project.write("model.bin", "130.1")
    assert project.against_baseline().row()["verdict"] == "regressed"

    monkeypatch.setenv("DEVBENCH_CACHE_DIR", str(project.root / "another runner"))
    row = project.against_baseline().row()
    assert (row["verdict"], row["evidence"]) == ("suspect", "stored")
    assert "model.bin is neither in its build nor" in sentence(project.result().unpaired)


def test_a_damaged_build_is_never_launched(baseline):
    (blob,) = (baseline.root / "base/build/blobs").iterdir()
    blob.write_text("#!/bin/sh\ntouch launched\n")
    baseline.program(reports(130.1))
    assert baseline.against_baseline().row()["evidence"] == "stored"
    assert not (baseline.root / "launched").exists()


def test_base_is_lent_a_resource_that_only_head_declares(project):
    project.program(reports('$(cat "${1:-/dev/null}")1'))
    project.config()
    project.store_baseline()
    project.write("size", "100.")
    project.config("args: '{size}'", "resources: {size: size}")
    project.against_baseline()
    assert project.result().base.metrics[0].launches[0] == [100.1]


def test_a_new_matrix_value_is_paired_unless_it_chooses_a_file(project):
    project.program(reports("$1.1"))
    project.write("1.bin", "one")
    project.write("2.bin", "two")
    project.config("args: '{n}'", "matrix: {n: 1}", "resources: {m: 1.bin}")
    project.store_baseline()
    project.config("args: '{n}'", "matrix: {n: 2}", "resources: {m: 1.bin}")
    assert project.against_baseline().row()["evidence"] == "paired"
    project.config("args: '{n}'", "matrix: {n: 2}", "resources: {m: '{n}.bin'}")
    assert project.against_baseline().row()["verdict"] == "new"


def test_a_benchmark_that_is_gone_is_removed_but_one_that_was_not_asked_for_is_not(project):
    project.program(reports(100.1))
    project.write("devbench.yml", "{devices: host, benchmarks: {a: &a {binary: bench}, b: *a}}")
    project.store_baseline()
    assert project.against_baseline("--only", "a").report["conclusion"] == "unchanged"
    project.write("devbench.yml", "{devices: host, benchmarks: {a: {binary: bench}}}")
    assert project.against_baseline().row(None)["verdict"] == "removed"


def test_a_command_on_path_is_paired_only_through_a_checkout(project):
    config = "{devices: host, benchmarks: {a: {binary: sh, args: bench}}}"
    for folder, value in (("old/perf", 100.1), ("perf", 130.1)):
        project.program(reports(value), name=f"{folder}/bench")
        project.write(f"{folder}/devbench.yml", config)
    project.store_baseline("--config", "old/perf/devbench.yml")
    head = ("--config", "perf/devbench.yml")
    assert project.against_baseline(*head).row()["evidence"] == "stored"
    row = project.devbench("run", *head, "--base-dir", "old", "--format", "json").row()
    assert (row["verdict"], row["evidence"]) == ("regressed", "paired")


def test_a_base_that_runs_heads_code_is_pointed_out(project):
    def notes(*args):
        project.devbench("run", "--device", "host", "--launches", "1", *args)
        return " ".join(map(sentence, project.result().reasons))

    project.program(reports(1))
    project.program(reports(2), name="old/bench")
    script = ("--", "/bin/sh", "bench")
    project.store_baseline("--device", "host", *script)
    assert "Both sides ran head's bench" in notes("--baseline", "base", *script)
    assert "head's own checkout" in notes("--base-dir", ".", *script)
    # A path into head's tree is led to base's own.
    notes("--base-dir", "old", "--", "sh", project.root / "bench")
    assert project.result().base.metrics[0].launches == [[2]]
    notes("--base-dir", "old", *script)
    assert [reason.code for reason in project.result().reasons] == ["equal-builds"]


def test_a_checkout_of_base_borrows_a_model_but_never_the_binary(project):
    project.program(reports('$(cat "$1")'))
    project.write("model", "100.1")
    (project.root / "old").mkdir()
    run = (
        "run",
        "--device",
        "host",
        "--base-dir",
        "old",
        "--format",
        "json",
        "--resource",
        "model",
    )
    binary = ("--", project.root / "bench", "{model}")
    assert project.devbench(*run, *binary).report["conclusion"] == "incomparable"
    project.program(reports('1$(cat "$1")'), name="old/bench")
    assert project.devbench(*run, *binary).row()["verdict"] == "improved"


def test_arguments_and_variables_reach_the_program_intact(project):
    odd = ["two words", "$(touch hacked)", "'\"", "日本語", "-x", ""]
    project.program('printf "%s\\n" "$@" "$NAME" > seen')
    project.config(f"args: {json.dumps(odd)}", "env: {NAME: '{n}; id'}", "matrix: {n: 1}")
    assert project.devbench("run", "--launches", "1").status == 0
    assert (project.root / "seen").read_text().splitlines() == [*odd, "1; id"]


def test_a_users_own_pattern_reads_a_file_that_the_program_writes(project):
    project.program("echo 'took 41.5 ms' > out.txt")
    project.config("results: out.txt", r"metrics: {decode: {regex: 'took ([\d.]+)', unit: ms}}")
    assert project.devbench("run", "--launches", "2").status == 0
    assert project.result().metrics[0].launches == [[41.5], [41.5]]


def test_settings_that_match_no_metric_are_pointed_out(project):
    project.program(reports(1))
    project.config("metrics: {decod: {threshold: 9%}}")
    assert "Did you mean 'decode'?" in project.devbench("run").prose


def test_debug_mode_launches_once_and_shows_the_command_and_its_output(project):
    project.program("echo hello from $1", "echo >> launches")
    project.config("args: \"'a b'\"", "warmup: 3")
    ran = project.devbench("run", "--mode", "debug")
    assert "bench 'a b'" in ran.err
    assert "hello from a b" in ran.err
    assert (project.root / "launches").read_text() == "\n"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--config", "nope.yml"], "There is no nope.yml"),
        (["--fail-on", "regresed"], "Did you mean 'regressed'?"),
        (["--threshold", "5"], "--threshold: '5' is not a percentage"),
        (["--baseline", "."], "is not a bundle"),
        (["--baseline", "base", "--out", "base"], "holds the baseline"),
        (["--baseline", "base/results.json", "--out", "base"], "holds the baseline"),
        (["--baseline", "base/build", "--out", "base"], "holds the baseline"),
        (["--baseline", "base", "--base-dir", "."], "not both"),
        (["--base-dir", "nope"], "is not a folder"),
        (["--out", "bench/out"], "Cannot store the bundle"),
        (["--resource", "x"], "go with a binary"),
        (["--device", "host", "--resource", "all=.", "--", "./bench"], "the next run's payload"),
        (["--", "./nope"], "binary: there is no"),
        (["--", "true"], "runs only on the device `host`"),
        (["--device", "ios"], "a binary runs on `android` or `host`"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(baseline, args, message):
    shutil.copytree("base", "devbench-out")
    baseline.program("# rebuilt")

    def files():
        return {path: path.read_bytes() for path in baseline.root.rglob("*") if path.is_file()}

    before = files()
    ran = baseline.devbench("run", *args)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert files() == before


def test_an_unknown_reader_is_named_with_its_line(project):
    project.program()
    project.config("reader: wal-time")
    error = project.devbench("run").err
    assert "devbench.yml:5: benchmarks.bench.reader:" in error
    assert "Did you mean 'wall-time'?" in error


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_cancelled_run_keeps_what_it_measured(project, number):
    project.program("[ -e once ] && touch twice && sleep 100", "touch once", reports(1))
    project.config()
    with subprocess.Popen([sys.executable, "-m", "devbench", "run"]) as process:
        while process.poll() is None and not (project.root / "twice").exists():
            time.sleep(0.02)
        process.send_signal(number)
    assert process.returncode == 130
    assert project.result().metrics[0].launches == [[1]]


def test_a_closed_pipe_changes_neither_the_results_nor_the_exit_status(project):
    project.program(reports(1))
    project.config()
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "devbench", "run", "--launches", "2"]
    with os.fdopen(writer, "wb") as pipe:
        assert subprocess.call(command, stdout=pipe, stderr=pipe) == 0
    assert project.result().metrics[0].launches == [[1], [1]]


def test_redirected_data_is_utf_8_in_any_locale(project, monkeypatch):
    project.write("saved", json.dumps({"metric": "decode", "value": 1, "unit": "µs"}))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    data = subprocess.check_output([sys.executable, "-m", "devbench", "read", "saved"])
    assert json.loads(data)["results"][0]["metrics"][0]["unit"] == "µs"
