"""Bad inputs are named before any device is touched."""

import pytest

from devbench.action.inputs import Inputs
from devbench.action.prepare import prepare
from devbench.system.errors import DevbenchError


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"role": "reporter"}, "role: 'reporter' is not one of all, measure, report"),
        ({"comment": "false"}, "comment: 'false' is not one of"),
        ({"fail_on": "regression"}, "Did you mean 'regressed'"),
        ({"binary": "a", "config": "b"}, "both given"),
        ({"args": "-t 4"}, "args: it goes with binary"),
        ({"baseline": "v1", "base_dir": "base"}, "both given"),
        ({"retention_days": "1w"}, "retention-days"),
        ({"mention": "@ana <img>"}, "mention: '@<img>' is not like"),
        ({"shard": "0/4"}, "Count from 1"),
        ({"parts": "9999"}, "at most 256"),
        ({"parts": "a, b", "part": "c"}, r"not among parts \(a, b\)"),
    ],
)
def test_a_bad_input_is_named(inputs, message):
    with pytest.raises(DevbenchError, match=message):
        Inputs(**inputs).check()


@pytest.mark.parametrize(
    ("inputs", "jobs"),
    [
        ({}, 1),
        ({"parts": "a, b\nc\n"}, 3),
        ({"parts": "4", "shard": "2/4"}, 4),
        ({"shard": "2/4"}, 4),
        ({"parts": "a, b", "shard": "1/3"}, 6),
    ],
)
def test_alpha_is_split_among_all_the_jobs(inputs, jobs):
    assert Inputs(binary="bench", **inputs).request(None).provenance.parts == jobs


def test_a_suite_has_one_name_however_its_config_is_spelt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spellings = ["", "devbench.yml", "./devbench.yaml", str(tmp_path / "devbench.yml")]
    assert {Inputs(config=config).suite_name for config in spellings} == {"devbench"}
    assert Inputs(config="a/devbench.yml").slot != Inputs(config="b/devbench.yml").slot


def test_bad_config_is_in_the_comment_with_its_line(project):
    project.commit(100)
    config = {"devbench.yml": "benchmarks:\n  a:\n    binary: bench\n    timeuot: 1m\n"}
    job = project.pull_request(files=config, config="devbench.yml")
    assert (job.status, job.outputs["results"]) == (2, "")
    assert "devbench.yml:4" in job.log
    assert "timeuot" in project.comment


def test_inputs_that_would_do_nothing_are_pointed_out(project, github):
    project.commit(100)
    job = project.job(github.push(), role="measure", fail_on="regressed")
    assert "fail-on does nothing here" in job.play(until="Measure").log


def test_enterprise_server_works_with_base_dir_and_says_so(project, github):
    def play(**inputs):
        job = project.job(github.push(), **inputs)
        job.environment = {"GITHUB_API_URL": f"{github.url}/api/v3"}
        return job.play()

    project.commit(100)
    assert "base-dir" in play().log
    assert play(base_dir=".").outputs["conclusion"] == "unchanged"
    assert not github.artifacts


def test_outside_a_workflow_the_steps_say_what_to_use():
    with pytest.raises(DevbenchError, match="devbench run"):
        prepare()


def test_a_misspelt_reporter_overwrites_no_results(project, github):
    push = project.push(100)
    artifacts = list(github.artifacts)
    assert project.job(push.run, role="reporter").play().status == 2
    assert github.artifacts == artifacts
