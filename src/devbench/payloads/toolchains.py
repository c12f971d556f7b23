"""The stamps that compilers and linkers leave in what they make."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from devbench.payloads.libraries import elf_file
from devbench.results.payload import LocalPayload

Stamps = Mapping[str, frozenset[str]]
"""Those of each program and library, by its name in the payload."""
_NDK_RELEASE = slice(24, 88)
"""In its note, after the header, the name "Android" and the API level."""


def stamps_of(local: LocalPayload) -> Stamps:
    return {name: _stamps_in(local.sources[name]) for name in local.payload.code}


def differing_stamp(base: Stamps, head: Stamps) -> tuple[str, str, str] | None:
    """A file with a stamp that each side alone has. One that only gained a language has none."""
    for name in sorted(base.keys() & head.keys()):
        if (old := base[name] - head[name]) and (new := head[name] - base[name]):
            return name, min(old), min(new)
    return None


def _stamps_in(path: Path) -> frozenset[str]:
    """Each compiler's version, and the release of the NDK."""
    stamps: list[bytes] = []
    with suppress(Exception), elf_file(path) as elf:  # A damaged file can raise anything.
        if elf and (comment := elf.get_section_by_name(".comment")):
            stamps += comment.data().split(b"\0")
        if elf and (note := elf.get_section_by_name(".note.android.ident")):
            stamps.append(b"NDK " + note.data()[_NDK_RELEASE].rstrip(b"\0"))
    return frozenset(stamp.decode(errors="replace") for stamp in stamps if stamp)
