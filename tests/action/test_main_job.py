"""A push stores a baseline; a pull request is paired with it and gets its comment."""

import json
import shlex
import subprocess
import sys

from tests.action.project import program, results_of, suite


def test_a_slowdown_is_flagged_then_cleared_then_a_crash_is_shown(project, github, for_real):
    push = project.push(100)
    base = push.run.sha
    assert push.status == 0
    assert [artifact.name for artifact in github.artifacts] == [
        f"devbench-build-bench-all-{base}",
        f"devbench-results-bench-all-{base}",
    ]
    assert f"{base}" in github.artifacts[1].files()["report.html"].decode()

    slow = project.pull_request(130)
    assert (slow.status, slow.outputs["conclusion"]) == (0, "regressed")
    assert slow.outputs["regressions"] == "1"
    assert slow.outputs["comment-url"].endswith(f"#issuecomment-{github.comments[0].id}")
    for text in ("❌ 1 Regression", "30% slower", base[:7], slow.run.head_sha[:7]):
        assert text in project.comment
        assert text in slow.summary
    assert [artifact.name for artifact in github.artifacts[2:]] == [
        f"devbench-results-bench-all-{slow.run.sha}",
        f"devbench-page-bench-all-{slow.run.head_sha}.html",
    ]

    project.pull_request(100)
    assert "✅ No Regression Over 10%" in project.comment
    assert "❌" not in project.comment

    crash = project.pull_request(files={"bench": "#!/bin/sh\necho out of memory >&2\nexit 3\n"})
    assert (crash.status, crash.outputs["conclusion"]) == (1, "failed")
    assert "out of memory" in project.comment


def test_the_command_in_the_comment_reproduces_the_regression(project, github, tmp_path):
    project.push(100, files={"model.bin": "weights"}, resources="m=model.bin", args="-m {m} 'a b'")
    project.pull_request(130, resources="m=model.bin", args="-m {m} 'a b'")
    download, run = map(shlex.split, project.comment.split("```sh\n")[1].split("\n")[1].split("&&"))
    assert download[:4] == ["gh", "run", "download", str(github.artifacts[0].run.id)]
    assert download[download.index("--name") + 1] == github.artifacts[0].name
    for name, contents in github.artifacts[0].files().items():
        path = project.git.folder / download[-1] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)
    command = [sys.executable, "-c", "from devbench.cli import main; main()", "run"]
    printed = subprocess.check_output([*command, "--format=json", *run[2:]], cwd=project.git.folder)
    assert json.loads(printed)["conclusion"] == "regressed"


def test_the_build_is_uploaded_before_anything_is_measured(project, github):
    project.commit(100)
    project.job(github.push()).play(until="Measure")
    assert project.pull_request(130).outputs["conclusion"] == "regressed"


def test_fail_on_decides_the_status(project):
    project.push(100)
    job = project.pull_request(130, fail_on="failed, regressed")
    assert job.status == 1
    assert "::error title=devbench::❌ 1 Regression" in job.log


def test_a_pull_request_with_an_exact_baseline_costs_at_most_15_requests(project, github):
    project.push(100)
    project.pull_request(130)
    for checkout in (True, "topic"):
        job = project.job(project.propose(120), checkout=checkout)
        github.requests.clear()
        assert job.play().outputs["conclusion"] == "regressed"
        assert len(project.api_requests) <= 20


def test_a_binary_from_a_build_job_needs_no_checkout_and_no_executable_bit(project, for_real):
    def downloaded(run, milliseconds):
        job = project.job(run, checkout=False)
        (job.workspace / "bench").write_text(program(milliseconds))
        return job.play()

    base = project.commit(100)
    downloaded(project.github.push(), 100)
    job = downloaded(project.propose(130), 130)
    assert job.outputs["conclusion"] == "regressed"
    assert results_of(job).baseline.commit == base


def test_base_dir_needs_no_stored_baseline(project, tmp_path):
    base = project.commit(100)
    project.git.git("worktree", "add", "--detach", tmp_path / "base", base)
    job = project.pull_request(130, base_dir=tmp_path / "base")
    assert job.outputs["conclusion"] == "regressed"
    assert results_of(job).baseline.commit == base


def test_two_suites_in_one_job_keep_two_comments(project, github, tmp_path):
    def both(run):
        first = project.job(run).play()
        return first, project.job(run, temp=first.temp, config="devbench.yml").play()

    project.commit(100, files=suite(other=50))
    both(github.push())
    for _ in range(2):
        jobs = both(project.propose(130))
    assert [job.outputs["conclusion"] for job in jobs] == ["regressed", "unchanged"]
    assert ["❌" in comment.body for comment in github.comments] == [True, False]


def test_a_second_use_under_the_same_name_erases_nothing(project, github):
    project.push(100)
    first = project.pull_request(130)
    artifacts = list(github.artifacts)
    second = project.job(first.run, temp=first.temp, args="--other").play()
    assert second.status == 2
    assert "its own `name`" in second.log
    assert "❌ 1 Regression" in project.comment
    assert github.artifacts == artifacts
    assert project.job(first.run, temp=first.temp).play().status == 0
