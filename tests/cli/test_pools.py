"""Like phones are one lab: `devbench run` on test phones."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli.test_old_baselines import pushed
from tests.devices.android.bench import STARTED, Bench, once_started
from tests.measure.scripted import codes
from tests.rig import needs
from tests.rig.phones import lab  # noqa: F401
from tests.user import notes, reports


@pytest.fixture
def twins(lab, project):  # noqa: F811
    """Base, in its own folder, reports 100 ms, and head 130 ms."""
    for folder, value in {"old": 100.5, ".": 130.5}.items():
        project.program("[ -e /rig/first ] && . /rig/first", reports(value), name=f"{folder}/bench")
    configure(project)
    return [lab.phone(serial=serial) for serial in ("ONE", "TWO")]


def configure(project, benchmark=(), **keys):
    config = json.dumps({"benchmarks": {"bench": {"binary": "bench", **dict(benchmark)}}, **keys})
    for folder in ("old", "."):
        project.write(f"{folder}/devbench.yml", config)


def run(project, *args):
    return project.devbench("run", "--base-dir", "old", "--format", "json", *args)


def pools_of(results):
    return [sorted(device.id for device in result.devices) for result in results.results]


def test_google_benchmark_on_three_phones_has_one_row_for_each_metric(project, lab):  # noqa: F811
    workloads = needs.rig("act") / "workloads"
    for folder, build in {"old": "base", ".": "slower"}.items():
        project.write(f"{folder}/model", "weights" * 100)
        shutil.copy(workloads / build, f"{folder}/bench")
        shutil.copy(workloads / "libbenchmark.so.1", folder)
    files = {"model": "model", "library": "libbenchmark.so.1"}
    configure(project, {"args": "{model}", "resources": files, "profile": "never"})
    serials = [lab.phone().serial for _ in range(3)]
    rows = run(project).report["comparisons"]
    assert len({row["metric"] for row in rows}) == len(rows)
    assert [row["verdict"] for row in rows if row["gates"]] == ["regressed"]
    assert pools_of(project.stored()) == [serials]


def test_a_phone_with_a_setup_of_its_own_is_apart(project, twins):
    configure(project, devices=["ONE", "own"], aliases={"own": {"match": "TWO", "setup": "true"}})
    run(project, "--launches", "1")
    assert pools_of(project.stored()) == [["ONE"], ["TWO"]]


def test_a_leased_phone_is_not_waited_for(project, twins, tmp_path):
    with Bench(twins[0], tmp_path).session():
        ran = run(project)
    assert ran.row()["verdict"] == "regressed"
    assert "twin-not-free" in codes(project.stored())
    assert {trial.device for trial in project.result().trials} == {"TWO"}


def test_a_phone_that_is_unplugged_in_a_pair_is_a_note(project, twins, monkeypatch):
    monkeypatch.setattr("devbench.devices.android.deadlines.RETURN", 0.5)
    twins[0].write("rig/first", STARTED)
    twins[1].write("rig/first", "until [ -e /rig/go ]; do sleep 0.05; done")

    def strike():
        twins[0].unplug()
        twins[1].write("rig/go", "")

    with once_started(twins[0], strike):
        ran = run(project)
    assert [row["verdict"] for row in ran.report["comparisons"] if row["gates"]] == ["regressed"]
    assert "twin-left-out" in codes(project.stored())


@pytest.mark.parametrize("mishap", ["unplug", "go_offline"])
def test_a_phone_that_base_had_and_is_gone_is_a_note(project, twins, mishap):
    project.store_baseline("--config", "old/devbench.yml")
    getattr(twins[0], mishap)()
    ran = project.against_baseline()
    assert [row["verdict"] for row in ran.report["comparisons"] if row["gates"]] == ["regressed"]
    assert "(ONE)" in notes(project.stored())


def test_resuming_without_a_phone_that_has_no_twin_keeps_its_trials(project, twins):
    configure(project, pool=False)
    run(project, "--launches", "2")
    twins[0].unplug()
    ran = run(project, "--launches", "3", "--resume", "devbench-out")
    assert {one.device.id: one.pairs for one in project.stored().results} == {"ONE": 2, "TWO": 3}
    assert "unavailable" in [row["verdict"] for row in ran.report["comparisons"]]


def test_any_phone_of_the_pool_serves_a_baseline(project, twins):
    project.store_baseline("--device", "ONE")
    row = project.against_baseline("--device", "TWO").row()
    assert (row["evidence"], row["head"]) == ("identical", 130.5)
    assert "also measured on" not in notes(project.stored())


def test_what_each_serial_stored_by_itself_carries_on_in_the_pool(project, twins):
    """Without `pool`, results and lines of history are stored as releases without pools did."""
    configure(project, pool=False)
    assert pools_of(pushed(project, None, "first", "a" * 40, launches=3)) == [["ONE"], ["TWO"]]
    run(project, "--launches", "2", "--out", "attempt")
    configure(project)

    run(project, "--launches", "3", "--resume", "attempt")
    assert [trial.attempt for trial in project.result().trials] == [1, 1, 2]

    assert pushed(project, "first", "second", "b" * 40).results[0].identical
    twins[0].unplug()
    project.program(reports(130.6))
    history = pushed(project, "second", "third", "c" * 40, launches=3).history
    (line,) = [line for line in history.lines if line.pool and line.metric == "decode"]
    assert line.levels == pytest.approx([130.5, 130.5, 130.6])


def test_equal_bytes_need_no_launch_on_a_phone_and_the_host_says_that_they_are_equal(
    project, twins
):
    Path("bench").write_bytes(Path("old/bench").read_bytes())
    assert run(project).report["conclusion"] == "unchanged"
    assert (project.result().identical, project.result().trials) == (True, [])
    run(project, "--device", "host", "--launches", "1")
    assert project.result().pairs == 1
    assert "equal-builds" in codes(project.result())
