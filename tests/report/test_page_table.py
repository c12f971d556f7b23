"""The page's table, filter and address, in a real browser."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from devbench.report import render
from devbench.report.address import address
from devbench.results.model import Failure, State
from devbench.results.reasons import Code
from tests.report import scenes
from tests.report.browsing import column, follow
from tests.report.made import PULL_REQUEST, case, judged, lone, metric


def crashed(name, how):
    failure = Failure(reason=Code.CRASHED(how=how), log_tail="a line of the log\n" * 20)
    return lone("failed", on=case(name, state=State.failed(failure)))


def crowded():
    """Every section, with forty different failures, ten that are alike, and 400 quiet rows.

    Those have no charts, so that opening one does not load Plotly.
    """
    mixed, quiet = scenes.mixed()[0], case("quiet")
    return judged(
        *mixed.comparisons,
        *(crashed(f"odd{n}.", f"exited with status {n}") for n in range(39)),
        *(crashed(f"alike{n}.", "was killed by SIGBUS") for n in range(10)),
        *(lone("unchanged", metric(f"m{n}.", launches=[]), quiet) for n in range(400)),
        suite="devbench",
    )


CROWDED = crowded()
ADDRESSES = {each.metric.name: address(each) for each in CROWDED.comparisons if each.metric}


@pytest.fixture(scope="module")
def tab(open_tab):
    with open_tab(render(CROWDED, "html", PULL_REQUEST), "#metrics") as page:
        yield page


@pytest.fixture
def page(tab):
    follow(tab, "#q=reset")
    follow(tab, "#metrics")
    tab.evaluate("scrollTo(0, 0)")
    return tab


def test_words_and_chips_narrow_the_rows(page):
    assert column(page, "metric")[:3] == ["load", "tg32", "tg32"]
    page.get_by_label("Filter").fill("IPHONE latency")
    assert column(page, "metric") == ["latency", "latency p99"]
    page.get_by_label("Filter").fill("tg32")
    page.get_by_role("button", name="possible regressions 1").click()
    assert column(page, "device") == ["Pixel 8 (41202FDJH77)"]


def test_search_finds_the_word_on_each_chip(page):
    for chip in page.locator("#sections button").all_inner_texts():
        section = chip.rpartition(" ")[0]
        page.get_by_label("Filter").fill(section)
        assert page.locator(f'[data-section="{section}"]:not(.heading):visible').count(), section


@pytest.mark.parametrize(
    ("words", "found"),
    [("odd38.", "status 38"), ("failed alike9.", "SIGBUS"), ("GPU", "Base fails")],
)
def test_search_finds_a_failure_that_is_folded_or_only_counted(page, words, found):
    page.get_by_label("Filter").fill(words)
    (item,) = page.locator(".said li:visible").all_inner_texts()
    assert found in item


def test_forty_failures_do_not_bury_the_table(page):
    failures = page.locator('.said[data-section="failures"]')
    assert failures.locator("li:visible").count() == 3
    assert failures.bounding_box()["height"] < page.viewport_size["height"] / 2
    failures.get_by_text("38 more").click()
    assert failures.locator("li:visible").count() == 41


@pytest.mark.parametrize(
    ("heading", "first", "clicks"),
    [
        ("Change (95", "load", ["descending"]),
        ("Change (95", "pp512", ["descending", "ascending"]),
        ("Metric", "cold start", ["ascending"]),
        ("Base", "memory", ["descending"]),
    ],
)
def test_the_arrow_points_the_way_that_the_column_is_sorted(page, heading, first, clicks):
    header = page.locator("th", has_text=heading)
    for direction in clicks:
        header.get_by_role("button").click()
        assert header.get_attribute("aria-sort") == direction
    assert column(page, "metric")[0] == first


def test_a_link_opens_its_metric_even_far_down(page):
    follow(page, f"#{ADDRESSES['m150.']}")
    expect(page.locator(".open td.metric")).to_have_text("m150.")
    expect(page.locator(".open .row")).to_be_in_viewport()
    expect(page.locator("#stray")).to_be_hidden()
    follow(page, "#gone-12345678&sort=nonsense&only=nonsense")
    expect(page.locator("#stray")).to_be_visible()
    assert column(page, "metric")[0] == "load"


def test_back_forward_and_reload_keep_the_view(page):
    search = page.get_by_label("Filter")
    search.press_sequentially("m39")
    page.go_back()
    expect(search).to_have_value("")
    expect(page.locator(".row")).to_have_count(100)
    page.go_forward()
    expect(search).to_have_value("m39")
    expect(page.locator(".row")).to_have_count(11)
    page.get_by_role("button", name="all results 11").click()
    page.get_by_role("button", name="Metric").click()
    page.locator(".row button").last.press("Enter")
    page.reload()
    expect(page.locator(".open td.metric")).to_have_text("m399.")
    expect(page.get_by_role("button", pressed=True)).to_have_text("all results 11")
    expect(search).to_have_value("m39")
    expect(page.locator("th.metric")).to_have_attribute("aria-sort", "ascending")


def test_more_rows_and_an_opened_fold_outlive_a_sort_and_a_reload(page):
    page.get_by_role("button", name="Show more").click()
    page.get_by_text("38 more").click()
    page.get_by_role("button", name="Metric").click()
    page.reload()
    expect(page.locator(".row")).to_have_count(300)
    expect(page.get_by_text("status 38")).to_be_visible()


def test_an_address_leads_to_the_row_that_was_opened_last(page):
    for name in ("m1.", "m80."):
        page.locator(".row", has_text=name).get_by_role("button").click()
    address = page.evaluate("location.hash")
    follow(page, "#metrics")
    page.evaluate("scrollTo(0, 0)")
    follow(page, address)
    expect(page.locator(".row", has_text="m80.")).to_be_in_viewport()


def test_no_width_of_window_scrolls_sideways(page):
    for width in (360, 861, 870, 950, 1030, 1161, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_selecting_a_name_leaves_its_row_shut_and_a_click_opens_it(page):
    name = page.locator(".row", has_text="m3.").locator("td.benchmark")
    name.scroll_into_view_if_needed()
    box = name.bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] / 2)
    page.mouse.up()
    assert page.evaluate("`${getSelection()}`") == "quiet"
    assert page.locator(".open").count() == 0
    page.locator(".row", has_text="m3.").locator("td.device").click()
    assert page.locator(".open").count() == 1


def test_focus_goes_to_the_first_new_row_and_never_under_the_header(page):
    expect(page.locator("#count")).to_have_text("Showing 100 of 411.")
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator(".row")).to_have_count(300)
    expect(page.locator(".row button").nth(100)).to_be_focused()
    page.locator(".row").nth(99).evaluate("row => scrollBy(0, row.getBoundingClientRect().top)")
    page.keyboard.press("Shift+Tab")
    header = page.locator("th").first.bounding_box()
    assert page.locator(":focus").bounding_box()["y"] >= header["y"] + header["height"]


def test_a_regression_has_the_commands_that_reproduce_it(page):
    heading = page.locator('.heading[data-section="regressions"]')
    heading.get_by_text("To reproduce").click()
    assert "devbench run --only 'llama threads=4' --baseline baseline" in heading.inner_text()


def test_the_default_suite_is_not_named_twice(page):
    assert page.locator("header p").first.inner_text() == "devbench"
    assert page.title().count("devbench") == 1


def test_a_script_that_is_not_the_pages_own_does_not_run(visit):
    page = visit(judged(crashed("llama", "crashed")), replace(PULL_REQUEST, run_url=None))
    page.evaluate("""() => {
        const script = Object.assign(document.createElement("script"), {text: "window.ran = 1"});
        document.head.append(script);
    }""")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page.complaints.pop()
    expect(page.locator("main")).to_contain_text("It crashed.")
    expect(page.locator("table")).to_be_hidden()


def test_where_scripts_are_blocked_every_row_and_note_still_shows(visit):
    page = visit(*scenes.mixed(), java_script_enabled=False)
    assert page.locator(".row:visible").count() == 11
    expect(page.get_by_text("A proof needs")).to_be_visible()
    expect(page.get_by_text("For the charts, save this page")).to_be_visible()
    expect(page.get_by_label("Filter")).to_be_hidden()
