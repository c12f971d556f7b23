"""`devbench run --record` keeps a history with no GitHub."""

import pytest

from tests.rig.github.repository import Repository
from tests.user import reports

IN_PLACE = "run", "--record", "--baseline", "trend", "--out", "trend", "--launches", "3"


@pytest.fixture
def repository(project):
    project.config("profile: never")
    project.write(".gitignore", "trend\nnext\ndevbench-out\n")
    return Repository(project.root)


def commit(project, repository, milliseconds):
    project.program(reports(milliseconds))
    return repository.commit()


def test_each_run_adds_its_commit_and_a_second_run_of_one_changes_nothing(project, repository):
    first = commit(project, repository, 100)
    repository.git("tag", "v1.0")
    assert project.devbench(*IN_PLACE).status == 0
    second = commit(project, repository, 101)
    project.devbench(*IN_PLACE)
    commit(project, repository, 150)
    last = repository.commit()
    project.devbench(*IN_PLACE, "--launches", "12")
    history = project.stored("trend").history
    assert [(it.commit, it.parent, it.releases) for it in history.entries] == [
        (first, None, {"v1.0": 0}),
        (second, True, {}),
        (last, False, {}),
    ]
    assert (history.lines[0].levels, len(history.lines[0].gaps) > 0) == ([100, 101, 150], True)
    assert f"regressed at {second[:7]}..{last[:7]}" in project.devbench("history", "trend").out

    assert "in the history already" in project.devbench(*IN_PLACE).err
    assert project.stored("trend").history == history


def test_what_would_lose_or_falsify_the_history_is_refused(project, repository):
    older = commit(project, repository, 100)
    commit(project, repository, 101)
    project.devbench("run", "--record", "--out", "trend", "--launches", "1")
    before = project.results("trend")

    def refusal(*arguments):
        ran = project.devbench(*arguments)
        assert (ran.status, project.results("trend")) == (2, before)
        return " ".join(ran.err.split())

    assert "--baseline trend" in refusal("run", "--record", "--out", "trend")
    assert "Check the path" in refusal("run", "--record", "--baseline", "trnd", "--out", "next")
    assert "of any commit" in refusal("run", "--record", "--base-dir", ".", "--out", "next")
    assert "--mode debug" in refusal(*IN_PLACE, "--mode", "debug")
    repository.checkout(older)
    assert "older than the baseline" in refusal(*IN_PLACE)
    project.program(reports(102))
    assert "Commit or stash" in refusal(*IN_PLACE)
