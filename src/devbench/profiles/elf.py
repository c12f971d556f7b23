"""The little that is read of a program or a library. A file that is not ELF has nothing to give."""

import hashlib
import struct
from collections.abc import Callable, Iterable
from typing import IO, TYPE_CHECKING, TypeVar, cast

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import NoteSection

Functions = list[tuple[int, int, str]]
"""The address, size and symbol of each function, in order."""

_T = TypeVar("_T")
_FUNCTION_TYPES = (2, 10)
"""STT_FUNC and STT_GNU_IFUNC."""


def identity(stream: IO[bytes]) -> str | None:
    """Return what a file shares with its stripped copy alone: its build id, or its code's hash."""

    def read(elf: "ELFFile") -> str | None:
        if elf["e_type"] == "ET_REL":
            return None
        for section in cast("Iterable[NoteSection]", elf.iter_sections("SHT_NOTE")):
            for note in section.iter_notes():
                if note["n_type"] == "NT_GNU_BUILD_ID":
                    return str(note["n_desc"])
        code = elf.get_section_by_name(".text")
        return hashlib.sha256(code.data()).hexdigest() if code else None

    return _from_elf(stream, read, None)


def functions(stream: IO[bytes]) -> Functions:
    """Return the functions of the full symbol table, which stripping removes."""

    def read(elf: "ELFFile") -> Functions:
        table = elf.get_section_by_name(".symtab")
        if not table:
            return []
        names = elf.get_section(table["sh_link"]).data()
        # Unpacked here, as the library takes seconds over a large runtime's symbols.
        order = "<" if elf.little_endian else ">"
        if elf.elfclass == 64:
            entries = struct.iter_unpack(f"{order}IB3xQQ", table.data())
        else:
            narrow = struct.iter_unpack(f"{order}IIIB3x", table.data())
            entries = ((name, info, address, size) for name, address, size, info in narrow)
        # On 32-bit Arm, the lowest bit of an address marks Thumb code.
        mask = ~1 if elf["e_machine"] == "EM_ARM" else ~0
        return sorted(
            (address & mask, size, names[name : names.index(0, name)].decode(errors="replace"))
            for name, info, address, size in entries
            if info & 0xF in _FUNCTION_TYPES and size
        )

    return _from_elf(stream, read, [])


def code_shift(stream: IO[bytes]) -> int:
    """Return what to add to an offset into the file's code, to get its address."""

    def read(elf: "ELFFile") -> int:
        code = (segment for segment in elf.iter_segments("PT_LOAD") if segment["p_flags"] & 1)
        return next((segment["p_vaddr"] - segment["p_offset"] for segment in code), 0)

    return _from_elf(stream, read, 0)


def _from_elf(stream: IO[bytes], read: Callable[["ELFFile"], _T], otherwise: _T) -> _T:
    if stream.read(4) != b"\x7fELF":
        return otherwise
    # Few runs need the library, and it is slow to import.
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        return read(ELFFile(stream))
    except (ELFError, struct.error, ValueError, OverflowError):
        return otherwise
