"""What the action leaves in the job's environment, and what it lets into the benchmark's."""

import json

import pytest

from tests.act.conftest import Project
from tests.rig.act.runner import Act
from tests.rig.github import Repository, serve
from tests.rig.tls import private_authority

WORKFLOW = """
on: push
jobs:
  benchmark:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v7
      - run: ./look before
      - uses: org/devbench-action@v1
        id: devbench
        with: {binary: look, args: benchmark, devices: host}
      - run: ./look after && test -s "$RESULTS"
        env:
          RESULTS: ${{ steps.devbench.outputs.results }}
"""

LOOK = """#!/usr/bin/env python3
import json, os, pathlib, sys

def environment(process):
    entries = pathlib.Path(f"/proc/{process}/environ").read_text().split("\\0")
    return dict(entry.split("=", 1) for entry in entries if entry)

def parent(process):
    return int(pathlib.Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])

seen = {"own": dict(os.environ), "python": sys.executable, "files": sorted(os.listdir())}
if sys.argv[1] == "benchmark":
    step = os.getpid()
    while b"launch.py" not in pathlib.Path(f"/proc/{step}/cmdline").read_bytes():
        step = parent(step)
    seen["step"] = environment(step)
pathlib.Path(os.environ["SEEN"], sys.argv[1]).write_text(json.dumps(seen))
print(json.dumps({"metric": "decode", "value": 41.2, "unit": "ms"}))
"""


def test_the_job_is_left_as_it_was_and_the_measuring_step_has_no_token(act, github, tmp_path):
    act.env["SEEN"] = str(tmp_path)
    github.repository.commit({".github/workflows/bench.yml": WORKFLOW, "look": LOOK})
    run = github.push()
    assert act.run(run).jobs == {"benchmark": "success"}
    before, benchmark, after = (
        json.loads((tmp_path / name).read_text()) for name in ("before", "benchmark", "after")
    )

    assert after["python"] == before["python"] == benchmark["python"]
    assert after["files"] == before["files"]
    changed = {name for name, _ in before["own"].items() ^ after["own"].items()}
    assert changed <= {"GITHUB_ACTION", "RESULTS"}

    # INPUT_TOKEN is act's own doing: GitHub does not export a composite action's inputs.
    assert {name for name, value in benchmark["step"].items() if run.token in value} <= {
        "INPUT_TOKEN"
    }
    assert run.token not in json.dumps(benchmark["own"])
    assert not {"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH"} & set(benchmark["own"])


@pytest.mark.thorough
def test_uploads_trust_the_authority_that_another_variable_names(machine, lab, tmp_path):
    certificate, tls = private_authority(tmp_path)
    lab.phone(model="Pixel 8")
    with serve(Repository(tmp_path / "behind a proxy"), tls) as github:
        act = Act(machine, github, tmp_path / "act")
        act.env |= lab.env | {"SSL_CERT_FILE": str(certificate)}
        act.env["DEVBENCH_CACHE_DIR"] = str(tmp_path / "cache")
        Project(github.repository, machine.rig / "workloads").adopt("google-benchmark")
        assert act.run(github.push()).jobs == {"bench": "success"}
        assert github.stored("results")
