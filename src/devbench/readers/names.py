"""Names that are short, printable, and the same on every machine."""

import hashlib
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

_MAX_LENGTH = 300
_MAX_FOLDERS = 8
# A path starts a word, or follows the slash with which Google Benchmark joins arguments.
_ABSOLUTE_PATH = re.compile(r"""(?:(?<![^\s='"(<>,@])|(?<=\w/))(?:/[^\s/='"()<>,;|&]++){2,}+""")

Key = TypeVar("Key", bound=Hashable)


def tidy(text: str) -> str:
    """One printable line. A long one is cut, and ends in a hash that keeps it unique."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    text = " ".join(text.split())
    if len(text) > _MAX_LENGTH:
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        return f"{text[: _MAX_LENGTH - 9]}…{digest}"
    return text


def with_params(name: str, params: Mapping[str, object]) -> str:
    return " ".join([name, *(f"{key}={value}" for key, value in params.items())])


def shortest(choices: Mapping[Key, Sequence[str]]) -> dict[Key, str]:
    """For each key, the first of its names that no other key could have; or else its last."""
    uses = Counter(name for names in choices.values() for name in set(names))
    return {
        key: next((name for name in names if uses[name] == 1), names[-1])
        for key, names in choices.items()
    }


def without_folders(texts: Iterable[str]) -> dict[str, str]:
    """Each text with its absolute paths cut to as few parts as tell it from the other texts.

    Base and head are staged in different folders, so a whole path would never match.
    """
    return shortest(
        {
            text: [*(_last_parts(text, count) for count in range(1, _MAX_FOLDERS)), text]
            for text in set(texts)
        }
    )


def _last_parts(text: str, count: int) -> str:
    return _ABSOLUTE_PATH.sub(lambda path: "/".join(path[0][1:].split("/")[-count:]), text)
