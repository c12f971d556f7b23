"""Makes metric names short, printable and the same on every machine, and reads units from them."""

import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from devbench.results.units import Better, direction

_MAX_LENGTH = 300
_MAX_FOLDERS = 8
# A path starts a word, or follows the slash with which Google Benchmark joins arguments.
_ABSOLUTE_PATH = re.compile(r"""(?:(?<![^\s='"(<>,@])|(?<=[\w>]/))(?:/[^\s/='"()<>,;|&]++){2,}+""")
_TEMPLATE = re.compile(r"\w<[^/]")

Key = TypeVar("Key", bound=Hashable)

_STATED = re.compile(
    r"\b(?:(lower|smaller|less)|higher|bigger|larger|more)[ _-]is[ _-]better\b", re.IGNORECASE
)
_WORD_BREAK = re.compile(r"[\s_()\[\]-]+")


def tidy(text: str) -> str:
    """Make text one printable line. A long one is cut, and ends in a hash that keeps it unique."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if len(text) > _MAX_LENGTH:
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        return f"{text[: _MAX_LENGTH - 9]}…{digest}"
    return text


def identity_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def numbered(keys: Iterable[Key]) -> list[tuple[Key, str]]:
    """Each key with what is to follow its name: nothing the first time, then ` #2` and so on."""
    seen: Counter[Key] = Counter()
    suffixes = []
    for key in keys:
        seen[key] += 1
        suffixes.append((key, f" #{seen[key]}" if seen[key] > 1 else ""))
    return suffixes


def with_params(name: str, params: Mapping[str, object]) -> str:
    return " ".join([name, *(f"{key}={value}" for key, value in params.items())])


def first_unique(choices: Mapping[Key, Sequence[str]]) -> dict[Key, str]:
    """For each key, the first of its names that no other key could have; or else its last."""
    uses = Counter(name for names in choices.values() for name in set(names))
    return {
        key: next((name for name in names if uses[name] == 1), names[-1])
        for key, names in choices.items()
    }


def distinct_names(rows: Sequence[tuple[str, Mapping[str, object]]]) -> list[str]:
    """Each row's name, followed by those parameters that tell it from others of that name."""
    groups: dict[str, list[Mapping[str, object]]] = defaultdict(list)
    for name, params in rows:
        groups[name].append(params)
    keys = {name: _distinguishing_keys(group) for name, group in groups.items()}
    return [
        with_params(name, {key: value for key, value in params.items() if key in keys[name]})
        for name, params in rows
    ]


def run_labels(runs: Sequence[Mapping[str, object]]) -> list[str]:
    """For each run of a tool, the settings that tell it from the others, whatever their order."""
    ordered = sorted(runs, key=str)
    labels = dict(zip(map(str, ordered), distinct_names([("", s) for s in ordered]), strict=True))
    return [labels[str(settings)].strip() for settings in runs]


def _distinguishing_keys(rows: Sequence[Mapping[str, object]]) -> set[str]:
    """The keys, taken in order, that each part some rows which no earlier key has parted."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for index, row in enumerate(rows):
        for key, value in row.items():
            columns[key][index] = str(value)
    group_of, sizes = [0] * len(rows), [len(rows)]
    keys = set()
    for key, column in columns.items():
        parts = defaultdict(list)
        for index, value in column.items():
            parts[group_of[index], value].append(index)
        for (group, _), members in parts.items():
            if len(members) < sizes[group]:
                keys.add(key)
                sizes[group] -= len(members)
                for index in members:
                    group_of[index] = len(sizes)
                sizes.append(len(members))
    return keys


def without_folders(texts: Iterable[str]) -> dict[str, str]:
    """Each text with its absolute paths cut to as few parts as tell it from the other texts.

    Base and head are staged in different folders, so a whole path would never match.
    """
    return first_unique(
        {
            text: [*(_last_parts(text, count) for count in range(1, _MAX_FOLDERS)), text]
            for text in set(texts)
        }
    )


def has_folders(text: str) -> bool:
    return _last_parts(text, 1) != text


def without_packages(names: Iterable[str]) -> dict[str, str]:
    """Each `com.example.Class.method` as `Class.method`, unless another would then be the same."""
    return first_unique({name: [".".join(name.split(".")[-2:]), name] for name in set(names)})


def _last_parts(text: str, count: int) -> str:
    has_template = _TEMPLATE.search(text)

    def shorten(path: re.Match[str]) -> str:
        # A shell's `>/tmp/out` has a path; `BM_Sort<int>/8/16` has arguments.
        if has_template and text[path.start() - 1] == ">":
            return path[0]
        return "/".join(path[0][1:].split("/")[-count:])

    return _ABSOLUTE_PATH.sub(shorten, text)


def stated_direction(text: str) -> Better | None:
    """The direction of a text that spells it out, as in "Score (higher is better)"."""
    match = _STATED.search(text)
    if not match:
        return None
    return "lower" if match[1] else "higher"


def unit_in_name(name: str) -> str:
    """The unit that ends a name such as `latency(ms)`, `tokens_per_sec` or `Total Bytes`."""
    words = _WORD_BREAK.sub(" ", name).split()
    if [word.lower() for word in words[-2:]] == ["instruction", "count"]:
        return "instructions"
    if len(words) > 2 and words[-2].lower() == "per":
        unit = f"{words[-3]}/{words[-1]}"
    else:
        unit = "".join(words[-1:])
    # At the end of a name, `min` is a minimum and `h` a height; `time` and `size` are not units.
    if unit.lower() in ("min", "h", "time", "size"):
        return ""
    return next((spelling for spelling in (unit, unit.lower()) if direction(spelling)), "")
