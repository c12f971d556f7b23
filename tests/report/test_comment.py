"""What the top of the comment says, and the links and commands that it offers."""

import re
import shlex
from dataclasses import replace

import pytest

from devbench.report import render, render_comment
from devbench.report.address import address
from devbench.results.model import Baseline, DeviceInfo, State
from devbench.results.reasons import Code
from tests.report import desk
from tests.report.github_html import Rendered
from tests.report.made import BASE, HEAD, PULL_REQUEST, case, judged, lone, metric, row
from tests.report.scenes import PAGE, PUSH

SLOWER = row("regressed", 0.1)
SAID = "`decode` is 10% slower."
LABEL = "Fix it, or add the label `devbench-accept` if that is intended."
OUT_OF_TIME = case(state=State(ending="budget"))


def comment(judgement, **context):
    return render_comment(judgement, replace(PULL_REQUEST, **context))


@pytest.mark.parametrize(
    ("rows", "context", "action"),
    [
        ([row("unchanged")], {}, "Nothing to do."),
        (
            [SLOWER],
            {},
            f"{SAID} {LABEL} The job still passes, as `fail-on` does not name `regressed`.",
        ),
        ([SLOWER], {"fails": True, "label_helps": True}, f"{SAID} {LABEL}"),
        ([SLOWER], {"fails": None}, f"{SAID} {LABEL}"),
        ([SLOWER], {"occasion": "push", "fails": True}, f"{SAID} Fix it, unless that is intended."),
        (
            [SLOWER, lone("failed", on=case("other"))],
            {"fails": True},
            "`other` fails, and `decode` is 10% slower. Fix those: the details are below.",
        ),
        (
            [SLOWER],
            {"accepted": True},
            f"{SAID} Nothing to do: the label `devbench-accept` marks that as intended.",
        ),
        (
            [SLOWER, row("regressed", 0.3, on=case("other"))],
            {"fails": None},
            f"`decode of other` is 30% slower (the worst of 2 metrics). {LABEL}",
        ),
        (
            [row("suspect", 0.1, on=OUT_OF_TIME, notes=(Code.LOOKS_WORSE(pairs=9),))],
            {"fails": True},
            "`decode` looks 10% slower, but that is not proved. Re-run the job to go on measuring, "
            "or raise `budget`. This fails the job.",
        ),
    ],
)
def test_the_second_line_says_what_happened_and_what_to_do(rows, context, action):
    title, said, *rest = comment(judged(*rows), **context).split("\n\n")
    assert title.startswith("## ")
    assert said == action
    assert "devbench-accept" not in "".join(rest)


def test_an_earlier_regression_that_is_not_ruled_out_is_named():
    judgement = replace(desk.fix()[0], fixed=(), not_ruled_out=(desk.EARLIER,))
    title, said, *_ = comment(judgement).split("\n\n")
    assert title == "## ❔ Undecided: the earlier regression may still be there"
    assert said.startswith("`dot/q4_0`, 31% slower at `16e3dba`, is not yet shown to be fixed.")


def test_an_innocent_comment_is_short():
    whole = comment(desk.innocent()[0], page_url=PAGE)
    above = whole.partition("<details>")[0]
    assert len([line for line in above.splitlines() if line]) <= 5
    assert len(whole.encode()) <= 6000


@pytest.mark.parametrize("scene", desk.SCENES)
def test_no_word_of_ours_stands_above_the_fold(scene):
    above = render_comment(*scene()).partition("<details><summary><b>")[0]
    assert not re.search(r"\b(coin|pair|case|gat(e|ing)|cleared|payload|twin)", above, re.I)


def test_a_slowdown_on_three_phones_is_one_row_with_one_cause():
    above = Rendered(render_comment(*desk.regression()).partition("<details><summary><b>")[0])
    assert [cells[0] for cells in above.rows] == ["kernels", "dot/q4_0"]
    assert above.rows[0][1:] == ["Pixel 8 (2 phones)", "Galaxy S23"]
    assert above.text.count("ggml_vec_dot_q4_0_q8_0") == 1


def test_the_time_of_like_phones_is_that_on_the_wall():
    assert "Pixel 8 (2 phones): Android 15, 80 launches, 4 min," in comment(desk.fix()[0])


def test_many_models_make_several_tables_and_lose_no_result():
    phones = [DeviceInfo(id=f"{n}", model=f"P{n}") for n in range(9)]
    shown = Rendered(comment(judged(*(row("regressed", 0.1, on=case(device=on)) for on in phones))))
    assert [len(cells) - 1 for cells in shown.rows] == [4, 4, 4, 4, 1, 1]
    assert "❌ 1 Regression" in shown.text


def test_a_long_name_may_wrap():
    name = "BM_Convolution<float,@4>/" + "1024/" * 20 + "x" * 60
    markdown = comment(judged(row("regressed", 0.1, metric(name))))
    shown, change = Rendered(markdown).rows[1]
    assert change.startswith("10% slower")
    assert shown == name
    assert markdown.count("<wbr>") >= len(name) // 16


def test_a_row_links_to_its_metric_on_the_page():
    named = row("regressed", 0.1, metric("a](https://example.com) [b"))
    links = Rendered(comment(judged(named), page_url=PAGE)).links
    assert links[0] == f"{PAGE}#{address(named)}"
    assert all(link.startswith("https://github.com/org/") for link in links)


def test_what_differs_is_one_line_for_all_parts_and_only_notices_stand_open():
    def part(name, files, *reasons):
        differ = Code.SIDES_DIFFER(files=files, resources=[], args=[("4", "8")], env=[])
        return judged(row("unchanged"), part=name, reasons=[differ, *reasons])

    one = part("one", ["a.so"], Code.NOT_RESUMED(), Code.DEVICE_NOTE(device="P", text="Small."))
    both = replace(one, parts=one.parts + part("two", ["a.so", "b.so"]).parts)
    whole = comment(both)
    top, _, folded = whole.partition("<details>")
    assert whole.count("a.so") == whole.count("b.so") == whole.count("4 → 8") == 1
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
