"""A margin that is typed reaches each metric's policy."""

from devbench.results.bundle import open_bundle
from tests.user import reports


def margins(bundle):
    (result,) = open_bundle(bundle).results.results
    return {metric.name: metric.policy.margin for metric in result.metrics if metric.headline}


def test_the_flag_replaces_the_suites_margin_but_not_a_metrics(project):
    project.program(reports(10), reports(10, "encode"))
    project.config("metrics: {encode: {margin: 30%}}")
    project.store_baseline("--margin", "15%")
    assert margins(project.root / "base") == {"decode": 0.15, "encode": 0.3}


def test_a_resumed_attempt_takes_its_own_margin(project):
    project.program(reports(10))
    project.config()
    project.store_baseline()
    project.program(reports(10.1))
    project.against_baseline("--out", "first", "--launches", "3", "--margin", "10%")
    project.against_baseline("--resume", "first", "--launches", "4", "--margin", "20%")
    assert project.result().attempts == 2
    assert margins(project.root / "devbench-out") == {"decode": 0.2}


def test_a_bare_number_is_refused(project):
    project.config()
    assert "--margin: '10' is not a percentage" in project.devbench("run", "--margin", "10").err
