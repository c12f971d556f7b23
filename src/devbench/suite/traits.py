"""What a key of the config bears on. Its field carries these marks, as `Annotated` metadata."""

from enum import Enum, auto
from typing import Literal

from pydantic import BaseModel


class Trait(Enum):
    DEFINING = auto()
    """It changes what a benchmark's numbers mean, so stored ones of another value do not compare.

    It joins `Variant.definition` when it is not at its default, so a new key spoils no baseline.
    """
    CHANGES_NO_LAUNCH = auto()
    """Of a benchmark or a metric: an earlier attempt's launches carry over when it changes."""
    PREPARES_DEVICE = auto()
    """Of the suite: an earlier attempt's launches do not carry over when it changes."""


class OnlyWith:
    """It is refused in a benchmark with another kind of program."""

    def __init__(self, *programs: Literal["binary", "apk", "app"]) -> None:
        self.programs = programs


def keys_with(section: type[BaseModel], trait: Trait) -> set[str]:
    return {name for name, field in section.model_fields.items() if trait in field.metadata}
