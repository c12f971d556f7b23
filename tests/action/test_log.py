"""What the steps write to logs/devbench.log, and what they print of it."""

import re
from pathlib import Path

from tests.action.project import program


def uploaded_log(github):
    return github.stored("results")[-1].files()["logs/devbench.log"].decode()


def test_each_request_is_logged_once_with_its_status_and_time(project, github):
    project.push(100)
    github.fail("GET .*/actions/artifacts$", 502)
    job = project.job(project.propose(130))
    github.requests.clear()
    job.play()
    log = (Path(job.outputs["results"]).parent / "logs/devbench.log").read_text()
    calls = re.findall(r"github\.\w+: \[\S+\] ([A-Z]+) (/\S*).* -> (\d+) in [\d.]+ s", log)
    assert [call[:2] for call in calls] == [(r.method, r.path) for r in project.api_requests]
    assert [call[2] for call in calls].count("502") == 1
    assert f"name={github.artifacts[0].name}" in log
    assert "/zip -> 200" in uploaded_log(github)
    assert "/zip" not in job.log


def test_neither_the_token_nor_a_signed_address_is_logged(project, github):
    project.push(100)
    github.fail("GET /archives", 403)
    github.fail("GET /archives", None)
    job = project.job(project.propose(130))
    job.environment = {"RUNNER_DEBUG": "1"}
    job.play()
    for text in (uploaded_log(github), job.log):
        assert "/zip -> HTTPError: 403" in text
        assert "/archives" not in text
        assert job.run.token not in text


def test_debug_logging_prints_the_log_and_obeys_nothing_in_it(project, github, for_real):
    project.push(100)
    job = project.job(project.propose(130), args="'\n::error::a ##[error]b'")
    job.environment = {"RUNNER_DEBUG": "1"}
    job.play()
    assert all(line in job.log for line in uploaded_log(github).splitlines() if "%" not in line)
    obeyed = re.sub(r"(?s)::stop-commands::(\w+)\n.*?\n::\1::\n", "", job.log).splitlines()
    assert [line for line in obeyed if not line.startswith("::debug::")] == ["❌ 1 Regression"]


def test_a_benchmark_gets_no_token_and_no_command_file(project, github, tmp_path, for_real):
    project.commit(files={"bench": program(100, first=f"env > {tmp_path}/seen")})
    job = project.job(github.push())
    job.environment = {"GITHUB_TOKEN": "ghs_secret", "ACTIONS_RUNTIME_TOKEN": "runtime-secret"}
    assert job.play().status == 0
    seen = (tmp_path / "seen").read_text()
    assert "GITHUB_SHA=" in seen
    assert not re.search("secret|GITHUB_OUTPUT|GITHUB_STEP_SUMMARY|DEVBENCH_FOLDER", seen)
