import re

import pytest

from tests.act.comments import row, title

PASSED = {"bench": "success"}


@pytest.mark.timeout(600)
@pytest.mark.thorough
def test_one_comment_follows_a_pull_request_that_slows_mends_and_crashes(act, github, lab, project):
    lab.phone(model="Pixel 8")
    base = project.adopt("google-benchmark")
    assert act.run(github.push()).jobs == PASSED
    (results,) = github.artifacts
    assert re.fullmatch(f"devbench-results-.*-{base}", results.name)
    assert github.comments == []

    github.repository.branch("topic")
    head = project.change_to("slower")
    pull = github.open_pull("topic")
    assert act.run(github.pull_request(pull)).jobs == PASSED
    [comment] = github.comments
    assert title(comment.body) == "❌ 1 Regression"
    assert head[:7] in comment.body
    assert base[:7] in comment.body
    assert github.notifications == [comment.body]
    assert f"/artifacts/{github.stored('page')[-1].id}" in comment.body
    assert github.stored("page")[-1].archive.lower().startswith(b"<!doctype html>")
    figures = re.search(
        r"(\S+)% slower \((\S+) to (\S+)\) (\S+) → (\S+) ms",
        row(comment.body, "Pixel 8"),
    )
    change, low, high, before, after = map(float, figures.groups())
    assert (before, after) == pytest.approx((50, 65), rel=0.015)
    assert 25 < low <= change <= high < 35

    mended = project.change_to("mended")
    assert act.run(github.pull_request(pull)).jobs == PASSED
    assert github.comments == [comment]
    assert title(comment.body).startswith("✅ No Regression")
    assert mended[:7] in comment.body
    assert " → " in row(comment.body, "Pixel 8")

    project.change_to("crashing")
    assert act.run(github.pull_request(pull)).jobs == {"bench": "failure"}
    [comment] = github.comments
    assert len(github.notifications) == 2
    assert title(comment.body) == "❌ 1 Failure"
    assert "SIGABRT" in comment.body
    assert "tensor 7 lies outside the model's 5000 bytes" in comment.body
