"""What `--out` may replace."""

import os
from pathlib import Path

import pytest

from tests.user import reports

RUN = "run", "--launches", "1"


@pytest.fixture(autouse=True)
def _suite(project):
    project.program(reports(1))
    project.config()


def files(folder="out"):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("command", [RUN, ("demo",), ("read", "saved")], ids=lambda it: it[0])
@pytest.mark.parametrize(
    "name", ["results.json", "notes.txt", f"build/blobs/{'a' * 64}", "base/devbench.yml"]
)
def test_a_folder_with_files_and_no_bundle_is_refused_untouched(project, command, name):
    project.write("saved", '{"metric": "t", "value": 1, "unit": "ms"}')
    project.write(f"out/{name}", '{"format": 1, "results": []}')
    before = files()
    ran = project.devbench(*command, "--out", "out")
    assert (ran.status, files()) == (2, before)
    assert f"out holds {name}, which is not part of a bundle" in ran.err


@pytest.mark.parametrize(
    ("command", "name"),
    [(RUN, "build/CMakeCache.txt"), (RUN, "logs/mine.log"), (("demo",), "head/devbench.yml")],
)
def test_a_users_file_is_never_replaced_with_a_bundle(project, command, name):
    project.devbench(*RUN, "--out", "out")
    project.write(f"out/{name}", "mine")
    before = files()
    assert (project.devbench(*command, "--out", "out").status, files()) == (2, before)


def test_a_file_that_appears_during_the_run_is_kept_and_the_report_is_printed(project):
    project.program("mkdir -p out/build; echo mine > out/build/notes", reports(1))
    ran = project.devbench(*RUN, "--out", "out")
    assert (ran.status, Path("out/build/notes").read_text()) == (2, "mine\n")
    assert "decode" in ran.out


def test_a_bundle_replaces_all_of_the_last_and_nothing_beside_it(project):
    project.write("out/.DS_Store", "")
    project.devbench(*RUN, "--out", "out")
    (old,) = Path("out/build/blobs").iterdir()
    notes = project.write("out/notes.txt", "mine")
    project.program(reports(2))
    assert project.devbench(*RUN, "--out", "out").status == 0
    assert (old.exists(), notes.read_text()) == (False, "mine")
    assert project.devbench("read", "out").report["results"][0]["metrics"][0]["launches"] == [[2]]


@pytest.mark.parametrize("more", [(), ("--resume", "out")])
def test_a_run_with_no_device_replaces_no_bundle(project, monkeypatch, more):
    project.devbench(*RUN, "--out", "out")
    before = files()
    monkeypatch.setattr("devbench.devices.android.discover", list)
    ran = project.devbench(*RUN, "--out", "out", "--device", "android", *more)
    assert (ran.status, files()) == (3, before)
    assert "out still holds the earlier bundle" in ran.err


def test_a_run_that_is_cancelled_in_its_first_launch_replaces_no_bundle(project):
    project.devbench(*RUN, "--out", "out")
    before = files()
    project.program(f"kill -TERM {os.getpid()}", "sleep 100")
    ran = project.devbench(*RUN, "--out", "out")
    assert (ran.status, files()) == (130, before)
    assert "What was measured" not in ran.err


def test_a_failure_is_a_finding_and_replaces_the_bundle(project):
    project.devbench(*RUN, "--out", "out")
    project.program("exit 7")
    project.devbench(*RUN, "--out", "out")
    assert "status 7" in project.devbench("compare", "out").out
