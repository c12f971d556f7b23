"""What the page costs a browser, with 2,000 metrics of 20 pairs and 200 baselines each.

    scripts/rig browser && .venv/bin/python benchmarks/overhead/page.py

A reload counts until every chart in sight is drawn, in seconds of the main thread's CPU.
Exits with 1 if one with 100 rows open takes more than twice as long as one with a single row.
"""

import random
import sys
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from devbench.judge import judge
from devbench.report import render
from devbench.results.history import Entry, History, Line
from devbench.results.model import DeviceInfo, Launch, Measured, Metric, Result, Results, Trial
from devbench.results.retention import RECENT_BASELINES

BROWSER = Path(__file__).resolve().parents[2] / ".rig/browser/chromium"
BENCHMARKS, METRICS, PAIRS, ROUNDS = 100, 20, 20, 3
NAMES = [f"m{n}" for n in range(METRICS)]
IS_DRAWN = """() => {
    const inSight = [...document.querySelectorAll(".plot")].filter((plot) => {
        const { top, bottom } = plot.getBoundingClientRect();
        return top < innerHeight && bottom > 0;
    });
    return inSight.length > 0 && inSight.every((plot) => plot.querySelector(".point"));
}"""
rng = random.Random(0)


def metrics() -> list[Metric]:
    return [Metric(name=name, unit="ms", better="lower") for name in NAMES]


def pair() -> Trial:
    launches = [
        Launch(side=side, samples={name: [rng.gauss(40, 0.5)] for name in NAMES})
        for side in rng.sample(["base", "head"], 2)
    ]
    return Trial(design="pair", device="phone", launches=launches)


def results() -> Results:
    cases = [
        Result(
            benchmark=f"b{n}",
            device=DeviceInfo(id="phone"),
            metrics=metrics(),
            base=Measured(metrics=metrics()),
            trials=[pair() for _ in range(PAIRS)],
        )
        for n in range(BENCHMARKS)
    ]
    lines = [
        Line(
            benchmark=case.benchmark,
            device="phone",
            metric=name,
            unit="ms",
            levels=[rng.gauss(40, 0.5) for _ in range(RECENT_BASELINES)],
            changes=[None] * RECENT_BASELINES,
        )
        for case in cases
        for name in NAMES
    ]
    entries = [Entry(commit=rng.randbytes(20).hex()) for _ in range(RECENT_BASELINES)]
    return Results(results=cases, history=History(entries=entries, lines=lines))


def reload_with(page: Page, rows: list[str]) -> float:
    page.evaluate("address => history.replaceState(null, '', address)", "#" + "&".join(rows))
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def cpu() -> float:
        counters = tools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in counters if each["name"] == "ThreadTime")

    started = cpu()
    page.reload()
    page.locator(".plot").last.scroll_into_view_if_needed()
    page.wait_for_function(IS_DRAWN)
    return cpu() - started


def main() -> int:
    runs = {1: [], 100: []}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "report.html")
        size = file.write_bytes(render(judge(results()), "html").encode())
        page = playwright.chromium.launch(executable_path=BROWSER).new_page()
        page.set_default_timeout(0)
        page.goto(file.as_uri() + "#metrics")
        rows = page.locator(".entry").evaluate_all("rows => rows.map(({ id }) => id)")
        for _ in range(ROUNDS):
            for count, seconds in runs.items():
                seconds.append(reload_with(page, rows[:count]))
    one, many = map(median, runs.values())
    print(f"The page is {size / 1e6:.1f} MB.")
    print(f"A reload takes {one:.1f} s with one row open, and {many:.1f} s with 100.")
    return int(many > 2 * one)


if __name__ == "__main__":
    sys.exit(main())
