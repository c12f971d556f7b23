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
UNCHECKED = "⚠️ Not Checked:"
NOTHING = f"{UNCHECKED} nothing could be compared"
OTHER = metric("other")
OUT_OF_TIME = case("b", state=State(ending="budget"))


@pytest.mark.parametrize(
    ("rows", "title", "news"),
    [
        ([FINE], PASS, False),
        ([FINE, row("inconclusive")], PASS, False),
        (
            [FINE] * 3 + [row("unchanged", margin=0.2), row("inconclusive", of=OTHER, margin=None)],
            f"{PASS} (2 noisy metrics checked less closely)",
            False,
        ),
        (
            [FINE, row("inconclusive", margin=None)],
            "❔ Undecided: 1 metric too noisy to check",
            False,
        ),
        ([FINE, lone("incomparable")], f"{UNCHECKED} 1 result could not be compared", False),
        (
            [FINE, lone("incomparable", reason=Code.VERSION_CHANGED(base="1", head="2"))],
            PASS,
            False,
        ),
        (
            [row("unchanged", on=case(reasons=[Code.SHARED_CODE(text="It is.")]))],
            f"{UNCHECKED} base may have run this change's code",
            True,
        ),
        (
            [FINE, lone("unavailable", on=case("b", state=CANCELLED))],
            f"{UNCHECKED} the run was cancelled",
            True,
        ),
        ([FINE, lone("broken")], f"{PASS} (1 unrelated failure)", False),
        ([FINE, lone("new", metric())], PASS, False),
        ([FINE, row("regressed", 0.5, UNSTABLE)], PASS, False),
        ([row("improved", -0.2)], PASS, True),
        ([row("regressed", 0.1), lone("broken")], "❌ 1 Regression", True),
        ([row("regressed", 0.1, on=case(device=on)) for on in PHONES], "❌ 1 Regression", True),
        ([FINE, lone("failed"), lone("failed", on=case("b"))], "❌ 2 Failures", True),
        ([FINE, row("suspect", 0.1)], "⚠️ 1 Possible Regression", True),
        ([FINE, lone("unavailable")], f"{UNCHECKED} 1 benchmark did not run", True),
        (
            [row("inconclusive", evidence=Evidence.STORED, low=None, high=None, margin=None)],
            "❔ Undecided: one launch cannot tell a change from noise",
            False,
        ),
        ([lone("broken")], f"{UNCHECKED} every benchmark fails on base too", False),
        ([row("unchanged", of=SIZE), lone("new", metric())], NOTHING, True),
        ([row("unchanged", of=UNSTABLE)], NOTHING, False),
        ([], NOTHING, False),
    ],
)
def test_the_title_counts_what_needs_action(rows, title, news):
    assert (headline(judged(*rows)), has_news(judged(*rows))) == (title, news)
    assert view(judged(*rows), PULL_REQUEST).action


@pytest.mark.parametrize(
    ("unsettled", "why", "news"),
    [
        (row("inconclusive"), "the launches vary too much to tell", False),
        (
            row("inconclusive", on=OUT_OF_TIME),
            "time ran out before a slowdown of 10% was ruled out",
            False,
        ),
        (row("inconclusive", 0.09, looks_slower=True), "1 metric may be slower", False),
        (row("inconclusive", 0.11, looks_slower=True), "1 metric may be slower", True),
    ],
)
def test_an_undecided_title_says_why_and_is_news_only_past_the_margin(unsettled, why, news):
    judgement = judged(FINE, unsettled, is_clear=False)
    assert (headline(judgement), has_news(judgement)) == (f"❔ Undecided: {why}", news)
    sections = view(judgement, PULL_REQUEST).sections
    opened = [section.heading for section in sections if section.open]
    assert opened == ["Possible regressions"] * unsettled.looks_slower


def test_a_loosened_check_is_news_even_if_all_else_is_quiet():
    judgement = judged(FINE, loosened=[Remark(case(), "decode", Code.GATE_DROPPED())])
    assert headline(judgement) == f"{UNCHECKED} this change loosens a check"
    assert "add the label" in view(judgement, PULL_REQUEST).action
    accepted = view(replace(judgement, may_loosen=True), PULL_REQUEST)
    assert (accepted.title, len(accepted.notices)) == (PASS, 1)
    assert has_news(judgement)


def test_the_label_accepts_a_regression_but_not_a_failure():
    context = replace(PULL_REQUEST, accepted=True)
    regression = row("regressed", 0.1)
    assert headline(judged(regression), context) == "⚠️ 1 Accepted Regression"
    assert headline(judged(regression, lone("failed")), context).startswith("❌")
    assert "`devbench-accept` marks that" in render_comment(judged(regression), context)


def test_one_fault_of_a_phone_is_said_once():
    rows = [
        lone("unavailable", on=case(f"b{n}", GALAXY, state=State.unavailable(OFFLINE)))
        for n in range(30)
    ]
    comment = render_comment(judged(FINE, *rows), PULL_REQUEST)
    assert "## ⚠️ Not Checked: 1 device could not be used\n" in comment
    assert comment.count("Plug it in.") == 1
    assert "b0, b1, b2 and 27 more" in comment


def test_a_bug_of_ours_is_not_blamed_on_the_device():
    bug = Code.BUG(error="KeyError: 'abi'", place="devices/host.py:12")
    rows = [lone("unavailable", on=case(device=on, state=State.unavailable(bug))) for on in PHONES]
    shown = Rendered(render_comment(judged(FINE, *rows), PULL_REQUEST)).text
    assert f"{UNCHECKED} a bug in devbench" in shown
    assert shown.count("This is a bug in devbench: KeyError: 'abi', in devices/host.py:12.") == 1
    assert "Its traceback is in logs/devbench.log. Please report it" in shown
    assert "Not finished: llama on SM-S911B, llama on Pixel 8." in shown


def test_a_bug_that_another_job_passed_on_is_still_ours():
    fault = Code.FORK_REPORTED(failure=Code.BUG(error="KeyError", place="host.py:12"))
    lost = lone("unavailable", on=case("lost", state=State.unavailable(fault)))
    offline = lone("unavailable", on=case(device=GALAXY, state=State.unavailable(OFFLINE)))
    assert headline(judged(lost, offline)) == f"{UNCHECKED} a bug in devbench"


@pytest.mark.parametrize("verdict", Verdict)
@pytest.mark.parametrize(
    "of",
    [None, metric(), UNSTABLE, metric(headline=False), metric(better=None)],
    ids=["whole case", "gating", "unstable", "secondary", "undirected"],
)
def test_every_row_is_shown_and_only_one_that_counts_withholds_a_pass(verdict, of):
    subject = lone(verdict, of, case("subject"))
    judgement = judged(FINE, subject)
    assert "subject" in render_comment(judgement, PULL_REQUEST)
    harmless = verdict in ("broken", "removed", "new", "improved", "unchanged")
    assert headline(judgement).startswith("✅") == (harmless or not subject.gates)
    assert has_news(judgement) == (subject.gates and verdict.is_news)


def test_without_a_baseline_it_is_not_compared_and_names_the_trigger():
    """Main never ran the benchmark, and pull requests were welcomed for ever.

    https://github.com/cornerstonejs/codecs/pull/67
    """
    shown = Rendered(render_comment(*scenes.no_baseline())).text
    assert "Not Checked: no baseline" in shown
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
    assert NOTHING in comment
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
    assert Rendered(render_comment(judgement, PULL_REQUEST)).rows[1][0] == "the one"


def test_a_metric_on_one_side_has_no_change():
    """Jobs that never ran were shown as zero, and so as −100%.

    https://github.com/pytorch/executorch/issues/7986
    """
    head, base = (build.result(build.metric([7, 7], name)) for name in ("added", "dropped"))
    comment = render_comment(judge(build.results(head, stored=[base])), PULL_REQUEST)
    assert Rendered(comment).rows[1:] == [["added", "new 7.00 ms"], ["dropped", "removed 7.00 ms"]]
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
    assert "All results: 3 metrics" in beside.text
