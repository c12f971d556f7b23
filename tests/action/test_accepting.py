"""The label `devbench-accept` covers what the comment showed."""

import pytest

from tests.action.project import results_of, suite
from tests.rig.github import READ_ONLY

GATE = {"config": "devbench.yml", "fail_on": "regressed"}
LABEL = "devbench-accept"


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


@pytest.mark.parametrize("how", ["never", "read-only"])
def test_where_no_comment_can_record_it_the_label_covers_all(project, github, how):
    run = propose(project, a=130)
    github.label(github.pulls[1], LABEL)
    inputs = {"comment": "never"} if how == "never" else {"token": github.token(READ_ONLY)}
    assert play(project, run, **inputs).status == 0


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
