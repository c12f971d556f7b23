"""Undoes what terminals, shells and log collectors do to a program's output."""

import re

from devbench.textfile import decode_file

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
    return with_plain_line_ends(decode_file(data))


def with_plain_line_ends(text: str) -> str:
    return _LINE_END.sub("\n", text.replace("\ufeff", ""))


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def without_log_prefixes(text: str) -> str:
    """Takes off the time, process and tag that logcat or a CI service puts before each line."""
    return _PREFIX.sub("", text)
