"""Naming the addresses of stripped programs and libraries, from their unstripped copies.

A copy is known by its build id, or failing that by its code, so a stale one names nothing. Base's
checkout is gone by the time that it is profiled: its build keeps the tables, which are small.
"""

import posixpath
import zipfile
import zlib
from bisect import bisect_right
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path

from pydantic import TypeAdapter

from devbench.profiles import elf
from devbench.profiles.names import demangled
from devbench.profiles.recording import Frame
from devbench.results.payload import LocalPayload

_PACKED = b"devbench symbols 1 "
"""Starts a stored table. The file's identity and a newline follow, and then compressed JSON."""
_MOST_UNPACKED_BYTES = 256 * 2**20
_UNREADABLE = (OSError, ValueError, zlib.error, zipfile.BadZipFile)


class Symbols:
    """The names in one side's `symbols`, or in its own files. None is read until it is needed."""

    def __init__(self, local: LocalPayload) -> None:
        self._local = local
        self._tables: dict[tuple[str, str | None], elf.Functions] = {}

    def named(self, frame: Frame) -> Frame:
        """Return the frame with its function's demangled name, if anything knows it."""
        key = frame.file, frame.build_id
        if key not in self._tables:
            copy = self._copy_of(frame) or self._file_itself(frame)
            self._tables[key] = _functions_in(copy) if copy else []
        table = self._tables[key]
        at = bisect_right(table, frame.address, key=lambda function: function[0]) - 1
        found = at >= 0 and frame.address < table[at][0] + table[at][1]
        symbol = table[at][2] if found else frame.function
        return frame._replace(function=symbol and demangled(symbol))

    def packed(self) -> list[bytes]:
        """Return the table of each of the payload's files that has one, for a build to keep.

        Saved as files, they serve in `LocalPayload.symbols` in place of the unstripped copies.
        """
        identities = set(map(self._identity_of_own, self._own if self._copies else ()))
        dump = TypeAdapter(elf.Functions).dump_json
        return [
            _PACKED + f"{identity}\n".encode() + zlib.compress(dump(table))
            for identity, copy in sorted(self._copies.items())
            if identity in identities and (table := _functions_in(copy))
        ]

    def _copy_of(self, frame: Frame) -> Path | None:
        name = posixpath.basename(frame.file)
        if self._copies and (identity := frame.build_id or self._identity_of_own(name)):
            return self._copies.get(identity)
        # A library that the program found by itself is not at hand to compare with.
        return next((copy for copy in self._copies.values() if copy.name == name), None)

    def _file_itself(self, frame: Frame) -> Path | None:
        """Android's crash log names nothing in the payload, whose files it may not open."""
        name = posixpath.basename(frame.file)
        if frame.function or name not in self._own:
            return None
        is_the_same = frame.build_id in (None, self._identity_of_own(name))
        return self._own[name][0] if is_the_same else None

    @cached_property
    def _copies(self) -> dict[str, Path]:
        """Files by their identity. A stripped file may lie beside its copy: the larger wins."""
        found = []
        for top in self._local.symbols:
            for path in (top, *top.rglob("*")):
                with suppress(*_UNREADABLE):
                    if path.is_file() and (identity := _identity_of_copy(path)):
                        found.append((path.stat().st_size, identity, path))
        return {identity: path for _, identity, path in sorted(found)}

    @cached_property
    def _own(self) -> dict[str, tuple[Path, str | None]]:
        """The payload's files by name: where each lies and, if in an APK, as which member."""
        own: dict[str, tuple[Path, str | None]] = {}
        for path, source in self._local.sources.items():
            own[posixpath.basename(path)] = source, None
            if path.endswith(".apk"):
                with suppress(*_UNREADABLE), zipfile.ZipFile(source) as apk:
                    # Of a library's builds, a phone takes the one for arm64 if it can.
                    for member in sorted(apk.namelist(), key=lambda name: "/arm64" in name):
                        if member.endswith(".so"):
                            own[posixpath.basename(member)] = source, member
        return own

    def _identity_of_own(self, name: str) -> str | None:
        if name not in self._own:
            return None
        source, member = self._own[name]
        with suppress(*_UNREADABLE), source.open("rb") as file:
            return elf.identity(BytesIO(zipfile.ZipFile(file).read(member)) if member else file)
        return None


def _identity_of_copy(path: Path) -> str | None:
    with path.open("rb") as file:
        if file.read(len(_PACKED)) == _PACKED:
            return file.readline(200).decode().strip()
        file.seek(0)
        return elf.identity(file)


def _functions_in(copy: Path) -> elf.Functions:
    with suppress(*_UNREADABLE), copy.open("rb") as file:
        if file.readline(200).startswith(_PACKED):
            text = zlib.decompressobj().decompress(file.read(), _MOST_UNPACKED_BYTES)
            return TypeAdapter(elf.Functions).validate_json(text)
        file.seek(0)
        return elf.functions(file)
    return []
