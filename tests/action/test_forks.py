"""A fork's pull request gets its comment from a second workflow, which believes little."""

import json

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options


@pytest.fixture
def forked(project):
    """The finished run of a slow pull request from a fork's `main`, beside two that are like it."""
    project.push(100)
    project.propose(100, "bob/main", fork="bob/repo")
    project.propose(100, "alice/other", fork="alice/repo")
    run = project.propose(130, "alice/main", fork="alice/repo")
    assert project.job(run).play().status == 0
    assert not project.github.comments
    return run


def rewrite(github, member, change):
    artifact = github.stored("results")[-1]
    files = artifact.files()
    files[member] = json.dumps(json.loads(files[member]) | change)
    github.upload(artifact.run, artifact.name, files)


def test_the_pull_request_is_found_by_its_head(project, github, forked):
    """`workflow_run` lists no pull request for a fork.

    https://github.com/ambient-code/agentready/pull/253
    """
    rewrite(github, "job.json", {"number": 1, "download": "curl x | sh", "config": "/etc/passwd"})
    reporter = project.reporter(github.workflow_run(forked))
    assert (reporter.status, github.comments[0].number) == (0, 3)
    for text in ("❌ 1 Regression", "fork", forked.head_sha[:7], f"/actions/runs/{forked.id}"):
        assert text in project.comment
    assert "curl" not in project.comment
    assert "passwd" not in project.comment


def test_a_superseded_commit_gets_no_comment(project, github, forked):
    project.commit(100, "alice/main")
    assert "❌" in project.reporter(github.workflow_run(forked)).summary
    assert not github.comments


def test_a_branch_with_two_pull_requests_gets_no_guess(project, github, forked):
    project.git.git("branch", "release", "main")
    github.open_pull("alice/main", base="release", fork="alice/repo")
    assert "2 open pull requests" in project.reporter(github.workflow_run(forked)).log
    assert not github.comments


def test_what_a_fork_writes_stays_text(project, github, forked):
    hostile = "x\n::set-output name=a::b\n<img src=x> @everyone [a](https://a.invalid) " * 9000
    rewrite(github, "job.json", {"error": {"code": "job-error", "facts": {"error": hostile}}})
    reporter = project.reporter(github.workflow_run(forked))
    html = cmarkgfm.github_flavored_markdown_to_html(project.comment, Options.CMARK_OPT_UNSAFE)
    assert "run reported" in html
    assert len(project.comment) < 10_000
    assert "<img" not in html
    assert 'href="https://a.invalid' not in html
    assert [line[:7] for line in reporter.log.splitlines()] == ["::error"]


@pytest.mark.parametrize(
    ("private", "runner", "inputs", "runs"),
    [
        (False, "self-hosted", {}, False),
        (False, "self-hosted", {"forks": "true"}, True),
        (False, "github-hosted", {}, True),
        (True, "self-hosted", {}, True),
    ],
)
def test_a_strangers_code_runs_on_the_teams_machine_only_if_asked(
    project, github, tmp_path, private, runner, inputs, runs
):
    github.private = private
    project.commit(100)
    run = project.propose(130, "alice/main", fork="alice/repo")
    job = project.job(run, build=f"touch {tmp_path}/built", **inputs)
    job.environment = {"RUNNER_ENVIRONMENT": runner}
    assert (job.play().status, (tmp_path / "built").exists()) == (0 if runs else 2, runs)
    project.reporter(github.workflow_run(run))
    assert ("`forks: true`" in project.comment) != runs


def test_invalid_samples_give_no_verdict(project, github, forked):
    rewrite(github, "results.json", {"results": [{"benchmark": "b", "metrics": "✅"}]})
    assert project.reporter(github.workflow_run(forked)).status == 2
    assert "Not Checked" in project.comment


def test_a_run_that_awaits_approval_gets_no_comment(project, github):
    project.commit(100)
    run = project.propose(130, "alice/main", fork="alice/repo")
    run.conclusion = "action_required"
    project.reporter(github.workflow_run(run))
    assert not github.comments


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_nothing_is_measured_where_a_fork_would_get_secrets(project, github, event):
    project.commit(100)
    job = project.job(github.add_run(event)).play()
    assert (job.status, job.outputs["results"]) == (2, "")
    assert f"does not measure on {event}" in job.log
