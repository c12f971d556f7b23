import io
import json
import math
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from devbench.judge import judge
from devbench.report import print_terminal, render, render_comment
from devbench.report.sections import Heading
from devbench.results.model import Baseline, Failure, State
from devbench.results.reasons import Code
from devbench.results.verdict import Status, Verdict
from tests.judge import build
from tests.report import scenes
from tests.report.github_html import Rendered
from tests.report.made import BASE, PULL_REQUEST, case, judged, lone, metric, row, said
from tests.rig.needs import ROOT


def printed(judgement, **options):
    console = Console(file=io.StringIO(), **options)
    print_terminal(judgement, console)
    return console.file.getvalue()


def test_the_terminal_report_fits_80_columns():
    assert max(map(cell_len, render(scenes.mixed()[0], "terminal").splitlines())) <= 80


@pytest.mark.parametrize("width", [20, 60, 80, 200])
def test_no_width_cuts_a_number_or_a_name(width):
    name = "BM_Convolution<float, 語>/" + "1024/" * 20
    judgement = judged(row("regressed", 0.052, metric(name)), row("regressed", 0.1))
    shown = printed(judgement, width=width)
    assert "5.2% slower (4.1 to 6.4)" in shown
    assert "41.2 → 43.3 ms" in shown
    assert name in shown


def test_what_did_not_move_is_one_line_and_what_may_have_is_shown():
    better = row("unchanged", -0.5, metric("hopeful"), notes=(Code.LOOKS_BETTER(pairs=5),))
    shown = printed(judged(better, *(row("unchanged", of=metric(f"m{n}")) for n in range(11))))
    assert "No change was found in 11 other metrics." in shown
    assert ("hopeful" in shown, "m0" in shown) == (True, False)


def test_only_a_terminal_gets_colour_and_names_are_never_markup():
    judgement = judged(row("regressed", 0.1, metric("[blink]:tada:[/]")))
    coloured = printed(judgement, force_terminal=True, color_system="standard", no_color=False)
    assert "\x1b[31m" in coloured
    assert "[blink]:tada:[/]" in coloured
    assert printed(judgement, width=80) == render(judgement, "terminal")


def test_json_has_null_for_a_whole_case_and_for_what_is_not_finite():
    judgement = judged(lone("failed"), row("regressed", 0.1, high=math.inf))
    document = json.loads(render(judgement, "json"), parse_constant=pytest.fail)
    whole, single = document["comparisons"]
    assert document["conclusion"] == "failed"
    assert (whole["metric"], whole["change"], single["high"]) == (None, None, None)
    assert json.loads(render(judged(), "json"))["comparisons"] == []


def failed(reason, **fields):
    return {"state": State.failed(Failure(reason=reason, **fields))}


@pytest.mark.parametrize(
    ("fields", "reason", "cause"),
    [
        (
            failed(Code.CRASHED(how="was killed by SIGSEGV"), exit_status=139),
            "crashed",
            "It was killed by SIGSEGV (exit status 139).",
        ),
        (
            failed(Code.TIMED_OUT(how="timed out after 5 s")),
            "timed-out",
            "It timed out after 5 s.",
        ),
        ({"errors": {"decode": "no GPU"}}, "entry-failed", "no GPU"),
        ({"errors": {"decode": ""}}, "entry-failed", "It reported an error."),
        (
            {"state": State.unavailable(Code.DEVICE_FAULT(cause="Offline.", remedy="Plug it in."))},
            "device-fault",
            "Offline. Plug it in.",
        ),
        ({}, "no-metric", "It reported no metric."),
    ],
)
def test_json_gives_the_reason_and_cause_of_a_row_without_numbers(fields, reason, cause):
    judgement = judge(build.results(build.result(**fields)))
    (shown,) = json.loads(render(judgement, "json"))["comparisons"]
    assert (shown["reason"], shown["cause"]) == (reason, cause)


@pytest.mark.parametrize("format", ["terminal", "markdown", "html"])
def test_the_promise_never_stands_without_its_limit(format):
    shown = " ".join(render(judged(row("unchanged")), format).split())
    assert "at most 1% of runs. That does not cover chance differences between builds" in shown


def test_stored_numbers_make_no_promise_and_say_why_there_are_no_pairs():
    why = "Base's model is no longer in the cache."
    head = build.result(build.metric(build.noisy(130)), reasons=[Code.STORED_UNPAIRED(text=why)])
    judgement = judge(build.results(head, stored=[build.result(build.metric(build.noisy(100)))]))
    comment = render_comment(judgement, PULL_REQUEST)
    assert why in comment
    assert "1% of runs" not in comment


def test_a_note_is_said_once_with_the_metrics_that_it_is_about():
    notes = {"x": ("A.", "B.", "All."), "y": ("A.", "B.", "C.", "All."), "z": ("All.",)}
    rows = (row("suspect", 0.1, metric(name), notes=said(*each)) for name, each in notes.items())
    shown = Rendered(render_comment(judged(*rows), PULL_REQUEST))
    assert "x, y: A. B.\nx, y, z: All.\ny: C.\n" in shown.text


@pytest.mark.parametrize(
    ("baseline", "words"),
    [
        (Baseline(commit=BASE, pinned="v1.2"), "pinned to v1.2"),
        (Baseline(commit=BASE, distance=2), "the one 2 commits before it"),
    ],
)
def test_a_push_is_blamed_only_if_no_commit_lies_between(baseline, words):
    summary = render(judged(row("regressed", 0.1), baseline=baseline), "markdown", scenes.PUSH)
    assert words in summary
    assert "came in with commit" not in summary


def test_a_part_without_a_baseline_is_named_beside_those_with_one():
    compared = judged(row("unchanged"), part="pixel")
    bare = judged(
        lone("new", metric(), case("other"), head=1.0),
        part="iphone",
        baseline=None,
        no_baseline=Code.STORED_PROBLEM(cause="Its artifact has expired.", remedy=""),
    )
    both = replace(
        compared,
        parts=compared.parts + bare.parts,
        comparisons=compared.comparisons + bare.comparisons,
    )
    comment = render_comment(both, PULL_REQUEST)
    assert "Part iphone: Its artifact has expired." in comment


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, devbench.report; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"jinja2", "numpy", "plotly", "pydantic", "rich", "scipy"} & set(loaded)


def test_the_manual_has_every_section_verdict_and_json_key():
    manual = (ROOT / "docs/reports.md").read_text(encoding="utf-8")
    assert [name for name in Heading if f"\n| {name} |" not in manual] == []
    assert [name for name in (*Verdict, *Status) if f"`{name}`" not in manual] == []
    first_column = re.findall(
        r"^\| (`.*?) \|", manual.split("\n## JSON")[1].split("\n## ")[0], re.MULTILINE
    )
    keys = json.loads(render(scenes.clean()[0], "json"))["comparisons"][0]
    assert set(re.findall(r"\w+", " ".join(first_column))) == set(keys)
