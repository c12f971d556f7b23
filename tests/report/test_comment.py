"""What the top of the comment says, and the links and commands that it offers."""

import shlex
from dataclasses import replace

import pytest

from devbench.report import render, render_comment
from devbench.report.address import address
from devbench.results.model import Baseline
from devbench.results.reasons import Code
from tests.report.github_html import Rendered
from tests.report.made import BASE, HEAD, PULL_REQUEST, case, judged, lone, metric, row
from tests.report.scenes import PAGE, PUSH

SLOWER = row("regressed", 0.1)
LABEL = "add the label `devbench-accept` and re-run the job."


def comment(judgement, **context):
    return render_comment(judgement, replace(PULL_REQUEST, **context))


@pytest.mark.parametrize(
    ("rows", "context", "outcome"),
    [
        ([row("unchanged")], {}, "The job passes."),
        ([SLOWER], {}, "This does not fail the job: `fail-on` is `failed`."),
        (
            [SLOWER],
            {"fails": True, "label_helps": True},
            f"This fails the job. If it is deliberate, {LABEL}",
        ),
        ([SLOWER, lone("failed", on=case("other"))], {"fails": True}, "This fails the job."),
        (
            [SLOWER],
            {"accepted": True},
            "The label `devbench-accept` marks this as deliberate, so the job passes.",
        ),
        ([SLOWER], {"fails": None}, f"If this fails a job and is deliberate, {LABEL}"),
    ],
)
def test_the_verdict_is_first_and_then_whether_the_job_fails(rows, context, outcome):
    title, said, *rest = comment(judged(*rows), **context).split("\n\n")
    assert title.startswith("## ")
    assert said == outcome
    assert "devbench-accept" not in "".join(rest)


def test_the_change_stands_before_a_long_name_which_may_wrap():
    name = "BM_Convolution<float,@4>/" + "1024/" * 20 + "x" * 60
    markdown = comment(judged(row("regressed", 0.1, metric(name))))
    change, shown, *_ = Rendered(markdown).rows[1]
    assert change.startswith("10.0% worse")
    assert shown == f"{name} llama on Pixel 8"
    assert markdown.count("<wbr>") >= len(name) // 16


def test_a_row_links_to_its_metric_on_the_page():
    named = row("regressed", 0.1, metric("a](https://example.com) [b"))
    links = Rendered(comment(judged(named), page_url=PAGE)).links
    assert links[-1] == f"{PAGE}#{address(named)}"
    assert all(link.startswith("https://github.com/org/") for link in links)


def test_what_differs_is_one_line_for_all_parts_and_only_notices_stand_open():
    def part(name, files, *reasons):
        differ = Code.SIDES_DIFFER(files=files, resources=[], args=[("4", "8")], env=[])
        return judged(row("unchanged"), part=name, reasons=[differ, *reasons])

    one = part("one", ["a.so"], Code.NOT_RESUMED(), Code.DEVICE_NOTE(device="P", text="Small."))
    both = replace(one, parts=one.parts + part("two", ["a.so", "b.so"]).parts)
    top, _, folded = comment(both).partition("<details>")
    assert top.count("a.so") == top.count("b.so") == top.count("4 → 8") == 1
    assert "> Nothing was resumed" in top
    assert "P: Small." in folded


def scripts(judgement, context):
    return Rendered(render(judgement, "markdown", context)).blocks


def test_a_push_that_spans_commits_prints_the_command_that_finds_the_culprit():
    build = "cmake -B 'my build'\nmake"
    slower = row("regressed", 0.1, on=case(params={"threads": "4"}, rank=0))
    context = replace(PUSH, build=build, download=None)
    bisect, reproduce = map(shlex.split, scripts(judged(slower), context))
    only = ["--only", "llama threads=4"]
    assert bisect == ["devbench", "bisect", BASE[:12], HEAD[:12], "--build", build, *only]
    assert reproduce == ["devbench", "run", *only, "--against", BASE[:12], "--build", build]


@pytest.mark.parametrize(
    ("baseline", "context"),
    [
        (Baseline(commit=BASE, parent=True), PUSH),
        (Baseline(commit="--exec=x"), PUSH),
        (Baseline(commit=BASE, distance=2), PULL_REQUEST),
    ],
)
def test_there_is_nothing_to_bisect_for_one_commit_or_a_pull_request(baseline, context):
    (reproduce,) = scripts(judged(SLOWER, baseline=baseline), context)
    assert "bisect" not in reproduce
