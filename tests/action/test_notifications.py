"""GitHub tells of a new comment, and never of an edit."""

import pytest

from tests.action.project import results_of
from tests.rig.github import READ_ONLY, READ_WRITE


@pytest.fixture(autouse=True)
def _base(project):
    project.push(100)


def titles(github):
    return [body.partition("\n## ")[2].partition("\n")[0] for body in github.notifications]


def test_on_change_sends_none_for_a_clean_change_and_one_for_a_regression(project, github):
    project.pull_request(100, comment="on-change")
    assert github.notifications == []
    for milliseconds in (130, 131, 100):
        project.pull_request(milliseconds, comment="on-change")
    assert titles(github) == ["❌ 1 Regression"]


def test_a_verdict_that_turns_bad_is_posted_anew_in_place_of_the_old(project, github):
    for milliseconds in (100, 130, 130):
        project.pull_request(milliseconds)
    assert titles(github) == ["✅ No Regression Over 10%", "❌ 1 Regression"]
    assert "❌" in project.comment


def test_a_banner_that_a_dead_runner_left_tells_its_age(project):
    project.pull_request(100)
    project.job(project.propose(130)).play(until="Measure")
    assert " UTC" in project.comment.partition("## ")[0]


def test_the_label_is_asked_for_only_where_it_would_help(project):
    project.pull_request(130)
    assert "devbench-accept" in project.comment
    project.pull_request(files={"bench": "#!/bin/sh\nexit 1"})
    assert "devbench-accept" not in project.comment


def test_a_direct_pushs_regression_is_told_once_in_the_suites_one_issue(project, github):
    job = project.push(200, mention="ana, @org/perf")
    assert "::warning title=devbench::❌ 1 Regression" in job.log
    project.job(job.run).play()
    (issue,) = github.issues
    assert issue.body.endswith("@ana @org/perf")
    assert not github.comments
    project.push(400)
    assert (github.issues, github.comments[0].number) == ([issue], issue.number)


def test_a_token_that_may_comment_on_the_commit_opens_no_issue(project, github):
    job = project.push(200, token=github.token(READ_WRITE | {"contents": "write"}))
    assert (github.issues, github.comments[0].number) == ([], job.run.sha)


def test_a_token_that_may_tell_nobody_still_annotates(project, github):
    log = project.push(200, token=github.token(READ_ONLY)).log
    assert "`issues: write`" in log
    assert "::warning title=devbench::❌ 1 Regression" in log


@pytest.mark.parametrize(("shown", "notifications"), [(100, 2), (130, 1)])
def test_a_regression_that_reaches_main_unannounced_is_told_on_its_pull_request(
    project, github, shown, notifications
):
    late = project.job(project.pull_request(shown).run).play(until="Report")
    project.commit(130, "topic")
    github.merge(github.pulls[1])
    push = project.job(github.push()).play()
    assert results_of(push).baseline.parent
    if shown == 100:
        late.play()
        assert "found after merging" in project.comment
    assert "❌ 1 Regression" in project.comment
    assert len(github.notifications) == notifications


def test_a_relay_does_not_repeat_a_run_that_could_comment(project, github):
    """Dependabot's token can write, if the workflow asks for that."""
    run = project.pull_request(130, fail_on="regressed").run
    said = project.comment
    project.reporter(github.workflow_run(run))
    assert [project.comment] == github.notifications == [said]
