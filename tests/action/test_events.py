"""Events that do not say what was checked out, and runners behind a private authority."""

import pytest

from tests.action.project import Project, results_of
from tests.rig.github import Repository, serve
from tests.rig.tls import private_authority


@pytest.mark.parametrize("event", ["issue_comment", "workflow_dispatch"])
@pytest.mark.parametrize("ref", ["head_sha", "sha"])
def test_a_forks_code_is_neither_built_nor_run_with_secrets(project, github, tmp_path, event, ref):
    project.commit(100)
    proposed = project.propose(130, "alice/topic", fork="alice/repo")
    comment = event == "issue_comment"
    run = github.issue_comment(github.pulls[1]) if comment else github.add_run(event)
    job = project.job(run, checkout=getattr(proposed, ref), build=f"touch {tmp_path}/ran").play()
    assert (job.status, job.outputs["results"]) == (2, "")
    assert "code from a fork" in job.log
    assert not (tmp_path / "ran").exists()


def test_a_command_reports_on_the_commit_and_label_of_its_pull_request(project, github):
    base = project.push(100).run.sha
    head = project.propose(130).head_sha
    run = github.issue_comment(github.pulls[1])
    job = project.job(run, checkout=head, fail_on="regressed").play()
    assert (job.status, results_of(job).commit, results_of(job).baseline.commit) == (1, head, base)
    assert head[:7] in project.comment
    github.label(github.pulls[1], "devbench-accept")
    assert project.job(run, checkout=head, fail_on="regressed").play().status == 0
    assert len(github.stored("build")) == 1


def test_a_commits_build_is_found_behind_a_page_of_other_runs(project, github):
    base = project.push(100, part="old").run.sha
    for _ in range(101):
        github.add_run("issue_comment", sha=base)
    assert project.pull_request(130, part="new").outputs["conclusion"] == "regressed"


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", None])
def test_an_authority_that_the_runner_trusts_is_trusted(tmp_path, pauses, variable):
    certificate, tls = private_authority(tmp_path)
    with serve(Repository(tmp_path / "repository"), tls) as github:
        project = Project(github, tmp_path)
        project.push(100)
        job = project.job(project.propose(130))
        job.environment = {variable: str(certificate)} if variable else {}
        job.play()
    assert job.outputs["conclusion"] == ("regressed" if variable else "error")
    assert ("NODE_EXTRA_CA_CERTS" in job.log) == (variable is None)
    assert not pauses


def test_git_trusts_that_authority_too(tmp_path):
    certificate, tls = private_authority(tmp_path)
    with serve(Repository(tmp_path / "repository"), tls) as github:
        project, workspace = Project(github, tmp_path), tmp_path / "shallow"
        project.commit(100)
        run = project.propose(130)
        project.git.git("branch", "merged", run.sha)
        project.git.git(
            "clone", "--depth=1", "-b", "merged", project.git.folder.as_uri(), workspace
        )
        project.git.git("-C", workspace, "remote", "set-url", "origin", f"{github.url}/org/repo")
        github.server_url = github.url
        job = project.job(run, build="true")
        job.workspace, job.environment = workspace, {"NODE_EXTRA_CA_CERTS": str(certificate)}
        assert job.play().outputs["conclusion"] == "regressed"
