from dataclasses import replace

import pytest

from devbench.judge import Remark, judge
from devbench.report import has_news, headline, render_comment
from devbench.results.model import Failure, Policy, Problem
from tests.judge import build
from tests.report import scenes
from tests.report.github_html import Rendered
from tests.report.made import GALAXY, PULL_REQUEST, case, judged, lone, metric, row

OFFLINE = Problem(cause="It is offline.", remedy="Plug it in.")
SIZE = metric("payload size", "B", policy=Policy(gate=True))
UNSTABLE = metric("jank", policy=Policy(gate=False))
FINE = row("unchanged")


@pytest.mark.parametrize(
    ("rows", "title", "news"),
    [
        ([FINE], "✅ No Regressions", False),
        ([FINE, row("inconclusive")], "✅ No Regressions (1 too noisy to clear)", False),
        ([FINE, lone("broken")], "✅ No Regressions (1 unrelated failure)", False),
        ([FINE, lone("new", metric())], "✅ No Regressions (1 not compared)", False),
        ([FINE, row("regressed", 0.5, UNSTABLE)], "✅ No Regressions", False),
        ([row("improved", -0.2)], "✅ No Regressions (1 improved)", True),
        ([row("regressed", 0.1), lone("broken")], "❌ 1 Regression, 1 Unrelated Failure", True),
        ([FINE, lone("failed"), lone("failed")], "❌ 2 Failures", True),
        ([FINE, row("suspect", 0.1)], "⚠️ 1 Suspected Regression", True),
        ([FINE, lone("unavailable")], "⚠️ 1 Unmeasured Case", True),
        ([row("inconclusive")], "❔ No Verdict (1 too noisy to clear)", False),
        ([lone("broken")], "⚠️ Nothing Compared (1 unrelated failure)", False),
        ([row("unchanged", of=SIZE), lone("new", metric())], "⚠️ Nothing Compared", True),
        ([row("unchanged", of=UNSTABLE)], "⚠️ Nothing Compared", False),
        ([], "⚠️ Nothing Compared", False),
    ],
)
def test_the_title_counts_what_needs_action(rows, title, news):
    assert (headline(judged(*rows)), has_news(judged(*rows))) == (title, news)


def test_a_loosened_check_is_news_even_if_all_else_is_quiet():
    judgement = judged(FINE, loosened=[Remark(case(), "decode", "It no longer gates.")])
    assert headline(judgement) == "✅ No Regressions (1 loosened check)"
    assert has_news(judgement)


def test_the_label_accepts_a_regression_but_not_a_failure():
    context = replace(PULL_REQUEST, accepted=True)
    regression = row("regressed", 0.1)
    assert headline(judged(regression), context) == "⚠️ 1 Accepted Regression"
    assert headline(judged(regression, lone("failed")), context).startswith("❌ 1 Failure")
    assert "`devbench-accept` marks this" in render_comment(judged(regression), context)


def test_one_fault_of_a_phone_is_said_once():
    rows = [lone("unavailable", on=case(f"b{n}", GALAXY, unavailable=OFFLINE)) for n in range(30)]
    comment = render_comment(judged(FINE, *rows), PULL_REQUEST)
    assert "## ⚠️ 1 Unavailable Device\n" in comment
    assert comment.count("Plug it in.") == 1
    assert "b0, b1, b2 and 27 more" in comment


def test_without_a_baseline_it_is_not_compared_and_names_the_trigger():
    """Field case 7: main never ran the benchmark, and pull requests were welcomed for ever."""
    shown = Rendered(render_comment(*scenes.no_baseline())).text
    assert "Not Compared" in shown
    assert "Add push on main" in shown
    assert "52.7 t/s" in shown
    assert "✅" not in shown


def test_nothing_in_common_is_never_a_pass():
    """Field case 8: two suites shared a name, nothing matched, and the gate passed in silence."""
    head, base = (build.result(build.metric([1, 2], name)) for name in ("encode", "decode"))
    judgement = judge(build.results(head, stored=[base]))
    comment = render_comment(judgement, PULL_REQUEST)
    assert "Nothing Compared" in comment
    assert "this is not a pass" in comment
    assert "✅" not in comment
    assert has_news(judgement)


def test_one_regression_among_many_improvements_is_the_headline():
    """Field case 18: an average said unchanged above the regressions."""
    rows = [row("improved", -0.3, metric(f"m{n}")) for n in range(50)]
    judgement = judged(*rows, row("regressed", 0.04, metric("the one")))
    assert headline(judgement) == "❌ 1 Regression"
    assert Rendered(render_comment(judgement, PULL_REQUEST)).rows[1][2] == "the one"


def test_a_metric_on_one_side_has_no_change():
    """Field case 29: jobs that never ran were shown as zero, and so as −100%."""
    head, base = (build.result(build.metric([7, 7], name)) for name in ("added", "dropped"))
    comment = render_comment(judge(build.results(head, stored=[base])), PULL_REQUEST)
    assert [cells[2:6] for cells in Rendered(comment).rows] == [
        ["Metric", "Verdict", "Base", "This PR"],
        ["dropped", "removed", "7.00 ms", ""],
        ["added", "new", "", "7.00 ms"],
    ]
    assert "%" not in comment


def test_failed_cases_move_no_figure_of_the_others():
    """Field case 30: an average moved because different models completed."""
    levels = build.noisy(100)
    passed = [build.paired(levels, levels, benchmark=f"ok{n}") for n in range(3)]
    crash = Failure(cause="exited with status 1")
    failed = [build.result(benchmark=f"bad{n}", failure=crash) for n in range(3)]
    alone, beside = (
        Rendered(render_comment(judge(build.results(*results)), PULL_REQUEST))
        for results in (passed, passed + failed)
    )
    assert beside.rows == alone.rows
    assert "3 Failures" in beside.text
    assert "UNCHANGED: 3 metrics" in beside.text
