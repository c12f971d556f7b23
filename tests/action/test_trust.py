"""What a benchmark can reach from the measuring step, and what it can say to the runner."""

import re

from tests.action.project import program


def obeyed(log):
    """The lines that the runner would take for commands, by its own rules."""
    resume = None
    for line in re.split(r"[\r\n]", log):
        if resume:
            resume = None if line == resume else resume
        elif stop := re.fullmatch(r"::stop-commands::(\w{32})", line):
            resume = f"::{stop[1]}::"
        elif line.lstrip().startswith("::") or "##[" in line:
            yield line
    assert resume is None


def test_a_benchmark_sees_no_token_and_no_command_file(project, github, tmp_path, for_real):
    seen = tmp_path / "environment"
    project.commit(files={"bench": program(100, first=f"env > {seen}")})
    job = project.job(github.push())
    job.environment = {"GITHUB_TOKEN": job.run.token, "GITHUB_ENV": "/x", "GITHUB_PATH": "/x"}
    job.play()
    assert job.run.token not in seen.read_text() + job.log
    assert not re.search(r"GITHUB_(OUTPUT|ENV|PATH|STEP)|RUNTIME_TOKEN", seen.read_text())
    assert not any(
        job.run.token.encode() in b"".join(one.files().values()) for one in github.artifacts
    )
    assert not any(
        job.run.token.encode() in path.read_bytes()
        for path in job.temp.rglob("*")
        if path.is_file()
    )


def test_names_and_output_issue_no_workflow_command(project, github, for_real):
    hostile = "##[error]a ::warning::b"
    noise = f"echo '::error::c'; echo '{hostile}' >&2; exit 1"
    config = f'devices: host\nbenchmarks:\n  "{hostile}": {{binary: bench, retries: 0}}\n'
    project.commit(files={"bench": program(1, first=noise), "devbench.yml": config})
    job = project.job(github.push(), config="devbench.yml").play()
    assert hostile in job.log
    assert [line[:25] for line in obeyed(job.log)] == ["::error title=devbench::❌"]


def test_an_input_cannot_add_an_output_or_a_command(project, github):
    project.commit(100)
    hostile = "x\nmeasure=true\r::add-mask::y\n100%"
    job = project.job(github.push(), name=hostile, config=hostile).play()
    (error,) = obeyed(job.log)
    assert error.startswith("::error title=devbench::")
    assert "100%25" in error
    assert re.fullmatch(r"[\w~-]+", github.artifacts[0].name)
