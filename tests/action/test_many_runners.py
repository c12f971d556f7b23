"""Jobs that only measure, and a reporter that gathers them."""

import json
from pathlib import Path

from devbench.judge.shares import alpha_of
from devbench.results.model import ALPHA
from tests.action.project import program, results_of, suite

PARTS = "pixel-8, Galaxy S23, 10.0.0.7:5555"
NAMES = PARTS.split(", ")
SIX = dict.fromkeys("abcdef", 100)


def measure(project, run, names=NAMES, **inputs):
    inputs = {"role": "measure", "parts": PARTS} | inputs
    return [project.job(run, part=name, **inputs).play() for name in names]


def shards(project, run, count, skip=None):
    return [
        project.job(run, config="devbench.yml", role="measure", shard=f"{n}/{count}").play()
        for n in range(1, count + 1)
        if n != skip
    ]


def test_three_jobs_share_one_comment_and_one_promise(project, github):
    """Parallel jobs erased each other's results.

    https://github.com/langfuse/experiment-action/issues/78
    """
    project.commit(100)
    measure(project, github.push())
    assert len({artifact.name for artifact in github.artifacts}) == 6
    run = project.propose(130)
    github.requests.clear()
    jobs = measure(project, run)
    assert {request.method for request in github.requests} == {"GET"}
    assert [(job.status, job.summary) for job in jobs] == [(0, "")] * 3
    assert sum(alpha_of(results_of(job)) for job in jobs) <= ALPHA * 1.000001

    reporter = project.reporter(run, parts=PARTS, fail_on="regressed")
    assert (reporter.status, reporter.outputs["regressions"]) == (1, "3")
    assert "❌ 1 Regression\n" in project.comment
    paths = map(Path, reporter.outputs["results"].splitlines())
    assert {json.loads(path.read_text())["part"] for path in paths} == set(NAMES)


def test_a_part_that_sent_nothing_is_named(project, github):
    project.commit(100)
    measure(project, github.push(), NAMES[:1])
    run = project.propose(100)
    measure(project, run, NAMES[:1])
    reporter = project.reporter(run, parts=PARTS)
    assert (reporter.status, reporter.outputs["conclusion"]) == (0, "unavailable")
    assert "Galaxy S23" in project.comment
    assert "✅" not in project.comment
    assert project.reporter(run, parts=PARTS, fail_on="unavailable").status == 1
    assert project.reporter(run).outputs["conclusion"] == "unavailable"


def test_a_part_that_could_not_measure_fails_the_reporter(project, github):
    project.commit(100)
    measure(project, github.push(), NAMES[:2], parts="2")
    run = project.propose(100)
    measure(project, run, NAMES[:1], parts="2")
    (broken,) = measure(project, run, NAMES[1:2], parts="2", threshold="5")
    assert (broken.status, project.reporter(run, fail_on="none").status) == (2, 2)
    assert "is not a percentage" in project.comment
    assert "✅" not in project.comment


def test_when_no_job_sent_anything_the_old_check_mark_goes(project):
    project.push(100)
    run = project.propose(100)
    project.job(run, role="measure").play()
    project.reporter(run)
    assert "✅" in project.comment
    reporter = project.reporter(project.propose(130))
    assert (reporter.status, reporter.outputs["conclusion"]) == (3, "error")
    assert "✅" not in project.comment


def test_a_rerun_of_one_job_replaces_its_results(project, github):
    project.push(100)
    run = project.propose(100)
    project.job(run, role="measure").play(until="Measure").cancel().play()
    cancelled = github.stored("results")[-1]
    project.job(run, role="measure").play()
    github.artifacts.append(cancelled)
    assert project.reporter(run).outputs["conclusion"] == "unchanged"


def test_a_reporter_of_two_suites_must_be_told_which(project, github):
    project.commit(100)
    run = project.propose(100)
    for name in ("one", "two"):
        project.job(run, role="measure", name=name).play()
    assert "only for one, two" in project.reporter(run, comment="never").log
    assert [project.reporter(run, name=name).status for name in ("one", "two")] == [0, 0]
    assert len(github.comments) == 2


def test_parts_without_a_reporter_keep_a_comment_each(project, github):
    project.commit(100)
    measure(project, project.propose(100), NAMES[:2], role="all")
    assert len(github.comments) == 2


def test_shards_find_their_baseline_when_their_number_changes(project, github):
    project.commit(files=suite(**SIX))
    shards(project, github.push(), 2)
    project.commit(files=suite(**SIX | {"a": 101}))
    stored = shards(project, github.push(), 3)
    for job in stored:
        history = results_of(job).history
        own = {result.benchmark for result in results_of(job).results}
        assert {one.benchmark for one in history.lines if None not in one.levels} == own

    run = project.propose(files={"c": program(130)})
    measured = [r.benchmark for job in shards(project, run, 2) for r in results_of(job).results]
    assert sorted(measured) == list(SIX)
    reporter = project.reporter(run)
    assert "## ❌ 1 Regression\n" in project.comment
    assert "REMOVED" not in reporter.summary.upper()


def test_a_lost_shard_is_named_and_an_incomplete_baseline_is_passed_over(project, github):
    project.commit(files=suite(**SIX))
    shards(project, github.push(), 2)
    project.commit()
    shards(project, github.push(), 2, skip=2)
    run = project.propose()
    jobs = shards(project, run, 2)
    assert [results_of(job).baseline.distance for job in jobs] == [0, 1]
    github.artifacts.pop()
    assert project.reporter(run).outputs["conclusion"] == "unavailable"
    assert "shard 2/2" in project.comment


def test_a_new_part_borrows_the_build_that_the_others_agree_on(project, github):
    project.commit(100)
    push = github.push()
    measure(project, push, ["a", "b"], parts="")
    (job,) = measure(project, project.propose(130), ["new"], parts="", role="all")
    assert job.outputs["conclusion"] == "regressed"
    assert "other parts" in project.comment

    built_apart = project.job(push, part="c", role="measure")
    (built_apart.workspace / "bench").write_text(program(50))
    built_apart.play()
    project.git.git("restore", "bench")
    (job,) = measure(project, project.propose(130), ["new"], parts="")
    assert results_of(job).baseline is None


def test_a_report_that_fills_the_comment_is_taken_and_leaves_room_for_the_banner(project, github):
    """GitHub refused a report that was too long.

    https://github.com/bencherdev/bencher/issues/644
    """

    def metrics(value):
        same = {"unit": "B", "better": "lower", "policy": {"exact": True}, "launches": [[value]]}
        return [same | {"name": f"size of thing {number}"} for number in range(1000)]

    project.commit(100)
    run = project.propose()
    case = {"benchmark": "many", "device": {"id": "R5CT1"}}
    results = {
        "format": 1,
        "results": [case | {"metrics": metrics(200)}],
        "baseline": {"results": [case | {"metrics": metrics(100)}]},
    }
    files = {"results.json": json.dumps(results), "job.json": '{"format": 2}'}
    github.upload(run, f"devbench-results-bench-all-{run.sha}", files)
    reporter = project.reporter(run)
    assert reporter.outputs["regressions"] == "1000"
    assert len(project.comment.encode()) > 50_000
    project.job(project.propose()).play(until="Measure")
    assert "Pending" in project.comment
    assert "1,000 Regressions" in project.comment
