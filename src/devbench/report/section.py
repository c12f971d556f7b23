"""The shape of a section, which every format lays out in its own way."""

from collections import defaultdict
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
    """The marks of each row, and the notes, each said once. A note on every row needs no mark."""
    bearers: dict[str, list[int]] = defaultdict(list)
    for place, row in enumerate(rows):
        for note in dict.fromkeys(row.source.notes):
            bearers[note].append(place)
    together: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for note, places in bearers.items():
        together[tuple(places)].append(note)
    shared = together.pop(tuple(range(len(rows))), None)
    marks, notes = [""] * len(rows), []
    for number, (marked, sentences) in enumerate(together.items(), start=1):
        mark = str(number).translate(_SUPERSCRIPTS)
        notes.append(" ".join([mark, *sentences]))
        for place in marked:
            marks[place] = f"{marks[place]} {mark}".lstrip()
    return marks, [*notes, " ".join(shared)] if shared else notes
