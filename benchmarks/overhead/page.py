"""How long the page takes to open with 2,000 metrics of 40 pairs and 200 baselines each.

scripts/rig browser && .venv/bin/python benchmarks/overhead/page.py
"""

import random
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from devbench.judge import judge
from devbench.report import render
from devbench.results.history import Entry, History, Line
from devbench.results.model import DeviceInfo, Launch, Measured, Metric, Result, Results
from devbench.results.retention import RECENT_BASELINES

BROWSER = Path(__file__).resolve().parents[2] / ".rig/browser/chromium"
BENCHMARKS, METRICS, PAIRS, ROUNDS = 100, 20, 40, 5
rng = random.Random(0)


def noisy(count: int) -> list[float]:
    return [rng.gauss(40, 0.5) for _ in range(count)]


def metrics() -> list[Metric]:
    return [
        Metric(name=f"m{n}", unit="ms", better="lower", launches=[[v] for v in noisy(PAIRS)])
        for n in range(METRICS)
    ]


def launches() -> list[Launch]:
    return [
        Launch(side=side, turn=turn)
        for _ in range(PAIRS)
        for side, turn in zip(rng.sample(["base", "head"], 2), ("first", "second"), strict=True)
    ]


def results() -> Results:
    cases = [
        Result(
            benchmark=f"b{n}",
            device=DeviceInfo(id="phone"),
            metrics=metrics(),
            base=Measured(metrics=metrics()),
            launches=launches(),
        )
        for n in range(BENCHMARKS)
    ]
    lines = [
        Line(
            benchmark=case.benchmark,
            device="phone",
            metric=metric.name,
            unit="ms",
            levels=noisy(RECENT_BASELINES),
            changes=[None] * RECENT_BASELINES,
        )
        for case in cases
        for metric in case.metrics
    ]
    entries = [Entry(commit=rng.randbytes(20).hex()) for _ in range(RECENT_BASELINES)]
    return Results(results=cases, history=History(entries=entries, lines=lines))


def main() -> None:
    runs = {"table": [], "charts": []}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "report.html")
        size = file.write_bytes(render(judge(results()), "html").encode())
        browser = playwright.chromium.launch(executable_path=BROWSER)
        for _ in range(ROUNDS):
            page = browser.new_page()
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable")
            started = time.perf_counter()
            page.goto(file.as_uri(), wait_until="commit")
            for name, selector in (("table", ".row"), ("charts", ".plot .point")):
                page.locator(selector).first.wait_for(state="attached", timeout=0)
                counters = tools.send("Performance.getMetrics")["metrics"]
                cpu = next(each["value"] for each in counters if each["name"] == "ThreadTime")
                runs[name].append((time.perf_counter() - started, cpu))
            page.close()
    print(f"The page is {size / 1e6:.1f} MB.")
    for name, times in runs.items():
        clock, cpu = map(median, zip(*times, strict=True))
        print(f"Its {name} showed after {clock:.1f} s, and {cpu:.1f} s of the main thread's CPU.")


if __name__ == "__main__":
    main()
