from dataclasses import replace

import pytest

from devbench.judge import Remark, judge
from devbench.report import has_news, headline, render_comment
from devbench.report.view import view
from devbench.results.model import Failure, Policy, State
from devbench.results.reasons import Code
from devbench.results.verdict import Evidence, Verdict
from tests.judge import build
from tests.report import scenes
from tests.report.github_html import Rendered
from tests.report.made import GALAXY, PIXEL, PULL_REQUEST, case, judged, lone, metric, row

OFFLINE = Code.DEVICE_FAULT(cause="It is offline.", remedy="Plug it in.")
SIZE = metric("payload size", "B", is_payload_size=True, policy=Policy(gate=True))
UNSTABLE = metric("jank", policy=Policy(gate=False))
PHONES = (GALAXY, PIXEL)
FINE = row("unchanged")
CANCELLED = State.unavailable(Code.CANCELLED())
PASS = "✅ No Regression Over 10%"
OUT_OF_TIME = case("b", state=State(ending="budget"))


@pytest.mark.parametrize(
    ("rows", "title", "news"),
    [
        ([FINE], PASS, False),
        ([FINE, row("inconclusive")], PASS, False),
        (
            [FINE, FINE, FINE, row("unchanged", margin=0.2), row("inconclusive", margin=None)],
            f"{PASS} (2 noisy metrics checked less closely)",
            False,
        ),
        (
            [FINE, row("inconclusive", margin=None)],
            "❔ Undecided: 1 metric too noisy to check",
            False,
        ),
        ([FINE, lone("incomparable")], "⚠️ Not All Compared (1 not compared)", False),
        (
            [FINE, lone("incomparable", reason=Code.VERSION_CHANGED(base="1", head="2"))],
            f"{PASS} (1 not compared)",
            False,
        ),
        ([row("unchanged", on=case(reasons=[Code.SAME_CHECKOUT()]))], "⚠️ Base Is Not Itself", True),
        ([FINE, lone("unavailable", on=case("b", state=CANCELLED))], "⚠️ Cancelled", True),
        ([FINE, lone("broken")], f"{PASS} (1 unrelated failure)", False),
        ([FINE, lone("new", metric())], f"{PASS} (1 not compared)", False),
        ([FINE, row("regressed", 0.5, UNSTABLE)], PASS, False),
        ([row("improved", -0.2)], f"{PASS} (1 improved)", True),
        ([row("regressed", 0.1), lone("broken")], "❌ 1 Regression, 1 Unrelated Failure", True),
        ([FINE, lone("failed"), lone("failed")], "❌ 2 Failures", True),
        ([FINE, row("suspect", 0.1)], "⚠️ 1 Suspected Regression", True),
        ([FINE, lone("unavailable")], "⚠️ 1 Unmeasured Case", True),
        (
            [row("inconclusive", evidence=Evidence.STORED, low=None, high=None, margin=None)],
            "❔ Undecided: one launch cannot tell a change from noise",
            False,
        ),
        ([lone("broken")], "⚠️ Nothing Compared (1 unrelated failure)", False),
        ([row("unchanged", of=SIZE), lone("new", metric())], "⚠️ Nothing Compared", True),
        ([row("unchanged", of=UNSTABLE)], "⚠️ Nothing Compared", False),
        ([], "⚠️ Nothing Compared", False),
    ],
)
def test_the_title_counts_what_needs_action(rows, title, news):
    assert (headline(judged(*rows)), has_news(judged(*rows))) == (title, news)


@pytest.mark.parametrize(
    ("unsettled", "why", "news"),
    [
        (row("inconclusive"), "the launches vary too much to tell", False),
        (row("inconclusive", on=OUT_OF_TIME), "time ran out to rule out 10%", False),
        (row("inconclusive", 0.09, looks_slower=True), "1 metric may be slower", False),
        (row("inconclusive", 0.11, looks_slower=True), "1 metric may be slower", True),
    ],
)
def test_an_undecided_title_says_why_and_is_news_only_past_the_margin(unsettled, why, news):
    judgement = judged(FINE, unsettled, is_clear=False)
    assert (headline(judgement), has_news(judgement)) == (f"❔ Undecided: {why}", news)
    sections = view(judgement, PULL_REQUEST).sections
    assert [section.heading for section in sections if section.open] == ["UNSETTLED"] * news


def test_a_loosened_check_is_news_even_if_all_else_is_quiet():
    judgement = judged(FINE, loosened=[Remark(case(), "decode", Code.GATE_DROPPED())])
    assert headline(judgement).startswith("⚠️")
    assert has_news(judgement)


def test_the_label_accepts_a_regression_but_not_a_failure():
    context = replace(PULL_REQUEST, accepted=True)
    regression = row("regressed", 0.1)
    assert headline(judged(regression), context) == "⚠️ 1 Accepted Regression"
    assert headline(judged(regression, lone("failed")), context).startswith("❌ 1 Failure")
    assert "`devbench-accept` marks this" in render_comment(judged(regression), context)


def test_one_fault_of_a_phone_is_said_once():
    rows = [
        lone("unavailable", on=case(f"b{n}", GALAXY, state=State.unavailable(OFFLINE)))
        for n in range(30)
    ]
    comment = render_comment(judged(FINE, *rows), PULL_REQUEST)
    assert "## ⚠️ 1 Unavailable Device\n" in comment
    assert comment.count("Plug it in.") == 1
    assert "b0, b1, b2 and 27 more" in comment


def test_a_bug_of_ours_is_not_blamed_on_the_device():
    bug = Code.BUG(error="KeyError: 'abi'", place="devices/host.py:12")
    rows = [lone("unavailable", on=case(device=on, state=State.unavailable(bug))) for on in PHONES]
    shown = Rendered(render_comment(judged(FINE, *rows), PULL_REQUEST)).text
    assert "⚠️ 1 Bug in devbench" in shown
    assert "Device" not in headline(judged(FINE, *rows))
    assert shown.count("This is a bug in devbench: KeyError: 'abi', in devices/host.py:12.") == 1
    assert "Its traceback is in logs/devbench.log. Please report it" in shown
    assert "Not finished: llama on SM-S911B, llama on Pixel 8." in shown


def test_a_bug_that_another_job_passed_on_is_still_ours():
    fault = Code.FORK_REPORTED(failure=Code.BUG(error="KeyError", place="host.py:12"))
    lost = lone("unavailable", on=case("lost", state=State.unavailable(fault)))
    offline = lone("unavailable", on=case(device=GALAXY, state=State.unavailable(OFFLINE)))
    assert headline(judged(lost, offline)) == "⚠️ 1 Bug in devbench, 1 Unavailable Device"


@pytest.mark.parametrize("verdict", Verdict)
@pytest.mark.parametrize(
    "of",
    [None, metric(), UNSTABLE, metric(headline=False), metric(better=None)],
    ids=["whole case", "gating", "unstable", "secondary", "undirected"],
)
def test_every_row_is_shown_and_the_title_follows_the_table_of_verdicts(verdict, of):
    subject = lone(verdict, of, case("subject"))
    judgement = judged(FINE, subject)
    (section,) = (
        section
        for section in view(judgement, PULL_REQUEST).sections
        if any(each.source is subject for each in section.rows)
        or any("subject" in item.subject + item.text for item in section.items)
    )
    assert "subject" in render_comment(judgement, PULL_REQUEST)
    could_hide = verdict.withholds or verdict in (Verdict.INCONCLUSIVE, Verdict.INCOMPARABLE)
    assert headline(judgement).startswith("✅") == (not (subject.gates and could_hide))
    assert has_news(judgement) == (subject.gates and verdict.is_news)
    if subject.gates:
        assert section.heading == verdict.section
        assert section.open == (verdict.is_news or verdict.withholds)


def test_a_change_to_the_table_alone_reaches_the_title_and_the_sections(monkeypatch):
    monkeypatch.setattr(Verdict.REMOVED, "section", "DROPPED")
    monkeypatch.setattr(Verdict.REMOVED, "withholds", True)
    comment = render_comment(judged(FINE, lone("removed", metric())), PULL_REQUEST)
    assert "## ⚠️ 1 Dropped Result\n" in comment
    assert "<details open><summary>⚠️ <b>DROPPED</b>: 1 metric<" in comment


def test_without_a_baseline_it_is_not_compared_and_names_the_trigger():
    """Main never ran the benchmark, and pull requests were welcomed for ever.

    https://github.com/cornerstonejs/codecs/pull/67
    """
    shown = Rendered(render_comment(*scenes.no_baseline())).text
    assert "Not Compared" in shown
    assert "Add push on main" in shown
    assert "52.7 t/s" in shown
    assert "✅" not in shown


def test_nothing_in_common_is_never_a_pass():
    """Two suites shared a name, nothing matched, and the gate passed in silence.

    https://github.com/benchmark-action/github-action-benchmark/issues/231
    """
    head, base = (build.result(build.metric([1, 2], name)) for name in ("encode", "decode"))
    judgement = judge(build.results(head, stored=[base]))
    comment = render_comment(judgement, PULL_REQUEST)
    assert "Nothing Compared" in comment
    assert "this is not a pass" in comment
    assert "✅" not in comment
    assert has_news(judgement)


def test_one_regression_among_many_improvements_is_the_headline():
    """An average said unchanged above the regressions.

    https://github.com/pydantic/pydantic-core/pull/570
    """
    rows = [row("improved", -0.3, metric(f"m{n}")) for n in range(50)]
    judgement = judged(*rows, row("regressed", 0.04, metric("the one")))
    assert headline(judgement) == "❌ 1 Regression"
    assert Rendered(render_comment(judgement, PULL_REQUEST)).rows[1][1].startswith("the one ")


def test_a_metric_on_one_side_has_no_change():
    """Jobs that never ran were shown as zero, and so as −100%.

    https://github.com/pytorch/executorch/issues/7986
    """
    head, base = (build.result(build.metric([7, 7], name)) for name in ("added", "dropped"))
    comment = render_comment(judge(build.results(head, stored=[base])), PULL_REQUEST)
    assert [[cells[0].split()[0], *cells[1:4]] for cells in Rendered(comment).rows] == [
        ["Metric", "Verdict", "Base", "This PR"],
        ["dropped", "removed", "7.00 ms", ""],
        ["added", "new", "", "7.00 ms"],
    ]
    assert "%" not in comment


def test_failed_cases_move_no_figure_of_the_others():
    """An average moved because different models completed.

    https://github.com/pytorch/test-infra/issues/6969
    """
    levels = build.noisy(100)
    passed = [build.paired(levels, levels, benchmark=f"ok{n}") for n in range(3)]
    crash = Failure(reason=Code.CRASHED(how="exited with status 1"))
    failed = [build.result(benchmark=f"bad{n}", state=State.failed(crash)) for n in range(3)]
    alone, beside = (
        Rendered(render_comment(judge(build.results(*results)), PULL_REQUEST))
        for results in (passed, passed + failed)
    )
    assert beside.rows == alone.rows
    assert "3 Failures" in beside.text
    assert "UNCHANGED: 3 metrics" in beside.text
