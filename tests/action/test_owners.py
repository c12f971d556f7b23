"""Workflows, jobs and cells of a matrix that get one default name are kept apart."""

import json
import re

import pytest

from tests.action.project import program, results_of

WORKFLOW = ".github/workflows/bench.yml"


def workflow(**jobs):
    steps = {job: [{"uses": "org/devbench-action@v1", "with": jobs[job]}] for job in jobs}
    return {WORKFLOW: json.dumps({"jobs": {job: {"steps": steps[job]} for job in jobs}})}


def play(project, run, milliseconds, job="", matrix=None, **inputs):
    """The job has built the program in its own way."""
    played = project.job(run, **inputs)
    played.environment = {"GITHUB_JOB": job}
    if matrix:
        played.environment |= {"DEVBENCH_MATRIX": json.dumps(matrix)}
    (played.workspace / "bench").write_text(program(milliseconds))
    played.play()
    project.git.git("restore", "bench")
    return played


def elsewhere(run):
    run.workflow = ".github/workflows/debug.yml"
    return run


def test_two_workflows_keep_their_own_baseline_comment_and_status(project, github):
    project.push(100)
    play(project, elsewhere(github.add_run("schedule")), 300)
    run = project.propose()
    assert play(project, run, 150).outputs["status"] == "regressed"
    debug = play(project, elsewhere(github.pull_request(github.pulls[1])), 300)
    assert (debug.outputs["status"], len(github.comments)) == ("passed", 2)
    assert github.states(run.head_sha) == {
        "devbench: bench (bench.yml)": "failure",
        "devbench: bench (debug.yml)": "success",
    }


def test_a_name_joins_workflows(project, github):
    project.commit(100)
    play(project, elsewhere(github.add_run("schedule")), 100, name="bench")
    assert project.pull_request(150, name="bench").outputs["status"] == "regressed"


@pytest.mark.parametrize(
    ("release", "debug"),
    [
        ({"job": "a"}, {"job": "b"}),
        ({"matrix": {"O": 2}, "name": "all"}, {"matrix": {"O": 0}, "name": "all"}),
    ],
)
def test_two_jobs_of_one_run_keep_their_own(project, github, release, debug):
    project.commit(100, files=workflow(a={"binary": "bench"}, b={"binary": "debug/bench"}))
    push = github.push()
    play(project, push, 100, **release)
    play(project, push, 300, **debug)
    run = project.propose()
    jobs = [play(project, run, 150, **release), play(project, run, 300, **debug)]
    assert [job.outputs["status"] for job in jobs] == ["regressed", "passed"]
    assert len({re.search("Suite <b>.*</b>", one.body)[0] for one in github.comments}) == 2
    project.label()
    assert list(github.states(run.head_sha).values()) == ["success", "success"]


@pytest.mark.parametrize(
    ("jobs", "how"),
    [
        ({"a": {"binary": "bench"}, "b": {"binary": "other"}, "c": {"role": "report"}}, {}),
        ({"a": {"name": "${{ matrix.suite }}"}}, {"matrix": {"suite": "bench"}, "name": "bench"}),
    ],
)
def test_a_job_with_no_namesake_keeps_its_artifacts_names(project, github, jobs, how):
    commit = project.commit(100, files=workflow(**jobs))
    play(project, github.push(), 100, job="a", **how)
    assert github.stored("results")[0].name == f"devbench-results-bench-all-{commit}"


@pytest.mark.parametrize(("release", "lengths"), [("this", [2, 1]), ("earlier", [2, 2])])
def test_the_history_goes_on_when_a_namesake_comes(project, github, release, lengths):
    project.commit(100, files=workflow(a={"binary": "bench"}))
    first = play(project, github.push(), 100, job="a").run
    if release == "earlier":
        (artifact,) = github.stored("results")
        files = {name: data for name, data in artifact.files().items() if name != "origin.json"}
        github.upload(first, artifact.name, files)
    project.commit(files=workflow(a={"binary": "bench"}, b={"binary": "bench"}))
    push = github.push()
    jobs = [play(project, push, 100, job="a"), play(project, push, 300, job="b")]
    assert [len(results_of(job).history.entries) for job in jobs] == lengths
    assert jobs[1].outputs["status"] == "not-checked"
