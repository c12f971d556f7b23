"""Finds the JSON in a log, and checks the documents that a format claims as its own.

A document may follow other text on its line, have log lines in its midst, or be cut off. `json`
does the parsing; one pass over the log works out where each document starts and ends.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from devbench.readers.findings import Findings
from devbench.readers.numbers import LOCALE_REMEDY
from devbench.readers.reading import MAX_DEPTH, UnusableOutputError, check_depth

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_WORD = r"-?(?:true|false|null|NaN|nan|Infinity|inf)\b"
_SCALARS = rf"(?:[\s,:]++|-?\d++(?:\.\d++)?+(?:[eE][-+]?\d++)?+|{_STRING}|{_WORD})*+"
_TO_BRACKET = re.compile(rf"{_SCALARS}([\[\]{{}}])?")
_JSON_LINE = re.compile(rf"(?:{_SCALARS}[\[\]{{}}])*+{_SCALARS}")
_START = re.compile(r'(?:\[\s*+)?\{\s*+(?:"|$)|\[\s*+(?:\{\s*+\}|$)')
_MEMBER = re.compile(rf"\s*+{_STRING}\s*+:")
_CLOSERS = re.compile(r"\s*+[\]}][\s\]},]*+")
# What `printf` makes of JSON: its own words for NaN, and a comma after the last item.
_SLIP = re.compile(rf"({_STRING})|-?\b(?:nan|inf|NaN)\b|,(\s*+[\]}}])")
_CLOSER = str.maketrans("[{", "]}")
# What is still open after a whole record: the file's own list, or a list or table in its object.
_BETWEEN_RECORDS = (["["], ["{"], ["{", "["], ["{", "{"])
_CONTEXT = 40

_DECIMAL_COMMA = re.compile(r'":\s*+-?\d++,\d++')


@dataclass(frozen=True, slots=True)
class Document:
    """One JSON value that was found in an output."""

    value: Any
    """Of a cut-off document, its whole records. None if nothing could be parsed."""
    text: str
    line: int
    before: str = ""
    """The end of what precedes it on its line."""
    damage: str | None = None
    """A phrase such as "is cut off"."""


def find_documents(text: str) -> list[Document]:
    """Find every JSON object, and list of objects, in a text."""
    if text.lstrip().startswith(("{", "[")):
        try:
            return [Document(_parse(text), text, line=1)]
        except ValueError:
            pass
    return list(_scan(text.split("\n"))) if "{" in text else []


def _scan(lines: list[str]) -> Iterator[Document]:
    draft: _OpenDocument | None = None
    for line_number, line in enumerate(lines, start=1):
        position = 0
        if draft:
            position = draft.resume(line)
            if not draft.open or not (position or draft.survives(line)):
                yield draft.finish()
                draft = None
        while start := _START.search(line, position):
            inner = _OpenDocument(line, start.start(), line_number)
            position = inner.take(line, start.start())
            if inner.open and position == len(line) and (not draft or inner.stands_alone):
                if draft:
                    yield draft.finish()
                draft = inner
            else:
                yield inner.finish()
    if draft:
        yield draft.finish()


class _OpenDocument:
    """A document whose end has not been seen yet."""

    def __init__(self, line: str, start: int, line_number: int) -> None:
        self.open: list[str] = []
        self.stands_alone = len(line) < _CONTEXT and line.strip() in ("{", "[", "[{", "[ {")
        self._line_number = line_number
        self._before = line[max(0, start - _CONTEXT) : start]
        self._pieces: list[str] = []
        self._last = ""
        self._indented = False
        self._salvage: tuple[int, str] | None = None

    def take(self, line: str, position: int = 0) -> int:
        """Takes JSON from `position` until the document, the line or the JSON ends; says where."""
        while match := _TO_BRACKET.match(line, position):
            self._pieces.append(match[0])
            self._last = match[0].rstrip()[-1:] or self._last
            position = match.end()
            if not match[1]:
                break
            if match[1] in "[{":
                self.open.append(match[1])
                check_depth(len(self.open))
                continue
            self.open.pop()
            if not self.open:
                break
            if self.open in _BETWEEN_RECORDS:
                self._salvage = len(self._pieces), "".join(self.open)[::-1].translate(_CLOSER)
        return position

    def resume(self, line: str) -> int:
        """Takes what belongs to the document from a further line; says where that ends."""
        self._pieces.append("\n")
        if self._is_foreign(line):
            return 0
        if _JSON_LINE.fullmatch(line):
            self._indented |= self.stands_alone and not self._before and line.startswith("  ")
            return self.take(line)
        # Tools leave the line open after a record, so the next log message lands on it.
        closers = _CLOSERS.match(line)
        return self.take(closers[0]) if closers else 0

    def survives(self, line: str) -> bool:
        """Whether the document may go on after a line that is not part of it."""
        is_damaged_member = _MEMBER.match(line) and not self._is_foreign(line)
        return not line.strip() or (self.stands_alone and not is_damaged_member)

    def _is_foreign(self, line: str) -> bool:
        if self._indented and line[:1] not in " \t,]}":
            return True
        value_is_due = self._last == ":" or (self._last in "[," and self.open[-1] == "[")
        return line.lstrip().startswith(("{", "[")) and not value_is_due

    def finish(self) -> Document:
        text = whole = "".join(self._pieces)
        value, damage = None, "is cut off or interrupted" if self.open else None
        if self.open and self._salvage:
            pieces, closers = self._salvage
            whole = "".join(self._pieces[:pieces]) + closers
        if self._salvage or not self.open:
            try:
                value = _parse_leniently(whole)
            except ValueError as error:
                damage = f"is not valid ({getattr(error, 'msg', 'a number is too long')})"
        return Document(value, text, self._line_number, self._before, damage)


def _parse_leniently(text: str) -> Any:
    try:
        return _parse(text)
    except ValueError:
        return _parse(_SLIP.sub(lambda match: match[1] or match[2] or "NaN", text))


def _parse(text: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        check_depth(MAX_DEPTH + 1)
    level, depth = [value], 0
    while level:
        check_depth(depth := depth + 1)
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return value


class JsonFields(BaseModel):
    """The fields of a tool's JSON that are read. Any others are ignored."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @classmethod
    def parse(cls, value: object) -> Self:
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            first = error.errors(include_url=False, include_input=False)[0]
            place = ".".join(map(str, first["loc"])) or "a record"
            raise UnusableOutputError(
                f"The results are not laid out as their format requires: {place:.200}: "
                f"{first['msg']}. Use the output as the tool wrote it."
            ) from None
        except UnusableOutputError as error:
            raise UnusableOutputError(f"{error} The record starts {value!r:.80}") from None


def has(value: Any, *keys: str) -> bool:
    """Whether a JSON value is an object with all of these keys."""
    return isinstance(value, dict) and all(key in value for key in keys)


def member(value: Any, *keys: str) -> Any:
    """What lies under these keys of nested objects; None if nothing does."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def records(value: Any) -> list[Any]:
    """The records of a document that is one record or a list of them."""
    return value if isinstance(value, list) else [value]


def claim(
    documents: Iterable[Document],
    found: Findings,
    fits: Callable[[Any], bool],
    marks: Iterable[str],
) -> Iterator[Document]:
    """Yield the documents that `fits` accepts, and note those of the format that are damaged.

    `marks` are the keys by which the format is known when too little is left for `fits`.
    """
    for document in documents:
        mine = document.value is not None and fits(document.value)
        if document.damage and (mine or all(f'"{key}"' in document.text for key in marks)):
            _report_damage(document, found)
        if mine:
            found.recognised = True
            yield document


def _report_damage(document: Document, found: Findings) -> None:
    place = f"The JSON that starts on line {document.line}"
    if document.value is None and (comma := _DECIMAL_COMMA.search(document.text)):
        raise UnusableOutputError(
            f"{place} has a decimal comma, in {comma[0][2:].strip():.40}. {LOCALE_REMEDY}"
        )
    outcome = "was left out" if document.value is None else "only its whole records were read"
    found.note(f"{place} {document.damage}, and {outcome}.")
