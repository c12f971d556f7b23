"""The flame graph, soaks and rails on the page, and the dashboard."""

import pytest
from playwright.sync_api import expect

from devbench.judge import judge
from devbench.report import Context, dashboard
from devbench.results.history import Entry, History, Line
from devbench.results.model import Moment
from devbench.results.profile import FlameGraph, Growth, Profile
from tests.judge import build
from tests.report.browsing import column, traces

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def judgement():
    sides = (build.metric(build.noisy(v, seed=v), "energy", "J") for v in (100, 130))
    result = build.paired(*sides)
    for launch in result.launches:
        slow = launch.side == "head"
        launch.rails = {"CPU big": 60 + 30 * slow, HOSTILE: 40}
        launch.soak = [
            Moment(
                seconds=60 * n,
                values={"energy": 100 + 10 * n * slow},
                temperature=30 + n,
                clocks=dict.fromkeys(("cpu0-3", "cpu4-7", "cpu8"), 2e9),
            )
            for n in range(4)
        ]
    graph = FlameGraph(
        names=["all", "main", "multiply", HOSTILE],
        callers=[-1, 0, 1, 1],
        base=[0.1, 0.1, 0.06, 0.04],
        head=[0.13, 0.13, 0.06, 0.07],
    )
    grew = [Growth(name=HOSTILE, base=0.04, head=0.07)]
    result.profiles = [Profile(metrics=["energy"], grew=grew, flame_graph=graph)]
    return judge(build.results(result))


def test_the_flame_graph_searches_and_zooms_and_its_names_stay_text(visit, judgement):
    page = visit(judgement)
    flame = page.locator(".flame")
    expect(page.locator(".detail li code")).to_have_text(HOSTILE)
    flame.get_by_label("Find a function").fill("img")
    expect(flame.get_by_role("status")).to_have_text("Matches: 40 ms → 70 ms")
    box = flame.locator("g.slice", has_text="multiply")
    before = box.bounding_box()["width"]
    box.click()
    expect(flame.locator("g.pathbar").first).to_be_attached()
    page.wait_for_function(
        "([box, width]) => box.getBoundingClientRect().width > 1.8 * width",
        arg=[box.element_handle(), before],
    )


def test_a_soak_is_plotted_over_time_and_energy_by_rail(visit, judgement):
    page = visit(judgement)
    base, head, *strips = traces(page, "The last soak")
    heat, clocks = strips[:2], strips[2:]
    assert len({(line["line"]["color"], line["line"]["dash"]) for line in clocks}) == 6
    assert (head["x"], head["y"], base["y"]) == ([0, 1, 2, 3], [100, 110, 120, 130], [100] * 4)
    assert [line["y"] for line in heat] == [[30, 31, 32, 33]] * 2
    assert [bars["x"] for bars in traces(page, "Energy by rail")] == [[60, 40], [90, 40]]


def test_the_dashboard_names_each_regression_and_holds_one_release_against_another(open_tab):
    commits = [f"{number:x}" * 40 for number in range(1, 7)]
    line = Line(
        benchmark="llama",
        device="R5CT1",
        metric="decode",
        unit="ms",
        better="lower",
        levels=[100, 100, 120, 120, 90, 90],
        changes=[None, 0, 0.2, 0, -0.25, 0],
        widths=[None] * 6,
        regressed=[commits[2]],
    )
    history = History(entries=[Entry(commit=commit) for commit in commits], lines=[line])
    releases = [dashboard.Release("v1", commits[0]), dashboard.Release("v2", commits[3])]
    context = Context(repository_url="https://github.com/org/repo")
    html = dashboard.document(history, "", context, {commits[2]: HOSTILE}, releases)
    with open_tab(html) as page:
        culprit = page.locator(".said li").first
        expect(culprit).to_contain_text(f"3333333 {HOSTILE}")
        assert culprit.locator("a").first.get_attribute("href").endswith(f"/commit/{commits[2]}")
        assert column(page, "change") == ["25.0% better"]
        page.select_option("[name=from]", "v1")
        page.select_option("[name=to]", "v2")
        page.reload()
        assert column(page, "change") == ["20.0% worse"]
        assert column(page, "evidence") == ["regressed at 3333333"]
