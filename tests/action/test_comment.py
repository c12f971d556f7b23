"""One comment, which never shows an old verdict as the current one."""

import os
import signal

import pytest

from devbench.devices.host.launching import StagedOnHost
from devbench.judge import judge
from tests.action.project import program, results_of
from tests.rig.github import READ_ONLY


@pytest.fixture
def cleared(project):
    """A pull request whose comment says that all is well."""
    project.push(100)
    project.pull_request(100)
    assert "✅" in project.comment


def test_many_pushes_leave_one_comment(project):
    """A comment for each push made long pull requests unreadable.

    https://github.com/grpc/grpc/issues/12199
    """
    project.commit(100)
    for _ in range(4):
        job = project.job(project.propose(), base_dir=".").play()
    assert job.run.head_sha in project.comment


def test_the_comment_is_found_on_any_page(project, github):
    """Ours is comment 130.

    https://github.com/nooga/let-go/pull/715
    """
    project.push(100)
    run = project.propose(130)
    for _ in range(129):
        github.add_comment(1, "Looks good", author="alice")
    project.job(run).play()
    project.pull_request(100)
    assert len(github.comments) == 130
    assert "✅" in github.comments[-1].body


def test_a_copied_marker_is_not_our_comment(project, github, cleared):
    quoted = github.comments[0]
    quoted.author, body = "mallory", quoted.body
    project.pull_request(130)
    assert [comment.body == body for comment in github.comments] == [True, False]


def test_an_apps_token_finds_its_own_comment(project, github):
    project.push(100)
    for milliseconds in (130, 100):
        project.pull_request(milliseconds, token=github.token(login="lab[bot]"))
    assert "✅" in project.comment


def test_on_change_is_silent_until_there_is_news_and_clears_its_alarm(project, github):
    """Too many comments got benchmarking switched off.

    https://github.com/c15t/c15t/pull/938
    """
    project.push(100)
    assert project.pull_request(100, comment="on-change").outputs["comment-url"] == ""
    assert not github.comments
    project.pull_request(130, comment="on-change")
    assert "❌" in project.comment
    project.pull_request(100, comment="on-change")
    assert "✅" in project.comment


def test_never_means_never(project, github):
    project.push(100)
    assert "❌" in project.pull_request(130, comment="never").summary
    assert not github.comments


def test_the_pending_banner_stands_above_the_earlier_verdict(project, cleared):
    project.job(project.propose(130)).play(until="Measure")
    job = project.job(project.propose(130)).play(until="Measure")
    banner, _, verdict = project.comment.partition("## ✅")
    assert banner.count("Pending") == 1
    assert f"/actions/runs/{job.run.id}" in banner
    assert verdict
    job.play()
    assert "Pending" not in project.comment


def test_a_superseded_run_never_overwrites_a_newer_comment(project, cleared):
    """The run for an older commit ends last, or is run again.

    https://github.com/firedancer-io/firedancer/pull/11331
    """
    old = project.job(project.propose(100)).play(until="Report")
    dying = project.job(old.run).play(until="Measure")
    project.pull_request(130)
    newer = project.comment
    assert "✅" in old.play().summary
    dying.cancel().play()
    project.job(old.run).play()
    assert project.comment == newer


def test_a_superseded_run_takes_down_its_own_banner(project, cleared):
    old = project.job(project.propose(100)).play(until="Report")
    project.commit(130, "topic")
    old.play()
    assert "A later commit was pushed" in project.comment
    assert "✅" not in project.comment


@pytest.mark.parametrize("ending", ["cancelled", "finished", "run again"])
def test_an_older_run_leaves_a_newer_one_of_its_commit_alone(project, github, ending):
    """The pull request was given another base, against which it is slower."""
    project.push(100)
    old = project.job(project.propose(100)).play(until="Judge")
    project.push(70, branch="release")
    github.pulls[1].base = "release"
    newer = github.pull_request(github.pulls[1])
    project.job(newer, baseline="release", checkout=newer.head_sha).play()
    said = project.comment
    if ending == "run again":
        old = project.job(old.run)
    (old.cancel() if ending == "cancelled" else old).play()
    assert (project.comment, project.state(newer)) == (said, "failure")


def test_a_run_that_is_overtaken_ends_before_it_builds(project, github, tmp_path):
    project.commit(100)
    run = project.propose(100)
    project.commit(130, "topic")
    job = project.job(run, build=f"touch {tmp_path}/built").play()
    assert (job.status, job.outputs["status"]) == (2, "not-checked")
    assert "A later commit was pushed" in job.log
    assert not (tmp_path / "built").exists()
    assert not github.comments


def test_a_locked_conversation_is_not_blamed_on_permissions(project, github):
    project.commit(100)
    run = project.propose(100)
    github.pulls[1].locked = True
    log = project.job(run).play().log
    assert "issue is locked" in log
    assert "permissions" not in log


def test_a_regression_is_remembered_until_it_is_fixed(project):
    name = "a --> <b> @all"
    project.push(files={"bench": program(100, name)})
    slow = project.pull_request(files={"bench": program(130, name)}).run
    project.job(project.propose()).play(until="Measure").cancel().play()
    assert project.comment.split("\n\n")[1].count(">") == 1
    job = project.pull_request(files={"bench": program(100, name)})
    (fixed,) = judge(results_of(job)).fixed
    assert (fixed.metric, fixed.commit, job.outputs["status"]) == (name, slow.head_sha, "passed")
    assert not results_of(project.pull_request()).earlier_regressions


def _assert_no_verdict(project, job, cause, status=2):
    assert job.status == status
    assert (job.outputs["conclusion"], job.outputs["regressions"]) == ("error", "")
    assert (job.outputs["status"], project.state(job.run)) == ("not-checked", "error")
    for text in (project.comment, job.summary):
        assert cause in text
        assert "Pending" not in text
        assert "✅" not in text


def test_a_run_cancelled_before_it_measures_is_no_pass(project, cleared):
    job = project.job(project.propose(100)).play(until="Measure").cancel().play()
    _assert_no_verdict(project, job, "cancelled")


def test_a_run_cancelled_while_it_measures_is_no_pass(project, github, cleared, monkeypatch):
    launch = StagedOnHost.launch

    def interrupted(staged, command):
        os.kill(os.getpid(), signal.SIGINT)
        staged.cancellation.pause(30)
        return launch(staged, command)

    monkeypatch.setattr(StagedOnHost, "launch", interrupted)
    _assert_no_verdict(project, project.pull_request(100), "cancelled")
    assert "results.json" in github.stored("results")[-1].files()


def test_a_crash_of_devbench_itself_is_no_pass(project, github, cleared, monkeypatch):
    monkeypatch.setattr("devbench.jobs.run.run_suite", lambda *_: 1 / 0)
    job = project.pull_request(100)
    _assert_no_verdict(project, job, "ZeroDivisionError", status=4)
    assert "bug in devbench" in project.comment
    assert "Traceback" in job.log
    assert github.stored("results")[-1].files()["logs/devbench.log"].count(b"Traceback") == 1


def test_a_binary_that_was_not_built_is_no_pass(project, cleared):
    job = project.job(project.propose(100))
    (job.workspace / "bench").unlink()
    _assert_no_verdict(project, job.play(), "bench")


def test_a_report_that_never_ended_fails_the_gate(project, cleared):
    job = project.job(project.propose(100)).play(until="Report")
    assert job.skip().play().status == 2


def test_a_token_that_may_not_comment_costs_only_a_warning(project, github):
    """A fork's read-only token failed a finished benchmark.

    https://github.com/UXARRAY/uxarray/issues/1547
    """
    project.push(100)
    job = project.pull_request(130, token=github.token(READ_ONLY))
    assert (job.status, job.outputs["conclusion"]) == (0, "regressed")
    refusal, regression = [line for line in job.log.splitlines() if line.startswith("::warning")]
    assert "`pull-requests: write`" in refusal
    assert "1 Regression" in regression
    assert "❌ 1 Regression" in job.summary
    assert "results.json" in github.stored("results")[-1].files()
    assert not github.comments


def test_the_accept_label_passes_a_regression_all_the_way_to_main(project, github):
    project.push(100)
    first = project.pull_request(130, fail_on="failed, regressed")
    github.pulls[1].labels.append("devbench-accept")
    rerun = project.job(first.run, fail_on="failed, regressed").play()
    assert (first.status, rerun.status, rerun.outputs["conclusion"]) == (1, 0, "regressed")
    assert "Accepted" in project.comment

    crashing = {"bench": program(130, first="exit 1")}
    assert project.pull_request(files=crashing, fail_on="failed, regressed").status == 1

    github.pulls[1].merged_as = project.commit(130)
    assert project.job(github.push(), fail_on="regressed").play().status == 0
    assert project.push(160, fail_on="regressed").status == 1
