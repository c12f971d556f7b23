"""With `build`, base is the very commit that is wanted, whether or not it has an artifact."""

import shutil
import subprocess
from pathlib import Path

import pytest

from devbench.system.cache import cache_dir
from tests.action.project import program, results_of

BUILD = '#!/bin/sh\nset -e\necho "$(git rev-parse HEAD)" >> {log}\ncp source bench\n'
GATE = {"build": "./build", "fail_on": "failed, regressed"}


def source(milliseconds):
    return {"source": program(milliseconds)}


@pytest.fixture
def built(project, tmp_path):
    """The commits that were built, in order. Main's only commit has had no run."""
    log = tmp_path / "built"
    script = BUILD.format(log=log)
    project.commit(files=source(100) | {"build": script, ".gitignore": "bench"})
    return lambda: log.read_text().split()


def propose(project, milliseconds, branch="topic", **how):
    return project.propose(branch=branch, files=source(milliseconds), **how)


def test_the_stored_build_comes_first_and_a_base_without_one_is_built_once(project, github, built):
    stored = project.push(**GATE).run.sha
    assert project.job(propose(project, 130, "a"), **GATE).play().status == 1
    assert built().count(stored) == 1

    skipped = project.commit(files=source(200))
    innocent = project.job(project.propose(branch="b", files={"x": ""}), **GATE).play()
    slow = project.job(propose(project, 260, "c"), **GATE).play()
    assert (innocent.status, slow.status, slow.outputs["conclusion"]) == (0, 1, "regressed")
    assert "✅" in innocent.summary
    assert results_of(slow).baseline.commit == skipped
    assert built().count(skipped) == 1


def test_without_build_an_older_baseline_is_no_pass_and_names_the_remedy(project):
    project.push(100)
    project.commit(100)
    project.pull_request(100)
    assert "only an older commit had a baseline" in project.comment
    assert "`build`" in project.comment


def test_a_base_that_does_not_build_gives_its_log_and_yields_to_an_older(project, github, built):
    older = project.push(**GATE).run.sha
    project.git.git("rm", "source")
    broken = project.commit()
    job = project.job(propose(project, 100), **GATE).play()
    assert (job.status, results_of(job).baseline.commit) == (0, older)
    for text in (
        "Not Checked: base does not build",
        f"`{broken[:7]}`, does not build",
        "cannot stat",
    ):
        assert text in project.comment
    assert b"cannot stat" in github.stored("results")[-1].files()["logs/base-build.log"]


def test_the_push_that_brings_the_build_script_says_that_it_is_the_first_baseline(project):
    project.commit(files={".gitignore": "bench"})
    job = project.push(files=source(100) | {"build": "#!/bin/sh\ncp source bench"}, **GATE)
    assert "does not build" in job.summary
    assert "This run is stored as a baseline" in job.summary


def test_a_head_that_does_not_build_is_no_pass(project, built):
    run = project.propose(files={"build": "#!/bin/sh\necho no such header; exit 3"})
    job = project.job(run, **GATE).play()
    assert (job.status, job.outputs["conclusion"]) == (2, "error")
    assert "Head does not build" in project.comment
    assert "no such header" in project.comment


def workflow(command="./build", env="", before=""):
    step = f"{{uses: org/devbench-action@v1, with: {{build: '{command}'}}}}"
    text = f"env: {{{env}}}\njobs: {{a: {{steps: [{before}{step}]}}}}"
    return {".github/workflows/bench.yml": text}


@pytest.fixture
def steered(project, tmp_path):
    """The build multiplies the source's time by its argument and by a variable."""
    template = program("TIME")
    script = f'#!/bin/sh\necho >> {tmp_path}/builds\nsed "s/TIME/$(($(cat time) * ${{1:-1}} '
    script += '* ${SLOW:-1}))/" template > bench\n'
    files = {"template": template, "time": "100", "build": script, ".gitignore": "bench"}
    project.commit(files=files | workflow())

    def play(run, environment=None, **inputs):
        job = project.job(run, **GATE | inputs)
        job.environment = environment or {}
        return job.play()

    play.builds = lambda: len((tmp_path / "builds").read_text())
    return play


@pytest.mark.parametrize("is_stored", [pytest.param(True, marks=pytest.mark.thorough), False])
def test_base_has_its_own_workflows_command_and_variables(project, github, steered, is_stored):
    if is_stored:
        steered(github.push())
    run = project.propose(files=workflow("./build 2", "SLOW: 3"))
    job = steered(run, {"SLOW": "3"}, build="./build 2")
    assert (job.status, results_of(job).results[0].base.metrics[0].launches[0]) == (1, [100])
    assert "Each side was built with its own" in project.comment
    assert steered.builds() == 2


def test_what_a_changed_job_built_is_no_pass_and_serves_no_other(project, steered):
    run = project.propose(branch="a", files=workflow(before="{run: install a slower compiler}, "))
    assert "✅" not in steered(run).summary
    assert "The job that builds has changed" in project.comment
    assert "✅" in steered(project.propose(branch="b", files={"x": ""})).summary
    assert steered.builds() == 4


def test_a_kept_build_serves_only_in_the_environment_that_made_it(project, github, steered):
    steered(github.push(), {"SLOW": "1"})
    job = steered(project.propose(files={"README": ""}), {"SLOW": "2"})
    assert (job.status, "✅" in job.summary, steered.builds()) == (0, True, 3)


@pytest.mark.parametrize("has_build", [True, pytest.param(False, marks=pytest.mark.thorough)])
def test_another_toolchain_convicts_nobody(project, github, tmp_path, for_real, has_build):
    line = r"{\"metric\": \"decode\", \"value\": %d, \"unit\": \"ms\"}"
    text = f'#include <stdio.h>\nint main() {{ printf("{line}", T); }}'
    project.commit(files={"bench.c": text, ".gitignore": "bench"})
    command = f"cc -include {tmp_path}/cc.h bench.c -o bench"
    for version in (1, 2):
        (tmp_path / "cc.h").write_text(f'#ident "cc {version}"\n#define T {version}00\n')
        run = github.push() if version == 1 else project.propose(files={"README": ""})
        job = project.job(run, **GATE | {"build": command if has_build else ""})
        subprocess.run(command.split(), cwd=job.workspace, check=True)
        job.play()
    assert (job.status, "✅" in job.summary) == (0, has_build)
    assert ("was made by cc 1, and head's by cc 2" in job.summary) != has_build


def test_a_build_that_writes_outside_the_checkout_is_refused(project, built, tmp_path):
    outside = tmp_path / "bench"
    inputs = GATE | {"build": f"install source {outside}", "binary": str(outside)}
    job = project.job(propose(project, 200), **inputs).play()
    assert (job.status, "lies outside the checkout" in project.comment) == (2, True)


def test_a_shallow_checkout_fetches_base_and_leaves_the_token_nowhere(project, github, tmp_path):
    script = f"#!/bin/sh\nenv >> {tmp_path}/seen\ncp source bench\n"
    project.commit(files=source(100) | {"build": script})
    run = propose(project, 130)
    project.git.git("branch", "merged", run.sha)
    github.server_url, workspace = github.url, tmp_path / "shallow"
    clone = ["git", "clone", "-q", "--depth=1", "-b", "merged", project.git.folder.as_uri()]
    subprocess.run([*clone, workspace], check=True)
    origin = ["git", "remote", "set-url", "origin", f"{github.url}/org/repo"]
    subprocess.run(origin, cwd=workspace, check=True)
    job = project.job(run, **GATE)
    job.workspace, job.environment = workspace, {"GH_TOKEN": "set-on-purpose"}
    assert job.play().status == 1
    assert any(request.host == "git" for request in github.requests)
    assert (tmp_path / "seen").read_text().count("GH_TOKEN=set-on-purpose") == 2
    kept = [path for top in (cache_dir(), job.temp) for path in top.rglob("*") if path.is_file()]
    for path in (tmp_path / "seen", *kept):
        assert run.token.encode() not in path.read_bytes()
        assert b"extraheader" not in path.read_bytes()


def test_no_run_takes_a_build_from_one_that_is_trusted_less(project, github, built):
    base = project.git.resolve("main")
    project.job(propose(project, 130, "alice/a", fork="alice/repo"), **GATE).play()
    assert not list(cache_dir().glob("builds/*/*"))
    project.job(propose(project, 130), **GATE).play()
    project.push(**GATE)
    assert built().count(base) == 3


def test_an_expired_release_is_built(project, github, built):
    project.git.git("tag", "v1.4", project.push(**GATE).run.sha)
    for artifact in github.artifacts:
        artifact.expired = True
    project.commit(files=source(130))
    job = project.pull_request(baseline="v1.4", **GATE)
    assert (job.status, results_of(job).baseline.pinned) == (1, "v1.4")


def test_enterprise_server_needs_no_artifact(project, github, built):
    job = project.job(propose(project, 130), **GATE)
    job.environment = {"GITHUB_API_URL": f"{github.url}/api/v3"}
    assert job.play().status == 1
    assert "❌ 1 Regression" in project.comment
    assert not github.artifacts


@pytest.mark.parametrize(
    ("inputs", "days"),
    [
        (GATE, []),
        ({}, [7]),
        ({"retention_days": "30"}, [30]),
        (GATE | {"store_build": "true"}, [None]),
    ],
)
def test_a_build_is_uploaded_only_if_it_cannot_be_made_again(project, github, built, inputs, days):
    project.push(100, **inputs)
    assert [build.days for build in github.stored("build")] == days


def test_a_runner_that_lacks_the_kept_build_makes_it_again(project, github, built):
    base = project.push(**GATE).run.sha
    shutil.rmtree(cache_dir())
    job = project.job(propose(project, 130), **GATE).play()
    assert (job.status, built().count(base)) == (1, 2)
    assert [entry.commit for entry in results_of(job).history.entries] == [base]


def test_a_team_that_stores_no_builds_keeps_the_gate_and_the_history(project, github, built):
    inputs = GATE | {"store_build": "false"}
    pushes = [project.push(files=source(time), **inputs) for time in (100, 101)]
    assert project.job(propose(project, 130), **inputs).play().status == 1
    assert not github.stored("build")
    entries = results_of(pushes[-1]).history.entries
    assert [entry.commit for entry in entries] == [push.run.sha for push in pushes]
    assert "Set `build` too" in project.push(100, store_build="false").log


@pytest.mark.parametrize("inputs", [GATE, {}])
def test_a_nightly_run_finds_the_last_one_25_commits_back(project, github, built, inputs):
    def nightly():
        job = project.job(github.add_run("schedule"), **inputs)
        Path(job.workspace, "bench").write_text(Path(job.workspace, "source").read_text())
        Path(job.workspace, "bench").chmod(0o755)
        return job.play()

    first = nightly()
    for number in range(25):
        project.commit(files=source(130) if number == 3 else None)
    second = nightly()
    assert second.outputs["conclusion"] == "regressed"
    entries = results_of(second).history.entries
    assert [entry.commit for entry in entries] == [first.run.sha, second.run.sha]
