import shlex
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devbench.report import escape, plain, render, render_comment, render_no_verdict
from devbench.system.masking import masked
from tests.report.github_html import LIVE, Rendered
from tests.report.made import PULL_REQUEST, case, judged, row, said
from tests.report.scenes import all_named

AWKWARD = [
    "@octocat and @org/team",
    "fixes #12, GH-12 and org/repo#12",
    "3475aed9b8c7",
    "https://example.test/a_b www.example.test me@example.test",
    "[link](//example.test) ![image](x.png) <https://example.test>",
    "[a]: b",
    "[^1]",
    ":tada: :+1:",
    ":tada",
    "$x^2$ $$y$$ $`z`$",
    "<img src=x> <b>bold</b> <!-- hidden --> </details></summary></table>",
    "a | b \\| c \\\\| d @|e `|`",
    "ends in a backslash\\",
    "`open",
    "``` ``@x`` `a``b`",
    "`a`@b `c`.@d",
    "`" * 300 + "@x",
    "\n```\n# heading\n~~~\n",
    "**bold** _slant_ ~~gone~~ BM_Sort<int>/8",
    "&#64;octocat &amp; &lt;",
    "- item",
    "+",
    "---",
    "===",
    "1. item",
    "1) item",
    "> [!WARNING]",
    "# title",
    "[x] done",
    "    indented\r\n\r\nand split\u2028again",
    "\x1b[2J\x00\u202eabc",
]
PIECES = [*"\\`*_[]()<>|~&#@$:!-+=.;/ \n1a", "www.", "http://", "``", "&#64;", "smile", "GH-"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join)


def assert_only_words_differ(text):
    shown, usual = (Rendered(render_comment(*all_named(name))) for name in (text, "x"))
    if text.strip(" \n"):
        assert shown.shape == usual.shape
    assert not LIVE.search(shown.prose)


@pytest.mark.parametrize("text", AWKWARD)
def test_no_field_can_add_anything_but_words_to_the_comment(text):
    assert_only_words_differ(text)


@given(texts)
def test_nor_can_any_mixture_of_markup(text):
    assert_only_words_differ(text)


@settings(max_examples=300)
@given(texts)
def test_a_name_is_shown_as_it_was_written(text):
    cell, line = escape.markdown_cell(text), escape.markdown_text(text)
    written = " ".join(masked(text).split())
    assert Rendered(f"| a | b |\n|---|---|\n| {cell} | end |").rows[1] == [written, "end"]
    assert Rendered(line).text.strip() == written


@pytest.mark.parametrize("text", AWKWARD)
def test_the_cause_of_a_lost_run_is_only_words(text):
    shown, usual = (Rendered(render_no_verdict(cause, PULL_REQUEST)) for cause in said(text, "x"))
    assert shown.shape == usual.shape
    assert not LIVE.search(shown.prose)


def test_the_check_itself_sees_a_mention_and_an_added_link():
    assert LIVE.search(Rendered("\\@octocat").prose)
    assert Rendered("www.example.test").shape != Rendered("x").shape


def test_a_setting_in_a_sentence_is_code():
    assert escape.markdown_prose("Raise `budget` (`20m`).") == "Raise `budget` (`20m`)."


@pytest.mark.parametrize("name", ["two words", "it's", "$(date); `id`", "a\nb", "```"])
def test_the_command_that_reproduces_is_quoted_for_a_shell(name):
    context = replace(PULL_REQUEST, config="my suite.yml", download=None)
    comment = render_comment(judged(row("regressed", 0.3, on=case(name))), context)
    assert shlex.split(Rendered(comment).blocks[0], comments=True) == [
        *("devbench", "run", "--config", "my suite.yml"),
        *("--only", name, "--base-dir", "../base"),
    ]


def test_an_inline_benchmark_is_reproduced_with_its_own_arguments():
    context = replace(PULL_REQUEST, inline=("--", "build/bench", "-m", "{model}"))
    comment = render_comment(judged(row("regressed", 0.3)), context)
    assert "devbench run --baseline baseline -- build/bench -m '{model}'\n" in comment


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x1b]8;;file:///x\x1b\\link\x1b]8;;\x07", "link"),
        ("a\x1bcb\x07\x08\x9b", "a\\x1bcb\\x07\\x08\\x9b"),
        ("left\u202eright\ud800", "left\\u202eright\\ud800"),
        ("1\r\n2\r3\tµs 日本語", "1\n2\n3\tµs 日本語"),
    ],
)
def test_plain_text_cannot_drive_a_terminal(text, shown):
    assert plain(text) == shown


@pytest.mark.parametrize("format", ["terminal", "markdown", "json"])
def test_no_format_passes_a_control_character_on(format):
    judgement, context = all_named("a\x1b[2J\x1bc\x07\r\x9b\u202eb")
    assert not set(render(judgement, format, context)) & set("\x1b\x07\r\x9b\u202e")
