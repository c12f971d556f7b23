"""The commit status that a team can require, and the job that turns it for the label."""

import pytest

from tests.action.project import LABEL, program
from tests.rig.github import READ_WRITE


@pytest.fixture(autouse=True)
def _base(project):
    project.push(100)


def test_it_is_pending_then_red_and_follows_the_label_with_no_launch(project, github, monkeypatch):
    job = project.job(project.propose(130)).play(until="Build")
    assert github.states(job.run.head_sha) == {"devbench: bench (bench.yml)": "pending"}
    assert (job.play().status, job.outputs["status"]) == (0, "regressed")
    status = github.statuses[-1]
    assert (status.state, status.description) == ("failure", "❌ 1 Regression")
    assert status.target_url == f"https://github.com/org/repo/actions/runs/{job.run.id}"

    monkeypatch.delattr("devbench.jobs.run.run_suite")
    assert (project.label().status, project.state(job.run)) == (0, "success")
    assert "## ⚠️" in project.comment
    assert f"/artifacts/{github.stored('page')[0].id}" in project.comment
    project.label(add=False)
    assert project.state(job.run) == "failure"


def test_the_label_leaves_red_what_fail_on_names_besides(project):
    run = project.propose(130)
    project.job(run, role="measure", part="a", parts="a, b").play()
    project.reporter(run, parts="a, b", fail_on="unavailable")
    assert (project.label().status, project.state(run)) == (0, "failure")
    assert "## ⚠️" in project.comment


def test_the_label_turns_a_status_that_has_no_comment(project, github):
    run = project.pull_request(130, comment="never").run
    project.label()
    assert (project.state(run), github.comments) == ("success", [])


def test_the_label_turns_a_forks_status_by_a_relay(project, github):
    run = project.propose(130, "ana/main", fork="ana/repo")
    project.job(run).play()
    project.reporter(github.workflow_run(run))
    assert project.state(run) == "failure"
    github.label(github.pulls[1], LABEL)
    relay = github.workflow_run(github.labelled(github.pulls[1], LABEL))
    project.job(relay, checkout=False, role="accept").play()
    assert github.states(run.head_sha) == {"devbench: bench (bench.yml)": "success"}


def test_the_label_leaves_a_run_that_is_measuring_alone(project):
    run = project.pull_request(130).run
    project.job(run).play(until="Measure")
    assert (project.label().status, project.state(run)) == (0, "pending")


def test_with_its_results_gone_the_label_asks_for_a_new_run(project, github):
    run = project.pull_request(130).run
    github.stored("results")[-1].expired = True
    job = project.label()
    assert (job.status, project.state(run)) == (2, "failure")
    assert "Re-run its job" in job.log


def test_the_queue_gets_the_same_status_and_a_push_another(project, github):
    run = project.pull_request(130).run
    queued = project.job(github.merge_group(github.pulls[1])).play().run
    assert github.states(queued.sha) == github.states(run.head_sha)
    project.push(branch="topic")
    assert len({status.context for status in github.statuses}) == 2


def test_any_name_and_any_error_fit_in_a_status(project, github):
    job = project.pull_request(files={"bench": program(100)}, name="🚀", threshold="🐢" * 200)
    assert github.states(job.run.head_sha) == {"devbench: ?": "error"}


def test_without_its_permission_all_else_works_with_one_note(project, github):
    job = project.pull_request(130, token=github.token(READ_WRITE | {"statuses": "none"}))
    (note,) = [line for line in job.log.splitlines() if "title=devbench" in line]
    assert note.startswith("::notice")
    assert "`statuses: write`" in note
    assert "1 Regression" in project.comment
