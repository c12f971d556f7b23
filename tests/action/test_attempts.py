"""A re-run on the same runner goes on from the pull request's earlier launches."""

from tests.action.project import program
from tests.rig.phones import lab  # noqa: F401

TALLY = "/data/local/tmp/launches"


def taking(milliseconds):
    script = program(milliseconds, first=f"echo launch >> {TALLY}")
    return {"bench": script.replace("/bin/sh", "/system/bin/sh")}


def test_accepting_costs_no_launch_and_only_its_own_pull_request_goes_on(project, github, lab):  # noqa: F811
    phone = lab.phone(model="Pixel 8")

    def play(run):
        """The job's status, and whether it launched anything."""
        phone.shell(f": > {TALLY}")
        job = project.job(run, devices="android", fail_on="regressed")
        job.environment = lab.env
        return job.play().status, "launch" in str(phone.shell(f"cat {TALLY}"))

    project.commit(files=taking(100))
    project.job(github.push()).play(until="Measure")
    forked = project.propose(branch="alice/topic", files=taking(130), fork="alice/repo")
    assert play(forked) == (1, True)
    run = project.propose(files=taking(130))
    assert play(run) == (1, True)

    github.label(github.pulls[2], "devbench-accept")
    assert play(run) == (0, False)
    assert "1 Accepted Regression" in project.comment
    assert "devbench-afresh" in project.comment

    github.label(github.pulls[2], "devbench-afresh")
    assert play(run) == (0, True)
    assert "started afresh" in project.comment
