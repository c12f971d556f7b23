"""`--only` takes a metric's name, and the command that a report offers runs as it stands."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from devbench.judge import judge
from devbench.report import Context
from devbench.report.commands import reproduce
from tests.user import reports

SUITE = """
devices: host
benchmarks:
  kernels: {binary: bench, filter: "--only={entries}"}
  other: {binary: other}
"""


def write(project, slow=100.1):
    """Return the file in which the kernels' launches list their arguments."""
    calls = project.root.parent / "calls"
    rest = f'[ -n "$1" ] || {reports(slow, "dot/q8_0")}'
    project.program(f'echo "$1" >> {calls}', reports(slow, "dot/q4_0"), rest)
    project.program(reports(5.1), name="other")
    project.write("devbench.yml", SUITE)
    return calls


def gating(ran):
    return [(row["metric"], row["verdict"]) for row in ran.report["comparisons"] if row["gates"]]


@pytest.mark.parametrize(("slow", "status"), [(130.1, "regressed"), (100.2, "passed")])
def test_only_a_metrics_entry_is_launched_and_judged(project, slow, status):
    calls = write(project)
    project.store_baseline()
    write(project, slow).unlink()
    ran = project.against_baseline("--only", "dot/q4_0")
    assert ([name for name, _ in gating(ran)], ran.report["status"]) == (["dot/q4_0"], status)
    assert set(calls.read_text().splitlines()[2:]) == {"--only=dot/q4_0"}
    assert "other" not in ran.err


def test_with_nothing_stored_one_launch_tells_which_benchmark_has_it(project):
    write(project)
    assert gating(project.devbench("run", "--only", "decode", "--format", "json")) == [
        ("decode", "new")
    ]
    ran = project.devbench("run", "--only", "encode")
    assert ran.status == 2
    assert "no benchmark named 'encode', and no such metric was reported" in ran.err


def test_the_command_that_reproduces_builds_both_sides_and_launches_the_slow_entry(project):
    def git(*words):
        who = "-c", "user.name=A", "-c", "user.email=a@example.com"
        return subprocess.check_output(["git", *who, *words], cwd=project.root, text=True).strip()

    def commit(slow):
        write(project, slow)
        (project.root / "bench").replace(project.root / "source")
        git("add", "source", "other", "devbench.yml")
        git("commit", "-m", "Change it")
        return git("rev-parse", "HEAD")

    git("init")
    base, _ = commit(100.1), commit(130.1)
    write(project)
    project.store_baseline()
    write(project, 130.1)
    project.against_baseline()
    (project.root / "bench").unlink()
    part = project.stored()
    part.baseline.commit = base
    slower = judge(part).where(lambda verdict: verdict == "regressed")[:1]
    context = Context(occasion="pull request", build="cp source bench", download="gh run download")
    command = reproduce(slower, context, [part])
    assert "--only 'dot/q4_0 of kernels'" in command
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path}
    printed = subprocess.check_output(["sh", "-c", command], cwd=project.root, env=env, text=True)
    assert "1 Regression" in printed
