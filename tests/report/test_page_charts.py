"""The page's charts, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from devbench.judge import judge
from devbench.report import Context, render
from devbench.report.address import address
from devbench.results.history import Entry, History, Line
from devbench.results.model import Condition
from tests.judge import build
from tests.report import scenes
from tests.report.browsing import chart, column, follow, opened_by_click, traces
from tests.report.made import PULL_REQUEST

REPOSITORY = "https://git.example/org/repo"
COMMITS = [f"{0xA000000 + n:x}" * 5 for n in range(200)]
CULPRITS = [60, 150]
PAIRS = 18


def history():
    """Two regressions, with a new OS between them. Neighbours are a pixel or two apart."""

    def line(start, end, culprit, **fields):
        levels = [900 + 40 * (n >= culprit) if start <= n < end else None for n in range(200)]
        changes = [0.044 if n == culprit else None for n in range(200)]
        case = {"benchmark": "llama", "device": build.PHONE.id, "metric": "decode", "unit": "ms"}
        return Line(**case, levels=levels, changes=changes, regressed=[COMMITS[culprit]], **fields)

    lines = [line(0, 100, CULPRITS[0], os="old"), line(100, 200, CULPRITS[1])]
    return History(entries=[Entry(commit=commit) for commit in COMMITS], lines=lines)


def pushed():
    """A push that made a time and a rate worse. Base gives its time in microseconds."""
    result = build.paired(
        [
            build.metric([990_000 + 100 * n for n in range(PAIRS)], unit="us"),
            build.metric(build.noisy(50, PAIRS), "speed", "t/s", "higher"),
        ],
        [
            build.metric([1300 + n for n in range(PAIRS)]),
            build.metric(build.noisy(40, PAIRS, noise=0.04, seed=1), "speed", "t/s", "higher"),
        ],
        order=["head", "base"] * (PAIRS // 2),
        conditions=[Condition(temperature=30 + n, thermal_status=n // 3) for n in range(PAIRS)],
    )
    result.metrics[0].policy.limit = 2000
    for n, launch in enumerate(result.launches):
        launch.clocks = {"cpu0-3": 1.8e9, "cpu4-7": 2.8e9 - n * 1e8}
    return judge(
        build.results(result, history=history(), commit=COMMITS[-1], repository=REPOSITORY)
    )


PUSHED = pushed()
ROWS = {row.metric.name: row for row in PUSHED.comparisons}


@pytest.fixture(scope="module")
def tab(open_tab):
    """As the command line renders it, with no context."""
    with open_tab(render(PUSHED, "html", Context()), color_scheme="dark") as page:
        yield page


@pytest.fixture
def page(tab):
    follow(tab, f"#{address(ROWS['decode'])}")
    return tab


def test_the_chart_has_the_launches_that_its_row_counts_in_the_rows_unit(page):
    base, head, *_ = traces(page, "in run order")
    pairs = ROWS["decode"].pairs
    assert page.locator(".open td.evidence").inner_text().startswith(f"{2 * pairs} launches")
    assert (
        f"{2 * pairs} launches in run order" in page.locator(".open figcaption").first.inner_text()
    )
    assert len(base["y"]) == len(head["y"]) == len(traces(page, "Change")[1]["x"]) == pairs
    assert page.locator(".open td.head").inner_text().endswith(" ms")
    assert (base["y"][:2], head["y"][:2]) == ([990, 990.1], [1300, 1301])
    assert head["x"][0] < base["x"][0] < base["x"][1] < head["x"][1]
    assert base["marker"]["symbol"] != head["marker"]["symbol"]


def test_temperature_and_clocks_stand_under_the_launches(page):
    base, head, heat, little, big = traces(page, "in run order")
    assert heat["y"][:5] == [30, 31, 32, 33, 34]
    assert [symbol == "x" for symbol in heat["marker"]["symbol"][:5]] == [0, 0, 0, 1, 1]
    assert (little["name"], little["y"][0], big["y"][:3]) == ("cpu0-3", 1.8, [2.8, 2.7, 2.6])
    assert big["x"] == sorted(base["x"] + head["x"])


def test_a_rates_interval_has_per_cents_and_the_sign_of_its_chart(page):
    follow(page, f"#{address(ROWS['speed'])}")
    written = page.locator(".open td.change").inner_text()
    change, low, high = map(float, re.fullmatch(r"(.+)% slower \((.+) to (.+)\)", written).groups())
    estimate, pairs = traces(page, "Change")
    (x,), bar = estimate["x"], estimate["error_x"]
    drawn = x, x - bar["arrayminus"][0], x + bar["array"][0]
    assert drawn == pytest.approx((change, low, high), abs=0.51)
    assert min(pairs["x"]) > 0
    expect(chart(page, "Change")).to_contain_text("worse →")


def test_a_click_on_a_cross_opens_the_commit_that_regressed(page):
    crosses = chart(page, "History").locator(".annotation-text")
    opened = [opened_by_click(page, cross) for cross in crosses.all()]
    assert opened == [f"{REPOSITORY}/commit/{COMMITS[n]}" for n in CULPRITS]


def test_those_commits_are_written_out_as_links_that_the_keyboard_reaches(page):
    page.locator(".open .row button").focus()
    for n in CULPRITS:
        page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_have_text(COMMITS[n][:7])
        expect(page.locator(":focus")).to_have_attribute(
            "href", f"{REPOSITORY}/commit/{COMMITS[n]}"
        )
    expect(page.locator(".open .culprits")).to_contain_text("4.4% worse")


def test_a_push_is_drawn_once_in_its_trend_and_no_legend_repeats_itself(page):
    old, new, head = traces(page, "History")
    assert (old["x"][-1], new["x"][-1], head["x"]) == (99, 199, [199])
    expect(chart(page, "History")).to_contain_text("new OS")
    for title in ("History", "in run order"):
        names = chart(page, title).locator(".legendtext").all_text_contents()
        assert len(names) == len(set(names)) > 0


@pytest.mark.parametrize("title", ["in run order", "History"])
def test_a_limit_is_drawn_even_far_above_the_values(page, title):
    plot = chart(page, title)
    expect(plot).to_contain_text("limit")
    drawn = plot.evaluate("({layout}) => [layout.shapes.at(-1).y0, layout.yaxis.range[1]]")
    assert 2000 == drawn[0] <= drawn[1]


def test_typing_draws_no_chart_again(page):
    plot = chart(page, "Change")
    plot.evaluate("plot => plot.on('plotly_afterplot', () => plot.dataset.redrawn = 'yes') && 0")
    plot.locator(".point").first.evaluate("point => point.id = 'drawn-once'")
    for words in ("l", "lo", "lox", "lo", ""):
        page.get_by_label("Filter").fill(words)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    expect(page.locator("#drawn-once")).to_be_visible()
    assert plot.get_attribute("data-redrawn") is None


def test_a_chart_is_drawn_only_when_it_comes_into_sight(page):
    page.set_viewport_size({"width": 1280, "height": 300})
    follow(page, f"#{address(ROWS['speed'])}&{address(ROWS['decode'])}")
    page.reload()
    near, far = (page.locator(f"#{address(ROWS[name])} .plot").first for name in ROWS)
    near.scroll_into_view_if_needed()
    expect(near.locator(".point").first).to_be_attached()
    assert far.locator("svg").count() == 0
    page.set_viewport_size({"width": 1280, "height": 720})
    far.scroll_into_view_if_needed()
    expect(far.locator(".point").first).to_be_attached()


def test_a_tooltip_is_legible_in_the_dark(page):
    plot = chart(page, "in run order")
    plot.locator(".point").first.hover(force=True)
    expect(plot.locator(".hovertext path")).to_have_css("fill", "rgb(13, 17, 23)")
    expect(plot.locator(".hovertext text").first).to_have_css("fill", "rgb(230, 237, 243)")


def test_names_are_only_text_even_on_a_narrow_screen_that_turns_light(visit):
    name = '</script><!--<img src=x onerror="document.title=1"><a href="//x">%{y}</a>'
    page = visit(
        *scenes.all_named(name), viewport={"width": 360, "height": 700}, color_scheme="dark"
    )
    assert traces(page, "History")[-1]["x"] == [2]
    assert column(page, "metric")[0] == name
    expect(page.locator("pre").first).to_contain_text(name)
    expect(page.locator(".ytitle").first).to_contain_text("</script><!--<img")
    assert page.locator("img, .plot a").count() == 0
    links = page.locator("a:not([href^='#'])").evaluate_all("all => all.map(a => a.href)")
    assert links == [PULL_REQUEST.run_url]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")
    page.emulate_media(color_scheme="light")
    expect(page.locator(".xtitle").first).to_have_css("fill", "rgb(89, 99, 110)")
