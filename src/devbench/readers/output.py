"""One output of a program, without what terminals, shells and log collectors have added."""

import re
from functools import cached_property

from devbench.readers.documents import Document, find_documents
from devbench.readers.reading import check_size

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


class Output:
    """A stream or a file, cleaned once for all the formats that look at it."""

    def __init__(self, text: str, file_name: str = "") -> None:
        check_size(len(text))
        self.file_name = file_name
        self.beside: list[Output] = []
        """The other outputs of its launch."""
        text = _LINE_END.sub("\n", text.replace("\ufeff", ""))
        self.prefixed_text = _TERMINAL_CODE.sub("", text).replace("\u00a0", " ")
        self.text = _PREFIX.sub("", self.prefixed_text)
        """Without the time, process and tag that logcat or a CI service puts before each line."""

    @cached_property
    def lines(self) -> list[str]:
        """The stripped lines. The last is empty, unless the output stops in the middle of one."""
        return [line.strip() for line in self.text.split("\n")]

    def mentions(self, *phrases: str) -> bool:
        return any(phrase in self.text for phrase in phrases)

    def is_unfinished(self, line_number: int) -> bool:
        """Whether no line end follows this line, counted from 1, so that it may be cut off."""
        return line_number == len(self.lines)

    @cached_property
    def documents(self) -> list[Document]:
        return find_documents(self.text)
