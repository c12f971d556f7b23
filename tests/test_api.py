import pytest

import devbench
from tests.user import reports

CONFIG = {
    "devices": "host",
    "benchmarks": {"a": {"binary": "bench", "args": "{n}", "matrix": {"n": [20, 10]}}},
}


def test_run_gives_one_result_for_each_case_and_leaves_no_files(project):
    project.program(reports("$1"))
    results = devbench.run(CONFIG, launches=2)
    assert [(r.params, r.rank, r.metrics["decode"].median) for r in results] == [
        ({"n": "20"}, None, 20),
        ({"n": "10"}, None, 10),
    ]
    assert [path.name for path in project.root.iterdir()] == ["bench"]


def test_a_matrix_takes_a_range_and_never_the_text_of_another_collection(project):
    def sweep(values):
        benchmark = {**CONFIG["benchmarks"]["a"], "matrix": {"n": values}}
        return devbench.run({**CONFIG, "benchmarks": {"a": benchmark}}, launches=1)

    project.program(reports("$1"))
    assert [result.params["n"] for result in sweep(range(1, 3))] == ["1", "2"]
    with pytest.raises(devbench.DevbenchError, match="must be text or a number, not a set"):
        sweep({1, 2})


def test_compare_takes_paths_and_results_alike(project):
    project.program(reports("$1.1"))
    base = devbench.run(CONFIG, launches=3, out="base")
    assert devbench.read("base") == base
    project.program(reports("$(($1 * 2)).1"))
    head = devbench.run(CONFIG, baseline="base", out="head")
    report = devbench.compare(head)
    assert report == devbench.compare(base, head) == devbench.compare("base", "head")
    assert report.conclusion == "regressed"
    assert "2 Regressions" in report.render("markdown")
    assert {row.params["n"] for row in devbench.compare(head[1]).comparisons} == {"10"}


def test_a_program_that_fails_is_a_result_with_an_error(project):
    project.program("echo no model", "exit 3")
    result = devbench.run(CONFIG)[0]
    assert result.metrics == {}
    assert result.error == "It exited with status 3.\nno model"


def test_bad_input_raises(project):
    with pytest.raises(devbench.DevbenchError, match="Did you mean 'budget'"):
        devbench.run(CONFIG | {"budgit": "1m"})


def test_every_public_name_is_there():
    assert all(getattr(devbench, name).__doc__ for name in devbench.__all__)
