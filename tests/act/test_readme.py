"""A newcomer's way from an empty repository to a first comment."""

import json
import subprocess
import sys

import pytest

from tests.act.comments import title
from tests.project import workflows

BUILD = "#!/bin/sh\nmkdir -p build && cp source build/llama-bench\n"
FIRST_RELEASE = """\
on: {push: {branches: [main]}, pull_request: {}}
permissions: {actions: read, contents: read, pull-requests: write}
jobs:
  bench:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - run: scripts/build-android
      - uses: org/devbench-action@v1
        with:
          binary: build/llama-bench
          args: -m {model} -t 4 -o json
          resources: model=models/tiny.gguf
"""


def llama_bench(tokens_a_second):
    """Prints what llama-bench would, if it is given the model."""
    test = {"build_commit": "0", "model_type": "tiny", "n_prompt": 0, "n_gen": 32, "n_threads": 4}
    test |= {"avg_ts": tokens_a_second, "samples_ts": [tokens_a_second] * 2}
    return f"#!/system/bin/sh\ngrep -q weights \"$2\" && echo '{json.dumps([test])}'\n"


def by_copying(repository):
    (workflow,) = [text for page, text in workflows.whole().items() if page.startswith("README")]
    return {".github/workflows/devbench.yml": workflow}


def by_init(repository):
    subprocess.run(["scripts/build-android"], cwd=repository.folder, check=True)
    init = [
        "init",
        "--build",
        "scripts/build-android",
    ]
    program = ["--", "build/llama-bench", "-m", "models/tiny.gguf"]
    subprocess.run(
        [sys.executable, "-m", "devbench", *init, *program], cwd=repository.folder, check=True
    )
    written = ("devbench.yml", ".github/workflows/devbench.yml")
    return {name: (repository.folder / name).read_text() for name in written}


def for_the_first_release(repository):
    return {".github/workflows/devbench.yml": FIRST_RELEASE}


@pytest.mark.parametrize(
    "adopt",
    [
        by_copying,
        *(pytest.param(it, marks=pytest.mark.thorough) for it in (by_init, for_the_first_release)),
    ],
)
def test_the_readme_leads_to_a_comment(act, github, lab, adopt):
    lab.phone(model="Pixel 8")
    repository = github.repository
    files = {"scripts/build-android": BUILD, "models/tiny.gguf": "weights", ".gitignore": "build"}
    repository.commit(files | {"source": llama_bench(52.71)})
    repository.commit(adopt(repository))
    first = act.run(github.push())
    assert first.jobs == {"bench": "success"}
    assert "\x1b[2K" not in first.log, "act gives a step a terminal, but a log is never redrawn"

    repository.branch("topic")
    repository.commit({"source": llama_bench(42.17)})
    assert act.run(github.pull_request(github.open_pull("topic"))).jobs == {"bench": "success"}
    [comment] = github.comments
    assert title(comment.body) == "❌ 1 Regression"
    assert "20% slower" in comment.body
    assert "| llama-bench | Pixel 8 |" in comment.body
    if adopt is not for_the_first_release:
        assert not github.stored("build")
        assert stored_at_the_manuals_rate(github) < 300e6


def stored_at_the_manuals_rate(github):
    """Bytes, with 50 runs a day of which 10 have news, if each is as big as the last one here."""
    results, page = github.stored("results")[-1], github.stored("page")[-1]
    print(len(results.archive), results.days, len(page.archive), page.days)
    return 50 * len(results.archive) * (results.days or 90) + 10 * len(page.archive) * page.days
