import pytest

from tests.act.comments import row, title

MODELS = {"pixel": "Pixel 8", "galaxy": "SM-S911B", "xperia": "XQ-DQ54"}
ALL_PASSED = dict.fromkeys(("build", "measure-1", "measure-2", "measure-3", "report"), "success")
WORKFLOW = ".github/workflows/devbench.yml"


@pytest.mark.timeout(600)
@pytest.mark.thorough
def test_three_jobs_give_one_comment_which_names_a_job_that_died(act, github, lab, project):
    """The build comes through an artifact too, and so without its executable bit."""
    for model in MODELS.values():
        lab.phone(model=model)
    project.adopt("several-runners")
    assert act.run(github.push()).jobs == ALL_PASSED

    repository = github.repository
    repository.branch("topic")
    project.change_to("slower")
    pull = github.open_pull("topic")
    assert act.run(github.pull_request(pull)).jobs == ALL_PASSED
    [comment] = github.comments
    assert title(comment.body) == "❌ 1 Regression"
    for phone in MODELS:
        assert "% slower" in row(comment.body, phone)

    measure = "      - uses: org/devbench-action@v1\n"
    die = "      - if: matrix.phone == 'galaxy'\n        run: kill -KILL $$\n"
    dying = (repository.folder / WORKFLOW).read_text().replace(measure, die + measure, 1)
    repository.commit({WORKFLOW: dying, "source": "mended"})
    # Once one job of a matrix has failed, act gives that result to those that end after it.
    jobs = act.run(github.pull_request(pull)).jobs
    assert (jobs["measure-2"], jobs["report"]) == ("failure", "success")
    assert github.comments == [comment]
    assert title(comment.body).startswith("⚠️")
    assert "galaxy" in comment.body
    assert [phone for phone in MODELS if row(comment.body, phone)] == ["pixel", "xperia"]
