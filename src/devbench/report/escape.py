"""Keeps text from benchmarks, config and artifacts as text, in a terminal and in Markdown."""

import re

from devbench.system.masking import masked

_TERMINAL_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
# Controls but for tab and newline, line separators, marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_MARKUP = re.compile(r"[\\`*_\[\]<>~&#]")
_LIST_MARKER = re.compile(r"^(\d*)((?<!\d)(?:[-=]|\+(?= |$))|(?<=\d)[.)](?= |$))")
# GitHub finds these in the rendered text, where no backslash helps: mentions and addresses, maths,
# issues, emoji codes, URLs and commits. It leaves code alone.
_LIVE = re.compile(
    r"[@$]|#\d|gh-\d|:[\w+-]+:|://|www\.|(?<![0-9a-z])[0-9a-f]{7,40}(?![0-9a-z])", re.IGNORECASE
)
_WORD = re.compile(r"\S+")
_LONGEST_UNWRAPPED = 40
_PIECE = re.compile(r".{1,16}$|.{5,15}[/_,<=-]|.{16}")
"""A part of a long word, which ends at a separator if it can."""
_QUOTED_OR_WORD = re.compile(r"(?P<before>\(?)`(?P<code>[^`]+)`(?P<after>[.,;:)]*)(?!\S)|\S+")


def plain(text: str) -> str:
    """Mask secrets, drop terminal escapes, and spell out control characters. Lines are kept."""
    if text.isprintable():
        return masked(text)
    text = re.sub(r"\r\n?", "\n", masked(_TERMINAL_ESCAPE.sub("", text)))
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, limit: int = 2000) -> str:
    """Plain text on one line. If too long it loses its middle: names often differ at the end."""
    text = " ".join(plain(text).split())
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]}…{text[-(limit // 3 - 1) :]}"


def markdown_text(text: str) -> str:
    """Markdown that shows `text` as it is, at the start of a line or within one."""
    return _unlisted(_WORD.sub(lambda found: _word(found[0]), one_line(text)))


def markdown_cell(text: str) -> str:
    """In a table a bar ends the cell, even inside code."""
    return markdown_text(text).replace("|", r"\|")


def markdown_name_cell(text: str) -> str:
    """As `markdown_cell`, but a long word may wrap, so that it does not widen its table."""

    def wrappable(found: re.Match[str]) -> str:
        if len(found[0]) <= _LONGEST_UNWRAPPED:
            return _word(found[0])
        escaped = _word if _LIVE.search(found[0]) is None else markdown_code
        return "<wbr>".join(map(escaped, _PIECE.findall(found[0])))

    return _unlisted(_WORD.sub(wrappable, one_line(text))).replace("|", r"\|")


def markdown_prose(text: str) -> str:
    """As `markdown_text`, for sentences, in which backticks quote a setting or a command."""

    def quoted_or_word(found: re.Match[str]) -> str:
        if found["code"] is None:
            return _word(found[0])
        return found["before"] + markdown_code(found["code"]) + found["after"]

    return _unlisted(_QUOTED_OR_WORD.sub(quoted_or_word, one_line(text)))


def markdown_code(text: str) -> str:
    """A span of code, from text on one line."""
    text, fence = _fenced(text, shortest=1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def markdown_block(text: str, language: str = "text") -> str:
    """A fenced block, which must start its line."""
    text, fence = _fenced(plain(text), shortest=3)
    return f"{fence}{language}\n{text}\n{fence}"


def _word(word: str) -> str:
    if not _LIVE.search(word):
        return _MARKUP.sub(r"\\\g<0>", word)
    before, core = ("(", word[1:]) if word[0] == "(" else ("", word)
    code = core.rstrip(".,;)")
    return before + markdown_code(code) + core[len(code) :]


def _unlisted(markdown: str) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", markdown)


def _fenced(text: str, shortest: int) -> tuple[str, str]:
    """GitHub's parser miscounts very long fences, so long runs of backticks are cut short."""
    text = re.sub(r"`{20,}", "```…", text)
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    return text, "`" * max(shortest, longest + 1)
