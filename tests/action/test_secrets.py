"""No secret may reach a comment, a summary or an artifact. GitHub masks only the log."""

import json
import re

from tests.action.project import program

WORKFLOW = """\
env: {LICENCE: "${{ secrets.LICENCE }}"}
jobs:
  bench:
    steps:
      - uses: org/devbench-action@v1
        with:
          build: ./build ${{ secrets.BUILD }}
          args: --seat ${{ secrets.ARGS }} -t ${{ matrix.threads }}
          binary: bench
"""
# Each prints all that it can reach, as `set -x` and a careless error message do.
TELL = 'echo "error: 401 for $* $LICENCE $MAVEN_PAT $authToken $(cat leaked 2>/dev/null)" >&2'
BUILD = f"#!/bin/sh\n{TELL}\ncp source bench\n"
SHAPED = "ghp_" + "LEAKshaped" * 4


def published(github, jobs):
    """Each text that someone without access to the secrets can read."""
    yield from (job.summary for job in jobs)
    yield from (body for one in github.comments for body in (one.body, *one.earlier))
    yield from github.notifications
    yield from (str(one) for one in (*github.statuses, *github.issues))
    for artifact in github.artifacts:
        yield from (f"{name} {data.decode('latin-1')}" for name, data in artifact.files().items())


def leaks(github, jobs):
    return {found for text in published(github, jobs) for found in re.findall("LEAK.{,40}", text)}


def test_a_workflows_secrets_get_nowhere(project, github, for_real):
    jobs = []

    def play(run, edition):
        """Nothing but the workflow's text says that the first three are secret."""
        values = {name: edition and f"LEAK_{name}*{edition}" for name in ("a", "b", "l", "p")}
        inputs = {"build": f"./build {values['b']}", "args": f"--seat {values['a']} -t 4"}
        jobs.append(project.job(run, **inputs))
        jobs[-1].environment = {"LICENCE": values["l"], "MAVEN_PAT": values["p"]}
        jobs[-1].play()
        return github.comments[-1].body if github.comments else ""

    def source(milliseconds, then=""):
        return {"source": program(milliseconds, first=f"{TELL}\n{then}")}

    files = {".github/workflows/bench.yml": WORKFLOW, "build": BUILD, ".gitignore": "bench"}
    project.commit(files=files | source(100))
    play(github.push(), "one")

    regression = play(project.propose(files=source(130)), "rotated")
    assert "❌ 1 Regression" in regression
    assert "--build './build ${{ secrets.BUILD }}'" in regression
    assert "--seat '${{ secrets.ARGS }}' -t '${{ matrix.threads }}'" in regression
    assert "command changed" not in regression

    crash = source(100, f"echo error: {SHAPED[:3]}'{SHAPED[3:]}' >&2; exit 1")
    assert "401 for --seat *** -t 4 *** ***" in play(project.propose(files=crash), "one")
    broken = {"build": f"{BUILD}echo {SHAPED}; exit 1"}
    assert re.search(r"Head does not build.*401 for", play(project.propose(files=broken), "one"))

    fork = project.propose(branch="alice/main", files=source(130), fork="alice/repo")
    play(fork, "")
    jobs.append(project.reporter(github.workflow_run(fork)))
    assert "❌ 1 Regression" in github.comments[-1].body
    assert "command changed" not in github.comments[-1].body
    project.commit(files=source(200))
    play(github.push(), "one")
    assert "1 Regression" in github.issues[0].body
    assert github.stored("page")
    assert not leaks(github, jobs)


def test_a_configs_secrets_get_nowhere(project, github, for_real):
    def suite(edition, first=""):
        benchmark = {
            "binary": "bench",
            "args": f"--api-key LEAK_flag{edition} --from https://me:LEAK_url{edition}@host/m",
            "env": {"authToken": f"LEAK_env{edition}"},
        }
        setup = f"export DB_PASS=LEAK_setup{edition}; echo $DB_PASS > {project.git.folder}/leaked"
        config = {"devices": "host", "setup": [setup], "benchmarks": {"b": benchmark}}
        script = program(100 + 30 * edition, first=f"{TELL}\n{first}")
        return {"devbench.yml": json.dumps(config), "bench": script, ".gitignore": "leaked"}

    jobs = [project.push(files=suite(0), config="devbench.yml")]
    jobs.append(project.pull_request(files=suite(1), config="devbench.yml"))
    assert "❌ 1 Regression" in project.comment
    jobs.append(project.pull_request(files=suite(1, "exit 1"), config="devbench.yml"))
    assert "401 for --api-key *** --from https://***@host/m   *** ***" in project.comment
    assert not leaks(github, jobs)


def test_an_input_whose_workflow_is_elsewhere_is_not_shown(project, github, for_real):
    def inputs(edition):
        return {"build": f"true LEAK_build{edition}", "args": f"--seat LEAK_args{edition}"}

    jobs = [project.push(files={"bench": program(100, first=TELL)}, **inputs(1))]
    jobs.append(project.pull_request(files={"bench": program(130, first=TELL)}, **inputs(2)))
    assert "-- bench '<as in the workflow>'" in project.comment
    assert not leaks(github, jobs)


def test_the_command_that_an_earlier_release_stored_is_not_shown(project, github):
    project.push(100, build="true", store_build="true")
    (build,) = github.stored("build")
    manifest = json.loads(build.files()["manifest.json"]) | {"command": "T=LEAK true"}
    del manifest["command_digest"]
    github.upload(build.run, build.name, build.files() | {"manifest.json": json.dumps(manifest)})
    project.pull_request(130, build="T= true")
    assert "command changed" in project.comment
    assert "LEAK" not in project.comment
