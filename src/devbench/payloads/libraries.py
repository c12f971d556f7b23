"""Finding the shared libraries that a program loads, without running it."""

import mmap
import os
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

_LIBRARY_NAME = re.compile(r".+\.(so(\..+)?|dylib)")
_NAME_ENDING = re.compile(rb"\.(?:so(?:\.[^\0/]{1,64})?|dylib)\0")
_LONGEST_NAME = 255
_ORIGIN = re.compile(r"\$ORIGIN|\$\{ORIGIN\}")


@dataclass(frozen=True)
class Linkage:
    """What an ELF file asks of the dynamic loader. It is empty for any other file."""

    needed: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    """Its RUNPATH, or else its RPATH."""
    forced: bool = False
    """Whether those are an RPATH, which the loader searches before LD_LIBRARY_PATH."""


@contextmanager
def elf_file(path: Path) -> Iterator["ELFFile | None"]:
    """None for any other kind of file."""
    with path.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            yield None
            return
        from elftools.elf.elffile import ELFFile

        yield ELFFile(file)


def linkage(path: Path) -> Linkage:
    with suppress(Exception), elf_file(path) as elf:  # A damaged file can raise anything.
        segments: Iterable[Any] = elf.iter_segments("PT_DYNAMIC") if elf else ()
        tags = [vars(tag) for segment in segments for tag in segment.iter_tags()]
        needed, runpath, rpath = (
            [tag[key] for tag in tags if key in tag] for key in ("needed", "runpath", "rpath")
        )
        folders = tuple(filter(None, ":".join(runpath or rpath).split(":")))
        return Linkage(tuple(needed), folders, forced=bool(rpath) and not runpath)
    return Linkage()


def search_path(env: Mapping[str, str]) -> list[str]:
    """List the folders that a benchmark's own `env` has the loader search."""
    lists = (env.get(name, "") for name in ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"))
    return [folder for folders in lists for folder in folders.split(":") if folder]


def libraries_near(
    program: Path,
    *declared: Path,
    first: Sequence[Path] = (),
    moved: Callable[[Path], Path] = lambda folder: folder,
    wanted: Callable[[Path], bool] = lambda library: True,
) -> list[Path]:
    """List the further libraries that a program names, directly or through other libraries.

    They are looked for in `first`, along each file's run path, beside the program and in its
    `../lib`. `moved` gives a run path's place in this checkout, and `wanted` has the last word.
    """
    users, listed = [program, *declared], cache(_libraries_in)
    taken = {path.name for path in users}
    last = [program.parent, program.parent.parent / "lib"]
    for user in users:
        if not (names := _names_in(user) - taken):
            continue
        folders = [*first, *map(moved, _run_path(user)), *last]
        nearby = ChainMap(*map(listed, folders))
        found = [nearby[name] for name in sorted(names) if name in nearby and wanted(nearby[name])]
        users += found
        taken |= {path.name for path in found}
    return sorted(users[1 + len(declared) :])


def _run_path(user: Path) -> Iterator[Path]:
    asked = linkage(user)
    for origin in dict.fromkeys([user.parent, user.resolve().parent]):
        for folder in (*asked.folders, *(os.path.dirname(name) for name in asked.needed)):  # noqa: PTH120
            expanded = os.path.normpath(_ORIGIN.sub(str(origin).replace("\\", r"\\"), folder))
            if expanded.startswith("/"):
                yield Path(expanded)


def _libraries_in(folder: Path) -> dict[str, Path]:
    with suppress(OSError):
        paths = (path for path in folder.iterdir() if _LIBRARY_NAME.fullmatch(path.name))
        return {path.name: path for path in paths if path.is_file()}
    return {}


def _names_in(path: Path) -> set[str]:
    """The libraries that a file needs, or opens by name. Both are NUL-terminated strings in it."""
    names = set()
    with (
        suppress(OSError, ValueError),  # It is unreadable, which hashing will say; or empty.
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        for end in [ending.end() - 1 for ending in _NAME_ENDING.finditer(data)]:
            before = data[max(0, end - _LONGEST_NAME) : end]
            name = os.fsdecode(before.rpartition(b"\0")[2].rpartition(b"/")[2])
            # A linker stores a string as the tail of a longer one, where it can.
            names |= {name[start:] for start in range(len(name))}
    return names
