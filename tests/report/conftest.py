from contextlib import ExitStack, contextmanager
from itertools import count

import pytest

from devbench.report import render
from tests.report.made import PULL_REQUEST
from tests.rig import needs


@pytest.fixture(scope="package")
def open_tab(tmp_path_factory):
    """Opens HTML from a file, as its reader would, in the one browser that these tests share.

    Any error in the page, or request from it, is a failure unless taken from `page.complaints`.
    """
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    executable = needs.rig("browser") / "chromium"
    folder, numbers = tmp_path_factory.mktemp("pages"), count()

    @contextmanager
    def open_tab(html, address="", **options):
        file = folder / f"{next(numbers)}.html"
        file.write_text(html, encoding="utf-8")
        with browser.new_page(offline=True, **options) as page:
            page.complaints = complaints = []
            page.on("pageerror", lambda error: complaints.append(error))
            page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
            page.on("request", lambda ask: ask.url == file.as_uri() or complaints.append(ask.url))
            page.goto(file.as_uri() + address)
            yield page
        assert not complaints

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield open_tab


@pytest.fixture
def visit(open_tab):
    """Opens a judgement's page for one test."""
    with ExitStack() as tabs:

        def visit(judgement, context=PULL_REQUEST, **options):
            return tabs.enter_context(open_tab(render(judgement, "html", context), **options))

        yield visit
