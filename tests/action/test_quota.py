"""The artifact quota, or the runner's disk, is full."""

import errno

from devbench.results import stored


def test_a_full_quota_is_a_warning_and_the_verdict_stands(project, github):
    project.push(100)
    github.quota = 1
    for milliseconds, status in ((100, 0), (130, 1)):
        job = project.pull_request(milliseconds, fail_on="regressed")
        assert job.status == status
        assert "::warning title=devbench::The results could not be uploaded" in job.log
        assert "could not be uploaded" in project.comment
        assert "Full report" not in project.comment
    push = project.push(100)
    assert push.status == 0
    assert "The build could not be uploaded" in push.summary


def test_a_job_that_only_measures_cannot_do_without_its_upload(project, github):
    project.push(100)
    github.quota = 0
    assert project.pull_request(100, role="measure").status == 2


def test_the_results_are_small_and_only_news_gets_a_page(project, github, for_real):
    project.push(100)
    project.pull_request(100)
    project.pull_request(130)
    results, pages = github.stored("results")[-1], github.stored("page")
    print(len(results.archive), len(pages[-1].archive))
    assert len(results.archive) < 100_000
    assert b"30% slower" in results.files()["report.html"]
    assert b"<script" not in results.files()["report.html"]
    assert [page.days for page in pages] == [10]
    assert f"/artifacts/{pages[-1].id})" in project.comment


def test_with_no_room_for_the_page_the_verdict_is_posted(project, github, monkeypatch):
    project.push(100)
    project.pull_request(100)
    write_text = stored.write_text

    def unless_a_page(text, path):
        if path.suffix == ".html":
            raise OSError(errno.ENOSPC, "No space left on device")
        write_text(text, path)

    monkeypatch.setattr(stored, "write_text", unless_a_page)
    job = project.pull_request(130, fail_on="regressed")
    assert job.status == 1
    assert "The page was not written" in job.log
    assert "❌ 1 Regression" in project.comment
    assert "Pending" not in project.comment
