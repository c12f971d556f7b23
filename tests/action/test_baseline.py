"""Which baseline a run is compared with."""

import pytest

from devbench.github.baselines import FURTHEST
from tests.action.project import program, results_of
from tests.rig.github import Repository


def test_every_push_to_a_pull_request_is_held_against_the_same_base(project):
    """A second push must not be compared with the first.

    https://github.com/benchmark-action/github-action-benchmark/issues/267
    """
    base = project.push(100).run.sha
    for _ in range(2):
        project.commit(120, "topic")
        project.job(project.github.push("topic")).play()
        job = project.job(project.github.pull_request(_pull(project))).play()
        assert job.outputs["conclusion"] == "regressed"
        assert results_of(job).baseline.commit == base


def _pull(project):
    return project.github.pulls.get(1) or project.github.open_pull("topic")


def test_a_slowdown_on_main_is_not_blamed_on_the_pull_request(project, github):
    """The event's base is stale, and the merge commit holds newer main.

    https://github.com/NomicFoundation/slang/issues/1718
    """
    fork_point = project.push(100).run.sha
    project.propose(files={"README": "words"})
    newer = project.push(150).run.sha
    run = github.pull_request(github.pulls[1])
    assert run.payload["pull_request"]["base"]["sha"] == fork_point
    for checkout, base in ((True, newer), ("topic", fork_point)):
        job = project.job(run, checkout=checkout).play()
        assert (results_of(job).baseline.commit, job.outputs["conclusion"]) == (base, "unchanged")


def test_a_head_that_took_in_newer_main_is_compared_with_that(project, github):
    project.push(100)
    project.propose(files={"README": "words"})
    newer = project.push(150).run.sha
    project.git.checkout("topic")
    project.git.git("merge", "main")
    job = project.job(github.pull_request(github.pulls[1]), checkout="topic").play()
    assert results_of(job).baseline.commit == newer


def test_a_rerun_keeps_its_baseline_after_main_moves_on(project):
    """Re-runs were compared with whatever main had become.

    https://github.com/web-infra-dev/rspack/pull/13360
    """
    base = project.push(100).run.sha
    run = project.pull_request(130).run
    project.push(130)
    for checkout in (True, "topic"):
        assert results_of(project.job(run, checkout=checkout).play()).baseline.commit == base
    project.git.branch("main", "topic")
    assert results_of(project.job(run, checkout="topic").play()).baseline.commit == base


def test_the_baseline_comes_from_the_target_branch(project):
    """Pull requests into other branches were compared with main.

    https://github.com/lurk-lab/lurk-beta/pull/958
    """
    project.push(100)
    release = project.push(200, branch="release/1#x").run.sha
    project.git.branch("topic", release)
    run = project.propose(200, base="release/1#x")
    for checkout in (True, "topic"):
        job = project.job(run, checkout=checkout).play()
        assert (results_of(job).baseline.commit, job.outputs["conclusion"]) == (
            release,
            "unchanged",
        )


def test_an_ancestor_stands_in_and_convicts_nobody(project):
    """The merge base has no artifact yet, but its parent has.

    https://github.com/php/php-src/issues/18094
    """
    parent = project.push(100).run.sha
    merge_base = project.commit()
    job = project.pull_request(130)
    baseline = results_of(job).baseline
    assert (baseline.commit, baseline.distance, baseline.merge_base) == (parent, 1, merge_base)
    assert job.outputs["conclusion"] == "suspect"
    assert "1 commit" in project.comment


def test_the_search_ends_twenty_first_parents_back(project):
    project.push(100)
    for _ in range(FURTHEST - 1):
        project.git.git("commit", "--allow-empty", "-m", "Nothing")
    tip = project.git.resolve("HEAD")
    side = project.push(100, branch="side").run.sha
    project.git.branch("main", project.git.merge(tip, side))
    assert results_of(project.pull_request(100)).baseline.distance == FURTHEST
    project.commit()
    assert results_of(project.pull_request(100)).baseline is None


@pytest.mark.parametrize(
    "source",
    [
        {"event": "pull_request", "repository": "mallory/repo"},
        {"event": "push", "repository": "mallory/repo"},
        {"event": "pull_request"},
        {"event": "workflow_run"},
        {"event": "push", "branch": "topic"},
    ],
    ids=str,
)
def test_only_our_own_run_on_the_commit_is_trusted(project, github, source):
    """A newer artifact of the same name comes from a fork's `main`, or elsewhere.

    https://github.com/dawidd6/action-download-artifact/issues/249
    """
    project.commit(100)
    project.job(github.push()).play(until="Measure")
    (genuine,) = github.artifacts
    run = project.propose(130)
    impostor = github.upload(github.add_run(**source), genuine.name, genuine.archive)
    project.job(run).play(until="Measure")
    genuine.expired = True
    project.job(run).play(until="Measure")
    downloads = [request.path for request in github.requests if request.host == "blobs"]
    assert downloads == [f"/archives/{genuine.id}"]
    assert impostor in github.artifacts


def test_with_no_baseline_the_values_are_shown_and_the_trigger_is_named(project):
    """Main never ran the benchmark.

    https://github.com/cornerstonejs/codecs/pull/67
    """
    project.commit(100)
    job = project.pull_request(130)
    assert job.status == 0
    for text in ("Not Checked: no baseline", "| 130", "on: push"):
        assert text in project.comment
    assert "✅" not in project.comment


def test_nothing_in_common_is_no_pass(project):
    """Two suites shared a name, and nothing matched.

    https://github.com/benchmark-action/github-action-benchmark/issues/231
    """
    project.push(100)
    job = project.pull_request(files={"bench": program(100, "encode")}, comment="on-change")
    assert job.outputs["conclusion"] not in ("unchanged", "improved")
    assert "✅" not in project.comment


def test_a_missing_permission_is_not_a_missing_baseline(project, github):
    """The API answers 403.

    https://github.com/actions/download-artifact/issues/320
    """
    project.push(100)
    job = project.pull_request(
        130, token=github.token({"contents": "read", "pull-requests": "write"})
    )
    assert (job.status, job.outputs["conclusion"]) == (2, "error")
    assert "actions: read" in project.comment
    assert "no baseline" not in project.comment.lower()
    assert "results.json" in github.stored("results")[-1].files()


def test_an_expired_baseline_is_called_so(project, github):
    project.push(100)
    for artifact in github.artifacts:
        artifact.expired = True
    assert project.pull_request(130).status == 0
    assert "expired" in project.comment


def test_a_pinned_release_catches_creep(project, github):
    release = project.push(100).run.sha
    project.git.git("tag", "--annotate", "--message=One", "v1.0")
    project.push(110)
    job = project.pull_request(111, baseline="v1.0")
    assert (results_of(job).baseline.commit, job.outputs["conclusion"]) == (release, "regressed")
    assert "v1.0" in project.comment
    typo = project.pull_request(111, baseline="v1.1")
    assert typo.status == 2
    assert "no tag or commit 'v1.1'" in typo.log


def test_a_push_of_several_commits_is_compared_with_the_tip_before_it(project, github):
    before = project.push(100).run.sha
    project.commit(130)
    project.commit()
    job = project.job(github.push(before=before)).play()
    assert (results_of(job).baseline.commit, job.outputs["conclusion"]) == (before, "regressed")


@pytest.mark.parametrize("event", ["schedule", "workflow_dispatch"])
def test_other_trusted_events_store_a_baseline(project, github, event):
    base = project.commit(100)
    project.job(github.add_run(event)).play()
    assert results_of(project.pull_request(100)).baseline.commit == base


def test_a_dispatch_that_checks_out_another_commit_stores_none(project, github):
    older = project.commit(100)
    project.commit(200)
    job = project.job(github.add_run("workflow_dispatch"), checkout=older).play()
    assert "no baseline is stored" in job.log
    assert not any("-build-" in artifact.name for artifact in github.artifacts)


def test_a_merge_queue_entry_is_gated_against_its_parent(project, github):
    base = project.push(100).run.sha
    project.pull_request(130, comment="never")
    queue = f"gh-readonly-queue/main/pr-1-{base}"
    group = {"merge_group": {"base_sha": base, "head_ref": f"refs/heads/{queue}"}}
    run = github.add_run("merge_group", queue, project.git.merge(base, "topic"), payload=group)
    assert project.job(run, fail_on="regressed").play().status == 1
    github.label(github.pulls[1], "devbench-accept")
    assert project.job(run, fail_on="regressed").play().status == 0
    assert not github.comments
    assert sum("-build-" in artifact.name for artifact in github.artifacts) == 1


def test_a_binary_inside_another_repository_does_not_hide_what_was_built(project, github):
    inputs = {"binary": "vendor/bench"}
    project.commit(files={".gitignore": "vendor"})
    Repository(project.git.folder / "vendor").commit({"bench": program(100)})
    base = project.job(github.add_run("schedule"), **inputs).play().run.sha
    project.propose()
    project.commit()
    job = project.job(github.pull_request(github.pulls[1]), checkout="topic", **inputs).play()
    assert (results_of(job).baseline.merge_base, results_of(job).commit) == (base, job.run.head_sha)


def test_a_checkout_that_another_job_left_behind_is_not_believed(project):
    stale = project.push(100).run.sha
    base = project.push(100).run.sha
    job = project.job(project.propose(100), checkout=stale).play()
    assert (results_of(job).baseline.commit, results_of(job).commit) == (base, job.run.sha)
