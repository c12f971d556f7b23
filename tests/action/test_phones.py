"""The action's steps when phones are missing, or are left in a run's hands."""

import time

from tests.action.project import program
from tests.rig.phones import lab  # noqa: F401


def test_with_no_phone_the_job_fails_and_the_build_is_stored(project, github, lab):  # noqa: F811
    project.commit(100)
    jobs = [project.job(github.push(), devices="", fail_on="none")]
    jobs.append(project.job(project.propose(), devices="", fail_on="none"))
    for job in jobs:
        job.environment = lab.env
        assert job.play().status == 3
    assert "-build-" in github.artifacts[0].name
    assert "Not Checked" in project.comment
    assert "✅" not in project.comment


def test_the_phone_of_a_killed_step_is_put_back(project, lab):  # noqa: F811
    phone = lab.phone(model="Pixel 8", serial="PIXEL8")
    project.commit(100)
    script = program(100, first="sleep 600").replace("/bin/sh", "/system/bin/sh")
    config = "fixed-performance: true\nbenchmarks: {slow: {binary: bench}}\n"
    run = project.propose(files={"bench": script, "devbench.yml": config})
    job = project.job(run, config="devbench.yml", devices="android")
    job.environment = lab.env
    with job.play(until="Measure").spawn() as measuring:
        while "sleep" not in str(phone.processes()):
            assert measuring.poll() is None
            time.sleep(0.1)
        measuring.kill()
    assert phone.fixed_performance
    assert job.play().status == 2
    assert not phone.fixed_performance
    assert "cancelled or killed" in job.summary
