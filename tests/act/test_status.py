"""The workflows that `devbench init` writes, for a team that requires the status."""

import subprocess
import sys

import pytest

from tests.act.comments import title
from tests.action.project import LABEL


@pytest.mark.thorough
@pytest.mark.timeout(900)
def test_the_status_follows_a_regression_the_label_a_graver_push_and_a_fix(act, github, tmp_path):
    git, launches = github.repository, tmp_path / "launches"

    def commit(milliseconds):
        line = f'{{"metric": "decode", "value": {milliseconds}, "unit": "ms"}}'
        return git.commit({"bench": f"#!/bin/sh\necho >> {launches}\necho '{line}'\n"})

    def measure(run):
        run.workflow = ".github/workflows/devbench.yml"
        assert act.run(run).jobs == {"bench": "success"}
        return github.states(run.head_sha)

    commit(100)
    init = ["init", "--device", "host", "--build", "true", "bench"]
    subprocess.run([sys.executable, "-m", "devbench", *init], cwd=git.folder, check=True)
    git.commit()
    measure(github.push())

    git.branch("topic")
    slow, pull = commit(130), github.open_pull("topic")
    context = "devbench: devbench (devbench.yml)"
    assert measure(github.pull_request(pull)) == {context: "failure"}

    launches.unlink()
    github.label(pull, LABEL)
    assert act.run(github.labelled(pull, LABEL)).jobs == {"accept": "success"}
    assert (github.states(slow), launches.exists()) == ({context: "success"}, False)
    assert title(github.comments[0].body).startswith("⚠️")

    graver = commit(200)
    assert measure(github.pull_request(pull)) == {context: "failure"}

    commit(100.1)
    assert measure(github.pull_request(pull)) == {context: "success"}
    [comment] = github.comments
    print(comment.body)
    assert title(comment.body).startswith("✅")
    assert any("fixed" in line and graver[:7] in line for line in comment.body.splitlines())


@pytest.mark.thorough
@pytest.mark.timeout(900)
def test_the_cells_of_a_matrix_get_a_status_each(act, github):
    workflow = """\
on: push
jobs:
  bench:
    runs-on: self-hosted
    strategy: {matrix: {cc: [gcc, clang]}, max-parallel: 1}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: org/devbench-action@v1
        with: {binary: bench, devices: host}
"""
    bench = """#!/bin/sh\necho '{"metric": "decode", "value": 1, "unit": "ms"}'\n"""
    commit = github.repository.commit({".github/workflows/bench.yml": workflow, "bench": bench})
    act.run(github.push())
    assert sorted(github.states(commit)) == [
        f"devbench: bench, {cc} (bench.yml) on the branch" for cc in ("clang", "gcc")
    ]
