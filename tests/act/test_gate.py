"""The README's workflow, with a real compiler, on the days when base has no artifact."""

import os

import pytest

from tests.act.comments import title
from tests.act.test_readme import by_copying

WORKFLOW = ".github/workflows/devbench.yml"
# It reports the work that it counted: a clock would report the load on the test machine.
SOURCE = r"""
#include <stdio.h>
#include "trunk.h"
#include "lower.h"
#include "change.h"
int main(void) {
  volatile long steps = 0;
  while (steps < 1000L * TRUNK * LOWER * PERCENT) steps++;
  fputs(GREETING, stderr);
  printf("{\"metric\": \"decode\", \"value\": %ld, \"unit\": \"ns\"}\n", steps);
}
"""
BUILD = """#!/bin/sh
set -e
PATH='{path}'
git rev-parse HEAD >> '{log}'
mkdir -p build
c++ -O2 bench.cc -o build/llama-bench
"""


def change(percent, greeting=""):
    return {"change.h": f'#define PERCENT {percent}\n#define GREETING "{greeting}"\n'}


@pytest.mark.thorough
@pytest.mark.parametrize("day", ["stack", "no run", "expired", "queue"])
def test_a_slowdown_fails_and_an_innocent_change_passes_on_any_base(
    act, github, lab, tmp_path, day
):
    lab.phone(model="Pixel 8")
    git, log = github.repository, tmp_path / "built"
    path = f"{act.machine.rig / 'conda/bin'}:{os.environ['PATH']}"
    files = {"bench.cc": SOURCE, "models/tiny.gguf": "weights", ".gitignore": "build"}
    files |= {"trunk.h": "#define TRUNK 1\n", "lower.h": "#define LOWER 1\n"} | change(100)
    files[WORKFLOW] = by_copying(git)[WORKFLOW] + "          fail-on: failed, regressed\n"
    git.commit(files | {"scripts/build-android": BUILD.format(path=path, log=log)})
    assert act.run(github.push()).jobs == {"bench": "success"}

    def holds(base, target, start):
        """`start` gives the run for a pull request into `target`, whose base is `base`."""
        for percent, result, said in ((100, "success", "✅"), (130, "failure", "❌ 1 Regression")):
            branch = f"topic-{len(github.pulls)}"
            git.branch(branch, target)
            git.commit(change(percent, branch))
            run = start(github.open_pull(branch, base=target))
            outcome = act.run(run)
            assert outcome.jobs == {"bench": result}
            assert f"[bench] {said}" in outcome.log
            if run.event == "pull_request":
                assert title(github.comments[-1].body).startswith(said)
                assert f"/commit/{base}" in github.comments[-1].body
        git.checkout("main")
        return log.read_text().split().count(base)

    base = git.commit({"trunk.h": "#define TRUNK 2\n"})
    if day == "expired":
        github.upload(
            github.push(), github.stored("results")[0].name[:-40] + base, b""
        ).expired = True
    if day in ("no run", "expired"):
        assert holds(base, "main", github.pull_request) == 1
        return
    git.branch("lower")
    git.commit({"lower.h": "#define LOWER 2\n"})
    lower = github.open_pull("lower")
    if day == "stack":
        below = github.pull_request(lower)
        assert holds(below.sha, "lower", lambda pull: github.pull_request(pull, above=below)) == 1
    else:
        git.checkout("main")
        ahead = github.merge_group(lower)
        assert holds(ahead.sha, "main", lambda pull: github.merge_group(pull, behind=ahead)) == 1
