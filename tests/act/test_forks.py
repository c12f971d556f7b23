import pytest

from tests.act.comments import row, title


@pytest.mark.thorough
def test_a_forks_pull_request_gets_its_comment_through_workflow_run(act, github, lab, project):
    lab.phone(model="Pixel 8")
    github.private = False
    project.adopt("forks")
    assert act.run(github.push()).jobs == {"bench": "success"}

    github.repository.branch("outsider/topic")
    head = project.change_to("slower")
    pull = github.open_pull("outsider/topic", fork="outsider/repo")
    measuring = github.pull_request(pull)
    assert act.run(measuring).jobs == {"bench": "success"}
    assert github.comments == []

    assert act.run(github.workflow_run(measuring)).jobs == {"comment": "success"}
    [comment] = github.comments
    assert comment.number == pull.number
    assert title(comment.body) == "❌ 1 Regression"
    assert "% slower" in row(comment.body, "Pixel 8")
    assert head[:7] in comment.body
    assert "fork" in comment.body
