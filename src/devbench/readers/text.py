"""Undoes what terminals, shells and log collectors do to a program's output."""

import codecs
import re

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LINE_END = re.compile(r"\r++\n?")
_TERMINAL_CODE = re.compile(
    r"""\x1b\[[0-?]*+[ -/]*+[@-~]               # colours and cursor moves
      | \x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)    # titles and links
      | \x1b\(B | [\x00\x1a]""",
    re.VERBOSE,
)

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[ ]?[+-]\d\d:?\d\d)?"
_STAMP = rf"(?:(?:\d{{4}}[-/])?\d\d[-/]\d\d[T ]|[A-Z][a-z]{{2}}[ ][ \d]\d[ ])?{_CLOCK}"
_LOGCAT_STAMP = rf"(?:{_STAMP}|[ ]*+\d++\.\d{{3,9}})[ ]++"
_PREFIX = re.compile(
    rf"""^(?:
        # logcat -v threadtime, with or without a user id
        {_LOGCAT_STAMP}(?:\w++[ ]++)?\d++[ ]++\d++[ ][VDIWEFA][ ][^\n]{{0,100}}?:(?:[ ]|$)
        # logcat -v time, brief and tag; Gradle; Android Studio until 2022
      | (?:{_LOGCAT_STAMP}(?:\d++-\d++/\S++[ ])?)?[VDIWEFA]/
        (?:\S{{0,100}}?[ ]*+|[^\n]{{0,100}}?\([ \d:]++\)):(?:[ ]|$)
        # Android Studio
      | {_STAMP}[ ]++\d++-\d++[ ]++\S++[ ]++\S++[ ]++[VDIWEFA](?:[ ][ ]|$)
        # logcat -v thread
      | [VDIWEFA]\([ ]*+\d++:[ ]*+\d++\)[ ]
        # NSLog
      | {_STAMP}[ ][^\s\[]++\[\d++:\w++\][ ]
        # GitHub's logs, raw or from `gh run view --log`; GitLab's, Jenkins's and those of `ts`
      | (?:[^\t\n]++\t[^\t\n]++\t)?{_STAMP}(?:[ ]\d\d[OE]\+?)?(?:[ \t]|$)
      | \[{_STAMP}\]:?(?:[ ]|$)
    ){{1,3}}""",
    re.VERBOSE | re.MULTILINE,
)


def decode(data: bytes) -> str:
    """The text of a file however it was saved, with `\\n` for each line end and no BOM."""
    return _LINE_END.sub("\n", _characters(data).replace("\ufeff", ""))


def _characters(data: bytes) -> str:
    if encoding := _wide_encoding(data):
        return data.decode(encoding, "replace")
    text = data.decode("utf-8", "replace")
    if "\ufffd" in text and data.decode("utf-8", "ignore").isascii():
        # Not one character beyond ASCII is valid UTF-8: a Windows editor saved this.
        return data.decode("cp1252", "replace")
    return text


def _wide_encoding(data: bytes) -> str | None:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return encoding
    even, odd = data[0:400:2], data[1:400:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > 0.8 * len(high) and low.count(0) < 0.2 * len(low):
            return encoding
    return None


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def without_log_prefixes(text: str) -> str:
    """Takes off the time, process and tag that logcat or a CI service puts before each line."""
    return _PREFIX.sub("", text)
