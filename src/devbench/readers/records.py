"""What the JSON formats share: picking out their own documents, and checking their fields."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from devbench.readers.documents import Document
from devbench.readers.findings import Findings
from devbench.readers.numbers import LOCALE_REMEDY
from devbench.readers.reading import UnusableOutputError

_DECIMAL_COMMA = re.compile(r'":\s*+-?\d++,\d++')


class Record(BaseModel):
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
    return isinstance(value, dict) and all(key in value for key in keys)


def records(value: Any) -> list[Any]:
    """The records of a document that is one record or a list of them."""
    return value if isinstance(value, list) else [value]


def claim(
    documents: Iterable[Document],
    found: Findings,
    fits: Callable[[Any], bool],
    marks: Iterable[str],
) -> Iterator[Document]:
    """A format's documents: those that `fits`, and of damaged ones what can be saved.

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
