"""`run --against`, `ab` and `bisect`, in real git repositories with a real compiler."""

import json
import subprocess
import sys

import pytest

from devbench.system.cache import cache_dir
from tests.payloads.repository import Repository, snapshot
from tests.rig.phones import lab  # noqa: F401
from tests.user import reports

BUILD = "mkdir -p build && cc bench.c -o build/bench && echo >> $BUILDS"
CONFIG = "benchmarks: {bench: {binary: build/bench}}\n"


def source(milliseconds):
    """It reports that time, give or take a little that differs from launch to launch."""
    return f"""#include <stdio.h>
#include <unistd.h>
int main(void) {{
  double took = {milliseconds} * (1 + getpid() % 7 * 0.001);
  printf("{{\\"metric\\": \\"decode\\", \\"value\\": %f, \\"unit\\": \\"ms\\"}}\\n", took);
}}
"""


class History(Repository):
    def make(self, count, steps, broken=()):
        """A first commit and `count` more. Each in `steps` multiplies the time from there on."""
        files = {"devbench.yml": CONFIG, ".gitignore": "build\ndevbench-out\n"}
        self.commits, time = [self.commit(files | {"bench.c": source(100)})], 100
        for number in range(1, count + 1):
            time *= steps.get(number, 1)
            text = "no C" if number in broken else source(time)
            self.commits.append(self.commit({"bench.c": text}, f"Step {number}"))
        return self.commits


@pytest.fixture
def history(project, tmp_path, monkeypatch):
    monkeypatch.setenv("BUILDS", str(tmp_path / "builds"))
    made = History(project.root)
    made.builds = lambda: len((tmp_path / "builds").read_text())
    return made


def against(project, *args):
    options = "--build", BUILD, "--device", "host", "--format", "json"
    return project.devbench("run", "--against", *args, *options)


def bisect(project, good, *args, device="host"):
    return project.devbench("bisect", good, "main", "--build", BUILD, "--device", device, *args)


def test_a_dirty_working_tree_is_built_and_paired_without_being_touched(project, history):
    history.make(0, {})
    project.write("bench.c", '#include "new.h"\n' + source("TIME"))
    project.write("new.h", "#define TIME 130")
    before = snapshot(project.root)
    assert against(project, "main").row()["verdict"] == "regressed"
    assert snapshot(project.root, "devbench-out") == before
    history.git("checkout", "bench.c")
    assert against(project, "main").row()["verdict"] == "unchanged"
    assert history.builds() == 3


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--against", "mian", "--build", "true"], "'mian' is no commit"),
        (["--against", "main"], "with --build"),
        (["--build", "make"], "go together"),
        (["--against", "main", "--build", "echo no rule; false"], "does not build"),
    ],
)
def test_bad_input_to_against_is_named(project, history, args, said):
    history.make(0, {})
    ran = project.devbench("run", "--device", "host", *args)
    assert (ran.status, said in ran.err) == (2, True)


def test_ab_pairs_each_later_value_with_the_first_and_names_them(project):
    project.program(reports("$((800 / $1)).1"))
    args = "--device", "host", "--", "./bench", "{threads}"
    ran = project.devbench("ab", "--format", "json", "--vary", "threads=4, 8,2", *args)
    found = [
        (row["params"]["threads"], row["verdict"], row["base"])
        for row in ran.report["comparisons"]
        if row["gates"]
    ]
    level = pytest.approx(200.1)
    assert (ran.status, found) == (0, [("8", "improved", level), ("2", "regressed", level)])
    text = project.devbench("ab", "--vary", "threads=4,2", *args).out
    assert text.startswith("threads=2 against threads=4: 1 worse\n")
    assert "❌" not in text
    assert [path.name for path in project.root.iterdir()] == ["bench"]


def test_ab_varies_a_resource_of_the_configs_benchmarks_that_use_it(project):
    project.program(reports('$(cat "$1")'))
    project.write("q4.bin", "50.1")
    project.write("q8.bin", "90.1")
    project.write(
        "devbench.yml",
        """
        devices: host
        benchmarks:
          llm: {binary: bench, args: "{model}", resources: {model: "{size}.bin"}}
          other: {binary: bench}
        """,
    )
    row = project.devbench("ab", "--vary", "size=q4,q8", "--format", "json").row()
    assert (row["base"], row["head"]) == pytest.approx((50.1, 90.1))


@pytest.mark.parametrize(("vary", "said"), [("threads=4", "two or more"), ("n=1,2", "uses {n}")])
def test_bad_input_to_ab_is_named(project, vary, said):
    project.program(reports(1))
    ran = project.devbench("ab", "--vary", vary, "--", "./bench")
    assert (ran.status, said in ran.err) == (2, True)


@pytest.mark.thorough
@pytest.mark.parametrize("device", ["host", "android"])
def test_bisect_finds_one_of_64_commits_past_one_that_does_not_build(
    project, history, request, device
):
    if device == "android":
        request.getfixturevalue("lab").phone()
    commits = history.make(64, {41: 1.1}, broken={32})
    before = snapshot(project.root)
    ran = bisect(project, commits[0], "--format", "json", device=device)
    assert (ran.status, ran.report["culprits"], ran.report["exact"]) == (0, [commits[41]], True)
    assert ran.report["skipped"] == [commits[32]]
    assert history.builds() + 1 == ran.report["builds"] <= 10
    assert snapshot(project.root) == before


@pytest.mark.thorough
def test_bisect_says_when_two_commits_share_the_blame(project, history):
    commits = history.make(8, {2: 1.1, 7: 1.2})
    text = bisect(project, commits[0]).out
    assert text.startswith("2 changes share the blame.")
    assert [f"{commits[n][:7]} Step {n}" in text for n in (2, 7)] == [True, True]


def test_bisect_gives_a_range_where_the_culprits_parent_does_not_build(project, history):
    commits = history.make(4, {3: 1.3}, broken={2})
    report = bisect(project, commits[0], "--format", "json").report
    assert (report["culprits"], report["exact"]) == (commits[2:4], False)


def test_bisect_follows_a_merged_branch_with_todays_config(project, history):
    history.make(0, {})
    history.git("checkout", "-b", "release")
    good = history.commit({"NEWS": ""})
    history.git("checkout", "main")
    history.commit({"devbench.yml": CONFIG.replace("{bench:", "{renamed:")})
    history.git("merge", "release")
    slow = history.commit({"bench.c": source(200)})
    assert bisect(project, good, "--format", "json").report["culprits"] == [slow]


def test_bisect_lists_no_commit_whose_build_is_its_parents(project, history, monkeypatch):
    commits = history.make(4, {3: 2})
    monkeypatch.setattr("devbench.stats.bisection.Bisection.search", lambda _, ends: [ends])
    report = bisect(project, commits[0], "--format", "json").report
    assert (report["culprits"], report["exact"]) == ([commits[3]], True)


def test_bisect_finds_a_5_per_cent_slowdown_and_launches_no_equal_builds(project, history, lab):  # noqa: F811
    lab.phone()
    commits = history.make(4, {3: 1.05})
    ran = bisect(project, commits[0], "--format", "json", device="android")
    assert (ran.report["culprits"], ran.report["skipped"]) == ([commits[3]], [])
    assert "2 commits before it: unchanged" in ran.err
    (step,) = cache_dir().glob(f"bisect/*/step-{commits[0][:12]}-{commits[2][:12]}")
    assert project.result(step).trials == []


def test_bisect_first_proves_that_the_ends_differ(project, history):
    commits = history.make(8, {})
    ran = bisect(project, commits[0])
    assert (ran.status, "nothing to search for" in ran.prose, history.builds()) == (1, True, 2)
    assert "not an ancestor" in project.devbench("bisect", "main", commits[0], "--build", "x").err


@pytest.mark.thorough
def test_a_killed_bisect_leaves_the_checkout_alone_and_goes_on(project, history):
    commits = history.make(8, {3: 1.2})
    before = snapshot(project.root)
    command = [sys.executable, "-m", "devbench", "bisect", commits[0], "main", "--build", BUILD]
    command += ["--device", "host", "--format", "json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        assert any("before it:" in line for line in first.stderr)
        first.kill()
    assert snapshot(project.root) == before
    report = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    assert report["culprits"] == [commits[3]]
    assert report["builds"] <= 2
