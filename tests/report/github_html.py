"""Markdown as GitHub's own library renders it, taken apart for assertions."""

import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

# What GitHub acts on after rendering, in any text outside code and links.
LIVE = re.compile(r"@\w|#\d|\bGH-\d|:[a-z0-9_+-]+:|\$|\b[0-9a-f]{7,40}\b")


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.rows, self.blocks, self.comments = [], [], [], [], []
        self.text = self.prose = ""
        self._open = []
        options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=options))
        self.close()
        assert not self._open, f"never closed: {self._open}"

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag != "code":
            self.prose += "\n"
        if tag not in ("br", "wbr"):
            self._open.append(tag)
        if tag == "a":
            self.links.append(dict(attributes)["href"])
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        elif tag == "pre":
            self.blocks.append("")
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag):
        self.prose += "\n"
        assert self._open.pop() == tag

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        data = data.replace("\N{NO-BREAK SPACE}", " ")
        self.text += data
        if not {"code", "a"} & set(self._open):
            self.prose += data
        if {"td", "th"} & set(self._open):
            self.rows[-1][-1] += data
        if "pre" in self._open:
            self.blocks[-1] += data

    @property
    def shape(self):
        """All that makes the page but its words. Code is how risky words are shown."""
        return [tag for tag in self.tags if tag not in ("code", "wbr")], self.links, self.comments
