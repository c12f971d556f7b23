"""The page in a real browser, opened from a file as its reader would."""

import pytest
from playwright.sync_api import expect, sync_playwright

from devbench.judge import judge
from devbench.report import render
from devbench.results.history import Entry, History, Line
from devbench.results.model import Condition, Failure, State
from devbench.results.reasons import Code
from tests.judge import build
from tests.report import scenes
from tests.report.made import PULL_REQUEST, case, judged, lone, metric, row
from tests.rig import needs

expect.set_options(timeout=60_000)
COMMITS = [digit * 40 for digit in "abcd"]


@pytest.fixture(scope="module")
def browser():
    executable = needs.rig("browser") / "chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a judgement's page. Any error in it, or request from it, fails the test."""
    complaints, pages = [], []

    def visit(judgement, context=PULL_REQUEST, **options):
        file = tmp_path / "report.html"
        file.write_text(render(judgement, "html", context), encoding="utf-8")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("request", lambda ask: ask.url == file.as_uri() or complaints.append(ask.url))
        page.goto(file.as_uri())
        return page

    visit.complaints = complaints
    yield visit
    for page in pages:
        page.close()
    assert not complaints


def measured():
    """A regression in pairs, base in microseconds, with temperatures and a history."""

    def line(levels, **fields):
        case = {"benchmark": "llama", "device": build.PHONE.id, "metric": "decode", "unit": "ms"}
        return Line(**case, levels=levels, changes=[None] * 4, **fields)

    result = build.paired(
        build.metric([10_000 + n for n in range(12)], unit="us"),
        [13 + n / 100 for n in range(12)],
        order=["head", "base"] * 6,
        conditions=[Condition(temperature=30 + n, thermal_status=int(n > 9)) for n in range(12)],
    )
    lines = [line([8, 9, None, None], os="old", regressed=[COMMITS[1]]), line([None, None, 10, 10])]
    history = History(entries=[Entry(commit=commit) for commit in COMMITS], lines=lines)
    return judge(build.results(result, history=history))


def column(page, name):
    return page.locator(f".row td.{name}").all_inner_texts()


def drawn(page, charts):
    expect(page.locator(".plot:has(.point)")).to_have_count(charts)
    return page.locator(".plot").evaluate_all("plots => plots.map(plot => plot.data)")


def test_the_worst_row_is_drawn_with_its_launches_interval_and_trend(visit):
    page = visit(measured())
    (base, head, heat), (change, _), (old, regressed, new, _, now) = drawn(page, 3)
    assert (base["y"][:2], head["y"][:2]) == ([10, 10.001], [13, 13.01])
    assert head["x"][0] < base["x"][0] < base["x"][1] < head["x"][1]
    assert base["marker"]["symbol"] != head["marker"]["symbol"]
    assert heat["y"] == list(range(30, 42))
    assert heat["marker"]["symbol"].count("x") == 2
    assert change["x"][0] == pytest.approx(30.3, abs=0.2)
    assert (old["y"], regressed["x"], new["y"], now["x"]) == ([8, 9], [1], [10, 10], [4])
    expect(page.locator(".charts")).to_contain_text("threshold 3%")
    expect(page.locator(".charts")).to_contain_text("new OS")
    links = page.locator(".plot a").evaluate_all("links => links.map(a => a.href.baseVal)")
    assert links == [f"{PULL_REQUEST.repository_url}/commit/{commit}" for commit in COMMITS]


def test_rows_can_be_filtered_sorted_and_opened(visit):
    page = visit(scenes.mixed()[0])
    assert column(page, "metric")[:3] == ["load", "tg32", "tg32"]
    page.get_by_label("Filter").fill("IPHONE latency")
    assert column(page, "metric") == ["latency", "latency p99"]
    page.get_by_role("button", name="secondary 1").click()
    assert column(page, "metric") == ["latency p99"]
    page.get_by_role("button", name="secondary 1").click()
    page.get_by_label("Filter").fill("")
    page.get_by_role("button", name="Change (95").click()
    assert column(page, "metric")[:2] == ["load", "jank"]
    page.get_by_role("button", name="Change (95").click()
    assert column(page, "metric")[0] == "pp512"
    page.locator(".row button").first.press("Enter")
    drawn(page, 4)
    page.locator(".row").first.click()
    drawn(page, 2)


def test_names_are_only_text_even_on_a_narrow_dark_screen(visit):
    name = '</script><!--<img src=x onerror="document.title=1"><a href="//x">%{y}</a>'
    page = visit(
        *scenes.all_named(name), viewport={"width": 360, "height": 700}, color_scheme="dark"
    )
    drawn(page, 3)
    assert column(page, "metric")[0] == name
    expect(page.locator("pre").first).to_contain_text(name)
    expect(page.locator(".ytitle").first).to_contain_text("</script><!--<img")
    assert page.locator("img, .plot a").count() == 0
    assert page.locator("a").evaluate_all("all => all.map(a => a.href)") == [PULL_REQUEST.run_url]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")
    page.emulate_media(color_scheme="light")
    expect(page.locator(".xtitle").first).to_have_css("fill", "rgb(89, 99, 110)")


def test_a_script_that_is_not_the_pages_own_does_not_run(visit):
    crash = Failure(reason=Code.CRASHED(how="crashed"))
    page = visit(judged(lone("failed", on=case(state=State.failed(crash)))))
    page.evaluate("""() => {
        const script = Object.assign(document.createElement("script"), {text: "window.ran = 1"});
        document.head.append(script);
    }""")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in visit.complaints.pop()
    expect(page.locator("main")).to_contain_text("It crashed.")
    expect(page.locator("table")).to_be_hidden()


def test_of_two_thousand_metrics_only_what_is_seen_is_built(visit):
    on = case()
    page = visit(judged(*(row("unchanged", of=metric(f"m{n}."), on=on) for n in range(2000))))
    drawn(page, 2)
    expect(page.locator("#count")).to_have_text("Showing 100 of 2,000.")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".row")).to_have_count(300)
    page.get_by_label("Filter").fill("m1999.")
    assert column(page, "metric") == ["m1999."]
