"""The page without scripts, which says all that the comment says."""

import re
from dataclasses import replace
from html.parser import HTMLParser

import cmarkgfm
import pytest

from devbench.report import render, render_comment, render_light_page
from tests.report import scenes
from tests.report.made import PULL_REQUEST, judged, row

PAGE_URL = "https://github.com/org/repo/actions/runs/42/artifacts/7"


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.tags and self.tags[-1][0] not in ("style", "script"):
            self.texts.append(text)

    def words(self):
        return set(re.findall(r"[a-z0-9]+(?:\.\d+)?", " ".join(self.texts).lower()))

    def values(self, attribute):
        return [found[attribute] for _, found in self.tags if attribute in found]


def comment(judgement, context):
    unsafe = cmarkgfm.cmark.Options.CMARK_OPT_UNSAFE
    markdown = render_comment(judgement, context)
    return Document(cmarkgfm.github_flavored_markdown_to_html(markdown, options=unsafe))


def accepted():
    judgement, context = scenes.regression()
    return judgement, replace(context, accepted=True, fails=False, label_helps=False)


@pytest.mark.parametrize(
    "scene",
    [scenes.mixed, scenes.push, scenes.no_baseline, scenes.older_baseline_from_a_fork, accepted],
)
def test_it_has_every_word_and_number_of_the_comment(scene):
    judgement, context = scene()
    said, shown = comment(judgement, context), Document(render_light_page(judgement, context))
    # The page counts its rows by itself, as they are filtered.
    said.texts = [text for text in said.texts if not re.fullmatch(r": \d+ metrics", text)]
    assert said.words() - shown.words() <= {"suite", "on", "history", "report"}
    assert said.texts[0] in shown.texts


def test_an_accepted_regression_is_not_red():
    assert "entry worse" in Document(render_light_page(*scenes.regression())).values("class")
    classes = Document(render_light_page(*accepted())).values("class")
    assert "entry doubt" in classes
    assert "entry worse" not in classes


def test_it_is_small_has_no_script_and_links_the_full_page():
    html = render_light_page(scenes.mixed()[0], replace(PULL_REQUEST, page_url=PAGE_URL))
    assert len(html.encode()) < 30_000
    assert "<script" not in html
    assert PAGE_URL in Document(html).values("href")


def test_each_link_of_the_comment_finds_one_row_on_both_pages():
    judgement, context = scenes.mixed()[0], replace(PULL_REQUEST, page_url=PAGE_URL)
    links = [url for url in comment(judgement, context).values("href") if f"{PAGE_URL}#" in url]
    assert links
    for html in (render_light_page(judgement, context), render(judgement, "html", context)):
        ids = Document(html).values("id")
        assert [ids.count(link.partition("#")[2]) for link in links] == [1] * len(links)


def test_two_rows_of_one_metric_have_different_addresses():
    html = render_light_page(judged(row("regressed", 0.1), row("unchanged")), PULL_REQUEST)
    first, second = (each for each in Document(html).values("id") if each.startswith("decode"))
    assert first != second
