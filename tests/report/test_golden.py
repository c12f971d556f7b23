"""Whole reports. After a deliberate change, run with UPDATE_GOLDEN=1 and read the diff."""

import os
from pathlib import Path

import pytest

from devbench.report import render, render_comment, render_no_verdict, render_pending
from devbench.results.reasons import Code
from tests.report import desk, scenes
from tests.report.made import PULL_REQUEST

GOLDEN = Path(__file__).parent / "golden"


def assert_golden(name, text):
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / name).write_text(text, encoding="utf-8")
    assert text == (GOLDEN / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "scene",
    [
        *desk.SCENES,
        scenes.mixed,
        scenes.older_baseline_from_a_fork,
        scenes.different_work,
        scenes.base_does_not_build,
    ],
)
def test_comment(scene):
    assert_golden(f"{scene.__name__}.md", render_comment(*scene()))


@pytest.mark.parametrize(
    ("scene", "format", "name"),
    [
        (scenes.push, "markdown", "push.md"),
        (scenes.mixed, "terminal", "mixed.txt"),
        (desk.regression, "terminal", "regression.txt"),
        (scenes.local, "terminal", "local.txt"),
        (scenes.regression, "json", "regression.json"),
    ],
)
def test_report(scene, format, name):
    judgement, context = scene()
    assert_golden(name, render(judgement, format, context))


def test_banner():
    assert_golden("pending.md", render_pending(PULL_REQUEST))


def test_run_without_results():
    cause = Code.JOB_ERROR(error="The run was cancelled.")
    assert_golden("no_verdict.md", render_no_verdict(cause, PULL_REQUEST))
