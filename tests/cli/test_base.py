"""The base that is launched is base, and the report says what differed."""

import shutil
import subprocess

import pytest

from tests.user import reports

MAIN = r"""
#include <stdio.h>
double took(void);
int main(void) { printf("{\"metric\": \"decode\", \"value\": %f, \"unit\": \"ms\"}\n", took()); }
"""


def title(project):
    return project.devbench("compare", "devbench-out").out.partition("\n")[0]


def report(project):
    return project.devbench("compare", "devbench-out").prose


@pytest.mark.parametrize("runpath", ["{root}/build/lib", "$ORIGIN/../lib"])
def test_a_library_of_the_workspace_is_payload_though_undeclared(project, runpath):
    def build(milliseconds):
        project.write("build/lib/work.c", f"double took(void) {{ return {milliseconds}; }}")
        project.write("build/bin/main.c", MAIN)
        link = "-Lbuild/lib", "-lwork", f"-Wl,-rpath,{runpath.format(root=project.root)}"
        for words in (
            ("-shared", "-fPIC", "build/lib/work.c", "-o", "build/lib/libwork.so"),
            ("build/bin/main.c", "-o", "build/bin/bench", *link),
        ):
            subprocess.run(["cc", *words], check=True)

    project.write("devbench.yml", "{devices: host, benchmarks: {a: {binary: build/bin/bench}}}")
    build(50.1)
    project.store_baseline()
    build(100.1)
    row = project.against_baseline().row()
    assert (row["verdict"], row["base"]) == ("regressed", pytest.approx(50.1))
    assert "What differs from base: libwork.so." in report(project)


def test_a_rebuild_during_the_run_changes_nothing_that_is_launched(project):
    project.program(reports(100.1))
    project.config()
    project.store_baseline()
    project.program(reports(1), name="rebuilt")
    project.program(f"cp {project.root}/rebuilt {project.root}/bench", reports(130.1))
    row = project.against_baseline().row()
    assert (row["verdict"], row["head"]) == ("regressed", pytest.approx(130.1))


def test_a_rebuild_of_what_runs_where_it_lies_is_no_verdict(project):
    project.program(reports(100.1), name="old/bench")
    project.program("cp old/bench bench.new; mv bench.new bench", reports(130.1))
    project.config()
    ran = project.devbench("run", "--base-dir", "old", "--format", "json")
    assert (ran.row(None)["verdict"], ran.row(None)["reason"]) == ("unavailable", "file-changed")


def test_halves_of_a_bundle_that_are_not_of_one_run_are_refused(project):
    project.program(reports(100.1))
    project.config()
    project.store_baseline()
    project.program(reports(130.1))
    project.devbench("run", "--launches", "1")
    shutil.copy("devbench-out/results.json", "base")
    ran = project.against_baseline()
    assert (ran.status, "not of the build beside them" in ran.err) == (2, True)


def test_a_damaged_base_is_not_green(project):
    project.program(reports(100.1))
    project.config()
    project.store_baseline()
    (blob,) = (project.root / "base/build/blobs").iterdir()
    blob.write_text("damaged")
    project.program(reports(100.1), "# rebuilt")
    project.against_baseline()
    assert title(project).startswith("⚠️ Not Checked: base could not be launched")


def test_a_script_that_was_heads_on_both_sides_is_not_green(project):
    project.program('. "./$1"')
    project.config("args: work.sh")
    project.write("work.sh", reports(100.1))
    project.store_baseline()
    project.write("work.sh", reports(130.1))
    project.against_baseline()
    assert title(project).startswith("⚠️ Not Checked: base may have run")


def test_a_cache_that_one_side_leaves_for_the_other_is_not_green(project):
    project.program(reports(100.1))
    project.config()
    project.store_baseline()
    project.program("[ -e tuned.cache ] || echo fast > tuned.cache", reports(100.1))
    project.against_baseline()
    assert "left tuned.cache in the working directory" in report(project)
    assert not title(project).startswith("✅")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("args: -t 1", "args: -t 3", "args -t 1 → -t 3"), ("env: {T: 1}", "env: {T: 3}", "env T")],
)
def test_a_slowdown_from_new_args_or_env_is_suspect_unless_the_version_rose(
    project, old, new, said
):
    project.program(reports("${2:-$T}00.1"))
    project.config(old)
    project.store_baseline()
    project.config(new)
    row = project.against_baseline().row()
    assert (row["verdict"], row["base"], row["head"]) == (
        "suspect",
        *map(pytest.approx, (100.1, 300.1)),
    )
    assert f"What differs from base: {said}." in report(project)
    project.config(new, "version: 2")
    assert project.against_baseline().report["conclusion"] == "incomparable"


def test_a_flag_that_base_rejects_falls_back_on_its_own_args(project):
    project.program('[ -z "$1" ] || exit 2', reports(100.1))
    project.config()
    project.store_baseline()
    project.program(reports(300.1))
    project.config("args: --fancy")
    row = project.against_baseline().row()
    assert (row["verdict"], row["reason"]) == ("suspect", "base-kept-its-args")
    assert (row["base"], row["head"]) == pytest.approx((100.1, 300.1))


def test_a_model_that_was_replaced_on_the_runner_convicts_nobody(project, tmp_path):
    model = tmp_path / "store" / "model.bin"
    model.parent.mkdir()
    model.write_text("100.1")
    project.program(reports('$(cat "$1")'))
    project.config("args: '{model}'", f"resources: {{model: {model}}}")
    project.store_baseline()
    model.write_text("130.1")
    assert project.against_baseline().row()["verdict"] == "suspect"
    assert "model.bin lies outside the checkout" in report(project)
    definitions = {
        project.results(it)["results"][0]["definition"] for it in ("base", "devbench-out")
    }
    assert len(definitions) == 2


def test_resume_goes_on_only_from_the_same_two_builds(project):
    project.program(reports(100.1))
    project.config()
    project.store_baseline()
    launches = project.root.parent / "launches"
    project.program(f"echo >> {launches}", reports(130.1))
    first = project.against_baseline().row()
    count = launches.read_text()
    assert project.against_baseline("--resume", "devbench-out").row() == first
    assert launches.read_text() == count
    assert "To start afresh, leave out `--resume`." in report(project)
    project.program(reports(100.1), "# mended")
    assert project.against_baseline("--resume", "devbench-out").row()["verdict"] == "unchanged"
    assert "Nothing was resumed" in report(project)
