"""Remakes comment.png and page.png from made-up samples, through the real judge and report.

    npm pack github-markdown-css && tar xzf github-markdown-css-*.tgz
    scripts/rig browser
    .venv/bin/python docs/images/remake.py package/github-markdown-light.css

The machine needs an emoji font. The pictures use Inter where it is installed.
"""

import io
import random
import sys
from itertools import pairwise
from pathlib import Path

import cmarkgfm
from PIL import Image
from playwright.sync_api import sync_playwright

from devbench.judge import judge
from devbench.report import Context, render, render_comment
from devbench.results import history, model, profile

HERE = Path(__file__).resolve().parent
BROWSER = HERE.parents[1] / ".rig/browser/chromium"
PHONE = model.DeviceInfo(id="39181FDJH00", model="Pixel 8", kind="android", os="Android 15")
CONTEXT = Context(
    repository_url="https://github.com/org/repo",
    run_url="https://github.com/org/repo/actions/runs/42",
    occasion="pull request",
    download="gh run download 41 --name devbench-build-llm --dir baseline",
    fails=True,
    label_helps=True,
)
# For each number of threads and metric: base's tokens a second, and head's share of that.
SPEEDS = {
    1: {"pp512": (96.0, 1.0), "tg32": (19.4, 1.0)},
    2: {"pp512": (181.0, 1.0), "tg32": (35.1, 1.0)},
    4: {"pp512": (312.0, 1.0), "tg32": (52.7, 0.945)},
}
GREW = profile.Profile(
    metrics=["tg32"], grew=[profile.Growth(name="ggml_vec_dot_q4_0_q8_0", base=1.52, head=1.66)]
)
PAIRS, BASELINES = 16, 40
rng = random.Random(1)


def metrics(speeds):
    return [model.Metric(name=name, unit="t/s", better="higher") for name in speeds]


def launch(side, pair, speeds):
    samples = {
        name: [level * (share if side == "head" else 1) * (1 - pair / 800) * rng.gauss(1, 0.009)]
        for name, (level, share) in speeds.items()
    }
    return model.Launch(side=side, samples=samples)


def trial(pair, speeds):
    launches = [launch(side, pair, speeds) for side in rng.sample(["base", "head"], 2)]
    launches[0].condition = model.Condition(temperature=34 - 3 * 0.8**pair)
    return model.Trial(design="pair", device=PHONE.id, launches=launches)


def result(threads, speeds):
    return model.Result(
        benchmark="llama",
        params={"threads": str(threads)},
        device=PHONE,
        metrics=metrics(speeds),
        base=model.Measured(metrics=metrics(speeds)),
        trials=[trial(pair, speeds) for pair in range(PAIRS)],
        seconds=14.0 * PAIRS,
        profiles=[GREW] if threads == 4 else [],
    )


def line(threads, name, level):
    levels = [level * (0.93 if n < 31 else 1) * rng.gauss(1, 0.005) for n in range(BASELINES)]
    case = {"benchmark": "llama", "params": {"threads": str(threads)}, "metric": name}
    device = {"device": PHONE.id, "model": PHONE.model, "os": PHONE.os}
    changes = [None, *(new / old - 1 for old, new in pairwise(levels))]
    widths = [None, *[0.03] * (BASELINES - 1)]
    return history.Line(**case, **device, unit="t/s", levels=levels, changes=changes, widths=widths)


def judgement():
    *commits, head = (rng.randbytes(20).hex() for _ in range(BASELINES + 1))
    record = history.History(
        entries=[history.Entry(commit=commit) for commit in commits],
        lines=[line(n, name, level) for n in SPEEDS for name, (level, _) in SPEEDS[n].items()],
    )
    results = [result(threads, speeds) for threads, speeds in SPEEDS.items()]
    baseline = model.Baseline(commit=commits[-1])
    return judge(model.Results(commit=head, results=results, baseline=baseline, history=record))


def like_github(markdown, css):
    unsafe = cmarkgfm.cmark.Options.CMARK_OPT_UNSAFE
    body = cmarkgfm.github_flavored_markdown_to_html(markdown, options=unsafe)
    frame = "font: 14px/1.5 Inter, sans-serif; padding: 16px; border: 1px solid #d1d9e0"
    return (
        f'<!doctype html><meta charset="utf-8"><style>{css}</style>'
        f'<body class="markdown-body" style="{frame}; border-radius: 6px">{body}'
    )


def save(page, name):
    picture = Image.open(io.BytesIO(page.locator("body").screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(HERE / name, optimize=True)


def main(css):
    judged = judgement()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page = browser.new_page(viewport={"width": 880, "height": 400}, device_scale_factor=1.5)
        page.set_content(like_github(render_comment(judged, CONTEXT), css.read_text()))
        save(page, "comment.png")
        page = browser.new_page(viewport={"width": 1200, "height": 600}, device_scale_factor=1.5)
        page.set_content(render(judged, "html", CONTEXT))
        for plot in page.locator(".plot").all():
            plot.scroll_into_view_if_needed()
            plot.locator(".point").first.wait_for(state="attached")
        page.evaluate("document.body.style.fontFamily = 'Inter, sans-serif'")
        save(page, "page.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
