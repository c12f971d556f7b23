"""GitHub fails, stalls, limits and loses things."""

import math

import pytest

from devbench.github import api
from tests.action.project import results_of

LISTING = "GET .*/actions/artifacts$"


@pytest.fixture(autouse=True)
def base(project):
    return project.push(100).run.sha


def test_passing_faults_are_outlasted(project, github):
    github.fail(LISTING, 502, body=b"<html>Bad gateway</html>")
    github.fail(LISTING, 200, body=b"")
    github.fail(LISTING, None)
    github.fail("GET .*/runs/", 200, body=b"{}")
    github.fail("GET .*/pulls/", 200, body=b'{"number": ')
    github.fail("GET .*/comments", 200, body=b"<html>Hello</html>")
    github.fail("/zip", 503)
    github.fail("GET /archives", cut=True)
    github.fail("GET /archives", 403)
    job = project.pull_request(130)
    assert (job.status, job.outputs["conclusion"]) == (0, "regressed")
    assert "❌" in project.comment
    assert not any(fault.times for fault in github.faults)


def test_a_stalled_request_is_made_again(project, github, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT", 1)
    github.fail("GET .*/runs/", 200, stall=1.2)
    job = project.job(project.propose(130)).play(until="Measure")
    monkeypatch.setattr(api, "TIMEOUT", 20)
    assert (job.play().status, job.outputs["conclusion"]) == (0, "regressed")
    assert not any(fault.times for fault in github.faults)


def test_an_outage_is_given_up_on_and_the_results_are_still_uploaded(project, github, pauses):
    github.fail(".", 503, times=math.inf)
    job = project.pull_request(130)
    assert (job.status, job.outputs["conclusion"]) == (2, "error")
    assert "GitHub answered 503" in job.summary
    assert "results.json" in github.stored("results")[-1].files()
    assert pauses == [1, 3, 9] * 5
    assert job.run.token not in job.log + job.summary


def test_a_host_that_cannot_be_reached_is_named(project, github):
    github.fail("GET /archives", None, times=math.inf)
    assert "the connection to 127.0.0.1 failed" in project.pull_request(130).log


def test_a_push_stores_its_baseline_through_an_outage(project, github):
    github.fail(".", 503, times=math.inf)
    push = project.push(130)
    github.faults.clear()
    assert push.status == 2
    assert results_of(project.pull_request(130)).baseline.commit == push.run.sha


def test_a_rate_limit_is_waited_out_as_github_asks(project, github, pauses, monkeypatch):
    monkeypatch.setattr(api, "time", lambda: 1000.0)
    reset = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1059"}
    github.fail(LISTING, 429, headers={"Retry-After": "17"})
    github.fail(LISTING, 403, message="You have exceeded a secondary rate limit")
    github.fail(LISTING, 403, headers=reset)
    assert project.pull_request(130).outputs["conclusion"] == "regressed"
    assert pauses == [17, 60, 59]


def test_a_long_rate_limit_holds_no_phones_and_blames_no_permission(project, github, pauses):
    github.fail(LISTING, 403, headers={"Retry-After": "3000"})
    assert project.pull_request(130).status == 2
    assert "rate limit" in project.comment
    assert "permissions" not in project.comment
    assert not pauses


@pytest.mark.parametrize("status", [502, None])
def test_a_lost_reply_never_makes_a_second_comment(project, github, status):
    github.fail("POST .*/comments", status, served=True)
    project.pull_request(130)
    assert "❌" in project.comment
    assert sum(r.method == "POST" and "comments" in r.path for r in github.requests) == 1


def test_a_twin_from_two_runs_that_raced_is_removed(project, github):
    project.pull_request(100)
    github.add_comment(1, project.comment)
    project.pull_request(130)
    assert "❌" in project.comment


def test_not_knowing_whose_token_it_is_makes_no_second_comment(project, github):
    token = github.token(login="alice")
    project.pull_request(100, token=token)
    github.fail("/graphql", 502, times=math.inf)
    assert "::warning" in project.pull_request(130, token=token).log
    assert len(github.comments) == 1


def test_a_download_that_differs_from_its_digest_is_never_run(project, github):
    github.artifacts[0].digest = "sha256:" + "0" * 64
    job = project.pull_request(130)
    assert job.status == 2
    assert results_of(job).results[0].base is None


def test_an_artifact_that_expires_as_it_is_fetched_yields_to_an_older_one(project, github, base):
    project.push(100)
    github.fail("/zip", 410)
    assert results_of(project.pull_request(100)).baseline.commit == base


def test_a_damaged_baseline_is_named_and_is_not_a_missing_one(project, github, base):
    project.push(100)
    github.stored("build")[1].archive = b"not a zip"
    assert results_of(project.pull_request(100)).baseline.commit == base
    assert "not a zip archive" in project.comment
    github.artifacts[0].archive = b"not a zip"
    assert project.pull_request(100).status == 2


def test_damaged_results_leave_the_build_to_pair_with(project, github):
    github.upload(github.artifacts[1].run, github.artifacts[1].name, {"results.json": '{"form'})
    assert project.pull_request(130).outputs["conclusion"] == "regressed"


def test_the_genuine_artifact_is_found_behind_a_page_of_others(project, github, base):
    genuine = github.artifacts.pop(0)
    for _ in range(101):
        github.upload(github.add_run("pull_request", sha=base, repository="a/b"), genuine.name, b"")
    github.artifacts.append(genuine)
    github.requests.clear()
    assert project.pull_request(130).outputs["conclusion"] == "regressed"
    assert len(project.api_requests) <= 20
    assert len({request.port for request in project.api_requests}) <= 6
