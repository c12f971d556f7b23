"""From a push to a pull request's comment, by the steps of action.yml."""

import json
import os
import shutil

import pytest

from tests.action.project import Project, results_of
from tests.devices.payloads import write
from tests.report.github_html import Rendered
from tests.rig.github import Repository, serve
from tests.rig.iphones import script_app, zip_app
from tests.rig.phones import lab  # noqa: F401

APP = {"app": "build/Bench.app", "args": "{model}", "resources": {"model": "model.txt"}}


@pytest.fixture
def project(tmp_path):
    with serve(Repository(tmp_path / "repository")) as github:
        yield Project(github, tmp_path)


def work(tokens):
    """A script that reads its model, and reports a millisecond for each token."""
    return f"""echo '{{"metric": "decode", "unit": "'$(cat "$1")'", "value": {tokens}}}'"""


def play(project, run, tokens, until=None):
    job = project.job(run, config="devbench.yml")
    shutil.rmtree(job.workspace / "build", ignore_errors=True)
    zip_app(script_app(job.workspace / "build", work(tokens)))
    write(job.workspace / "build/bench", f"#!/bin/sh\n{work(100)}")
    lent = ("IDB_", "ANDROID_", "ADB_")
    job.environment |= {name: value for name, value in os.environ.items() if name.startswith(lent)}
    return job.play(until)


def slow_down(project, until=None, **benchmarks):
    """Push the app at 100 ms, and propose it at 130 ms. The push stops before the step `until`."""
    config = json.dumps({"cooldown": "0s", "benchmarks": benchmarks})
    project.commit(files={"devbench.yml": config, "model.txt": "ms", ".gitignore": "build"})
    push = play(project, project.github.push(), 100, until)
    assert push.status == 0, push.log
    return play(project, project.propose(files={"source": "slower"}), 130)


def rows(project, model):
    """The results in that model's column of the first table."""
    header, *lines = Rendered(project.comment.partition("<details>")[0]).rows
    return [f"{cells[0]} {cells[header.index(model)]}" for cells in lines]


def check_the_regression(project, job, phone):
    assert job.outputs["conclusion"] == "regressed", job.log
    assert "❌ 1 Regression" in project.comment
    row = rows(project, "iPhone 15")[0]
    assert all(cell in row for cell in ("decode", "100", "130", "30% slower")), row
    (result,) = (one for one in results_of(job).results if one.device.kind == "ios")
    pairs = result.pairs
    assert result.base.metrics[0].launches == [[100]] * pairs
    assert result.metrics[0].launches == [[130]] * pairs
    assert {condition.temperature for condition in result.conditions} == {None}
    assert phone.events("push").count("model.txt") == 1
    assert not phone.running()


def test_through_idb_a_slower_ipa_is_a_regression_in_the_comment(desk, project):
    """To save time, the baseline is the build alone."""
    phone = desk.iphone("idb")
    job = slow_down(
        project, until="Measure", app=APP | {"app": "build/Bench.ipa", "devices": "ios"}
    )
    check_the_regression(project, job, phone)


@pytest.mark.thorough
def test_through_devicectl_it_shares_the_comment_with_an_android_phone(desk, lab, project):  # noqa: F811
    """The test iPhone refuses an app whose links or modes the artifact has lost."""
    phone = desk.iphone("devicectl")
    lab.phone(model="Pixel 8")
    binary = {"binary": "build/bench", "args": "{model}", "resources": APP["resources"]}
    job = slow_down(project, app=APP, native=binary)
    check_the_regression(project, job, phone)
    everything = project.comment.partition("All results")[2]
    assert all(text in everything for text in ("| Pixel 8 |", "decode<br><sub>native</sub>"))
