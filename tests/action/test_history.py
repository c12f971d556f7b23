"""History rides in the baselines, through overlapping pushes and expired artifacts."""

import pytest

from tests.action.project import results_of

STEP, CREEP, OVERLAP, RETAINED = 20, range(40, 52), 30, 8


def recorded(job):
    return [entry.commit for entry in results_of(job).history.entries]


@pytest.mark.thorough
def test_sixty_pushes_pin_the_step_name_the_creep_and_lose_nothing(project, github):
    milliseconds, jobs = 100.0, []
    for number in range(60):
        milliseconds *= 1.08 if number == STEP else 1.005 if number in CREEP else 1
        project.commit(round(milliseconds, 3))
        jobs.append(project.job(github.push()).play(until="Measure" if number == OVERLAP else None))
        if number == OVERLAP + 1:
            assert jobs[OVERLAP].run.sha not in recorded(jobs[-1])
            jobs[OVERLAP].play()
        for artifact in github.artifacts[: -3 * RETAINED]:
            artifact.expired = True

    commits = [job.run.sha for job in jobs]
    assert recorded(jobs[OVERLAP + 2]) == commits[: OVERLAP + 3]
    assert recorded(jobs[-1]) == commits
    (line,) = [line for line in results_of(jobs[-1]).history.lines if line.metric == "decode"]
    assert None not in line.levels
    assert (line.regressed, line.changes[STEP]) == ([commits[STEP]], pytest.approx(0.08))
    assert [job for job in jobs if "❌" in job.summary] == [jobs[STEP]]
    assert f"came in with commit `{commits[STEP][:7]}`" in jobs[STEP].summary
    creeping = [number for number, job in enumerate(jobs) if "small steps" in job.summary]
    assert creeping
    assert creeping[0] in CREEP[5:]


def test_the_last_commit_of_a_push_is_not_blamed_for_the_others(project, github):
    first = project.push(100)
    project.commit(130)
    project.commit(files={"README": "Innocent"})
    summary = project.job(github.push(before=first.run.sha)).play().summary
    assert "1 Regression" in summary
    assert "may come from any commit since the previous baseline" in summary
    assert "came in with commit" not in summary


def test_history_crosses_an_overlapping_push_of_many_commits(project, github):
    first = project.push(100)
    project.commit()
    slow = project.job(github.push()).play(until="Measure")
    for _ in range(22):
        project.git.git("commit", "--allow-empty", "-m", "Nothing")
    project.git.branch("main")
    big = project.job(github.push(before=slow.run.sha)).play()
    slow.play()
    last = project.push(100)
    assert recorded(last) == [job.run.sha for job in (first, slow, big, last)]


def test_a_schedule_keeps_the_history_of_a_quiet_branch_alive(project, github):
    commits = [project.push(100).run.sha for _ in range(3)]
    for _ in range(2):
        for artifact in github.artifacts[:-3]:
            artifact.expired = True
        assert recorded(project.job(github.add_run("schedule")).play()) == commits


def test_a_pull_request_gets_history_while_its_base_is_being_measured(project, github):
    earlier = project.push(100).run.sha
    project.commit(100)
    project.job(github.push()).play(until="Measure")
    assert recorded(project.pull_request(130)) == [earlier]


def test_a_step_from_a_pinned_release_is_not_recorded_as_the_commits_own(project):
    release = project.push(100).run.sha
    between = project.push(110).run.sha
    assert recorded(project.push(110, baseline=release)) == [release, between]


@pytest.mark.parametrize("fault", ["build", "cancel", "search", "no phone"])
def test_a_run_that_went_wrong_hides_no_history(project, github, fault):
    commits = [project.push(100 + number).run.sha for number in range(3)]
    for artifact in github.stored("results")[:-1]:
        artifact.expired = True
    inputs = {"build": {"build": "false"}, "no phone": {"devices": "ios"}}.get(fault, {})
    if fault == "no phone":
        project.git.folder.joinpath("a.ipa").write_text("")
        inputs |= {"binary": "a.ipa", "name": "bench", "store_build": "false", "build": "true"}
    nightly = project.job(github.add_run("schedule"), **inputs)
    if fault == "search":
        github.fail("GET .*/artifacts", times=4)
    if fault == "cancel":
        nightly.play(until="Measure").cancel()
    assert nightly.play().status in (2, 3)
    assert len(github.stored("results")) == 4

    history = results_of(project.push(103)).history
    assert [entry.commit for entry in history.entries][:-1] == commits
    (line,) = [line for line in history.lines if line.metric == "decode"]
    assert line.levels == [100, 101, 102, 103]


@pytest.mark.parametrize("build", ["true", "false"])
def test_a_re_run_keeps_the_history_of_the_artifact_that_it_replaces(project, github, build):
    pushes = [project.push(100 + number) for number in range(3)]
    for artifact in github.stored("results")[:-1]:
        artifact.expired = True
    project.job(pushes[-1].run, build=build).play()
    (line,) = [it for it in results_of(project.push(103)).history.lines if it.metric == "decode"]
    assert line.levels == [100, 101, 102, 103]


def test_releases_are_noted_before_old_entries_are_thinned_out(project, github, monkeypatch):
    github.server_url = github.url
    monkeypatch.setattr("devbench.action.search.RECENT_BASELINES", 3)
    for number in range(3):
        project.push(100 + number)
    project.commit(files={"VERSION": "1.0"})
    project.git.git("tag", "--annotate", "--message", "First", "v1.0")
    entries = results_of(project.push(103)).history.entries
    assert [entry.releases for entry in entries] == [{}, {}, {"v1.0": 1}, {}]
