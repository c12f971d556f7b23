"""The shape of a section, which every format lays out in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass

from devbench.report.rows import Row

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True, slots=True)
class Item:
    """Something to say in sentences."""

    text: str
    subject: str = ""
    log: str = ""


@dataclass(frozen=True)
class Section:
    """Rows or items, worst first. Its heading and summary hold no text from a benchmark."""

    heading: str
    summary: str
    rows: Sequence[Row] = ()
    items: Sequence[Item] = ()
    icon: str = ""
    open: bool = False
    mixed: bool = False
    """Its rows have several verdicts, so each shows its own."""
    advice: str = ""
    commands: str = ""
    """Shell commands that reproduce it."""

    def __len__(self) -> int:
        return len(self.rows) + len(self.items)


def footnotes(rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """A mark for each row, and the notes, each said once. A note on every row needs no mark."""
    if not rows:
        return [], []
    shared = [n for n in rows[0].source.notes if all(n in row.source.notes for row in rows)]
    numbered: dict[str, str] = {}
    marks = []
    for row in rows:
        own = " ".join(note for note in row.source.notes if note not in shared)
        if own and own not in numbered:
            numbered[own] = str(len(numbered) + 1).translate(_SUPERSCRIPTS)
        marks.append(numbered.get(own, ""))
    notes = [f"{mark} {note}" for note, mark in numbered.items()]
    return marks, [" ".join(shared), *notes] if shared else notes
