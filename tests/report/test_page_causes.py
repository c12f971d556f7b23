"""The flame graph, soaks and rails on the page."""

import pytest
from playwright.sync_api import expect

from devbench.judge import judge
from devbench.report import render
from devbench.results.model import Moment
from devbench.results.profile import FlameGraph, Growth, Profile
from tests.judge import build
from tests.report.browsing import traces
from tests.report.made import PULL_REQUEST

HOSTILE = "<img src=x onerror=alert(1)>"
WIDE = f"engine::Kernel<{'std::vector<float>, ' * 8}int>::accumulate(float const*)"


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
        names=["all", "main", "multiply", HOSTILE, *(f"frame{n}" for n in range(4, 40)), WIDE],
        callers=[-1, 0, 1, 1, *range(3, 40)],
        base=[0.1, 0.1, 0.06, 0.04, *[0.01] * 37],
        head=[0.13, 0.13, 0.06, 0.07, *[0.02] * 37],
    )
    grew = [Growth(name=HOSTILE, base=0.04, head=0.07)]
    result.profiles = [Profile(metrics=["energy"], grew=grew, flame_graph=graph)]
    return judge(build.results(result))


@pytest.fixture(scope="module")
def page(open_tab, judgement):
    with open_tab(render(judgement, "html", PULL_REQUEST)) as page:
        yield page


def box(page, name):
    page.locator(".flame").scroll_into_view_if_needed()
    return page.locator(".flame").get_by_role("button", name=name)


def test_a_search_shows_a_deep_function_by_the_end_of_its_name(page):
    flame = page.locator(".flame")
    expect(page.locator(".detail li code")).to_have_text(HOSTILE)
    flame.get_by_label("Find a function").fill("img")
    expect(flame.get_by_role("status")).to_have_text("Matches: 40 ms → 70 ms")
    expect(flame).to_contain_text("40 calls deep")
    flame.get_by_label("Find a function").fill("accumulate")
    expect(flame.locator(".hit")).to_be_in_viewport(ratio=0.9)
    expect(flame.locator(".hit span")).to_have_text("engine::Kernel::accumulate")


def test_the_keyboard_zooms_and_the_address_keeps_that(page):
    def expect_to_fill(share):
        box(page, "multiply").wait_for()
        page.wait_for_function(
            """share => Math.abs(document.querySelector('[title^=multiply]').offsetWidth
                / document.querySelector('.stacks').clientWidth - share) < 0.01""",
            arg=share,
        )

    page.get_by_label("Find a function").fill("nothing")
    expect_to_fill(6 / 13)
    page.get_by_label("Widths").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect_to_fill(1)
    expect(box(page, "multiply")).to_be_focused()
    page.reload()
    expect_to_fill(1)
    expect(page.get_by_label("Find a function")).to_have_value("nothing")
    page.go_back()
    expect_to_fill(6 / 13)


def test_the_filter_finds_a_row_by_what_grew_and_by_its_change(page):
    for words, rows in (("onerror worse", 1), ("better", 0), ("", 1)):
        page.get_by_label("Filter").fill(words)
        expect(page.locator(".row")).to_have_count(rows)


def test_a_soak_is_plotted_over_time_and_energy_by_rail(page):
    base, head, *strips = traces(page, "The last soak")
    heat, clocks = strips[:2], strips[2:]
    assert len({(line["line"]["color"], line["line"]["dash"]) for line in clocks}) == 6
    assert (head["x"], head["y"], base["y"]) == ([0, 1, 2, 3], [100, 110, 120, 130], [100] * 4)
    assert [line["y"] for line in heat] == [[30, 31, 32, 33]] * 2
    assert [bars["x"] for bars in traces(page, "Energy by rail")] == [[60, 40], [90, 40]]
