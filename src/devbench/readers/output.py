"""One output of a program, cleaned up once for all the formats that look at it."""

from functools import cached_property

from devbench.readers.documents import Document, find_documents
from devbench.readers.limits import check_size
from devbench.readers.text import with_plain_line_ends, without_log_prefixes, without_terminal_codes


class Output:
    def __init__(self, text: str) -> None:
        check_size(len(text))
        self.prefixed_text = without_terminal_codes(with_plain_line_ends(text)).replace("\xa0", " ")
        self.text = without_log_prefixes(self.prefixed_text)

    @cached_property
    def lines(self) -> list[str]:
        """Each stripped. The last is empty, unless the output stops in the middle of a line."""
        return [line.strip() for line in self.text.split("\n")]

    def mentions(self, *phrases: str) -> bool:
        return any(phrase in self.text for phrase in phrases)

    def is_unfinished(self, line_number: int) -> bool:
        """Whether no line end follows this line, counted from 1, so that it may be cut off."""
        return line_number == len(self.lines)

    @cached_property
    def documents(self) -> list[Document]:
        return find_documents(self.text)
