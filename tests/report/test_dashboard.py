"""The dashboard in a real browser. It never blames the wrong commit or phone."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from devbench.jobs.dashboard import render_dashboard
from devbench.judge import judge
from devbench.report import Context, dashboard
from devbench.results.history import Entry, History, Line
from devbench.results.model import DeviceInfo, Results
from devbench.results.retention import with_releases
from tests.judge import build
from tests.report.browsing import chart, column, follow, opened_by_click, traces
from tests.rig.github.repository import Repository

REPOSITORY = "https://git.example/org/repo"
COMMITS = [f"{0xA000000 + n:x}" * 5 for n in range(200)]
HOSTILE = "<img src=x onerror=alert(1)>"
RANGE = f"{'b' * 7}..{COMMITS[40][:7]}"
TAGS = {"v1.1.0": 30, "v1.2.0": 140, **{f"nightly-{n}": n for n in range(95, 199)}}


def line(metric, steps, model="Galaxy", measured=range(200), start=100, **fields):
    """`steps` has the level from each of some places on."""
    levels, changes, level = [], [], start
    for place in range(200):
        before, level = level, steps.get(place, level)
        levels.append(level if place in measured else None)
        changes.append(level / before - 1 if before and place in measured else None)
    for verdict in fields.keys() & {"regressed", "suspected"}:
        fields[verdict] = [COMMITS[place] for place in fields[verdict]]
    usual = {"benchmark": "llama", "device": model.lower(), "unit": "ms", "better": "lower"}
    usual["alias"] = "left-desk" if model == "Galaxy" else None
    return Line(metric=metric, model=model, levels=levels, changes=changes, **usual | fields)


def history():
    start = datetime(2026, 5, 1, tzinfo=UTC)
    entries = [
        Entry(commit=commit, base=COMMITS[n - 1], parent=True, time=start + timedelta(days=n))
        for n, commit in enumerate(COMMITS)
    ]
    entries[40].base, entries[40].parent = "b" * 40, False
    lines = [
        line("decode", {95: 130}, "Pixel", range(100), regressed=[95]),
        line("decode", {}, "iPhone", range(120, 200), start=50),
        line("decode", {40: 120}, regressed=[40]),
        line("load", {150: 105, 154: 110}, regressed=[150, 154], limit=108),
        line("warm", {160: 112}, suspected=[160]),
        line("allocated", {170: 4096}, start=0, unit="B", regressed=[170]),
        line("speed", {180: 125}, unit="t/s", better="higher"),
        line("speed", {}, "iPhone", range(120, 199), unit="t/s", better="higher", limit=80),
    ]
    tags = {tag: COMMITS[place] for tag, place in TAGS.items()} | {"v1.2.0+1": "bump"}
    return with_releases(History(entries=entries, lines=lines), tags, ["bump", COMMITS[140]])


def document():
    subjects = {COMMITS[40]: "Fix a typo", COMMITS[150]: HOSTILE}
    context = Context(repository_url=REPOSITORY)
    return dashboard.document(history(), "", context, subjects, ["v1.2.1", *TAGS])


@pytest.fixture(scope="module")
def tab(open_tab):
    with open_tab(document(), has_touch=True) as page:
        yield page


@pytest.fixture
def page(tab):
    follow(tab, "#q=")
    return tab


def compare(page, *choices):
    for name, choice in zip(("from", "to"), choices, strict=True):
        page.select_option(
            f"[name={name}]", COMMITS[choice][:12] if choice in range(200) else choice
        )


def row(page, metric, device="left-desk"):
    named = page.locator("td.metric button", has_text=metric)
    return page.locator(".entry", has=named).filter(has=page.locator("td.device", has_text=device))


def cells(entry):
    return [
        entry.locator(f"td.{key}").inner_text() for key in ("base", "head", "change", "evidence")
    ]


def test_it_opens_on_each_level_its_limit_and_its_change_since_the_last_version(page):
    expect(page.locator("#overview h2")).to_have_text("At a0000c7, and the change since v1.2.0")
    expect(page.locator("#overview table")).to_be_in_viewport(ratio=1)
    grid = [" ".join(text.split()) for text in page.locator("#overview tr").all_inner_texts()]
    mean = 100 * ((1.10 * 1.12 / 1.25) ** (1 / 4) - 1)
    assert grid[:4] == [
        "iPhone left-desk",
        f"Whole suite geometric mean 0.0% 2 metrics {-mean:.1f}% better 4 metrics",
        "load llama 110 ms ✕ 10.0% worse past its limit of 108 ms",
        "allocated llama 4.10 kB ✕ 4.10 kB worse",
    ]
    assert "speed llama 100 t/s 0.0% limit 80.0 t/s as of a0000c6 125 t/s 25.0% better" in grid


def test_a_new_phone_has_nothing_of_a_retired_one(page):
    compare(page, 90, 190)
    assert cells(row(page, "decode", "iPhone")) == ["", "50.0 ms", "not measured", ""]
    assert row(page, "decode", "iPhone").locator(".culprits").count() == 0
    assert cells(row(page, "decode", "Pixel"))[3].startswith(f"regressed at {COMMITS[95][:7]}")


def test_a_push_of_several_commits_is_named_as_a_range(page):
    compare(page, "v1.1.0", "v1.2.0")
    decode, compared = row(page, "decode"), f"{REPOSITORY}/compare/{'b' * 40}...{COMMITS[40]}"
    assert cells(decode)[2:] == ["20.0% worse", f"regressed at {RANGE}"]
    expect(page.locator(".said li", has_text=RANGE)).not_to_contain_text("typo")
    decode.locator(".row button").click()
    expect(decode.locator(".culprits")).to_contain_text(RANGE)
    assert opened_by_click(page, chart(page, "History").locator(".annotation-text")) == compared


@pytest.mark.parametrize(("device", "said"), [("iphone", []), ("galaxy", [RANGE])])
def test_the_runs_page_blames_as_the_dashboard_does(visit, device, said):
    sides = (build.metric(build.noisy(50, seed=seed)) for seed in range(2))
    result = build.paired(*sides, device=DeviceInfo(id=device))
    page = visit(judge(build.results(result, history=history())), address="#metrics")
    assert page.locator(".culprits code").all_text_contents() == said
    assert (
        page.evaluate("JSON.parse(document.querySelector('#data').text).rows[0].lines.length") == 1
    )


@pytest.mark.parametrize("release", ["v1.2.1", "v1.2.0%2B1", "v9"])
def test_a_release_that_was_never_measured_is_not_unchanged(page, release):
    follow(page, f"#from=v1.2.0&to={release}")
    assert set(column(page, "change")) == {"not measured"}
    expect(page.locator("#overview h2")).to_have_text(
        f"{release}: not measured".replace("%2B", "+")
    )


def test_a_click_or_a_tap_on_one_of_two_close_crosses_opens_its_own_commit_once(page):
    row(page, "load").locator(".row button").click()
    page.set_viewport_size({"width": 400, "height": 700})
    page.wait_for_function("document.querySelector('.open .main-svg')?.clientWidth < 400")
    plot = chart(page, "History")
    crosses = plot.locator(".annotation-text").all()
    opened = [opened_by_click(page, cross) for cross in crosses]
    assert opened == [f"{REPOSITORY}/commit/{COMMITS[n]}" for n in (150, 154)]
    page.evaluate("window.opened = []; window.realOpen = open; open = url => opened.push(url); 0")
    box = crosses[0].bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.wait_for_function("opened.length")
    assert page.evaluate("open = realOpen, opened") == opened[:1]

    labels = {
        it.text_content(): it.bounding_box() for it in plot.locator(".shape-label-text").all()
    }
    assert {"v1.1.0", "v1.2.0", "limit"} <= labels.keys()
    tags = sorted((box["x"], box["x"] + box["width"]) for it, box in labels.items() if it in TAGS)
    assert all(left[1] <= right[0] for left, right in pairwise(tags))
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert page.evaluate("document.querySelector('select').offsetTop") < 300
    page.set_viewport_size({"width": 1280, "height": 720})


def test_a_phone_that_missed_the_newest_push_has_not_ended(page):
    page.get_by_role("button", name="gating 7").click()
    assert cells(row(page, "speed", "iPhone"))[3] == f"last measured at {COMMITS[198][:7]}"
    assert row(page, "decode", "Pixel").count() == 0


def test_a_step_that_was_only_suspect_has_a_mark_and_a_link(page):
    suspect = page.locator('[data-section="possible regressions"]')
    expect(suspect.get_by_role("link").first).to_have_attribute(
        "href", f"{REPOSITORY}/commit/{COMMITS[160]}"
    )
    suspect.get_by_role("link", name="warm").click()
    expect(chart(page, "History").locator(".annotation-text")).to_have_text("?")
    assert cells(row(page, "warm"))[2:] == ["12.0% worse", "may have regressed at a0000a0"]


def test_a_regression_from_zero_is_red_and_comes_first(page):
    first = page.locator(".entry").first
    assert cells(first)[:3] == ["0 kB", "4.10 kB", "4.10 kB worse"]
    expect(first.locator(".amount")).to_have_css("color", "rgb(207, 34, 46)")
    expect(page.locator(".said li li", has_text="allocated")).to_contain_text("0 B → 4.10 kB")


def test_the_order_of_the_two_choices_changes_nothing(page):
    compare(page, "v1.2.0", "v1.1.0")
    assert cells(row(page, "decode")) == [
        "100 ms",
        "120 ms",
        "20.0% worse",
        f"regressed at {RANGE}",
    ]


def test_every_address_names_both_choices(page):
    assert page.url.endswith(f"#from=v1.2.0&to={COMMITS[-1][:12]}")
    compare(page, "v1.1.0", "v1.2.0")
    page.locator(".said").get_by_role("link", name="load").first.click()
    page.reload()
    expect(page.locator("#overview h2")).to_have_text("At v1.2.0, and the change since v1.1.0")
    assert traces(page, "History")[-1]["x"] == [140]
    page.get_by_role("link", name="Show the latest").click()
    expect(page.locator("[name=from]")).to_have_value("v1.2.0")


def test_the_filter_finds_what_the_page_shows_and_the_counts_follow(page):
    page.get_by_label("Filter").fill("regressed kB worse left-desk")
    assert column(page, "metric") == ["allocated"]
    page.get_by_label("Filter").fill("2026-09")
    expect(page.get_by_role("button", name="regressions 1", exact=True)).to_be_visible()
    expect(page.locator(".said:visible")).to_contain_text(["1 of 5"])
    expect(page.locator(".said li b:visible")).to_have_text(HOSTILE)


def test_releases_come_from_the_checkout_and_a_shallow_one_is_said_to_be(tmp_path):
    git = Repository(tmp_path / "whole")
    commits = [git.commit()]
    git.git("tag", "v1.2.0")
    git.branch("release")
    git.commit({"fix": ""})
    git.git("tag", "--annotate", "--message", "A fix", "v1.2.1")
    git.checkout("main")
    git.commit()
    git.git("tag", "v1.3.0")
    commits.append(git.commit())
    recorded = History(entries=[Entry(commit=it) for it in commits], lines=[line("decode", {})])
    parts = [Results(results=[], history=recorded)]
    html = render_dashboard(parts, git.folder)
    for label in ("v1.2.0<", "v1.2.1 (not measured)", "v1.3.0 (as of 1 commit before it)"):
        assert f">{label}" in html
    assert "shallow clone" not in html
    git.git("clone", "--depth=1", git.folder.as_uri(), tmp_path / "shallow")
    assert "shallow clone" in render_dashboard(parts, tmp_path / "shallow")
