"""Choosing phones, through the command line on the rig."""

import json

import pytest

from tests.rig.phones import lab  # noqa: F401
from tests.user import notes, reports


@pytest.fixture
def phones(lab, project):  # noqa: F811
    project.program(reports(100.1))
    return lab.phone(model="Pixel 8", serial="PIXEL8"), lab.phone(model="SM-S911B", serial="R5CT1")


def used(project, *args):
    ran = project.devbench("run", "--launches", "1", "--format", "json", *args)
    rows = [row for row in ran.report["comparisons"] if row["gates"]]
    return {row["device_id"]: row["verdict"] for row in rows}


def test_a_prebuilt_binary_and_a_phone_are_enough(project, phones):
    """No config, build, git or token.

    https://github.com/facebook/FAI-PEP/issues/291
    """
    assert used(project, "--", "./bench") == {"PIXEL8": "new", "R5CT1": "new"}


def test_a_phone_is_chosen_by_serial_model_or_adbs_own_variable(project, phones, monkeypatch):
    assert set(used(project, "--device", "pixel_*", "--device", "PIXEL8", "./bench")) == {"PIXEL8"}
    monkeypatch.setenv("ANDROID_SERIAL", "R5CT1")
    assert set(used(project, "./bench")) == {"R5CT1"}


def test_a_kind_may_be_spelt_as_its_maker_does(project, phones):
    assert set(used(project, "--device", "Android", "./bench")) == {"PIXEL8", "R5CT1"}


def test_an_absent_phone_is_unavailable_unless_it_is_optional(project, phones):
    project.write(
        "devbench.yml",
        """
        aliases: {main: Pixel*, old: GONE1, spare: {match: GONE2, optional: true}}
        benchmarks: {a: {binary: bench, devices: [main, old, spare]}}
        """,
    )
    assert used(project) == {"PIXEL8": "new", "GONE1": "unavailable"}
    assert "spare is optional" in notes(project.stored())
    ran = project.devbench("run", "--device", "spare")
    assert ran.status == 3
    assert "No attached phone has the serial or model GONE2" in ran.err


def test_with_no_phone_nothing_runs_on_the_host(project, lab):  # noqa: F811
    project.program("touch ran")
    ran = project.devbench("run", "--fail-on", "none", "./bench")
    assert ran.status == 3
    assert "No Android phone is attached" in ran.err
    assert not (project.root / "ran").exists()


def test_an_identical_payload_is_not_launched(project, phones):
    project.store_baseline("--device", "PIXEL8", "./bench")
    ran = project.against_baseline("./bench")
    rows = [row for row in ran.report["comparisons"] if row["gates"]]
    assert [(row["device_id"], row["verdict"], row["evidence"], row["head"]) for row in rows] == [
        ("PIXEL8", "unchanged", "identical", 100.1),
        ("R5CT1", "unchanged", "identical", None),
    ]
    assert [log.name for log in (project.root / "devbench-out/logs").glob("[0-9]*")] == []
    edited = project.against_baseline("--device", "PIXEL8", "./bench", "another-argument")
    assert edited.row()["evidence"] == "paired"
    keys = {"binary": "bench", "metrics": {"decode": {"statistic": "max"}}}
    project.write("devbench.yml", json.dumps({"benchmarks": {"bench": keys}}))
    asked = project.against_baseline("--device", "PIXEL8")
    assert asked.row("decode max")["evidence"] == "paired"


def test_a_phone_that_base_had_and_is_gone_is_named(project, phones, monkeypatch):
    project.store_baseline("./bench")
    monkeypatch.setenv("ANDROID_SERIAL", "R5CT1")
    project.against_baseline("./bench")
    assert "also measured on Pixel 8 (PIXEL8)" in notes(project.stored())


def test_a_phone_that_dropped_off_the_bus_is_unavailable_until_base_lacks_it(project, phones, lab):  # noqa: F811
    project.store_baseline("./bench")
    phones[0].unplug()
    project.program(reports(100.2))
    ran = project.against_baseline("--out", "next", "./bench")
    rows = {row["device_id"]: row for row in ran.report["comparisons"] if row["gates"]}
    assert (rows["PIXEL8"]["verdict"], rows["R5CT1"]["verdict"]) == ("unavailable", "unchanged")
    assert "Pixel 8 (PIXEL8) measured base, but is not attached" in rows["PIXEL8"]["cause"]
    assert used(project, "--baseline", "next", "./bench") == {"R5CT1": "unchanged"}
    phones[1].unplug()
    lab.phone(serial="ELSEWHERE")
    assert used(project, "--baseline", "base", "--launches", "4", "./bench").keys() == {"ELSEWHERE"}


def test_devices_lists_each_with_its_state(project, phones):
    listed = json.loads(project.devbench("devices", "--json").out)
    assert [(one["kind"], one["state"]) for one in listed] == [
        *[("android", "ready")] * 2,
        ("host", "ready"),
    ]
    assert "SM-S911B" in project.devbench("devices").out
