"""The label `devbench-accept` covers what the comment showed."""

import json

import pytest

from tests.action.project import LABEL, results_of, suite
from tests.rig.github import READ_ONLY

GATE = {"config": "devbench.yml", "fail_on": "regressed"}


@pytest.fixture(autouse=True)
def _base(project):
    project.push(files=suite(a=100, b=100), **GATE)


def play(project, run, **inputs):
    return project.job(run, **GATE | inputs).play()


def propose(project, branch="topic", **milliseconds):
    files = {name: text for name, text in suite(**milliseconds).items() if name in milliseconds}
    return project.propose(branch=branch, files=files)


@pytest.mark.parametrize("worse", [{"b": 500}, {"a": 200}])
def test_what_is_new_or_larger_needs_the_label_again(project, github, worse):
    assert play(project, propose(project, a=130)).status == 1
    github.label(github.pulls[1], LABEL)
    assert play(project, propose(project, a=133)).status == 0
    outgrown = play(project, propose(project, **worse))
    assert outgrown.status == 1
    assert "take the label off" in project.comment
    assert play(project, outgrown.run).status == 1
    github.label(github.pulls[1], LABEL)
    assert play(project, outgrown.run).status == 0


@pytest.mark.parametrize(("role", "then"), [("all", " and re-run the job"), ("accept", "")])
def test_the_comment_asks_for_a_re_run_if_no_workflow_answers_the_label(project, role, then):
    step = {"uses": "org/devbench-action@v1", "with": {"role": role}}
    workflow = {".github/workflows/other.yml": json.dumps({"jobs": {"j": {"steps": [step]}}})}
    play(project, project.propose(files=suite(a=130, b=100) | workflow))
    assert f"add the label `devbench-accept`{then} if that is intended" in project.comment


@pytest.mark.parametrize("how", ["never", "read-only", "fork"])
def test_with_no_comment_the_label_covers_the_commit_that_it_was_added_on(project, github, how):
    inputs = {"never": {"comment": "never"}, "read-only": {"token": github.token(READ_ONLY)}}
    inputs = inputs.get(how, {})
    run = project.propose(files=suite(a=130, b=100), fork="ana/repo" if how == "fork" else None)
    pull = github.pulls[1]
    github.label(pull, LABEL)
    assert play(project, run, **inputs).status == 0
    assert play(project, github.merge_group(pull), **inputs).status == 0
    assert play(project, propose(project, a=500), **inputs).status == 1
    assert play(project, github.merge_group(pull), **inputs).status == 1


@pytest.mark.parametrize("lost", ["GET .*/comments", "GET .*/events", "GET .*/pulls/1"])
def test_a_label_that_cannot_be_read_accepts_nothing_now_or_later(project, github, lost):
    play(project, propose(project, a=110))
    github.label(github.pulls[1], LABEL)
    job = project.job(propose(project, a=500), **GATE).play(until="Judge")
    github.fail(lost, 502, times=8)
    assert job.play().status == 1
    assert play(project, job.run).status == 1


def test_a_garbled_record_accepts_nothing(project, github):
    run = play(project, propose(project, a=110)).run
    github.comments[0].body = project.comment.replace('"shown":{', '"shown":')
    github.label(github.pulls[1], LABEL)
    assert play(project, run).status == 1


def test_a_label_that_comes_as_the_run_ends_covers_only_what_was_shown(project, github):
    play(project, propose(project, a=110))
    job = project.job(propose(project, a=500), **GATE).play(until="Report")
    github.label(github.pulls[1], LABEL)
    job.play()
    project.job(github.labelled(github.pulls[1], LABEL), checkout=False, role="accept").play()
    assert project.state(job.run) == "failure"


def test_the_label_covers_no_suite_that_ran_only_in_the_queue(project, github):
    play(project, propose(project, a=130))
    github.label(github.pulls[1], LABEL)
    assert play(project, github.merge_group(github.pulls[1]), name="long", build="true").status == 1


def test_an_open_pull_requests_label_covers_no_push_to_its_branch(project, github):
    play(project, propose(project, "develop", a=130))
    github.label(github.pulls[1], LABEL)
    assert play(project, github.push("develop")).status == 1


def test_a_looser_check_passes_only_with_the_label_and_only_so_far(project, github):
    def loosen(threshold):
        files = suite(a=101, b=100)
        files["devbench.yml"] += f"threshold: {threshold}\n"
        return play(project, project.propose(files=files), fail_on="not-checked").run

    run = loosen("20%")
    assert project.state(run) == "failure"
    assert (project.label().outputs["status"], project.state(run)) == ("passed", "success")
    assert project.state(loosen("90%")) == "failure"


@pytest.mark.parametrize(("labelled", "status"), [((1, 2), 0), ((2,), 1), ((1,), 1)])
def test_a_push_of_several_pull_requests_heeds_each_label(project, github, labelled, status):
    before = project.git.resolve("main")
    play(project, propose(project, "one", a=130))
    play(project, propose(project, "two", b=130))
    for number in labelled:
        github.label(github.pulls[number], LABEL)
    for pull in github.pulls.values():
        github.merge(pull)
    assert play(project, github.push(before=before)).status == status


def test_the_label_holds_in_the_queue(project, github):
    play(project, propose(project, a=130))
    assert play(project, github.merge_group(github.pulls[1])).status == 1
    github.label(github.pulls[1], LABEL)
    assert play(project, github.merge_group(github.pulls[1])).status == 0


def test_the_pages_agree_with_the_comment(project, github, for_real):
    run = play(project, propose(project, a=130)).run
    github.label(github.pulls[1], LABEL)
    play(project, run)
    light, full = github.stored("results")[-1].files()["report.html"], github.stored("page")[-1]
    for text in (project.comment, light.decode(), full.archive.decode()):
        assert "1 Accepted Regression" in text


def test_a_relays_comment_holds_a_forks_label_to_what_it_showed(project, github):
    run = project.propose(branch="alice/a", files=suite(a=130, b=100), fork="alice/repo")
    assert play(project, run).status == 1
    project.reporter(github.workflow_run(run))
    github.label(github.pulls[1], LABEL)
    assert play(project, run).status == 0
    assert play(project, propose(project, "alice/a", b=500)).status == 1


def test_only_and_confirm_are_heeded(project):
    run = propose(project, a=130)
    job = play(project, run, only="b", confirm="5m")
    assert (job.status, [one.benchmark for one in results_of(job).results]) == (0, ["b"])
    assert "confirm: " in play(project, run, confirm="soon").summary
    assert play(project, run, only="c").status == 2
